// SPDX-License-Identifier: GPL-2.0-only
#include "counters/groups.h"

#include "capture/perf_events.h"
#include "capture/perf_reading.h"

/* A shorter pause cannot be told from the jitter of reads. */
#define READ_SLACK_NS 1000000

/* One group in the kernel: on one CPU, in one task, or both. */
struct group {
	u64 id;
	const struct tmk_task *child; /* the task that inherited it, or NULL */

	struct tmk_counter **members;
	size_t size;
	bool follows_task;
	bool needs_pmu;

	/* As of its last read. */
	u64 *values;
	u64 time;
	u64 enabled;
	u64 late; /* by how much it followed its stamp */
	u64 unseen_stall; /* how much later still it may have been */
	u64 off_pmu;
	u64 throttles;
	u64 losses;
};

struct tmk_groups {
	const struct tmk_perf_file *perf;
	const struct tmk_tasks *tasks;
	struct tmk_counter_set *set;
	struct tmk_set *all;
	struct tmk_reading reading;

	/* How many such records there were so far. */
	GHashTable *throttles; /* by id */
	GHashTable *losses; /* by CPU, which may be TMK_NO_CPU */
	u64 all_losses;
};

struct tmk_groups *tmk_groups_create(const struct tmk_perf_file *perf,
				     const struct tmk_tasks *tasks,
				     struct tmk_counter_set *set)
{
	struct tmk_groups *groups = g_new(struct tmk_groups, 1);

	*groups = (struct tmk_groups){
		.perf = perf,
		.tasks = tasks,
		.set = set,
		.all = tmk_set_new(struct group, members),

		.throttles = g_hash_table_new(NULL, NULL),
		.losses = g_hash_table_new(NULL, NULL),
	};
	tmk_reading_init(&groups->reading);
	return groups;
}

void tmk_groups_destroy(struct tmk_groups *groups)
{
	struct group *group;

	tmk_set_for_each(group, groups->all) {
		g_free(group->members);
		g_free(group->values);
	}
	tmk_set_destroy(groups->all);
	tmk_reading_deinit(&groups->reading);
	g_hash_table_unref(groups->throttles);
	g_hash_table_unref(groups->losses);
	g_free(groups);
}

static size_t count_of(GHashTable *table, u64 key)
{
	return GPOINTER_TO_SIZE(
		g_hash_table_lookup(table, GSIZE_TO_POINTER(key)));
}

static void bump(GHashTable *table, u64 key)
{
	g_hash_table_insert(table, GSIZE_TO_POINTER(key),
			    GSIZE_TO_POINTER(count_of(table, key) + 1));
}

void tmk_groups_add_throttle(struct tmk_groups *groups, u64 id)
{
	bump(groups->throttles, id);
}

void tmk_groups_add_loss(struct tmk_groups *groups, int cpu)
{
	bump(groups->losses, cpu);
	groups->all_losses++;
}

static u64 member_id(const struct tmk_groups *groups, size_t place)
{
	return g_array_index(groups->reading.ids, u64, place);
}

static struct group *add_group(struct tmk_groups *groups,
			       const struct group *key)
{
	struct group *group;

	for (size_t i = 0; i < key->size; i++)
		if (!tmk_perf_event_by_id(groups->perf, member_id(groups, i)))
			return NULL;
	group = tmk_set_get(groups->all, key);
	*group = *key;
	group->members = g_new(struct tmk_counter *, group->size);
	group->values = g_new0(u64, group->size);
	for (size_t i = 0; i < group->size; i++) {
		const struct tmk_perf_event *event = tmk_perf_event_by_id(
			groups->perf, member_id(groups, i));

		group->members[i] =
			tmk_counter_get(groups->set, event, group->members, i);
		group->needs_pmu |= event->attr.type != PERF_TYPE_SOFTWARE &&
				    event->attr.type != PERF_TYPE_TRACEPOINT;
	}
	return group;
}

static struct group *find_group(struct tmk_groups *groups,
				const struct tmk_perf_sample *sample)
{
	struct group key = { .id = member_id(groups, 0),
			     .size = groups->reading.ids->len };
	const struct tmk_perf_event *leader =
		tmk_perf_event_by_id(groups->perf, key.id);
	struct group *group;

	if (!leader)
		return NULL;
	key.follows_task = tmk_perf_follows_task(groups->perf, leader, key.id);
	/* Since Linux 6.12 each child has values of its own under one id. */
	if (key.follows_task && leader->attr.inherit)
		key.child = tmk_tasks_find(groups->tasks, sample->ids,
					   sample->time);
	group = tmk_set_find(groups->all, &key);
	if (!group)
		return add_group(groups, &key);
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
 * both sides of that sample hold some of the throttled time.
 */
static bool was_throttled(const struct tmk_groups *groups, struct group *group)
{
	u64 records = 0;

	for (size_t i = 0; i < group->size; i++)
		records += count_of(groups->throttles, member_id(groups, i));
	return has_changed(&group->throttles, records);
}

static bool lost_records(const struct tmk_groups *groups, struct group *group,
			 int cpu)
{
	u64 records = groups->all_losses;

	if (!group->follows_task && cpu != TMK_NO_CPU)
		records = count_of(groups->losses, cpu) +
			  count_of(groups->losses, TMK_NO_CPU);
	return has_changed(&group->losses, records);
}

/* A task's software group stands still only while the task is on another CPU. */
static bool left_pmu(const struct tmk_groups *groups, struct group *group)
{
	return has_changed(&group->off_pmu, groups->reading.off_pmu) &&
	       (group->needs_pmu || !group->follows_task);
}

/*
 * For how long a CPU's group seems to have been disabled, as by perf's --control.
 * The kernel stamps a sample before it reads the group, and a virtual CPU can
 * stall between the two. The time that a late read gains is missing from the
 * next difference, so it is carried over.
 */
static u64 find_pause(const struct tmk_groups *groups, struct group *group,
		      u64 time)
{
	u64 enabled = groups->reading.enabled - group->enabled;
	u64 passed = tmk_minus(time, group->time);
	/* With perf's -k, the two are on clocks whose rates differ a little. */
	u64 drift = passed / 100;
	u64 late = group->late;

	group->enabled = groups->reading.enabled;
	if (!groups->reading.has_times || !group->time || group->follows_task)
		return 0;
	group->late = tmk_minus(enabled + tmk_minus(late, drift), passed);
	return tmk_minus(passed, enabled + late + drift + READ_SLACK_NS);
}

/*
 * No earlier read shows how late the first one was, but it cannot have stalled for
 * longer than the group had been enabled.
 */
static bool may_be_stall(struct group *group, u64 pause)
{
	bool fits = pause && pause + READ_SLACK_NS <= group->unseen_stall;

	if (group->time)
		group->unseen_stall = fits ? group->unseen_stall - pause : 0;
	else
		group->unseen_stall = group->enabled;
	return fits;
}

/* Turns the reading's values into differences. False if one went backwards. */
static bool subtract(struct tmk_groups *groups, struct group *group)
{
	u64 *values = (u64 *)groups->reading.values->data;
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

static enum tmk_cause advance(struct tmk_groups *groups, struct group *group,
			      const struct tmk_perf_sample *sample)
{
	bool throttled = was_throttled(groups, group);
	bool lost = lost_records(groups, group, sample->cpu);
	bool off_pmu = left_pmu(groups, group);

	if (!subtract(groups, group))
		return TMK_CAUSE_RESET;
	if (throttled)
		return TMK_CAUSE_THROTTLED;
	if (lost)
		return TMK_CAUSE_LOST;
	return off_pmu ? TMK_CAUSE_OFF_PMU : TMK_CAUSE_NONE;
}

bool tmk_groups_read(struct tmk_groups *groups,
		     const struct tmk_perf_sample *sample,
		     struct tmk_difference *difference)
{
	struct group *group;

	if (!tmk_reading_parse(&groups->reading, sample))
		return false;
	group = find_group(groups, sample);
	if (!group)
		return false;
	difference->members = group->members;
	difference->counts = (u64 *)groups->reading.values->data;
	difference->size = group->size;
	difference->since = group->time;
	difference->pause = find_pause(groups, group, sample->time);
	difference->may_be_stall = may_be_stall(group, difference->pause);
	difference->cause = advance(groups, group, sample);
	difference->follows_task = group->follows_task;
	difference->may_hide_gap = group->needs_pmu &&
				   !groups->reading.has_times &&
				   !group->members[0]->attr->pinned;
	group->time = sample->time;
	return true;
}
