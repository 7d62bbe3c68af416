// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/prepare.h"

#include "base/parallel.h"
#include "pipeline/events.h"
#include "pipeline/raw.h"

/* Where a capture does not say: slower than the SPE servers' cores can go. */
#define DEFAULT_MIN_CORE_KHZ 500000

static int select_events(struct tmk_job *job, struct tmk_error *err)
{
	char **wanted = job->options->filter.events;
	int ret = tmk_select_events(job->capture, wanted, job->events, err);
	g_autofree char *all = tmk_join_events(job->events);
	bool too_many = job->output->takes_one_event && job->events->len > 1;

	if (ret)
		return ret;
	if (too_many) {
		g_ptr_array_set_size(job->events, 1);
		tmk_note(
			job->capture->notes,
			"this format holds one event, so only the first of %s is written: choose with --event",
			all);
	}
	if (wanted || too_many)
		job->filter.events = job->events;
	return 0;
}

static int read_capture(struct tmk_job *job, struct tmk_error *err)
{
	const struct tmk_options *options = job->options;
	struct tmk_sideband *sideband = &job->capture->sideband;
	int ret = 0;

	sideband->focus = tmk_filter_period(&job->filter);
	if (options->capture)
		ret = tmk_capture_read(job->capture, options->capture,
				       !(options->ignore & TMK_IGNORE_MARKERS),
				       err);
	ret = ret ?: tmk_raw_add(job->capture, options, err);
	if (ret)
		return ret;
	tmk_capture_finish(job->capture);
	if (options->ignore & TMK_IGNORE_SWITCH_RECORDS)
		sideband->has_switch_records = false;
	job->min_core_khz = sideband->min_core_khz ?: DEFAULT_MIN_CORE_KHZ;
	if (options->min_core_mhz)
		job->min_core_khz = options->min_core_mhz * 1000;
	return select_events(job, err);
}

static int read_kallsyms(struct tmk_job *job, struct tmk_error *err)
{
	struct tmk_kernel_paths paths = {
		.kallsyms = job->options->kallsyms,
		.vmlinux = job->options->vmlinux,
		.saved_kallsyms = job->capture->kallsyms,
		.saved_kcore = job->capture->kcore,
		.build_id_cache = job->build_id_cache,
	};

	tmk_kernel_image_init(&job->images.kernel_image, &paths,
			      job->capture->notes);
	return 0;
}

static int read_images(struct tmk_job *job, struct tmk_error *err)
{
	const struct tmk_options *options = job->options;
	struct tmk_capture *capture = job->capture;
	struct tmk_kernel *kernel = &job->images.kernel_image.kernel;
	struct tmk_dso_paths dso_paths = {
		.capture = options->capture,
		.symfs = options->symfs,
		.build_id_cache = job->build_id_cache,
	};
	int ret = tmk_images_init(&job->images, &dso_paths, &capture->sideband,
				  capture->notes, err);

	if (ret)
		return ret;
	if (options->ignore & TMK_IGNORE_KERNEL_TEXT)
		g_array_set_size(kernel->text, 0);
	if (!(options->ignore & TMK_IGNORE_ADDRESS_RULE))
		tmk_rule_init(&job->evidence.rule, kernel, &capture->sideband);
	return 0;
}

static int gather_evidence(struct tmk_job *job, struct tmk_error *err)
{
	tmk_evidence_init(&job->evidence, &job->capture->sideband);
	return 0;
}

static int plan_work(struct tmk_job *job, struct tmk_error *err)
{
	return tmk_plan(job->capture, &job->filter, job->plan, err);
}

struct step {
	int (*run)(struct tmk_job *job, struct tmk_error *err);
	struct tmk_job *job;
	int status;
	struct tmk_error err;
};

static void run_step(void *steps, size_t index)
{
	struct step *step = (struct step *)steps + index;

	step->status = step->run(step->job, &step->err);
}

static int run_together(struct tmk_job *job, struct step *steps, size_t count,
			struct tmk_error *err)
{
	tmk_notes_expect_threads(job->capture->notes, true);
	tmk_parallel(job->threads, count, run_step, steps);
	for (size_t i = 0; i < count; i++) {
		if (steps[i].status) {
			*err = steps[i].err;
			return steps[i].status;
		}
	}
	return 0;
}

/* Within a list, no step reads what another writes. */
int tmk_prepare(struct tmk_job *job, struct tmk_error *err)
{
	struct step reading[] = {
		{ .run = read_kallsyms, .job = job },
		{ .run = read_capture, .job = job },
	};
	struct step deriving[] = {
		{ .run = read_images, .job = job },
		{ .run = plan_work, .job = job },
		{ .run = gather_evidence, .job = job },
	};
	int ret;

	if (job->options->capture)
		tmk_capture_find_kernel(job->capture, job->options->capture);
	ret = run_together(job, reading, ARRAY_SIZE(reading), err);
	return ret ?: run_together(job, deriving, ARRAY_SIZE(deriving), err);
}
