// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/time_tree.h"

#include "analysis/stretches.h"
#include "session/waits.h"
#include "util/set.h"

const char *const tmk_profile_names[TMK_PROFILES] = {
	[TMK_PROFILE_OFF_CPU] = "off-cpu",
	[TMK_PROFILE_WALL] = "wall",
};

/* Frames that stand for no function. They are told apart by their addresses. */
static const char running[] = "[running]";
static const char no_stack[] = "[no-stack]";
static const char throttled[] = "[throttled]";
static const char cpu_wait[] = "[cpu-wait]";
static const char maybe_throttled[] = "[cpu-wait-or-throttled]";
static const char undivided[] = "[blocked-or-cpu-wait]";
static const char unseen[] = "[unseen]";

struct walk {
	struct tmk_tree *tree;
	struct tmk_query *query;
	bool is_wall;
	bool has_unseen;
	struct tmk_waits waits;
	u32 *next_samples; /* by task: the first that no run has passed */
	struct tmk_namer *namer;
	GArray *callers;
};

/* A thread under one name. A sample's cgroup need not be that of the task table. */
struct runner {
	struct tmk_ids ids;
	const char *comm;

	u64 ns; /* both are what has not been given out yet */
	u64 weight;
	bool has_samples;
};

static struct tmk_node *find_label(struct walk *walk, struct tmk_node *caller,
				   const char *name)
{
	return tmk_tree_callee(walk->tree, caller,
			       (struct tmk_caller){ .place.location.symbol =
							    name });
}

/* The node of the frames that were last listed. */
static struct tmk_node *find_callers(struct walk *walk, struct tmk_owner owner)
{
	struct tmk_node *node = tmk_tree_thread(walk->tree, owner);

	for (size_t i = walk->callers->len; i--;)
		node = tmk_tree_callee(walk->tree, node,
				       g_array_index(walk->callers,
						     struct tmk_caller, i));
	return walk->callers->len ? node : find_label(walk, node, no_stack);
}

/* Where the thread was when it left its CPU, which may be before the filter's times. */
static struct tmk_node *find_departure(struct walk *walk,
				       const struct tmk_stretch *stretch)
{
	u64 left = stretch->left.time ?: stretch->begin;
	struct tmk_owner owner = tmk_task_owner(stretch->task, left);
	const struct tmk_wait *wait =
		tmk_waits_find(&walk->waits, stretch->task,
			       (struct tmk_period){ left, stretch->end });

	walk->callers->len = 0;
	if (wait && wait->stack)
		tmk_list_ips(walk->namer, owner, left, wait->stack,
			     walk->callers);
	else if (stretch->left.address)
		tmk_list_address(walk->namer, owner, left,
				 stretch->left.address, walk->callers);
	return find_callers(walk, stretch->owner);
}

static void add_off_cpu(struct walk *walk, const struct tmk_stretch *stretch)
{
	struct tmk_node *stack = find_departure(walk, stretch), *node;
	const struct tmk_throttle *throttle;
	struct tmk_stretch part;

	for (u64 from = stretch->begin; from < stretch->end; from = part.end) {
		part = tmk_quota_part(&walk->waits, stretch, from, &throttle);
		if (!throttle && tmk_may_hide_throttle(&walk->waits, stretch))
			node = find_label(walk, stack, maybe_throttled);
		else if (tmk_waits_for_cpu(stretch))
			node = find_label(walk, stack,
					  throttle ? throttled : cpu_wait);
		else if (stretch->state == TMK_OFF_CPU)
			node = find_label(walk, stack, undivided);
		else
			node = stack;
		node->weights[TMK_NANOSECONDS] += part.end - part.begin;
	}
}

/* A sample has no CPU, so it passes the filter if its run does. */
static void add_samples(struct walk *walk, const struct tmk_stretch *run)
{
	u32 *next = &walk->next_samples[tmk_task_index(run->task)];
	const GArray *samples = walk->waits.samples;

	for (; *next < samples->len; ++*next) {
		const struct tmk_stack_sample *sample =
			&g_array_index(samples, struct tmk_stack_sample, *next);

		if (sample->task != run->task || sample->time >= run->end)
			return;
		if (sample->time < run->begin)
			continue;
		tmk_list_ips(walk->namer, run->owner, sample->time,
			     sample->stack, walk->callers);
		find_callers(walk, run->owner)->weights[TMK_PERIODS] +=
			sample->period_ns;
	}
}

static void add_part(struct walk *walk, const struct tmk_stretch *part)
{
	bool is_run = part->state == TMK_RUNNING;

	if (!is_run && part->state != TMK_UNSEEN) {
		add_off_cpu(walk, part);
		return;
	}
	walk->has_unseen |= !is_run;
	if (!walk->is_wall)
		return;
	find_label(walk, tmk_tree_thread(walk->tree, part->owner),
		   is_run ? running : unseen)
		->weights[TMK_NANOSECONDS] += part->end - part->begin;
	if (is_run)
		add_samples(walk, part);
}

static void add_stretch(void *data, const struct tmk_stretch *stretch)
{
	struct tmk_stretch part;

	for (u64 from = stretch->begin; from < stretch->end; from = part.end) {
		part = tmk_identity_part(stretch, from);
		add_part(data, &part);
	}
}

static void skip_interrupt(void *data, const struct tmk_interrupt *interrupt)
{
}

static int compare_tasks(const void *left, const void *right)
{
	const struct tmk_stack_sample *a = left, *b = right;

	return tmk_compare(tmk_task_index(a->task), tmk_task_index(b->task));
}

/* The sort is stable, so each thread's samples stay in order of time. */
static u32 *index_samples(GArray *samples, size_t tasks)
{
	u32 *first = g_new0(u32, tasks);

	g_array_sort(samples, compare_tasks);
	for (u32 i = samples->len; i--;)
		first[tmk_task_index(
			g_array_index(samples, struct tmk_stack_sample, i)
				.task)] = i;
	return first;
}

static void walk_history(struct walk *walk)
{
	struct tmk_query *query = walk->query;
	struct tmk_locator *locator = tmk_locator_create(&query->images, false);
	g_autoptr(GArray) callers = tmk_array_new(struct tmk_caller);
	g_autofree u32 *next_samples =
		index_samples(walk->waits.samples, query->tasks->all->len);

	walk->callers = callers;
	walk->next_samples = next_samples;
	walk->namer = tmk_namer_create(&query->images, locator);
	tmk_query_history(query,
			  &(struct tmk_listener){ .stretch = add_stretch,
						  .interrupt = skip_interrupt,
						  .data = walk });
	tmk_namer_destroy(walk->namer);
	tmk_locator_destroy(locator);
}

static struct runner *runner_of(struct tmk_set *runners,
				const struct tmk_node *node)
{
	while (node->parent)
		node = node->parent;
	return tmk_set_get(runners, &(struct runner){ .ids = node->ids,
						      .comm = node->comm });
}

static bool is_running(const struct tmk_node *node)
{
	return node->parent && node->frame.place.location.symbol == running;
}

/* The last stack of a thread gets what rounding has left, so no time is lost. */
static void give_share(struct runner *runner, struct tmk_node *node, u64 weight)
{
	u64 share = (__uint128_t)runner->ns * weight / runner->weight;

	node->weights[TMK_NANOSECONDS] += share;
	runner->ns -= share;
	runner->weight -= weight;
}

/* Moves each thread's time from [running] to its sampled stacks, if it has any. */
static void divide_runs(struct tmk_tree *tree, enum tmk_weight measure)
{
	struct tmk_set *runners = tmk_set_new(struct runner, ns);
	g_autoptr(GPtrArray) nodes = tmk_tree_list(tree);

	for (unsigned int i = 0; i < nodes->len; i++) {
		const struct tmk_node *node = nodes->pdata[i];
		struct runner *runner = runner_of(runners, node);

		runner->weight += node->weights[measure];
		runner->has_samples |= !!node->weights[measure];
		if (is_running(node))
			runner->ns += node->weights[TMK_NANOSECONDS];
	}
	for (unsigned int i = 0; i < nodes->len; i++) {
		struct tmk_node *node = nodes->pdata[i];
		struct runner *runner = runner_of(runners, node);

		if (node->weights[measure])
			give_share(runner, node, node->weights[measure]);
		else if (is_running(node) && runner->has_samples)
			node->weights[TMK_NANOSECONDS] = 0;
	}
	tmk_set_destroy(runners);
}

/* Leaves the query with no event if its rows are of no use. An event that is named goes first. */
static int read_rows(struct walk *walk, struct tmk_error *err)
{
	struct tmk_query *query = walk->query;

	if (!walk->is_wall ||
	    (walk->waits.samples->len && !query->request.event))
		g_ptr_array_set_size(query->events, 0);
	tmk_query_take_one_event(query, true);
	if (query->events->len) {
		g_array_set_size(walk->waits.samples, 0);
		return tmk_tree_build(walk->tree, query, err);
	}
	query->trusts_clock = true;
	tmk_tree_init(walk->tree);
	return tmk_decode_prepare(query, &(struct tmk_needs)TMK_NEEDS_STACKS,
				  err);
}

static void explain(const struct walk *walk)
{
	const struct tmk_query *query = walk->query;

	if (!query->sideband->hook.has_waits &&
	    !g_hash_table_size(walk->waits.by_task))
		tmk_note(
			query->notes,
			"the capture has no stacks of waits: record with --wakeups, or with perf sched record -g");
	if (walk->has_unseen)
		tmk_note(
			query->notes,
			"some threads may have run where switches were lost or not recorded: that time is %s",
			walk->is_wall ? "under [unseen]" : "left out");
}

static int build(struct walk *walk, struct tmk_error *err)
{
	struct tmk_query *query = walk->query;
	int ret = tmk_query_waits(query, tmk_filter_period(&query->filter),
				  false, &walk->waits, err);

	ret = ret ?: read_rows(walk, err);
	if (ret)
		return ret;
	walk_history(walk);
	if (walk->is_wall)
		divide_runs(walk->tree, query->events->len ?
						tmk_tree_weight(walk->tree) :
						TMK_PERIODS);
	explain(walk);
	return tmk_query_check(query, err);
}

int tmk_profile_build(struct tmk_tree *tree, struct tmk_query *query,
		      enum tmk_profile profile, struct tmk_error *err)
{
	struct walk walk = { .tree = tree,
			     .query = query,
			     .is_wall = profile == TMK_PROFILE_WALL };
	int ret;

	if (profile == TMK_PROFILE_EVENT)
		return tmk_tree_build(tree, query, err);
	if (!query->reach.has_switches)
		return tmk_fail(err, ENODATA, TMK_NO_HISTORY);
	tmk_waits_init(&walk.waits);
	ret = build(&walk, err);
	tmk_waits_deinit(&walk.waits);
	tree->time_name = tmk_profile_names[profile];
	return ret;
}
