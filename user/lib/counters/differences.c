// SPDX-License-Identifier: GPL-2.0-only
#include "counters/differences.h"

#include "counters/reading.h"

/* One group in the kernel: on one CPU, in one task, or both. */
struct group {
	u64 id;
	const struct tmk_task *heir; /* the task that inherited it, or NULL */

	struct tmk_counter **members;
	size_t size;
	bool follows_task;
	bool needs_pmu;

	/* As of its last read. */
	u64 *values;
	u64 time;
	u64 off_pmu;
	u64 throttles;
	u64 losses;
};

struct walk {
	const struct tmk_perf_file *perf;
	struct tmk_tasks *tasks;
	struct tmk_counter_set *set;
	tmk_difference_fn take;
	void *data;
	bool only_periods;

	GHashTable *groups;
	struct tmk_reading reading;
	/* Records so far. Those of one ring buffer are in order in the file. */
	GHashTable *throttles; /* by id */
	GHashTable *losses; /* by CPU, which may be TMK_NO_CPU */
	u64 all_losses;
};

static unsigned int hash_group(const void *key)
{
	const struct group *group = key;

	return tmk_hash(group->id ^ (uintptr_t)group->heir, 32);
}

static gboolean is_same_group(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return a->id == b->id && a->heir == b->heir;
}

static void destroy_group(void *data)
{
	struct group *group = data;

	g_free(group->members);
	g_free(group->values);
	g_free(group);
}

static size_t tally(GHashTable *table, u64 key)
{
	return GPOINTER_TO_SIZE(
		g_hash_table_lookup(table, GSIZE_TO_POINTER(key)));
}

static void bump(GHashTable *table, u64 key)
{
	g_hash_table_insert(table, GSIZE_TO_POINTER(key),
			    GSIZE_TO_POINTER(tally(table, key) + 1));
}

static u64 member_id(const struct walk *walk, size_t place)
{
	return g_array_index(walk->reading.ids, u64, place);
}

static struct group *add_group(struct walk *walk, const struct group *key)
{
	struct group *group;

	for (size_t i = 0; i < key->size; i++)
		if (!tmk_perf_event_by_id(walk->perf, member_id(walk, i)))
			return NULL;
	group = g_memdup2(key, sizeof(*key));
	group->members = g_new(struct tmk_counter *, group->size);
	group->values = g_new0(u64, group->size);
	for (size_t i = 0; i < group->size; i++) {
		const struct tmk_perf_event *event =
			tmk_perf_event_by_id(walk->perf, member_id(walk, i));

		group->members[i] =
			tmk_counter_get(walk->set, event, group->members, i);
		group->needs_pmu |= event->attr.type != PERF_TYPE_SOFTWARE &&
				    event->attr.type != PERF_TYPE_TRACEPOINT;
	}
	g_hash_table_add(walk->groups, group);
	return group;
}

/* NULL if the reading does not fit the file's events, or earlier readings. */
static struct group *find_group(struct walk *walk, const struct tmk_task *task)
{
	struct group key = { .id = member_id(walk, 0),
			     .size = walk->reading.ids->len };
	const struct tmk_perf_event *leader =
		tmk_perf_event_by_id(walk->perf, key.id);
	struct group *group;

	if (!leader)
		return NULL;
	key.follows_task = leader->attr.enable_on_exec ||
			   g_hash_table_contains(walk->perf->task_bound_ids,
						 GSIZE_TO_POINTER(key.id));
	/* Since Linux 6.12 each child has values of its own under one id. */
	if (key.follows_task && leader->attr.inherit)
		key.heir = task;
	group = g_hash_table_lookup(walk->groups, &key);
	if (!group)
		return add_group(walk, &key);
	return group->size == key.size ? group : NULL;
}

static bool has_changed(u64 *last, u64 now)
{
	bool changed = *last != now;

	*last = now;
	return changed;
}

/*
 * The kernel writes THROTTLE just before a last sample, so the differences on
 * both sides of that sample hold some of the stretch.
 */
static bool was_throttled(const struct walk *walk, struct group *group)
{
	u64 records = 0;

	for (size_t i = 0; i < group->size; i++)
		records += tally(walk->throttles, member_id(walk, i));
	return has_changed(&group->throttles, records);
}

static bool lost_records(const struct walk *walk, struct group *group, int cpu)
{
	u64 records = walk->all_losses;

	if (!group->follows_task && cpu != TMK_NO_CPU)
		records = tally(walk->losses, cpu) +
			  tally(walk->losses, TMK_NO_CPU);
	return has_changed(&group->losses, records);
}

/* A task's software group stands still only while the task is on another CPU. */
static bool left_pmu(const struct walk *walk, struct group *group)
{
	return has_changed(&group->off_pmu, walk->reading.off_pmu) &&
	       (group->needs_pmu || !group->follows_task);
}

/* Turns the reading's values into differences. False if one went backwards. */
static bool subtract(struct walk *walk, struct group *group)
{
	u64 *values = (u64 *)walk->reading.values->data;
	bool forwards = true;

	for (size_t i = 0; i < group->size; i++) {
		u64 last = group->values[i];

		group->values[i] = values[i];
		if (values[i] >= last)
			values[i] -= last;
		else
			forwards = false;
	}
	return forwards;
}

static enum tmk_cause advance(struct walk *walk, struct group *group, int cpu)
{
	bool throttled = was_throttled(walk, group);
	bool lost = lost_records(walk, group, cpu);
	bool off_pmu = left_pmu(walk, group);

	if (!subtract(walk, group))
		return TMK_CAUSE_RESET;
	if (throttled)
		return TMK_CAUSE_THROTTLED;
	if (lost)
		return TMK_CAUSE_LOST;
	return off_pmu ? TMK_CAUSE_OFF_PMU : TMK_CAUSE_NONE;
}

/* A leader that counts switches proves how many a difference spans. */
static void count_switches(struct tmk_difference *difference,
			   const struct tmk_perf_sample *sample)
{
	const struct perf_event_attr *leader = difference->members[0]->attr;

	if (leader->type != PERF_TYPE_SOFTWARE ||
	    leader->config != PERF_COUNT_SW_CONTEXT_SWITCHES ||
	    leader->exclude_kernel || leader->exclude_idle)
		return;
	difference->at_switch = leader == &sample->event->attr;
	difference->one_turn = difference->counts[0] == difference->at_switch;
	if (!difference->cause && !difference->one_turn && !leader->freq &&
	    leader->sample_period == 1)
		difference->cause = TMK_CAUSE_LOST;
}

static bool take_reading(struct walk *walk,
			 const struct tmk_perf_sample *sample)
{
	struct tmk_difference difference = {
		.time = sample->time,
		.cpu = sample->cpu,
		.task = tmk_tasks_get(walk->tasks, sample->ids, sample->time),
	};
	struct group *group;

	if (!tmk_reading_parse(&walk->reading, sample))
		return false;
	group = find_group(walk, difference.task);
	if (!group)
		return false;
	difference.members = group->members;
	difference.counts = (u64 *)walk->reading.values->data;
	difference.size = group->size;
	difference.since = group->time;
	difference.cause = advance(walk, group, sample->cpu);
	difference.follows_task = group->follows_task;
	difference.may_hide_gap = group->needs_pmu &&
				  !walk->reading.has_times &&
				  !group->members[0]->attr->pinned;
	count_switches(&difference, sample);
	group->time = sample->time;
	walk->take(walk->data, &difference);
	return true;
}

/* A period says how much was counted, but not from when or with what else. */
static void take_period(struct walk *walk, const struct tmk_perf_record *record,
			const struct tmk_perf_sample *sample)
{
	struct tmk_counter *counter =
		tmk_counter_get(walk->set, sample->event, NULL, 0);
	struct tmk_event event;

	tmk_perf_sample_to_event(record, sample, &event);
	walk->take(walk->data, &(struct tmk_difference){
				       .members = &counter,
				       .counts = &event.period,
				       .size = 1,
				       .time = sample->time,
				       .cpu = sample->cpu,
				       .cause = TMK_CAUSE_SAMPLED,
			       });
}

static bool take_record(struct walk *walk, struct tmk_perf_record *record)
{
	struct tmk_perf_sample sample;

	switch (record->type) {
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		tmk_take_u64(&record->body); /* time */
		bump(walk->throttles, tmk_take_u64(&record->body));
		return !record->body.overrun;
	case PERF_RECORD_LOST:
		tmk_perf_parse_trailer(walk->perf, record, &sample);
		bump(walk->losses, sample.cpu);
		walk->all_losses++;
		return true;
	case PERF_RECORD_SAMPLE:
		if (!tmk_perf_parse_sample(walk->perf, record, &sample))
			return false;
		if (walk->only_periods)
			take_period(walk, record, &sample);
		return !sample.read.left || take_reading(walk, &sample);
	default:
		return true;
	}
}

static int walk_segment(struct walk *walk,
			const struct tmk_perf_segment *segment,
			struct tmk_error *err)
{
	struct tmk_perf_reader reader;
	struct tmk_perf_record record;
	int ret;

	tmk_perf_reader_init(&reader, segment);
	while ((ret = tmk_perf_reader_next(&reader, &record, err)) > 0)
		if (!take_record(walk, &record))
			tmk_note_damage(
				walk->perf->notes,
				"%s: some reads are damaged or name no known event",
				walk->perf->name);
	tmk_perf_reader_deinit(&reader);
	return ret;
}

static int check_events(struct walk *walk, struct tmk_error *err)
{
	bool has_sibling = false;

	if (walk->perf->has_reads)
		return 0;
	for (unsigned int i = 0; i < walk->perf->events->len; i++) {
		const struct tmk_perf_event *event =
			walk->perf->events->pdata[i];
		const struct perf_event_attr *attr = &event->attr;

		/* perf opens only leaders as disabled. */
		has_sibling |= i && !attr->disabled &&
			       (attr->type != PERF_TYPE_SOFTWARE ||
				attr->config != PERF_COUNT_SW_DUMMY);
	}
	walk->only_periods = true;
	if (has_sibling)
		return 0;
	return tmk_fail(
		err, ENODATA,
		"%s reads no counters: record with --count, or with perf's leader sampling, -e '{...}:S'",
		walk->perf->name);
}

int tmk_differences_walk(const struct tmk_capture *capture,
			 struct tmk_tasks *tasks, struct tmk_counter_set *set,
			 tmk_difference_fn take, void *data,
			 struct tmk_error *err)
{
	g_autoptr(GHashTable) groups = g_hash_table_new_full(
		hash_group, is_same_group, destroy_group, NULL);
	g_autoptr(GHashTable) throttles = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) losses = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) values = tmk_array_new(u64);
	g_autoptr(GArray) ids = tmk_array_new(u64);
	struct walk walk = {
		.perf = capture->perf,
		.tasks = tasks,
		.set = set,
		.take = take,
		.data = data,
		.groups = groups,
		.reading = { .ids = ids, .values = values },
		.throttles = throttles,
		.losses = losses,
	};
	const struct tmk_perf_segment *segment;
	int ret = check_events(&walk, err);

	tmk_array_for_each(segment, capture->samples)
		ret = ret ?: walk_segment(&walk, segment, err);
	return ret;
}
