// SPDX-License-Identifier: GPL-2.0-only
#include "counters/differences.h"

#include "counters/groups.h"

struct walk {
	const struct tmk_perf_file *perf;
	struct tmk_notes *notes;
	struct tmk_counter_set *set;
	struct tmk_groups *groups;
	tmk_difference_fn take;
	void *data;
	bool only_periods;
};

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
	difference->one_run = difference->counts[0] == difference->at_switch;
	if (!difference->cause && !difference->one_run && !leader->freq &&
	    leader->sample_period == 1)
		difference->cause = TMK_CAUSE_LOST;
}

static struct tmk_event event_of(const struct tmk_perf_sample *sample)
{
	return (struct tmk_event){
		.has = TMK_HAS_IDS | (sample->time ? TMK_HAS_TIME : 0),
		.cpu = sample->cpu,
		.time = sample->time,
		.sample.ids = sample->ids,
	};
}

static bool take_reading(struct walk *walk,
			 const struct tmk_perf_sample *sample)
{
	struct tmk_event event = event_of(sample);

	if (!tmk_groups_read(walk->groups, sample, &event.difference))
		return false;
	count_switches(&event.difference, sample);
	walk->take(walk->data, &event);
	return true;
}

/* A period says how much was counted, but not from when or with what else. */
static void take_period(struct walk *walk, const struct tmk_perf_record *record,
			const struct tmk_perf_sample *sample)
{
	struct tmk_counter *counter =
		tmk_counter_get(walk->set, sample->event, NULL, 0);
	struct tmk_event event = event_of(sample), sampled;

	tmk_perf_sample_to_event(record, sample, &sampled);
	event.difference = (struct tmk_difference){
		.members = &counter,
		.counts = &sampled.period,
		.size = 1,
		.cause = TMK_CAUSE_SAMPLED,
	};
	walk->take(walk->data, &event);
}

static bool take_record(struct walk *walk, struct tmk_perf_record *record)
{
	struct tmk_perf_sample sample;

	switch (record->type) {
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		tmk_take_u64(&record->body); /* time */
		tmk_groups_add_throttle(walk->groups,
					tmk_take_u64(&record->body));
		return !record->body.overrun;
	case PERF_RECORD_LOST:
		tmk_perf_parse_trailer(walk->perf, record, &sample);
		tmk_groups_add_loss(walk->groups, sample.cpu);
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
				walk->notes,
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

int tmk_differences_walk(const struct tmk_query *query,
			 struct tmk_counter_set *set, tmk_difference_fn take,
			 void *data, struct tmk_error *err)
{
	struct walk walk = {
		.perf = query->capture->perf,
		.notes = query->notes,
		.set = set,
		.take = take,
		.data = data,
		.groups = tmk_groups_create(query->capture->perf, query->tasks,
					    set),
	};
	const struct tmk_perf_segment *segment;
	int ret = check_events(&walk, err);

	tmk_array_for_each(segment, query->capture->samples)
		ret = ret ?: walk_segment(&walk, segment, err);
	tmk_groups_destroy(walk.groups);
	return ret;
}
