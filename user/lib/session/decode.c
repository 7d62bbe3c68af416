// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include "capture/perf_copy.h"
#include "session/decode.h"

#include "sched/history.h"
#include "sched/runs.h"
#include "session/clock_check.h"
#include "session/events.h"
#include "session/lost_maps.h"
#include "session/worker.h"
#include "util/parallel.h"

static const char *const missing_code[] = {
	[TMK_MODE_USER] =
		"some user code is not in a file that was found, is AArch32, or may be of several programs, so rows there are traced addresses with no instructions",
	[TMK_MODE_KERNEL] =
		"kernel code is missing or changed at an unknown time, so rows there are traced addresses (record with tidemark or perf --kcore, or try --vmlinux)",
	[TMK_MODE_GUEST] =
		"the code of virtual machines is not known, so rows there are traced addresses with no instructions",
	[TMK_MODE_FIRMWARE] =
		"the code of firmware is not known, so rows there are traced addresses with no instructions",
};

struct crew {
	struct tmk_job *job;
	struct tmk_worker **workers;
};

static void run_worker(void *data, size_t index)
{
	struct crew *crew = data;

	if (index && !tmk_queue_join(&crew->job->queue, index))
		return;
	crew->workers[index] = tmk_worker_create(crew->job, index);
	tmk_worker_run(crew->workers[index]);
}

static void run_workers(struct tmk_job *job)
{
	size_t count =
		job->output->wants & TMK_WANTS_ORDER ?
			1 :
			CLAMP(job->items->len - 1, 1, job->session->threads);
	g_autofree struct tmk_worker **workers =
		g_new0(struct tmk_worker *, count);

	job->queue.threads = count;
	tmk_parallel(count, count, run_worker, &(struct crew){ job, workers });
	for (size_t i = 0; i < count; i++)
		if (workers[i])
			tmk_worker_finish(workers[i]);
}

static int produce(struct tmk_job *job, int fd, struct tmk_error *err)
{
	const struct tmk_output_ops *ops = job->output->ops;
	g_autoptr(GString) bytes = g_string_new(NULL);
	struct tmk_queue *queue = &job->queue;
	int ret = 0;

	job->output->fd = fd;
	if (ops->begin)
		ops->begin(job->output, bytes);
	if (job->output->wants & TMK_WANTS_HANDLERS)
		job->output->wants |= TMK_WANTS_STREAMS;
	job->items = tmk_plan_items(job->plan,
				    job->output->wants & TMK_WANTS_STREAMS);
	tmk_queue_init(queue, job->items->len - 1, fd);
	queue->progress = job->session->options->progress;
	queue->steps = job->plan->len;
	tmk_queue_write(queue, 0, bytes);
	run_workers(job);
	if (!queue->status && ops->end)
		ret = ops->end(job->output, bytes, err);
	if (!ret)
		tmk_queue_write(queue, queue->count, bytes);
	if (queue->status) {
		ret = queue->status;
		*err = queue->err;
	}
	tmk_queue_deinit(queue);
	g_array_unref(job->items);
	return ret;
}

static void explain_rule(const struct tmk_job *job, struct tmk_notes *notes)
{
	const struct tmk_hook_info *hook =
		&job->session->capture->sideband.hook;
	enum tmk_rule_grain grain = job->session->evidence.rule.grain;

	if (grain == TMK_RULE_OFF)
		tmk_note(
			notes,
			"without kernel symbols the address rule is off, and kernel code near a switch is ambiguous (try --kallsyms or --vmlinux)");
	else if (grain == TMK_RULE_FUNCTIONS)
		tmk_note(
			notes,
			"without the kernel's text the address rule works on whole functions");
	if (hook->present && !hook->has_end_stamp) {
		if (!job->session->capture->sideband.has_switch_records)
			tmk_note(
				notes,
				"the markers have one stamp each, so kernel code after a switch is ambiguous (record with --switch-events)");
	} else if (hook->present && !hook->is_ftrace) {
		tmk_note(
			notes,
			"the module could not use ftrace, so its brackets are wider");
	} else if (hook->present &&
		   job->session->capture->sideband.machine == EM_AARCH64 &&
		   grain != TMK_RULE_OFF && !tmk_rule_trusts_tracers(hook)) {
		tmk_note(
			notes,
			"ftrace or kprobes may have had other users, whose code cannot be placed around a switch");
	}
}

static void explain(const struct tmk_job *job, struct tmk_notes *notes)
{
	const struct tmk_capture *capture = job->session->capture;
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
		if (job->troubles.lacked_code & BIT(mode))
			tmk_note(notes, "%s", missing_code[mode]);

	if (job->troubles.contested)
		tmk_note_damage(
			notes,
			"the evidence contradicts itself in %" PRIu64
			" rows, which are ambiguous: context packets contradict the markers, or the idle task would have run user code",
			job->troubles.contested);
	if (job->troubles.resyncs)
		tmk_note_damage(
			notes,
			"the trace's switches and times disagreed %" PRIu64
			" times; owners were found afresh each time",
			job->troubles.resyncs);
	if (job->troubles.mistimed)
		tmk_note_damage(
			notes,
			"the stamps of %" PRIu64
			" rows lie outside the time in which the kernel says they were written, and are not used; a guest's counter offset can cause that",
			job->troubles.mistimed);
}

/* Fills @events with the names that rows can have. */
static int select_events(struct tmk_job *job, GPtrArray *events,
			 struct tmk_error *err)
{
	struct tmk_session *session = job->session;
	char **wanted = session->options->filter.events;
	int ret = tmk_select_events(session->capture, wanted,
				    job->output->takes_only_time, events, err);
	g_autofree char *all = tmk_join_events(events);
	bool too_many = job->output->takes_one_event && events->len > 1;

	if (ret)
		return ret;
	if (too_many) {
		g_ptr_array_set_size(events, 1);
		tmk_note(
			session->notes,
			"this format holds one event, so only the first of %s is written: choose with --event",
			all);
	}
	if (wanted || too_many || job->output->takes_only_time)
		session->filter.events = events;
	return 0;
}

static int read_images(struct tmk_job *job, const char *cache,
		       struct tmk_error *err)
{
	struct tmk_session *session = job->session;
	const struct tmk_options *options = session->options;
	const struct tmk_sideband *sideband = &session->capture->sideband;
	struct tmk_kernel *kernel = &job->images->kernel_image.kernel;
	struct tmk_kernel_paths kernel_paths = {
		.kallsyms = options->kallsyms,
		.vmlinux = options->vmlinux,
		.saved_kallsyms = session->capture->kallsyms,
		.saved_kcore = session->capture->kcore,
		.wants_vmlinux = job->output->wants & TMK_WANTS_VMLINUX,
		.build_id_cache = cache,
		.uses_debuginfod = g_getenv("DEBUGINFOD_URLS"),
	};
	struct tmk_dso_paths dso_paths = {
		.capture = options->capture,
		.symfs = options->symfs,
		.build_id_cache = cache,
		.uses_debuginfod = g_getenv("DEBUGINFOD_URLS"),
	};
	int ret = tmk_images_init(job->images, &kernel_paths, &dso_paths,
				  sideband, session->notes, err);

	if (ret)
		return ret;
	if (options->ignore & TMK_IGNORE_KERNEL_TEXT)
		g_array_set_size(kernel->text, 0);
	if (!(options->ignore & TMK_IGNORE_ADDRESS_RULE))
		tmk_rule_init(&session->evidence.rule, kernel, sideband);
	if (job->output->wants & TMK_WANTS_HANDLERS)
		tmk_evidence_find_handlers(&session->evidence, kernel,
					   session->threads);
	return 0;
}

/* They take much memory for many processes, and a report by thread does without. */
static bool needs_spaces(const struct tmk_job *job)
{
	return job->output->wants &
		       (TMK_WANTS_LOCATIONS | TMK_WANTS_SPACES |
			TMK_WANTS_LINES | TMK_WANTS_DATA | TMK_WANTS_CHAINS) ||
	       tmk_streams_have_flow(job->session->capture->streams);
}

static void walk_runs(const struct tmk_recording *recording, int cpu,
		      tmk_run_fn fn, void *data)
{
	const struct tmk_evidence_base *base = recording->source;
	const struct tmk_timeline *timeline = tmk_history_timeline(base);

	if (!tmk_timeline_of(timeline, cpu))
		timeline = &base->timelines[TMK_FROM_PERF];
	tmk_walk_runs(timeline, cpu, fn, data);
}

static void tell_history(const struct tmk_recording *recording,
			 const struct tmk_listener *listener)
{
	tmk_tell_history(tmk_history_timeline(recording->source),
			 recording->filter, listener);
}

static struct tmk_recording describe(const struct tmk_job *job,
				     const GPtrArray *events)
{
	const struct tmk_session *session = job->session;
	const struct tmk_capture *capture = session->capture;

	return (struct tmk_recording){
		.path = session->options->capture,
		.sideband = &capture->sideband,
		.tasks = &session->evidence.tasks,
		.spaces = job->images->spaces,
		.filter = &session->filter,
		.streams = capture->streams,
		.events = events,
		.data_spaces = job->images->data_spaces,
		.reach = tmk_history_reach(
			tmk_history_timeline(&session->evidence)),
		.follows_tasks = tmk_capture_follows_tasks(capture),
		.walk_runs = walk_runs,
		.tell_history = tell_history,
		.notes = session->notes,
		.source = &session->evidence,
	};
}

static struct tmk_spe_cores *find_cores(const GPtrArray *streams)
{
	struct tmk_spe_cores *cores = g_new0(struct tmk_spe_cores, 1);

	for (unsigned int i = 0; i < streams->len; i++) {
		const struct tmk_unit *unit =
			((struct tmk_stream *)streams->pdata[i])->unit;

		if (unit->source == TMK_SOURCE_SPE && unit->info->len) {
			tmk_spe_cores_init(cores, unit);
			break;
		}
	}
	return cores;
}

static void add_totals(void *part, const struct tmk_row *rows, size_t count,
		       GString *bytes)
{
	struct tmk_recording *sums = &((struct tmk_output *)part)->recording;
	u64 instructions = 0, addresses = 0;

	for (size_t i = 0; i < count && tmk_event_is_flow(rows->event); i++)
		*(rows[i].event->has & TMK_HAS_INSTRUCTIONS ?
			  &instructions :
			  &addresses) += tmk_event_weight(rows[i].event);
	__atomic_add_fetch(&sums->instructions, instructions, __ATOMIC_RELAXED);
	__atomic_add_fetch(&sums->addresses, addresses, __ATOMIC_RELAXED);
}

/* It works on a copy of the job, so that nothing is told or counted twice. */
static int count_totals(struct tmk_job job, struct tmk_error *err)
{
	static const struct tmk_output_ops ops = { .add = add_totals };
	struct tmk_recording *recording = &job.output->recording;
	struct tmk_output counter = { .ops = &ops, .wants = TMK_WANTS_SUMS };
	int ret;

	if (!(job.output->wants & TMK_WANTS_TOTALS) ||
	    !tmk_streams_have_flow(recording->streams))
		return 0;
	job.output = &counter;
	job.notes = tmk_notes_create();
	ret = produce(&job, -1, err);
	tmk_notes_destroy(job.notes);
	job.session->filtered = (struct tmk_filter_stats){};
	recording->instructions = counter.recording.instructions;
	recording->addresses = counter.recording.addresses;
	return ret;
}

static int plan_work(const struct tmk_session *session, GArray *plan,
		     struct tmk_error *err)
{
	bool clock_holds;
	int ret = tmk_check_clock(session, &clock_holds, err);

	if (ret)
		return ret;
	return tmk_plan(session->capture, &session->filter, clock_holds, plan,
			err);
}

int tmk_session_decode(struct tmk_session *session, struct tmk_images *images,
		       struct tmk_output *output, int fd,
		       struct tmk_summary *summary, struct tmk_error *err)
{
	g_autofree char *cache =
		g_build_filename(g_get_home_dir(), ".debug", NULL);
	g_autoptr(GArray) plan = tmk_array_new(struct tmk_work);
	g_autoptr(GPtrArray) events = g_ptr_array_new();
	g_autofree struct tmk_spe_cores *cores =
		find_cores(session->capture->streams);
	struct tmk_sideband *sideband = &session->capture->sideband;
	struct tmk_original original;
	struct tmk_job job = { .session = session,
			       .images = images,
			       .output = output,
			       .plan = plan,
			       .cores = cores,
			       .notes = session->notes };
	int ret = select_events(&job, events, err);

	if (!ret && output->ops->choose_rows)
		ret = output->ops->choose_rows(output,
					       &session->capture->sideband,
					       &session->filter, err);
	if (!ret && !output->skips_rows)
		ret = read_images(&job, cache, err);
	if (!ret && !output->skips_rows)
		ret = plan_work(session, plan, err);
	ret = ret ?: tmk_notes_check(session->notes, err);
	if (ret)
		return ret;
	tmk_narrow_lost_maps(session);
	if (!output->skips_rows && needs_spaces(&job))
		images->spaces = tmk_spaces_create(sideband, sideband->maps);
	if (output->wants & (TMK_WANTS_DATA | TMK_WANTS_SPACES))
		images->data_spaces =
			tmk_spaces_create(sideband, sideband->data_maps);
	output->recording = describe(&job, events);
	output->threads = session->threads;
	if (session->capture->perf) {
		original = tmk_perf_original(session->capture->perf);
		output->recording.original = &original;
	}

	tmk_notes_expect_threads(session->notes, true);
	ret = count_totals(job, err) ?: produce(&job, fd, err);
	tmk_notes_expect_threads(session->notes, false);
	*summary = job.summary;
	if (ret)
		return ret;
	if (output->tells_history)
		return 0;
	explain(&job, session->notes);
	return tmk_session_explain(session, err);
}

int tmk_decode(const struct tmk_options *options, struct tmk_output *output,
	       int fd, struct tmk_notes *notes, struct tmk_summary *summary,
	       struct tmk_error *err)
{
	struct tmk_images images = {};
	struct tmk_session session;
	int ret = tmk_session_open(&session, options, TMK_TIME_OF_TRACE, notes,
				   err);

	ret = ret   ?:
		      tmk_session_decode(&session, &images, output, fd, summary,
					 err);
	tmk_images_deinit(&images);
	tmk_session_close(&session);
	return ret;
}
