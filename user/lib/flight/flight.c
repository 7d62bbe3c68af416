// SPDX-License-Identifier: GPL-2.0-only
#include "flight/flight.h"

#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "flight/gate.h"
#include "flight/save.h"
#include "record/system.h"

#define TIDY_MS 500
/* Free memory goes back to the kernel only this often, since a steady load uses it again. */
#define TIDIES_PER_TRIM 8
#define MAX_FREE_TOP (256 << 10)

struct flight {
	struct tmk_saver saver;
	struct tmk_targets targets;
	struct tmk_gate gate;
	int signals;
	unsigned int tidies;
	int status; /* of putting the probes into the command */
	struct tmk_error err;
};

static void take_calls(struct flight *f)
{
	g_autoptr(GArray) calls = tmk_probes_take(f->saver.probes);
	const struct tmk_call *call;

	tmk_array_for_each(call, calls)
		tmk_saver_save(&f->saver, call->trigger, call->spec);
	if (tmk_saver_is_done(&f->saver))
		g_clear_pointer(&f->saver.probes, tmk_probes_destroy);
}

static void admit_command(struct flight *f)
{
	u32 pid = tmk_gate_read_pid(&f->gate);

	if (f->saver.probes)
		f->status =
			tmk_probes_add_command(f->saver.probes, pid, &f->err);
	tmk_gate_answer(&f->gate, !f->status);
}

static void tidy(struct flight *f)
{
	tmk_saver_tidy(&f->saver, tmk_system_counter());
	if (f->saver.probes)
		tmk_probes_forget(f->saver.probes, f->saver.horizon);
	if (++f->tidies % TIDIES_PER_TRIM == 0)
		malloc_trim(0);
}

static void *watch(void *data)
{
	enum {
		ENDED,
		SIGNALS,
		GATE,
		CALLS,
		PERF,
		ACKS
	};
	struct signalfd_siginfo info;
	struct flight *f = data;
	u64 due = 0;

	for (bool has_ended = false; !has_ended;) {
		struct pollfd fds[] = {
			[ENDED] = { f->saver.ended, POLLIN, 0 },
			[SIGNALS] = { f->signals, POLLIN, 0 },
			[GATE] = { f->gate.pids[0], POLLIN, 0 },
			[CALLS] = { f->saver.probes ?
					    tmk_probes_fd(f->saver.probes) :
					    -1,
				    POLLIN, 0 },
			[PERF] = { f->saver.perf.data, POLLIN, 0 },
			[ACKS] = { f->saver.perf.acks, POLLIN, 0 },
		};

		poll(fds, ARRAY_SIZE(fds), TIDY_MS);
		has_ended = fds[ENDED].revents;
		if (has_ended || fds[PERF].revents || fds[ACKS].revents)
			tmk_live_perf_read(&f->saver.perf);
		if (fds[GATE].revents)
			admit_command(f);
		if (f->saver.probes)
			take_calls(f);
		if (fds[SIGNALS].revents &&
		    read(f->signals, &info, sizeof(info)) > 0)
			tmk_saver_save_now(&f->saver, "SIGUSR2");
		if (!has_ended && tmk_system_counter() >= due) {
			tidy(f);
			due = tmk_system_counter() +
			      tmk_saver_counts(&f->saver, TIDY_MS * 1000000ULL);
		}
	}
	return NULL;
}

static int run_workload(struct flight *f, int *status, struct tmk_error *err)
{
	const struct tmk_record_options *options = f->saver.options;
	GThread *thread = g_thread_new("tidemark-flight", watch, f);
	int ret = 0;

	if (options->perf)
		ret = tmk_child_run(f->saver.perf.argv, true,
				    &f->saver.perf.fds, status, err);
	else if (options->command)
		ret = tmk_child_run(options->command, false, NULL, status, err);
	else
		tmk_child_take_signal(true);
	eventfd_write(f->saver.ended, 1);
	g_thread_join(thread);
	if (f->status) {
		*err = f->err;
		return f->status;
	}
	if (!ret && options->perf &&
	    !tmk_recent_perf_has_events(f->saver.perf.recent))
		return tmk_fail(
			err, EIO,
			"perf ended with status %d before it recorded anything",
			*status);
	/* With triggers, the end of the recording is saved only if none has fired. */
	if (!ret && (!f->targets.count || !f->saver.captures))
		tmk_saver_save_now(&f->saver, "exit");
	/* perf dies by the signal that stopped it, even when all went well. */
	*status = options->command ? *status : 0;
	if (!ret && f->saver.status)
		*err = f->saver.err;
	return ret ?: f->saver.status;
}

static int run_with_markers(struct flight *f, struct tmk_rings *rings,
			    int *status, struct tmk_error *err)
{
	struct tmk_error ignored;
	int ret = tmk_saver_start(&f->saver, rings, err);

	if (ret)
		return ret;
	ret = run_workload(f, status, err);
	return tmk_saver_finish(&f->saver, ret ? &ignored : err) ?: ret;
}

static int run_with_probes(struct flight *f, struct tmk_rings *rings,
			   int *status, struct tmk_error *err)
{
	int ret, hooks;

	if (f->targets.count) {
		f->saver.probes =
			tmk_probes_create(&f->targets, f->saver.options, err);
		if (!f->saver.probes)
			return -err->code;
	}
	hooks = tmk_record_hold_perf_hooks(f->saver.options);
	ret = run_with_markers(f, rings, status, err);
	g_clear_pointer(&f->saver.probes, tmk_probes_destroy);
	close(hooks);
	return ret;
}

static int run_with_gate(struct flight *f, struct tmk_record_options options,
			 const struct tmk_flight_options *flight,
			 struct tmk_rings *rings, int *status,
			 struct tmk_error *err)
{
	bool is_gated = f->targets.count && tmk_probes_need_command(&options);
	int ret =
		tmk_gate_init(&f->gate, is_gated ? options.command : NULL, err);

	options.command = f->gate.command ?: options.command;
	if (!ret) {
		ret = tmk_saver_init(&f->saver, &options, flight, err);
		ret = ret ?: run_with_probes(f, rings, status, err);
		tmk_saver_deinit(&f->saver);
	}
	tmk_gate_deinit(&f->gate);
	return ret;
}

/* This comes before any thread starts, so that none of them takes the signal. */
static int catch_sigusr2(struct flight *f, struct tmk_error *err)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	sigprocmask(SIG_BLOCK, &set, NULL);
	f->signals = signalfd(-1, &set, SFD_CLOEXEC);
	return f->signals < 0 ? tmk_fail_errno(err, "cannot wait for SIGUSR2") :
				0;
}

int tmk_flight_record(struct tmk_record_options *options,
		      const struct tmk_flight_options *flight,
		      struct tmk_record_result *result, struct tmk_error *err)
{
	struct tmk_rings *rings = NULL;
	struct flight f = {};
	int ret;

	*result = (struct tmk_record_result){};
	/* malloc_trim() spares the top of a thread's heap, which glibc lets grow to 64 MiB. */
	mallopt(M_TRIM_THRESHOLD, MAX_FREE_TOP);
	tmk_child_hold_signals();
	ret = catch_sigusr2(&f, err);
	if (ret)
		return ret;
	ret = tmk_targets_init(&f.targets, flight->triggers, options, err);
	ret = ret ?: tmk_record_prepare(options, &rings, err);
	ret = ret   ?:
		      run_with_gate(&f, *options, flight, rings,
				    &result->status, err);
	ret = ret ?: tmk_record_count(options, rings, result, err);
	tmk_rings_destroy(rings);
	tmk_targets_deinit(&f.targets);
	close(f.signals);
	return ret;
}
