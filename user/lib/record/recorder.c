// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "capture/layout.h"
#include "record/child.h"
#include "record/count.h"
#include "record/directory.h"
#include "record/kernel.h"
#include "record/markers.h"
#include "record/perf_record.h"
#include "record/recorder.h"
#include "record/system.h"
#include "record/wall_log.h"
#include "record/way.h"

struct recorder {
	const struct tmk_record_options *options;
	struct tmk_record_result *result;
	struct tmk_rings *rings;
	struct tmk_count_plan counts;
	struct tmk_kernel_copy kernel;
	int dir;
	bool has_run;
};

static bool can_run(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);

	return path;
}

static int check_programs(const struct tmk_record_options *options,
			  struct tmk_error *err)
{
	if (options->perf && !can_run(options->perf))
		return tmk_fail(
			err, ENOENT,
			"cannot find '%s': install perf (linux-perf on Debian), name it with --perf, or use --markers-only",
			options->perf);
	if (options->command && !can_run(options->command[0]))
		return tmk_fail(err, ENOENT,
				"cannot run '%s': there is no such executable",
				options->command[0]);
	return 0;
}

/* Whatever is counted beside perf's recording covers all of it. */
static int run_perf(const struct recorder *recorder, int *status,
		    struct tmk_error *err)
{
	const struct tmk_record_options *options = recorder->options;
	struct tmk_count_beside *beside = NULL;
	struct tmk_error ignored;
	int ret = 0, beside_ret = 0;

	if (recorder->counts.beside)
		ret = tmk_count_beside_start(options->perf,
					     recorder->counts.beside,
					     recorder->dir, &beside, err);
	ret = ret   ?:
		      tmk_perf_record(options, recorder->counts.groups,
				      recorder->dir, status, err);
	if (beside)
		beside_ret =
			tmk_count_beside_finish(beside, ret ? &ignored : err);
	return ret ?: beside_ret;
}

static int run_workload(struct recorder *recorder, struct tmk_error *err)
{
	const struct tmk_record_options *options = recorder->options;
	int *status = &recorder->result->status;
	int early = tmk_child_take_signal(false);

	if (early && (options->perf || options->command)) {
		options->warn(
			"interrupted before the workload began: the capture has no trace");
		*status = 128 + early;
		return 0;
	}
	recorder->has_run = true;
	if (options->perf)
		return run_perf(recorder, status, err);
	if (options->command)
		return tmk_child_run(options->command, false, NULL, status,
				     err);
	if (!early)
		tmk_child_take_signal(true);
	return 0;
}

/* perf hooks into the scheduler for events that follow a task, and for switch records. */
int tmk_record_hold_perf_hooks(const struct tmk_record_options *options)
{
	bool needs =
		options->perf &&
		(options->switch_events || options->pids ||
		 (options->command && !options->all_cpus && !options->cpus));

	return needs ? tmk_system_hold_perf_hooks() : -1;
}

int tmk_record_count(const struct tmk_record_options *options,
		     struct tmk_rings *rings, struct tmk_record_result *result,
		     struct tmk_error *err)
{
	g_autoptr(GArray) cpus =
		g_array_new(false, false, sizeof(struct tmk_ring_counts));
	const struct tmk_ring_counts *cpu;
	int ret = rings->ops->get_counts(rings, cpus, err);

	tmk_array_for_each(cpu, cpus) {
		result->switches += cpu->switches;
		if (cpu->has_no_ring)
			options->warn(
				"CPU %u came online, and has no markers: there was no memory for its ring",
				cpu->cpu);
		result->lost_switches += cpu->lost_switches;
		if (cpu->lost_switches > cpu->unseen_switches ||
		    cpu->lost_others)
			options->warn(
				"CPU %u lost %" PRIu64 " switches and %" PRIu64
				" other records: the decoder tells why; if the ring was full, try a larger --ring-size",
				cpu->cpu, cpu->lost_switches, cpu->lost_others);
	}
	return ret;
}

/*
 * A command is left to finish its work. The hooks stay on meanwhile, since the
 * code that perf traces has to remain the code that was copied.
 */
static void on_markers_failed(void *data, const struct tmk_error *err)
{
	const struct tmk_record_options *options = data;

	options->warn("%s: %s keeps the markers up to now, and %s",
		      err->message, options->directory,
		      options->command ? "the command goes on without them" :
					 "the recording stops");
	if (!options->command)
		tmk_child_ask_to_stop();
}

/* The code is copied with the hooks on, since attaching them patches it. */
static int record_markers(struct recorder *recorder, int fd,
			  struct tmk_error *err)
{
	const struct tmk_record_options *options = recorder->options;
	struct tmk_live_markers *markers;
	struct tmk_error workload_err;
	int ret, workload_ret;

	ret = tmk_live_markers_start(
		options, recorder->rings, fd,
		(struct tmk_markers_user){ .failed = on_markers_failed,
					   .data = (void *)options },
		&markers, err);
	if (ret)
		return ret;
	tmk_kernel_read(&recorder->kernel, options);
	tmk_kernel_save(&recorder->kernel, options, recorder->dir);
	tmk_live_markers_follow(markers, &recorder->kernel);
	workload_ret = run_workload(recorder, &workload_err);
	ret = tmk_live_markers_finish(markers, err);
	tmk_kernel_copy_deinit(&recorder->kernel);
	if (workload_ret) {
		if (ret)
			options->warn("%s", err->message);
		*err = workload_err;
		return workload_ret;
	}
	return ret   ?:
		       tmk_record_count(options, recorder->rings,
					recorder->result, err);
}

static int record_with_markers(struct recorder *recorder, struct tmk_error *err)
{
	int fd =
		tmk_directory_create_file(recorder->dir, TMK_FILE_MARKERS, err);
	int ret = fd < 0 ? fd : record_markers(recorder, fd, err);

	if (fd >= 0 && close(fd) && !ret)
		ret = tmk_fail_errno(err, "cannot write the markers");
	return ret;
}

static int record_without_markers(struct recorder *recorder,
				  struct tmk_error *err)
{
	tmk_kernel_read(&recorder->kernel, recorder->options);
	tmk_kernel_save(&recorder->kernel, recorder->options, recorder->dir);
	tmk_kernel_copy_deinit(&recorder->kernel);
	return run_workload(recorder, err);
}

static int record_with_perf_hooks(struct recorder *recorder,
				  struct tmk_error *err)
{
	const struct tmk_record_options *options = recorder->options;
	int held[] = {
		tmk_record_hold_perf_hooks(options),
		options->counts ? tmk_system_hold_switch_counter() : -1,
	};
	int ret = recorder->rings ? record_with_markers(recorder, err) :
				    record_without_markers(recorder, err);

	for (size_t i = 0; i < ARRAY_SIZE(held); i++)
		if (held[i] >= 0)
			close(held[i]);
	return ret;
}

static int record_to_directory(struct recorder *recorder, struct tmk_error *err)
{
	const struct tmk_record_options *options = recorder->options;
	struct tmk_wall_log *wall;
	int ret;

	recorder->dir = tmk_directory_create(options->directory, err);
	if (recorder->dir < 0)
		return recorder->dir;
	wall = tmk_wall_log_start(options, recorder->dir);
	ret = record_with_perf_hooks(recorder, err);
	tmk_wall_log_finish(wall);
	if (!ret && options->perf && recorder->has_run)
		options->finish(recorder->dir);
	close(recorder->dir);
	return ret;
}

static void choose_perf_options(struct tmk_record_options *options,
				const struct tmk_rings *rings)
{
	bool has_trace = tmk_perf_has_trace(options);
	struct tmk_block_clock clock;

	/* A marker from BPF has one stamp, so perf's two records bracket the switch. */
	if (!rings || (options->way == TMK_WAY_BPF && has_trace))
		options->switch_events = true;
	/* With a trace unit, perf must stay on the clock that it can convert. */
	options->uses_raw_clock = !has_trace && !tmk_system_perf_clock(&clock);
}

/* This refuses before perf does, whose message would advise changing a sysctl. */
static int check_privilege(const struct tmk_record_options *options,
			   struct tmk_error *err)
{
	bool is_whole = options->all_cpus || options->cpus ||
			(!options->command && !options->pids);
	int ret = is_whole ? tmk_system_try_perf(false) : 0;

	if (ret == -EACCES || ret == -EPERM)
		return tmk_fail(
			err, EPERM,
			"recording whole CPUs needs root or CAP_PERFMON: run as root, or record a command or -p PID without -a, -C and --count");
	return 0;
}

int tmk_record_prepare(struct tmk_record_options *options,
		       struct tmk_rings **rings, struct tmk_error *err)
{
	int ret = check_programs(options, err);

	*rings = NULL;
	if (!ret && !options->needs_markers)
		ret = check_privilege(options, err);
	ret = ret ?: tmk_way_start(options, rings, err);
	if (!ret && options->perf)
		choose_perf_options(options, *rings);
	return ret;
}

int tmk_record(struct tmk_record_options *options,
	       struct tmk_record_result *result, struct tmk_error *err)
{
	struct recorder recorder = { .options = options, .result = result };
	int ret;

	*result = (struct tmk_record_result){};
	tmk_child_hold_signals();

	/* Whatever may refuse does so before an earlier capture is touched. */
	ret = tmk_record_prepare(options, &recorder.rings, err);
	ret = ret   ?:
		      tmk_count_plan_init(&recorder.counts, options->perf,
					  options->counts, err);

	ret = ret ?: record_to_directory(&recorder, err);
	tmk_rings_destroy(recorder.rings);
	tmk_count_plan_deinit(&recorder.counts);
	return ret;
}
