// SPDX-License-Identifier: GPL-2.0-only
#include "base/parallel.h"
#include "pipeline/prepare.h"
#include "pipeline/worker.h"

static const char *const missing_code[] = {
	[TMK_MODE_USER] =
		"some user code is not in a file that was found, or is AArch32, so rows there are traced addresses with no instructions",
	[TMK_MODE_KERNEL] =
		"kernel code is missing, so rows there are traced addresses (record with tidemark or perf --kcore, or try --vmlinux)",
	[TMK_MODE_GUEST] =
		"the code of virtual machines is not known, so rows there are traced addresses with no instructions",
	[TMK_MODE_FIRMWARE] =
		"the code of firmware is not known, so rows there are traced addresses with no instructions",
};

static void run_worker(void *workers, size_t index)
{
	tmk_worker_run(((struct tmk_worker **)workers)[index]);
}

static void run_workers(struct tmk_job *job)
{
	size_t count = job->output->wants_order ?
			       1 :
			       CLAMP(job->plan->len, 1, job->threads);
	g_autofree struct tmk_worker **workers =
		g_new0(struct tmk_worker *, count);

	for (size_t i = 0; i < count; i++)
		workers[i] = tmk_worker_create(job);
	tmk_parallel(count, count, run_worker, workers);
	for (size_t i = 0; i < count; i++)
		tmk_worker_finish(workers[i]);
}

static int produce(struct tmk_job *job, int fd, struct tmk_error *err)
{
	const struct tmk_output_ops *ops = job->output->ops;
	g_autoptr(GString) bytes = g_string_new(NULL);
	struct tmk_queue *queue = &job->queue;
	int ret = 0;

	tmk_queue_init(queue, job->plan->len, fd);
	queue->progress = job->options->progress;
	job->output->events = job->events;
	job->output->host = job->capture->sideband.host;
	job->output->capture = job->options->capture;
	job->output->backdrop = (struct tmk_backdrop){
		.capture = job->capture,
		.evidence = &job->evidence,
		.filter = &job->filter,
		.spaces = job->images.spaces,
		.fd = fd,
	};
	if (ops->begin)
		ops->begin(job->output, bytes);
	tmk_queue_write(queue, 0, bytes);
	run_workers(job);
	if (!queue->status && ops->end)
		ret = ops->end(job->output, bytes, err);
	if (!ret)
		tmk_queue_write(queue, job->plan->len, bytes);
	if (queue->status) {
		ret = queue->status;
		*err = queue->err;
	}
	tmk_queue_deinit(queue);
	return ret;
}

static void explain_rule(const struct tmk_job *job, struct tmk_notes *notes)
{
	const struct tmk_hook_info *hook = &job->capture->sideband.hook;
	enum tmk_rule_grain grain = job->evidence.rule.grain;

	if (grain == TMK_RULE_OFF)
		tmk_note(
			notes,
			"without kernel symbols the address rule is off, and kernel code near a switch is ambiguous (try --kallsyms or --vmlinux)");
	else if (grain == TMK_RULE_FUNCTIONS)
		tmk_note(
			notes,
			"without the kernel's text the address rule works on whole functions");
	if (hook->present && !hook->is_ftrace)
		tmk_note(
			notes,
			"the module could not use ftrace, so its brackets are wider");
	else if (hook->present && !hook->ftrace_alone)
		tmk_note(
			notes,
			"ftrace may have had other users, whose code cannot be placed around a switch");
}

static int explain(struct tmk_job *job, struct tmk_notes *notes,
		   struct tmk_error *err)
{
	const struct tmk_capture *capture = job->capture;
	const struct tmk_sideband *sideband = &capture->sideband;

	if (!job->plan->len && !capture->streams->len)
		tmk_note(notes, "the capture holds no trace and no samples%s",
			 capture->perf ? "" : "; add raw buffers with --aux");
	if (capture->streams->len &&
	    (sideband->hook.present || sideband->has_switch_records))
		explain_rule(job, notes);
	else if (capture->streams->len && job->summary.rows[TMK_UNKNOWN])
		tmk_note(
			notes,
			"there are no markers or switch records to name owners");
	for (size_t mode = 0; mode < ARRAY_SIZE(missing_code); mode++)
		if (job->lacked_code & BIT(mode))
			tmk_note(notes, "%s", missing_code[mode]);

	if (job->contested)
		tmk_note_damage(
			notes,
			"context packets contradict the markers in %" PRIu64
			" rows, which are ambiguous",
			job->contested);
	if (job->slips)
		tmk_note_damage(
			notes,
			"the trace's switches and times disagreed %" PRIu64
			" times; owners were found afresh each time",
			job->slips);
	if (job->mistimed)
		tmk_note_damage(
			notes,
			"the stamps of %" PRIu64
			" rows lie outside the time in which the kernel says they were written, and are not used; a guest's counter offset can cause that",
			job->mistimed);
	tmk_filter_tally_add(
		&job->filtered,
		&(struct tmk_filter_tally){ .seen = sideband->recorded });
	return tmk_filter_explain(&job->filter, &job->filtered, notes, err);
}

int tmk_decode(const struct tmk_options *options, struct tmk_output *output,
	       int fd, struct tmk_notes *notes, struct tmk_summary *summary,
	       struct tmk_error *err)
{
	g_autofree char *cache =
		g_build_filename(g_get_home_dir(), ".debug", NULL);
	struct tmk_job job = {
		.options = options,
		.output = output,
		.threads = options->jobs ?: (int)g_get_num_processors(),
		.build_id_cache = cache,
		.capture = tmk_capture_create(notes),
		.events = g_ptr_array_new(),
		.plan = tmk_array_new(struct tmk_work),
	};
	int ret;

	ret = tmk_filter_init(&job.filter, &options->filter, err);
	ret = ret ?: tmk_prepare(&job, err);
	ret = ret ?: tmk_notes_check(notes, err);
	tmk_notes_expect_threads(notes, true);
	ret = ret ?: produce(&job, fd, err);
	tmk_notes_expect_threads(notes, false);
	if (!ret && output->ops->see_images)
		ret = output->ops->see_images(output, &job.images, err);
	if (!ret)
		ret = explain(&job, notes, err);
	*summary = job.summary;

	g_array_unref(job.plan);
	g_ptr_array_unref(job.events);
	tmk_evidence_deinit(&job.evidence);
	tmk_images_deinit(&job.images);
	tmk_capture_destroy(job.capture);
	tmk_filter_deinit(&job.filter);
	return ret;
}
