// SPDX-License-Identifier: GPL-2.0-only
#include "counters/counters.h"

#include "capture/layout.h"
#include "counters/intervals.h"
#include "counters/owner.h"
#include "counters/totals.h"

struct job {
	const struct tmk_options *options;
	const struct tmk_counters_view *view;
	struct tmk_summary *summary;
	struct tmk_capture *capture;
	struct tmk_evidence_base evidence;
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
		"perf has no ids for the last turn of a task that was reaped, so without markers that is 'nameless'",
	[TMK_CAUSE_SAMPLED] =
		"the group has no leader sampling (:S), so its counts are sums of sample periods and go to no thread",
};

/* Reads are on perf's clock, so of two clocks that one is kept. */
static void forget_markers(struct tmk_capture *capture)
{
	struct tmk_sideband *sideband = &capture->sideband;
	const struct tmk_task_event *event;
	unsigned int kept = 0;

	if (!sideband->clock.known ||
	    (sideband->clock.is_perf && !capture->other_clock))
		return;
	tmk_note(capture->notes,
		 "the markers are not on perf's clock, and are left out");
	tmk_array_for_each(event, sideband->tasks)
		if (event->origin != TMK_FROM_MARKERS)
			g_array_index(sideband->tasks, struct tmk_task_event,
				      kept++) = *event;
	g_array_set_size(sideband->tasks, kept);
	g_ptr_array_set_size(sideband->sched[TMK_FROM_MARKERS], 0);
	sideband->clock = (struct tmk_clock){};
}

static int read_capture(struct job *job, struct tmk_error *err)
{
	const struct tmk_options *options = job->options;
	struct tmk_sideband *sideband = &job->capture->sideband;
	int ret = tmk_capture_read(job->capture, options->capture,
				   !(options->ignore & TMK_IGNORE_MARKERS),
				   err);

	if (ret)
		return ret;
	if (job->view->by != TMK_COUNTERS_BY_INTERVAL)
		forget_markers(job->capture);
	tmk_capture_finish(job->capture);
	if (options->ignore & TMK_IGNORE_SWITCH_RECORDS)
		sideband->has_switch_records = false;
	tmk_evidence_init(&job->evidence, sideband);

	job->intervals =
		g_build_filename(options->capture, TMK_FILE_INTERVALS, NULL);
	if (!g_file_test(job->intervals, G_FILE_TEST_EXISTS))
		g_clear_pointer(&job->intervals, g_free);
	return 0;
}

static int select_command(struct job *job, struct tmk_error *err)
{
	if (!job->view->only_command)
		return 0;
	job->selection.family = tmk_family_create(&job->capture->sideband,
						  &job->evidence.tasks);
	if (job->selection.family)
		return 0;
	return tmk_fail(
		err, ESRCH,
		"%s does not name a command that perf started: use --pid or --comm",
		job->options->capture);
}

static void take_difference(void *data, struct tmk_difference *d)
{
	struct job *job = data;
	enum tmk_confidence confidence =
		tmk_counter_find_owner(&job->owners, d);

	job->causes |= BIT(d->cause);
	if (losses[d->cause])
		tmk_note_loss(job->capture->notes, d->cpu, losses[d->cause], 1);
	tmk_counter_compare_twins(d->members, d->counts, d->size, d->cause);
	if (!tmk_selection_has(&job->selection, d->task, d->cpu, d->time,
			       confidence))
		return;
	job->summary->rows[confidence]++;
	tmk_totals_add(job->totals, d, confidence == TMK_AMBIGUOUS);
}

static void explain(struct job *job, const struct tmk_counter_set *set)
{
	struct tmk_notes *notes = job->capture->notes;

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

static int print_totals(struct job *job, GString *to, struct tmk_error *err)
{
	g_autoptr(GArray) leads = tmk_array_new(u64);
	struct tmk_counter_set set;
	int ret;

	if (!job->capture->perf)
		return tmk_fail(err, ENODATA,
				"%s has only markers: record with --count",
				job->options->capture);
	tmk_counter_set_init(&set);
	job->owners.evidence = &job->evidence;
	job->owners.leads = leads;
	job->totals = tmk_totals_create(&set, job->view->by ==
						      TMK_COUNTERS_BY_PROCESS);
	ret = tmk_differences_walk(job->capture, &job->evidence.tasks, &set,
				   take_difference, job, err);
	if (!ret) {
		tmk_totals_print(job->totals, job->view->format, to);
		explain(job, &set);
	}
	tmk_totals_destroy(job->totals);
	tmk_counter_set_deinit(&set);
	return ret;
}

static int print_intervals(struct job *job, GString *to, struct tmk_error *err)
{
	const struct tmk_interval_report report = {
		.capture = job->capture,
		.markers = &job->evidence.timelines[TMK_FROM_MARKERS],
		.selection = &job->selection,
		.format = job->view->format,
		.summary = job->summary,
	};

	if (!job->intervals)
		return tmk_fail(
			err, ENODATA,
			"%s has no intervals: only events that cannot join the group are counted so",
			job->options->capture);
	return tmk_intervals_print(&report, job->intervals, to, err);
}

static int produce(struct job *job, int fd, struct tmk_error *err)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	int ret = job->view->by == TMK_COUNTERS_BY_INTERVAL ?
			  print_intervals(job, bytes, err) :
			  print_totals(job, bytes, err);

	if (!ret && tmk_write_all(fd, bytes->str, bytes->len))
		return tmk_fail_errno(err, "cannot write the output");
	return ret;
}

int tmk_counters_report(const struct tmk_options *options,
			const struct tmk_counters_view *view, int fd,
			struct tmk_notes *notes, struct tmk_summary *summary,
			struct tmk_error *err)
{
	struct tmk_filter_tally filtered = {};
	struct job job = {
		.selection.filtered = &filtered,
		.options = options,
		.view = view,
		.summary = summary,
		.capture = tmk_capture_create(notes),
	};
	int ret;

	*summary = (struct tmk_summary){};
	ret = tmk_filter_init(&job.selection.filter, &options->filter, err);
	ret = ret ?: read_capture(&job, err);
	ret = ret ?: tmk_notes_check(notes, err);
	ret = ret ?: select_command(&job, err);
	ret = ret ?: produce(&job, fd, err);
	ret = ret   ?:
		      tmk_filter_explain(&job.selection.filter, &filtered,
					 notes, err);

	g_free(job.intervals);
	g_clear_pointer(&job.selection.family, g_hash_table_unref);
	tmk_filter_deinit(&job.selection.filter);
	tmk_evidence_deinit(&job.evidence);
	tmk_capture_destroy(job.capture);
	return ret;
}
