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

static void choose_periods(struct tmk_inject *inject)
{
	const struct tmk_recording *recording = &inject->output.recording;
	u64 room = MAX(LEAST_ROOM,
		       SIZE_FACTOR * count_trace_bytes(recording->streams));
	struct tmk_itrace *itrace = &inject->itrace;

	inject->address_period =
		itrace->period ? 1 :
				 choose_period(recording->addresses,
					       TMK_SAMPLE_HEAD, room / 2);
	if (!itrace->period)
		itrace->period = choose_period(
			recording->instructions,
			TMK_SAMPLE_HEAD + MIN(itrace->chain, USUAL_DEPTH) +
				BRANCH_WORDS * (u64)(itrace->branches + 1),
			room);
}

static void inject_begin(struct tmk_output *output, GString *bytes)
{
	const struct tmk_recording *recording = &output->recording;
	struct tmk_inject *inject = (struct tmk_inject *)output;
	const struct tmk_sideband *sideband = recording->sideband;

	inject->recording = recording;
	inject->fd = output->fd;
	inject->is_filtered = !tmk_filter_is_empty(recording->filter);
	inject->writes_switches =
		sideband->hook.present &&
		!tmk_prefers_switch_records(sideband) &&
		(sideband->clock.is_perf || !recording->original) &&
		!sideband->perf_times_unusable;
	inject->is_copy = recording->original && !recording->streams->len &&
			  !inject->is_filtered && !inject->writes_switches;
	if (inject->is_filtered && recording->original)
		inject->samples = g_malloc0(recording->original->samples + 1);
	if (tmk_streams_have_flow(recording->streams))
		output->wants |=
			TMK_WANTS_STREAMS | TMK_WANTS_BLOCKS |
			(inject->itrace.chain ? TMK_WANTS_LOCATIONS : 0);
	inject->visits = inject->itrace.chain ? tmk_visits_create(recording) :
						NULL;
	choose_periods(inject);
	tmk_put_zeros(bytes, TMK_PERF_HEADER_SIZE);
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

static void *inject_create_part(struct tmk_output *output,
				struct tmk_namer *namer)
{
	struct tmk_inject_part *part = g_new0(struct tmk_inject_part, 1);

	part->inject = (struct tmk_inject *)output;
	part->users.periods = create_periods();
	part->flow = tmk_inject_flow_create(part, namer);
	return part;
}

static void inject_add(void *data, const struct tmk_row *rows, size_t count,
		       GString *bytes)
{
	struct tmk_inject_part *part = data;

	for (const struct tmk_row *row = rows; row < rows + count; row++) {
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
}

static void inject_gap(void *part)
{
	tmk_inject_flow_gap(((struct tmk_inject_part *)part)->flow);
}

/* Nothing is carried over, since another thread might have had what follows. */
static void inject_end_stream(void *data, GString *bytes)
{
	struct tmk_inject_part *part = data;

	tmk_inject_flow_end_stream(part->flow, bytes);
	part->operations = 0;
}

static void inject_finish_part(struct tmk_output *output, void *data)
{
	struct tmk_inject *inject = (struct tmk_inject *)output;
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

static int inject_end(struct tmk_output *output, GString *bytes,
		      struct tmk_error *err)
{
	const struct tmk_inject *inject = (struct tmk_inject *)output;
	bool makes_tasks = inject->is_filtered || !output->recording.original;
	g_autoptr(GString) build_ids = g_string_new(NULL);
	int ret;

	if (makes_tasks)
		tmk_inject_tasks(inject, bytes, build_ids);
	ret = tmk_write_text(output->fd, bytes, err);
	if (!ret && inject->writes_switches)
		ret = tmk_inject_switches(inject, err);
	if (!ret && output->recording.original)
		ret = tmk_inject_original(inject, err);
	return ret   ?:
		       tmk_inject_finish(inject, makes_tasks ? build_ids : NULL,
					 bytes, err);
}

static void inject_deinit(struct tmk_output *output)
{
	struct tmk_inject *inject = (struct tmk_inject *)output;

	g_hash_table_unref(inject->users.periods);
	g_clear_pointer(&inject->visits, g_hash_table_unref);
	g_free(inject->samples);
}

static const struct tmk_output_ops inject_ops = {
	.begin = inject_begin,
	.create_part = inject_create_part,
	.add = inject_add,
	.gap = inject_gap,
	.end_stream = inject_end_stream,
	.finish_part = inject_finish_part,
	.end = inject_end,
	.deinit = inject_deinit,
};

struct tmk_output *tmk_inject_create(const char *itrace, struct tmk_error *err)
{
	g_autofree struct tmk_inject *inject = g_new0(struct tmk_inject, 1);

	if (tmk_itrace_parse(&inject->itrace, itrace, err))
		return NULL;
	inject->output.ops = &inject_ops;
	inject->output.wants = TMK_WANTS_SPACES | TMK_WANTS_DETAILS |
			       TMK_WANTS_MEMORY | TMK_WANTS_RECORDS |
			       (inject->itrace.period ? 0 : TMK_WANTS_TOTALS);
	inject->users.periods = create_periods();
	return (struct tmk_output *)g_steal_pointer(&inject);
}
