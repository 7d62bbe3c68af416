// SPDX-License-Identifier: GPL-2.0-only
#include "flight/flight.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "flight/save.h"
#include "record/system.h"

#define TIDY_MS 500

struct flight {
	struct tmk_saver saver;
	GArray *targets;
	int signals;
};

static void take_calls(struct flight *f)
{
	g_autoptr(GArray) calls = tmk_array_new(struct tmk_call);
	u64 lost = f->saver.probes ? tmk_probes_take(f->saver.probes, calls) :
				     0,
	    stamp, now;
	const struct tmk_call *call;
	struct timespec raw;

	if (lost)
		f->saver.options->warn(
			"%" PRIu64
			" calls or returns came too fast to be timed",
			lost);
	clock_gettime(CLOCK_MONOTONIC_RAW, &raw);
	stamp = tmk_system_counter();
	now = raw.tv_sec * NSEC_PER_SEC + raw.tv_nsec;
	tmk_array_for_each(call, calls)
		if (!tmk_saver_is_done(&f->saver) &&
		    tmk_is_recorded(f->saver.options, call->ids.pid))
			tmk_saver_save(
				&f->saver,
				(struct tmk_block_trigger){
					0,
					stamp - tmk_saver_counts(
							&f->saver,
							now - call->begin),
					stamp - tmk_saver_counts(
							&f->saver,
							now - call->end),
					call->ids.pid, call->ids.tid },
				call->target->spec);
	if (tmk_saver_is_done(&f->saver))
		g_clear_pointer(&f->saver.probes, tmk_probes_destroy);
}

static void *watch(void *data)
{
	enum {
		ENDED,
		SIGNALS,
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
		take_calls(f);
		if (fds[SIGNALS].revents &&
		    read(f->signals, &info, sizeof(info)) > 0)
			tmk_saver_save_now(&f->saver, "SIGUSR2");
		if (!has_ended && tmk_system_counter() >= due) {
			tmk_saver_tidy(&f->saver, tmk_system_counter());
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
	if (!ret && options->perf &&
	    !tmk_recent_perf_has_events(f->saver.perf.recent))
		return tmk_fail(
			err, EIO,
			"perf ended with status %d before it recorded anything",
			*status);
	/* With functions to wait for, the end is only the last resort. */
	if (!ret && (!f->targets->len || !f->saver.captures))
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

	f->saver.probes = tmk_probes_create(f->targets, err);
	if (!f->saver.probes)
		return -err->code;
	hooks = tmk_record_hold_perf_hooks(f->saver.options);
	ret = run_with_markers(f, rings, status, err);
	g_clear_pointer(&f->saver.probes, tmk_probes_destroy);
	close(hooks);
	return ret;
}

static int find_targets(GArray *targets, char **specs,
			const struct tmk_record_options *options,
			struct tmk_error *err)
{
	int ret = 0;

	g_array_set_clear_func(targets, (GDestroyNotify)tmk_target_deinit);
	for (char **spec = specs; !ret && spec && *spec; spec++) {
		g_array_set_size(targets, targets->len + 1);
		ret = tmk_target_init(tmk_array_last(targets,
						     struct tmk_target),
				      *spec, options, err);
	}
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
	g_autoptr(GArray) targets = tmk_array_new(struct tmk_target);
	struct flight f = { .targets = targets };
	struct tmk_rings *rings = NULL;
	int ret;

	*result = (struct tmk_record_result){};
	tmk_child_hold_signals();
	ret = catch_sigusr2(&f, err);
	ret = ret ?: find_targets(targets, flight->triggers, options, err);
	ret = ret ?: tmk_record_prepare(options, &rings, err);
	if (!ret) {
		ret = tmk_saver_init(&f.saver, options, flight, err);
		ret = ret ?: run_with_probes(&f, rings, &result->status, err);
		tmk_saver_deinit(&f.saver);
	}
	ret = ret ?: tmk_record_count(options, rings, result, err);
	tmk_rings_destroy(rings);
	close(f.signals);
	return ret;
}
