// SPDX-License-Identifier: GPL-2.0-only
#include "counters/counters.h"

#include "capture/layout.h"
#include "counters/intervals.h"
#include "counters/owner.h"
#include "counters/totals.h"

struct job {
	struct tmk_query *query;
	struct tmk_selection selection;
	char *intervals; /* the path of that file, or NULL */

	struct tmk_counter_owners owners;
	struct tmk_totals *totals;
	u32 causes; /* a bit for each that occurred */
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
	job->selection.family =
		tmk_family_create(job->query->sideband, job->query->tasks);
	if (job->selection.family)
		return 0;
	return tmk_fail(
		err, ESRCH,
		"%s does not name a command that perf started, or names several: use --pid or --comm",
		job->query->session->path);
}

static void take_difference(void *data, struct tmk_difference *d)
{
	struct job *job = data;
	struct tmk_attribution who = tmk_counter_find_owner(&job->owners, d);

	job->causes |= BIT(d->cause);
	if (losses[d->cause])
		tmk_note_loss(job->query->notes, d->cpu, losses[d->cause], 1);
	tmk_counter_compare_twins(d->members, d->counts, d->size, d->cause);
	if (!tmk_selection_has(&job->selection, d->task, d->cpu, d->time, who))
		return;
	job->query->tally.rows[who.confidence]++;
	tmk_totals_add(job->totals, d, who.confidence == TMK_AMBIGUOUS);
}

static void explain(struct job *job, const struct tmk_counter_set *set)
{
	struct tmk_notes *notes = job->query->notes;

	if (!set->all->len)
		tmk_note(notes, "the group was never read");
	tmk_counter_explain_owners(&job->owners, notes);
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
	const struct tmk_interval_report report = {
		.query = job->query,
		.markers = &job->query->session->evidence
				    .timelines[TMK_FROM_MARKERS],
		.cache = job->owners.cache,
		.selection = &job->selection,
	};

	if (!job->intervals)
		return tmk_fail(
			err, ENODATA,
			"%s has no intervals: only events that cannot join the group are counted so",
			job->query->session->path);
	return tmk_intervals_print(&report, job->intervals, err);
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
	struct job job = { .query = query,
			   .selection = { &query->filter,
					  &query->tally.filtered, NULL } };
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
	g_clear_pointer(&job.selection.family, tmk_set_destroy);
	return ret ?: tmk_query_explain_filter(query, err);
}
