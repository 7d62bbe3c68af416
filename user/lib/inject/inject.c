// SPDX-License-Identifier: GPL-2.0-only
/*
 * The file has the samples that are made of the trace, then the records that
 * tidemark adds, and then those of the original. perf sorts them by time.
 */
#include <unistd.h>

#include "analysis/stack.h"
#include "inject/inject.h"
#include "util/file.h"

/* By default the samples of PT or ETM take about this many times the trace's bytes. */
#define SIZE_FACTOR 2
#define LEAST_ROOM (256 << 10)
#define USUAL_DEPTH 16
#define BRANCH_WORDS 3

static u64 count_trace_bytes(const GPtrArray *streams)
{
	const struct tmk_extent *extent;
	u64 size = 0;

	for (unsigned int i = 0; i < streams->len; i++)
		tmk_array_for_each(
			extent,
			((struct tmk_stream *)streams->pdata[i])->extents)
			size += extent->size;
	return size;
}

static bool is_prime(u64 number)
{
	for (u64 factor = 2; factor * factor <= number; factor++)
		if (!(number % factor))
			return false;
	return true;
}

/* A prime, so that it does not fall in step with a loop. */
static u64 choose_period(u64 total, u64 words, u64 room)
{
	u64 period = total / MAX(1, room / (words * sizeof(u64))) + 1;

	while (!is_prime(period))
		period++;
	return period;
}

/* Of the rows of PT and ETM. */
struct totals {
	atomic_ullong instructions;
	atomic_ullong addresses; /* where the code is missing */
};

static void add_totals(void *data, const struct tmk_rows *rows)
{
	struct totals *totals = data;
	u64 instructions = 0, addresses = 0;

	tmk_for_each_row(row, rows)
		if (tmk_event_is_flow(row->event))
			*(row->event->has & TMK_HAS_INSTRUCTIONS ?
				  &instructions :
				  &addresses) += tmk_event_weight(row->event);
	totals->instructions += instructions;
	totals->addresses += addresses;
}

/* Unless the user gave a period, this decodes the trace once more. */
static int choose_periods(struct tmk_inject *inject, struct tmk_query *query,
			  struct tmk_error *err)
{
	const GPtrArray *streams = query->capture->streams;
	u64 room = MAX(LEAST_ROOM, SIZE_FACTOR * count_trace_bytes(streams));
	struct tmk_itrace *itrace = &inject->itrace;
	struct totals totals = {};
	struct tmk_pass pass = { .needs.grain = TMK_GRAIN_TASK_SUMS,
				 .is_preview = true,
				 .data = &totals,
				 .add = add_totals };
	int ret;

	inject->address_period = 1;
	if (itrace->period)
		return 0;
	ret = tmk_streams_have_flow(streams) ? tmk_decode(query, &pass, err) :
					       0;
	inject->address_period =
		choose_period(totals.addresses, TMK_SAMPLE_HEAD, room / 2);
	itrace->period = choose_period(
		totals.instructions,
		TMK_SAMPLE_HEAD + MIN(itrace->chain, USUAL_DEPTH) +
			BRANCH_WORDS * (u64)(itrace->branches + 1),
		room);
	return ret;
}

static void fit_capture(struct tmk_inject *inject, struct tmk_needs *needs)
{
	const struct tmk_query *query = inject->query;
	const struct tmk_sideband *sideband = query->sideband;
	const struct tmk_perf_file *original = query->capture->perf;

	inject->is_filtered = !tmk_filter_is_empty(&query->filter);
	inject->writes_switches = sideband->hook.present &&
				  !tmk_prefers_switch_records(sideband) &&
				  (sideband->clock.is_perf || !original) &&
				  !sideband->perf_times_unusable;
	inject->is_copy = original && !query->capture->streams->len &&
			  !inject->is_filtered && !inject->writes_switches;
	if (inject->is_filtered && original)
		inject->samples = g_malloc0(original->samples + 1);
	if (tmk_streams_have_flow(query->capture->streams)) {
		needs->parts |= inject->itrace.chain ? TMK_ROW_LOCATION : 0;
		needs->grain = TMK_GRAIN_BLOCK;
		needs->order = TMK_ORDER_BY_CPU;
	}
	inject->visits = inject->itrace.chain ? tmk_visits_create(query) : NULL;
}

static GHashTable *create_periods(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static struct tmk_period *period_of(struct tmk_inject_users *users,
				    const void *identity)
{
	struct tmk_period *period =
		g_hash_table_lookup(users->periods, identity);

	if (!period) {
		period = g_new0(struct tmk_period, 1);
		period->from = TMK_TIME_MAX;
		g_hash_table_insert(users->periods, (void *)identity, period);
	}
	return period;
}

static void widen(struct tmk_period *period, u64 from, u64 until)
{
	period->from = MIN(period->from, from);
	period->until = MAX(period->until, until);
}

static inline void add_user(struct tmk_inject_part *part,
			    const struct tmk_row *row)
{
	const struct tmk_event *e = row->event;

	if (!part->recent_period ||
	    part->recent_user != row->who.owner.identity) {
		part->recent_user = row->who.owner.identity;
		part->recent_period =
			period_of(&part->users, part->recent_user);
	}
	widen(part->recent_period, e->earliest, e->latest);
	part->users.kernel |= e->mode == TMK_MODE_KERNEL;
	part->last_cpu = MAX(part->last_cpu, e->cpu);
}

static void *start(void *inject, struct tmk_namer *namer)
{
	struct tmk_inject_part *part = g_new0(struct tmk_inject_part, 1);

	part->inject = inject;
	part->users.periods = create_periods();
	part->flow = tmk_inject_flow_create(part, namer);
	return part;
}

static void add(void *data, const struct tmk_rows *rows)
{
	struct tmk_inject_part *part = data;
	GString *bytes = rows->bytes;

	if (rows->after_gap)
		tmk_inject_flow_gap(part->flow);
	tmk_for_each_row(row, rows) {
		const struct tmk_event *e = row->event;

		if (e->has & TMK_IS_ONLY_CYCLES)
			continue;
		add_user(part, row);
		if (e->source == TMK_SOURCE_SPE)
			tmk_inject_spe(part, row, bytes);
		else if (e->source != TMK_SOURCE_SAMPLE)
			tmk_inject_flow_add(part->flow, row, bytes);
		else if (part->inject->samples)
			part->inject->samples[e->sample.number] = true;
	}
	/* Nothing is carried over, since another thread might have had what follows. */
	if (rows->is_end) {
		tmk_inject_flow_end_stream(part->flow, bytes);
		part->operations = 0;
	}
}

static void finish(void *whole, void *data)
{
	struct tmk_inject *inject = whole;
	struct tmk_inject_part *part = data;
	void *identity, *period;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, part->users.periods);
	while (g_hash_table_iter_next(&iter, &identity, &period))
		widen(period_of(&inject->users, identity),
		      ((struct tmk_period *)period)->from,
		      ((struct tmk_period *)period)->until);
	inject->users.kernel |= part->users.kernel;
	inject->kinds |= part->kinds;
	inject->last_cpu = MAX(inject->last_cpu, part->last_cpu);
	g_hash_table_unref(part->users.periods);
	tmk_inject_flow_destroy(part->flow);
	g_free(part);
}

/* All that follows the samples. */
static int write_rest(const struct tmk_inject *inject, GString *bytes,
		      struct tmk_error *err)
{
	const struct tmk_query *query = inject->query;
	bool makes_tasks = inject->is_filtered || !query->capture->perf;
	g_autoptr(GString) build_ids = g_string_new(NULL);
	int ret;

	if (makes_tasks)
		tmk_inject_tasks(inject, bytes, build_ids);
	ret = tmk_query_put(query, bytes, err);
	if (!ret && inject->writes_switches)
		ret = tmk_inject_switches(inject, err);
	if (!ret && query->capture->perf)
		ret = tmk_inject_original(inject, err);
	ret = ret   ?:
		      tmk_inject_finish(inject, makes_tasks ? build_ids : NULL,
					bytes, err);
	return ret ?: tmk_query_put(query, bytes, err);
}

int tmk_inject(struct tmk_query *query, const struct tmk_itrace *itrace,
	       struct tmk_error *err)
{
	g_autoptr(GHashTable) periods = create_periods();
	g_autoptr(GString) bytes = g_string_new(NULL);
	struct tmk_inject inject = { .query = query,
				     .fd = query->fd,
				     .itrace = *itrace,
				     .users.periods = periods };
	struct tmk_pass pass = {
		.needs = { .parts = TMK_ROW_MEMORY,
			   .joins_members = true,
			   .maps = true },
		.data = &inject,
		.start = start,
		.add = add,
		.finish = finish,
	};
	int ret;

	fit_capture(&inject, &pass.needs);
	tmk_put_zeros(bytes, TMK_PERF_HEADER_SIZE);
	ret = tmk_decode_prepare(query, &pass.needs, err);
	ret = ret ?: choose_periods(&inject, query, err);
	ret = ret ?: tmk_query_put(query, bytes, err);
	ret = ret ?: tmk_decode(query, &pass, err);
	ret = ret ?: write_rest(&inject, bytes, err);
	g_clear_pointer(&inject.visits, g_hash_table_unref);
	g_free(inject.samples);
	return ret;
}
