// SPDX-License-Identifier: GPL-2.0-only
/* Sums up the parts of the call and of the usual ones, and makes rows of them. */
#include "why/why.h"

#include "session/waits.h"
#include "why/calls.h"
#include "why/running.h"
#include "why/sentence.h"
#include "why/words.h"

#define MAX_TIMELINE 1000000

const char *const tmk_why_causes[TMK_WHY_CAUSES] = {
	"unknown",   "running", "interrupt", "stolen",	"cpu-wait",
	"throttled", "timer",	"disk",	     "network",
};

/* Parts that are alike before their stacks have names. Running ones are summed elsewhere. */
struct sum {
	const struct tmk_task *role;
	const struct tmk_task *other;
	const struct tmk_ips *ips;
	const char *syscall;
	const char *name;
	u64 address;
	u16 cause;
	u16 doubt;
	u32 is_usual;

	u64 ns;
	u64 first;
	struct tmk_part longest; /* it holds a reference to its hop */
};

/* Those that are alike afterwards. */
struct merged {
	const struct tmk_task *role;
	const struct tmk_task *other;
	const struct tmk_why_stack *stack;
	const char *name;
	u32 cause;
	u32 doubt;

	u64 usual_ns; /* of all usual calls together */
	struct tmk_running_share share;
	u64 first;
	const struct tmk_part *longest;
};

/* Who called a library's function on one thread, by the stacks that tell. */
struct library_call {
	const struct tmk_task *task;
	const char *function;
	const struct tmk_why_stack *stack;
	bool has_other_callers;
};

struct job {
	struct tmk_why *why;
	struct tmk_query *query;
	GArray *calls;
	struct tmk_waits waits;
	struct tmk_set *sums;
	struct tmk_running *running;
	GArray *parts; /* of the call, the last first; NULL without a timeline */

	struct tmk_stack_finder finder;
	struct tmk_set *merged;
	struct tmk_set *library_calls;
};

static u64 length_of(const struct tmk_part *part)
{
	return part ? part->end - part->begin : 0;
}

static void add_part(void *data, const struct tmk_call *call,
		     const struct tmk_part *part)
{
	struct job *job = data;
	const struct tmk_wait *wait = part->site.wait;
	struct sum *sum, key = {
		.role = part->hop->task == call->task ? job->why->task :
							part->hop->task,
		.other = part->other,
		.ips = wait ? wait->stack : NULL,
		.syscall = wait ? wait->syscall : NULL,
		.name = part->name,
		.address = part->site.address,
		.cause = part->cause,
		.doubt = part->doubt,
		.is_usual = call != (const void *)job->calls->data,
	};

	if (!key.is_usual && job->parts && job->parts->len <= MAX_TIMELINE) {
		tmk_hop_get(part->hop);
		g_array_append_vals(job->parts, part, 1);
	}
	tmk_running_add(job->running, key.role, key.is_usual, part);
	if (part->cause == TMK_WHY_RUNNING)
		return;
	sum = tmk_set_get(job->sums, &key);
	sum->ns += length_of(part);
	sum->first = part->begin;
	if (length_of(part) > length_of(&sum->longest)) {
		tmk_hop_get(part->hop);
		tmk_hop_put(sum->longest.hop);
		sum->longest = *part;
	}
}

/* A trigger's call stays whole, and what the capture lacks of it is unknown. */
static int fit_to_life(struct job *job, struct tmk_period life,
		       struct tmk_error *err)
{
	struct tmk_period *period = &job->why->period;

	if (job->why->trigger)
		return 0;
	if (job->query->request.time &&
	    (period->from < life.from || period->until > life.until))
		tmk_note(job->query->notes,
			 "--time is cut to the thread's life in the capture");
	period->from = MAX(period->from, life.from);
	period->until = MIN(period->until, life.until);
	g_array_index(job->calls, struct tmk_call, 0).period = *period;
	if (period->from < period->until)
		return 0;
	return tmk_fail(
		err, ESRCH,
		"thread %u is not seen within --time, which takes seconds; it is from %.6f to %.6f",
		job->why->task->ids.tid, (double)life.from / 1e9,
		(double)life.until / 1e9);
}

static int follow(struct job *job, struct tmk_error *err)
{
	struct tmk_period all = job->why->period;
	struct tmk_query *query = job->query;
	const struct tmk_call *call;
	struct tmk_journal journal;
	int ret;

	tmk_array_for_each(call, job->calls) {
		all.from = MIN(all.from, call->period.from);
		all.until = MAX(all.until, call->period.until);
	}
	/* Any thread may be on the path. */
	tmk_filter_deinit(&query->filter);
	query->filter = (struct tmk_filter){ .events = query->filter.events };
	ret = tmk_journal_init(&journal, query, job->why->task, all, err);
	ret = ret ?: fit_to_life(job, journal.life, err);
	ret = ret ?: tmk_query_waits(query, all, false, &job->waits, err);
	ret = ret   ?:
		      tmk_follow_paths(&journal, query, &job->waits, job->calls,
				       add_part, job);
	tmk_journal_deinit(&journal);
	if (all.from || all.until != TMK_TIME_MAX)
		tmk_filter_only_period(&query->filter, all);
	query->filter.since = query->sideband->trigger.since;
	if (!ret && job->parts && job->parts->len > MAX_TIMELINE)
		return tmk_fail(
			err, E2BIG,
			"the path has over %d parts, which is too many to list: narrow --time",
			MAX_TIMELINE);
	return ret;
}

static const struct tmk_why_stack *stack_of(struct job *job,
					    const struct tmk_part *part)
{
	return tmk_find_site(&job->finder, part->hop->task, &part->site,
			     part->is_runnable ? TMK_STACK_OF_CPU_WAIT :
						 TMK_STACK_OF_SLEEP);
}

static void note_caller(struct job *job, const struct tmk_task *task,
			const struct tmk_why_stack *stack)
{
	struct library_call *call;

	if (!stack || !stack->is_own)
		return;
	call = tmk_set_get(job->library_calls,
			   &(struct library_call){ .task = task,
						   .function = stack->leaf });
	call->stack = call->stack ?: stack;
	call->has_other_callers |= call->stack->symbol != stack->symbol;
}

/* What tmk_why_tell_row() calls @beside. */
static const struct tmk_why_stack *
find_beside(const struct job *job, const struct tmk_part *part,
	    const struct tmk_why_stack *stack)
{
	const struct tmk_task *task = part->hop->task;
	const struct library_call *call;

	if (part->cause == TMK_WHY_INTERRUPT)
		return tmk_running_main_stack(job->running, task,
					      TMK_RUNNER_OF_CALL);
	if (part->cause == TMK_WHY_CPU_WAIT)
		return tmk_running_main_stack(job->running, part->other,
					      TMK_RUNNER_IN_THE_WAY);
	if (!stack || stack->is_own)
		return NULL;
	call = tmk_set_find(job->library_calls,
			    &(struct library_call){ .task = task,
						    .function = stack->leaf });
	return call && !call->has_other_callers ? call->stack : NULL;
}

/* The handler is the innermost frame, on top of what it mostly interrupted. */
static void name_interrupt(struct tmk_why *why, const char *handler,
			   const struct tmk_why_stack *under,
			   struct tmk_why_row *row)
{
	g_autofree char *stack =
		under ? g_strconcat(under->text, ";", handler, NULL) : NULL;

	row->stack = under ? g_string_chunk_insert_const(why->strings, stack) :
			     handler;
	row->symbol = under ? under->symbol : handler;
}

static void merge(struct job *job, const struct tmk_task *role, bool is_usual,
		  u64 first, const struct tmk_part *part,
		  const struct tmk_running_share *share)
{
	struct merged *to = tmk_set_get(
		job->merged, &(struct merged){ .role = role,
					       .other = part->other,
					       .stack = share->stack,
					       .name = part->name,
					       .cause = part->cause,
					       .doubt = part->doubt });
	u64 ns = to->share.ns + share->ns;

	if (is_usual) {
		to->usual_ns += share->ns;
		return;
	}
	note_caller(job, role, share->stack);
	to->first = to->longest ? MIN(to->first, first) : first;
	to->longest = length_of(part) > length_of(to->longest) ? part :
								 to->longest;
	to->share = *share;
	to->share.ns = ns;
}

static void merge_running(void *job, const struct tmk_runner *runner,
			  const struct tmk_running_share *share)
{
	merge(job, runner->role, runner->kind == TMK_RUNNER_OF_USUAL_CALLS,
	      runner->first, &runner->longest, share);
}

static struct tmk_why_row make_row(struct job *job, const struct tmk_part *part,
				   const struct tmk_running_share *share,
				   const struct tmk_why_stack *beside)
{
	const struct tmk_why_stack *stack = share->stack;
	const struct tmk_wait *wait = part->site.wait;
	struct tmk_why_row row = {
		.time = part->begin,
		.duration = share->ns,
		.task = part->hop->task,
		.owner = tmk_task_owner(part->hop->task, part->end - 1),
		.other = part->other ?
				 tmk_task_owner(part->other, part->end - 1) :
				 TMK_NOBODY,
		.cause = part->cause,
		.depth = part->hop->depth,
		.priority = wait && wait->has_priority ? wait->priority :
							 TMK_NO_PRIORITY,
		.samples = share->samples,
		.has_misses = share->has_misses,
		.l1_misses = share->l1_misses,
		.llc_misses = share->llc_misses,
		.stack = stack ? stack->text : NULL,
		.symbol = stack ? stack->symbol : NULL,
		.syscall = stack ? stack->syscall : NULL,
	};

	row.cgroup = part->cause == TMK_WHY_THROTTLED ?
			     part->name :
			     row.owner.identity->cgroup;
	if (wait && wait->syscall && !part->is_runnable)
		row.syscall = wait->syscall;
	if (part->cause == TMK_WHY_INTERRUPT)
		name_interrupt(job->why, part->name, beside, &row);
	tmk_why_tell_row(&job->finder, part, stack, beside, &row);
	return row;
}

static int compare_rows(const void *left, const void *right)
{
	const struct tmk_why_row *a = left, *b = right;

	return tmk_compare(b->duration, a->duration) ?:
		       tmk_compare(a->time, b->time) ?:
		       g_strcmp0(a->stack, b->stack);
}

/* Running time without a stack stands beside whatever else the usual calls ran on that thread. */
static void match_unsampled(struct job *job)
{
	const struct merged *merged;

	tmk_set_for_each(merged, job->merged) {
		struct merged key = { .role = merged->role,
				      .cause = TMK_WHY_RUNNING };
		struct merged *unsampled = tmk_set_find(job->merged, &key);

		if (unsampled && merged->cause == TMK_WHY_RUNNING &&
		    merged->stack && !merged->longest)
			unsampled->usual_ns += merged->usual_ns;
	}
}

static void list_rows(struct job *job)
{
	struct tmk_why *why = job->why;
	const struct merged *merged;
	const struct sum *sum;

	tmk_running_divide(job->running, merge_running, job);
	tmk_set_for_each(sum, job->sums)
		merge(job, sum->role, sum->is_usual, sum->first, &sum->longest,
		      &(struct tmk_running_share){
			      .stack = stack_of(job, &sum->longest),
			      .ns = sum->ns });
	match_unsampled(job);
	tmk_set_for_each(merged, job->merged) {
		struct tmk_why_row row;

		if (!merged->longest)
			continue;
		row = make_row(job, merged->longest, &merged->share,
			       find_beside(job, merged->longest,
					   merged->stack));
		row.time = merged->first;
		row.usual = merged->usual_ns / MAX(why->usual_calls, 1);
		g_array_append_val(why->rows, row);
	}
	g_array_sort(why->rows, compare_rows);
	why->sentence = tmk_why_sentence(why);
}

static void list_timeline(struct job *job)
{
	for (size_t i = job->parts ? job->parts->len : 0; i--;) {
		const struct tmk_part *part =
			&g_array_index(job->parts, struct tmk_part, i);
		struct tmk_running_share share = {
			.stack = part->cause == TMK_WHY_RUNNING ?
					 tmk_running_stack_of(job->running,
							      part) :
					 stack_of(job, part),
			.ns = length_of(part),
		};
		struct tmk_why_row row = make_row(job, part, &share, NULL);

		g_array_append_val(job->why->timeline, row);
	}
}

static int name(struct job *job, struct tmk_error *err)
{
	struct tmk_query *query = job->query;
	struct tmk_needs needs = tmk_running_needs(query);
	struct tmk_why_stacks stacks;
	struct tmk_locator *locator;
	int ret;

	tmk_query_take_one_event(query, true);
	ret = tmk_decode_prepare(query, &needs, err);
	if (ret)
		return ret;
	locator = tmk_locator_create(&query->images, false);
	tmk_why_stacks_init(&stacks, job->why->strings);
	tmk_stack_finder_init(&job->finder, &stacks,
			      tmk_namer_create(&query->images, locator));
	ret = tmk_running_measure(job->running, query, &job->waits,
				  &job->finder, err);
	if (!ret) {
		list_rows(job);
		list_timeline(job);
	}
	tmk_namer_destroy(job->finder.namer);
	tmk_stack_finder_deinit(&job->finder);
	tmk_why_stacks_deinit(&stacks);
	tmk_locator_destroy(locator);
	return ret;
}

static void note_limits(const struct job *job)
{
	const struct tmk_why_row *row;

	tmk_array_for_each(row, job->why->rows) {
		if (row->cause == TMK_WHY_UNKNOWN &&
		    !job->query->reach.has_wakeups)
			tmk_note(
				job->query->notes,
				"without wake-ups, no sleep can be followed (record with --wakeups)");
		else if (row == (void *)job->why->rows->data &&
			 row->cause == TMK_WHY_CPU_WAIT && !job->waits.least_ns)
			tmk_note(
				job->query->notes,
				"this capture cannot show a CPU quota, which would also look like a wait for a CPU");
	}
}

static void clear_part(void *part)
{
	tmk_hop_put(((struct tmk_part *)part)->hop);
}

int tmk_why_init(struct tmk_why *why, struct tmk_query *query,
		 bool with_timeline, struct tmk_error *err)
{
	g_autoptr(GArray) calls = tmk_array_new(struct tmk_call);
	g_autoptr(GArray) parts = tmk_array_new(struct tmk_part);
	struct job job = {
		.why = why,
		.query = query,
		.calls = calls,
		.sums = tmk_set_new(struct sum, ns),
		.running = tmk_running_create(with_timeline),
		.parts = with_timeline ? parts : NULL,
		.merged = tmk_set_new(struct merged, usual_ns),
		.library_calls = tmk_set_new(struct library_call, stack),
	};
	struct sum *sum;
	int ret;

	*why = (struct tmk_why){ .rows = tmk_array_new(struct tmk_why_row),
				 .timeline = tmk_array_new(struct tmk_why_row),
				 .calls = tmk_array_new(u64),
				 .strings = g_string_chunk_new(4096) };
	g_array_set_clear_func(parts, clear_part);
	tmk_waits_init(&job.waits);
	ret = query->reach.has_switches ?
		      0 :
		      tmk_fail(err, ENODATA, TMK_NO_HISTORY);
	ret = ret ?: tmk_why_choose_calls(why, query, calls, err);
	ret = ret ?: follow(&job, err);
	ret = ret ?: name(&job, err);
	note_limits(&job);

	tmk_set_for_each(sum, job.sums)
		clear_part(&sum->longest);
	tmk_set_destroy(job.sums);
	tmk_set_destroy(job.merged);
	tmk_set_destroy(job.library_calls);
	tmk_running_destroy(job.running);
	tmk_waits_deinit(&job.waits);
	return ret;
}

void tmk_why_deinit(struct tmk_why *why)
{
	g_array_unref(why->rows);
	g_array_unref(why->timeline);
	g_array_unref(why->calls);
	g_string_chunk_free(why->strings);
}
