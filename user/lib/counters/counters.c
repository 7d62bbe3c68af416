// SPDX-License-Identifier: GPL-2.0-only
#include "counters/counters.h"

#include "attrib/difference.h"
#include "capture/layout.h"
#include "counters/family.h"
#include "counters/intervals.h"
#include "counters/totals.h"

struct job {
	struct tmk_query *query;
	char *intervals; /* the path of that file, or NULL */

	struct tmk_counter_owners owners;
	struct tmk_totals *totals;
	u32 causes; /* a bit for each that occurred */
	bool read_at_switch;
	bool may_hide_gap;
};

static const char *const losses[TMK_CAUSES] = {
	[TMK_CAUSE_THROTTLED] = "differences that span throttling",
	[TMK_CAUSE_LOST] = "differences that span lost records",
	[TMK_CAUSE_OFF_PMU] = "differences that span time off the PMU",
	[TMK_CAUSE_RESET] = "differences in which a counter went backwards",
};

static const char *const limits[TMK_CAUSES] = {
	[TMK_CAUSE_SHARED] =
		"a difference that may span a switch is 'shared' and goes to no thread: record with --count to read at every switch",
	[TMK_CAUSE_NAMELESS] =
		"perf has no ids for the last run of a task that was reaped, so without markers that is 'nameless'",
	[TMK_CAUSE_SAMPLED] =
		"the group has no leader sampling (:S), so its counts are sums of sample periods and go to no thread",
};

static int select_command(struct job *job, struct tmk_error *err)
{
	if (!(job->query->request.flags & TIDEMARK_COMMAND))
		return 0;
	job->query->filter.processes =
		tmk_family_create(job->query->sideband, job->query->tasks);
	if (job->query->filter.processes)
		return 0;
	return tmk_fail(
		err, ESRCH,
		"%s does not name a command that perf started, or names several: use --pid or --comm",
		job->query->session->path);
}

static void take_difference(void *data, const struct tmk_event *event)
{
	const struct tmk_difference *d = &event->difference;
	struct tmk_row row = { .event = event };
	struct job *job = data;
	struct tmk_query *query = job->query;

	tmk_attribute_difference(&job->owners, &row);
	job->read_at_switch |= d->at_switch;
	job->may_hide_gap |= d->may_hide_gap;
	job->causes |= BIT(row.cause);
	if (losses[row.cause])
		tmk_note_loss(query->notes, event->cpu, losses[row.cause], 1);
	tmk_counter_compare_twins(d->members, d->counts, d->size, row.cause);
	if (tmk_tally_rows(&query->tally, &query->filter, &row, 1))
		tmk_totals_add(job->totals, &row);
}

static void explain_reads(struct job *job, struct tmk_notes *notes)
{
	GArray *leads = job->owners.leads;

	if (job->read_at_switch)
		tmk_note(
			notes,
			"counters are read at perf's switch-out point, so the rest of each switch counts for the next thread");
	g_array_sort(leads, tmk_compare_u64);
	if (leads->len)
		tmk_note(notes,
			 "by %u markers, the true switch is within %" PRIu64
			 " ns of the read at the median, and %" PRIu64
			 " ns at most",
			 leads->len, g_array_index(leads, u64, leads->len / 2),
			 g_array_index(leads, u64, leads->len - 1));
	if (job->may_hide_gap)
		tmk_note(
			notes,
			"perf ran without --running-time, so time off the PMU may go unseen");
}

static void explain(struct job *job, const struct tmk_counter_set *set)
{
	struct tmk_notes *notes = job->query->notes;

	if (!set->all->len)
		tmk_note(notes, "the group was never read");
	explain_reads(job, notes);
	tmk_counter_explain_twins(set, notes);
	if (job->causes & BIT(TMK_CAUSE_SHARED))
		tmk_counter_explain_split(set, notes);
	for (int cause = 0; cause < TMK_CAUSES; cause++)
		if (job->causes & BIT(cause) && limits[cause])
			tmk_note(notes, "%s", limits[cause]);
	if (job->intervals)
		tmk_note(
			notes,
			"other events were counted beside the group, and belong to no thread: see --by interval");
}

static int print_totals(struct job *job, struct tmk_error *err)
{
	struct tmk_counter_set set;
	int ret;

	if (!job->query->capture->perf)
		return tmk_fail(err, ENODATA,
				"%s has only markers: record with --count",
				job->query->session->path);
	tmk_counter_set_init(&set);

	job->totals = tmk_totals_create(&set, !g_strcmp0(job->query->request.by,
							 "process"));
	ret = tmk_differences_walk(job->query, &set, take_difference, job, err);
	ret = ret ?: tmk_totals_print(job->totals, job->query, err);
	if (!ret)
		explain(job, &set);
	tmk_totals_destroy(job->totals);

	tmk_counter_set_deinit(&set);
	return ret;
}

static int print_intervals(struct job *job, struct tmk_error *err)
{
	if (!job->intervals)
		return tmk_fail(
			err, ENODATA,
			"%s has no intervals: only events that cannot join the group are counted so",
			job->query->session->path);
	return tmk_intervals_print(job->query, job->owners.cache,
				   job->intervals, err);
}

int tmk_counters_describe(const struct tidemark_request *request,
			  struct tmk_schema *schema, struct tmk_error *err)
{
	const char *by = request->by ?: "thread";

	if (!strcmp(by, "interval"))
		tmk_intervals_describe(schema);
	else if (!strcmp(by, "thread") || !strcmp(by, "process"))
		tmk_totals_describe(!strcmp(by, "process"), schema);
	else
		return tmk_fail(err, TMK_EUSAGE,
				"--by takes thread|process|interval, not '%s'",
				by);
	if (request->event)
		return tmk_fail(
			err, TMK_EUSAGE,
			"counters shows each event apart: drop --event");
	return 0;
}

int tmk_counters_run(struct tmk_query *query, struct tmk_error *err)
{
	bool by_interval = !g_strcmp0(query->request.by, "interval");
	struct job job = { .query = query };
	int ret;

	if (query->capture->raw_files->len)
		return tmk_fail(err, TMK_EUSAGE,
				"raw buffers hold no counters: drop --aux");
	/* Reads are on perf's clock, and intervals on that of the markers. */
	if (!by_interval && query->sideband->perf_times_unusable)
		return tmk_fail(
			err, TMK_EUSAGE,
			"the markers are not on perf's clock: open the capture with TIDEMARK_PERF_CLOCK");
	tmk_notes_expect_threads(query->notes, false);
	job.intervals = g_build_filename(query->session->path,
					 TMK_FILE_INTERVALS, NULL);
	if (!g_file_test(job.intervals, G_FILE_TEST_EXISTS))
		g_clear_pointer(&job.intervals, g_free);
	ret = select_command(&job, err);
	if (!ret) {
		tmk_counter_owners_init(&job.owners, &query->session->evidence);
		ret = by_interval ? print_intervals(&job, err) :
				    print_totals(&job, err);
		tmk_counter_owners_deinit(&job.owners);
	}
	g_free(job.intervals);
	return ret ?: tmk_query_explain_filter(query, err);
}
