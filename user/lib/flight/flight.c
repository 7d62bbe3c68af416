// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "capture/marker_writer.h"
#include "flight/flight.h"
#include "flight/live_perf.h"
#include "flight/probes.h"
#include "flight/recent_markers.h"
#include "record/directory.h"
#include "record/markers.h"
#include "record/netlink.h"
#include "record/system.h"

/* The markers of each CPU may take this many times its ring. */
#define RINGS_KEPT 2

/* A trigger may wait this long for its turn, and a task run on this long after its exit. */
#define SLACK_NS (3 * NSEC_PER_SEC)
#define TIDY_MS 500

/* A switch that has begun has written its marker by then. */
#define SETTLE_US 1000

struct flight {
	const struct tmk_record_options *options;
	const struct tmk_flight_options *flight;
	u64 counter_hz;
	GArray *targets;
	struct tmk_probes *probes; /* NULL once no more captures are wanted */
	struct tmk_live_perf perf;
	struct tmk_recent_markers *recent;
	struct tmk_live_markers *markers;
	struct tmk_kernel_copy kernel; /* as it was at the start */
	int prelude; /* the marker file without its records, in memory */
	int signals;
	int ended; /* an eventfd: the command or perf has */
	u64 horizon; /* no capture begins before this stamp */
	unsigned int captures;
	int status;
	struct tmk_error err;

	/* Of the capture that is being saved. */
	struct tmk_block_trigger trigger;
	u64 until;
	GHashTable *pids;
	int fd;
};

static u64 counts_of(const struct flight *f, u64 ns)
{
	return (__uint128_t)ns * f->counter_hz / NSEC_PER_SEC;
}

static int take_records(void *data, u32 cpu, const void *records, size_t size,
			struct tmk_error *err)
{
	tmk_recent_markers_add(((struct flight *)data)->recent, cpu, records,
			       size);
	return 0;
}

static void on_markers_failed(void *data, const struct tmk_error *err)
{
	((struct flight *)data)->options->warn("%s", err->message);
}

static int write_markers(void *data, struct tmk_error *err)
{
	struct flight *f = data;
	off_t at = 0, size = lseek(f->prelude, 0, SEEK_CUR);
	u64 from = f->trigger.from;
	int ret;

	while (at < size)
		if (sendfile(f->fd, f->prelude, &at, size - at) <= 0)
			return tmk_fail_errno(err, "cannot write the markers");
	ret = tmk_recent_markers_write(f->recent, &from, f->until, f->pids,
				       f->fd, err);
	f->trigger.from = from;
	return ret;
}

static int close_file(int fd, int ret, struct tmk_error *err)
{
	return close(fd) && !ret ?
		       tmk_fail_errno(err, "cannot write the capture") :
		       ret;
}

static int save_files(struct flight *f, int dir, const char *reason,
		      struct tmk_error *err)
{
	int ret;

	f->fd = tmk_directory_create_file(dir, TMK_FILE_MARKERS, err);
	if (f->fd < 0)
		return f->fd;
	ret = tmk_live_markers_pause(f->markers, true, write_markers, err);
	ret = ret   ?:
		      tmk_markers_write_parts(f->fd, TMK_BLOCK_TRIGGER,
					      &f->trigger, sizeof(f->trigger),
					      reason, strlen(reason), err);
	ret = ret   ?:
		      tmk_markers_write_block(f->fd, TMK_BLOCK_END, 0, NULL, 0,
					      err);
	ret = close_file(f->fd, ret, err);
	if (ret)
		return ret;
	tmk_kernel_save(&f->kernel, f->options, dir);
	if (!tmk_recent_perf_has_events(f->perf.recent))
		return 0;

	f->fd = tmk_directory_create_file(dir, TMK_FILE_PERF, err);
	if (f->fd < 0)
		return f->fd;
	ret = close_file(f->fd,
			 tmk_recent_perf_write(f->perf.recent, f->trigger.from,
					       f->pids, f->fd, err),
			 err);
	if (!ret)
		f->options->finish(dir);
	return ret;
}

/* The first capture has the name that was asked for, and the next ones a number after it. */
static char *name_capture(const struct flight *f)
{
	g_autofree char *name = g_strdup(f->options->directory);

	for (size_t end = strlen(name); end > 1 && name[end - 1] == '/'; end--)
		name[end - 1] = '\0';
	return f->captures > 1 ? g_strdup_printf("%s.%u", name, f->captures) :
				 g_steal_pointer(&name);
}

static bool is_done(const struct flight *f)
{
	return f->status || f->captures == f->flight->max_captures;
}

/* A slow call is in the capture whole, if the records of its start are still there. */
static void save(struct flight *f, struct tmk_block_trigger trigger,
		 const char *reason)
{
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
	u64 window = counts_of(f, f->flight->window_ns);
	g_autofree char *name = NULL;
	int dir;

	if (is_done(f))
		return;
	tmk_live_perf_snapshot(&f->perf, f->ended);
	f->until = tmk_system_counter();
	g_usleep(SETTLE_US);

	f->captures++;
	f->pids = pids;
	f->trigger = trigger;
	f->trigger.from =
		MAX(f->horizon, MIN(tmk_minus(trigger.end, window),
				    tmk_minus(trigger.begin, window / 10)));
	name = name_capture(f);
	dir = tmk_directory_create(name, &f->err);
	f->status = dir < 0 ?
			    dir :
			    close_file(dir, save_files(f, dir, reason, &f->err),
				       &f->err);
	if (f->status)
		f->options->warn("%s: no more captures are saved",
				 f->err.message);
	else
		f->options->warn("wrote %s at the trigger %s", name, reason);
	/* A command is left to finish its work. */
	if (is_done(f) && !f->options->command)
		tmk_child_ask_to_stop();
}

static void save_now(struct flight *f, const char *reason)
{
	u64 now = tmk_system_counter();

	save(f, (struct tmk_block_trigger){ .begin = now, .end = now }, reason);
}

static void take_calls(struct flight *f)
{
	g_autoptr(GArray) calls = tmk_array_new(struct tmk_call);
	u64 lost = f->probes ? tmk_probes_take(f->probes, calls) : 0, stamp,
	    now;
	const struct tmk_call *call;
	struct timespec raw;

	if (lost)
		f->options->warn("%" PRIu64
				 " calls or returns came too fast to be timed",
				 lost);
	clock_gettime(CLOCK_MONOTONIC_RAW, &raw);
	stamp = tmk_system_counter();
	now = raw.tv_sec * NSEC_PER_SEC + raw.tv_nsec;
	tmk_array_for_each(call, calls)
		if (!is_done(f) && tmk_is_recorded(f->options, call->ids.pid))
			save(f,
			     (struct tmk_block_trigger){
				     0, stamp - counts_of(f, now - call->begin),
				     stamp - counts_of(f, now - call->end),
				     call->ids.pid, call->ids.tid },
			     call->target->spec);
	if (is_done(f))
		g_clear_pointer(&f->probes, tmk_probes_destroy);
}

static int forget_markers(void *data, struct tmk_error *err)
{
	struct flight *f = data;

	tmk_recent_markers_forget(
		f->recent, tmk_minus(f->horizon, counts_of(f, NSEC_PER_SEC)));
	return 0;
}

static void tidy(struct flight *f, u64 now)
{
	f->horizon =
		tmk_minus(now, counts_of(f, f->flight->window_ns + SLACK_NS));
	if (!f->status)
		f->status = tmk_live_markers_pause(f->markers, false,
						   forget_markers, &f->err);
	tmk_recent_perf_forget(f->perf.recent, f->horizon,
			       counts_of(f, SLACK_NS), now);
	if (f->perf.argv)
		tmk_live_perf_nudge(&f->perf);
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
			[ENDED] = { f->ended, POLLIN, 0 },
			[SIGNALS] = { f->signals, POLLIN, 0 },
			[CALLS] = { f->probes ? tmk_probes_fd(f->probes) : -1,
				    POLLIN, 0 },
			[PERF] = { f->perf.data, POLLIN, 0 },
			[ACKS] = { f->perf.acks, POLLIN, 0 },
		};

		poll(fds, ARRAY_SIZE(fds), TIDY_MS);
		has_ended = fds[ENDED].revents;
		if (has_ended || fds[PERF].revents || fds[ACKS].revents)
			tmk_live_perf_read(&f->perf);
		take_calls(f);
		if (fds[SIGNALS].revents &&
		    read(f->signals, &info, sizeof(info)) > 0)
			save_now(f, "SIGUSR2");
		if (!has_ended && tmk_system_counter() >= due) {
			tidy(f, tmk_system_counter());
			due = tmk_system_counter() +
			      counts_of(f, TIDY_MS * 1000000ULL);
		}
	}
	return NULL;
}

static int run_workload(struct flight *f, int *status, struct tmk_error *err)
{
	const struct tmk_record_options *options = f->options;
	GThread *thread = g_thread_new("tidemark-flight", watch, f);
	int ret = 0;

	if (options->perf)
		ret = tmk_child_run(f->perf.argv, true, &f->perf.fds, status,
				    err);
	else if (options->command)
		ret = tmk_child_run(options->command, false, NULL, status, err);
	else
		tmk_child_take_signal(true);
	eventfd_write(f->ended, 1);
	g_thread_join(thread);
	if (!ret && options->perf &&
	    !tmk_recent_perf_has_events(f->perf.recent))
		return tmk_fail(
			err, EIO,
			"perf ended with status %d before it recorded anything",
			*status);
	/* With functions to wait for, the end is only the last resort. */
	if (!ret && (!f->targets->len || !f->captures))
		save_now(f, "exit");
	/* perf dies by the signal that stopped it, even when all went well. */
	*status = options->command ? *status : 0;
	if (!ret && f->status)
		*err = f->err;
	return ret ?: f->status;
}

/* Each capture has the kernel's code as it was at the start, and the changes since. */
static int run_with_markers(struct flight *f, struct tmk_device *device,
			    int *status, struct tmk_error *err)
{
	struct tmk_kernel_copy followed = {};
	struct tmk_error ignored;
	int ret = tmk_live_markers_start(
		device, f->prelude,
		(struct tmk_markers_user){ on_markers_failed, take_records, f },
		&f->markers, err);

	if (ret)
		return ret;
	tmk_kernel_read(&f->kernel, f->options);
	if (f->kernel.kallsyms) {
		followed = f->kernel;
		followed.kallsyms = g_strdup(followed.kallsyms);
		g_array_ref(followed.ranges);
		if (followed.segments)
			g_array_ref(followed.segments);
	}
	tmk_live_markers_follow(f->markers, &followed);
	ret = run_workload(f, status, err);
	tmk_live_markers_follow(f->markers, NULL);
	ret = tmk_live_markers_finish(f->markers, ret ? &ignored : err) ?: ret;
	tmk_kernel_copy_deinit(&followed);
	tmk_kernel_copy_deinit(&f->kernel);
	return ret;
}

static int find_targets(struct flight *f, struct tmk_error *err)
{
	g_autofree char *name = name_capture(f);
	g_autofree char *parent = g_path_get_dirname(name);
	int ret = 0;

	g_array_set_clear_func(f->targets, (GDestroyNotify)tmk_target_deinit);
	for (char **spec = f->flight->triggers; !ret && spec && *spec; spec++) {
		g_array_set_size(f->targets, f->targets->len + 1);
		ret = tmk_target_init(tmk_array_last(f->targets,
						     struct tmk_target),
				      *spec, f->options, err);
	}
	/* It is better to learn of this now than at the trigger. */
	if (!ret && access(parent, W_OK))
		return tmk_fail_errno(err, "cannot create %s", name);
	return ret;
}

static int prepare(struct flight *f, struct tmk_device **device,
		   struct tmk_error *err)
{
	struct tmk_module_info info = {};
	int ret = find_targets(f, err);
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	sigprocmask(SIG_BLOCK, &set, NULL);
	f->signals = signalfd(-1, &set, SFD_CLOEXEC);
	f->ended = eventfd(0, EFD_CLOEXEC);
	f->prelude = memfd_create("markers", MFD_CLOEXEC);
	if (!ret && (f->signals < 0 || f->ended < 0 || f->prelude < 0))
		return tmk_fail_errno(err, "cannot set up the flight recorder");
	ret = ret ?: tmk_record_prepare(f->options, device, err);
	ret = ret ?: tmk_module_get_info(&info, err);
	f->counter_hz = info.counter_hz;
	f->probes = ret ? NULL : tmk_probes_create(f->targets, err);
	return ret ?: f->probes ? 0 : -err->code;
}

int tmk_flight_record(const struct tmk_record_options *options,
		      const struct tmk_flight_options *flight,
		      struct tmk_record_result *result, struct tmk_error *err)
{
	g_autoptr(GArray) targets = tmk_array_new(struct tmk_target);
	struct flight f = { .options = options,
			    .flight = flight,
			    .targets = targets,
			    .recent = tmk_recent_markers_create(
				    RINGS_KEPT * options->ring_size) };
	struct tmk_device *device = NULL;
	int ret, hooks = -1;

	*result = (struct tmk_record_result){};
	tmk_child_hold_signals();
	ret = prepare(&f, &device, err);
	if (!ret) {
		hooks = tmk_record_hold_perf_hooks(options);
		ret = tmk_live_perf_init(&f.perf, options, err);
		ret = ret ?: run_with_markers(&f, device, &result->status, err);
		tmk_live_perf_deinit(&f.perf);
	}
	ret = ret ?: tmk_record_count(options, result, err);

	g_clear_pointer(&f.probes, tmk_probes_destroy);
	tmk_device_destroy(device);
	tmk_recent_markers_destroy(f.recent);
	close(hooks);
	close(f.prelude);
	close(f.ended);
	close(f.signals);
	return ret;
}
