// SPDX-License-Identifier: GPL-2.0-only
/* A thread of its own reads the rings, since saving a capture may take seconds. */
#include "flight/probes.h"

#include <bpf/bpf.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/marker_writer.h"
#include "flight/callers.h"
#include "flight/probed_tasks.h"
#include "flight/recent_calls.h"
#include "record/bpf_object.h"
#include "record/system.h"
#include "record/timebase.h"

/* The ring of calls is polled. It holds this long of ten million calls a second. */
#define READ_EVERY_MS 20
#define READ_BATCH 65536
/* Further triggers are dropped, as their windows would be forgotten before they were saved. */
#define MAX_WAITING 4096

struct tmk_probes {
	struct tmk_targets *targets;
	const struct tmk_record_options *options;
	struct tmk_uprobe_events events;
	struct bpf_object *object;
	struct bpf_link *links[2];
	struct tmk_bpf_state *state;
	struct ring_buffer *calls;
	struct ring_buffer *notices;
	struct tmk_timebase *timebase;
	struct tmk_callers *callers;
	GThread *thread;
	int stop; /* an eventfd, as is the next */
	int has_waiting;

	GMutex lock; /* for the rings, and all below */
	unsigned int batch;
	struct tmk_clock_line line;
	struct tmk_probed_tasks *tasks;
	struct tmk_recent_calls recent[TMK_MAX_TRIGGERS];
	u64 lost[TMK_MAX_TRIGGERS];
	GArray *waiting; /* struct tmk_call */
	bool has_warned;
};

static struct tmk_call_record convert(struct tmk_probes *probes,
				      const struct tmk_bpf_record *record)
{
	u64 begin = tmk_timebase_stamp(probes->timebase, &probes->line,
				       record->begin);
	u64 end = tmk_timebase_stamp(probes->timebase, &probes->line,
				     record->end);

	return (struct tmk_call_record){ begin, end, record->pid, record->tid };
}

/* libbpf would read on for as long as records keep coming. An error stops it. */
static int end_of_batch(struct tmk_probes *probes)
{
	return ++probes->batch % READ_BATCH ? 0 : -EAGAIN;
}

static int take_call(void *data, void *bytes, size_t size)
{
	const struct tmk_bpf_record *record = bytes;
	struct tmk_probes *probes = data;

	tmk_recent_calls_add(&probes->recent[record->trigger],
			     convert(probes, record));
	return end_of_batch(probes);
}

static void set_off(struct tmk_probes *probes,
		    const struct tmk_bpf_record *record)
{
	struct tmk_call_record stamps = convert(probes, record);
	struct tmk_call call = {
		probes->targets->list[record->trigger].spec,
		{ 0, stamps.begin, stamps.end, record->pid, record->tid },
	};

	if (probes->waiting->len == MAX_WAITING)
		return;
	g_array_append_val(probes->waiting, call);
	eventfd_write(probes->has_waiting, 1);
}

static void warn_of_tasks(struct tmk_probes *probes, const char *cause)
{
	if (!probes->has_warned)
		probes->options->warn(
			"%s: the calls of some tasks may be missed", cause);
	probes->has_warned = true;
}

static int take_notice(void *data, void *bytes, size_t size)
{
	const struct tmk_bpf_record *notice = bytes;
	struct tmk_probes *probes = data;
	struct tmk_error err;

	switch (notice->kind) {
	case TMK_BPF_CALL:
		set_off(probes, notice);
		break;
	case TMK_BPF_NEW_TASK:
		if (tmk_probed_tasks_forked(probes->tasks, notice->tid, &err))
			warn_of_tasks(probes, err.message);
		break;
	case TMK_BPF_NEW_RETURN:
		tmk_callers_add(probes->callers, notice);
		break;
	case TMK_BPF_EXIT:
		tmk_callers_add(probes->callers, notice);
		tmk_probed_tasks_exited(probes->tasks, notice->tid);
	}
	return end_of_batch(probes);
}

static void count_losses(struct tmk_probes *probes)
{
	for (unsigned int i = 0; i < probes->targets->count; i++) {
		u64 lost = __atomic_load_n(&probes->state->lost_calls[i],
					   __ATOMIC_RELAXED);

		if (lost > probes->lost[i])
			tmk_recent_calls_lose(&probes->recent[i],
					      tmk_system_counter(),
					      lost - probes->lost[i]);
		probes->lost[i] = lost;
	}
	if (probes->state->lost_notices)
		warn_of_tasks(probes, "tasks came and went too fast");
}

/* Four batches are more than the ring of calls holds. */
static void read_rings(struct tmk_probes *probes)
{
	probes->batch = 0;
	ring_buffer__consume(probes->notices);
	for (int i = 0; i < 4 && ring_buffer__consume(probes->calls) < 0; i++)
		continue;
	count_losses(probes);
}

/* On a busy machine, a new task would otherwise fork again before this thread ran. */
static void run_before_new_tasks(const struct tmk_probes *probes)
{
	const struct sched_param lowest = { sched_get_priority_min(
		SCHED_FIFO) };

	if (tmk_probed_tasks_are_urgent(probes->tasks) &&
	    (probes->options->pids || tmk_probes_need_command(probes->options)))
		pthread_setschedparam(pthread_self(), SCHED_FIFO, &lowest);
}

static void *keep_reading(void *data)
{
	struct tmk_probes *probes = data;
	struct pollfd fds[] = {
		{ probes->stop, POLLIN, 0 },
		{ ring_buffer__epoll_fd(probes->notices), POLLIN, 0 },
	};

	run_before_new_tasks(probes);
	while (!fds[0].revents) {
		poll(fds, ARRAY_SIZE(fds), READ_EVERY_MS);
		g_mutex_lock(&probes->lock);
		read_rings(probes);
		g_mutex_unlock(&probes->lock);
	}
	return NULL;
}

static int map_fd(const struct tmk_probes *probes, const char *name)
{
	return bpf_object__find_map_fd_by_name(probes->object, name);
}

static int fill_maps(struct tmk_probes *probes, struct tmk_error *err)
{
	const struct tmk_bpf_site *table = probes->events.table;
	const struct tmk_bpf_return *known;
	u32 is_placed = true;
	int ret = 0;

	for (u32 i = 0; i < probes->events.count * TMK_GROUP_SIZE; i++)
		if (!ret && table[i].roles)
			ret = bpf_map_update_elem(map_fd(probes, "sites"), &i,
						  &table[i], BPF_ANY);
	tmk_array_for_each(known, probes->targets->returns)
		ret = ret   ?:
			      bpf_map_update_elem(map_fd(probes, "returns"),
						  known, &is_placed, BPF_ANY);
	probes->state = mmap(NULL, sizeof(*probes->state),
			     PROT_READ | PROT_WRITE, MAP_SHARED,
			     map_fd(probes, "shared"), 0);
	if (ret || probes->state == MAP_FAILED)
		return tmk_fail_errno(err, "cannot fill the triggers' maps");
	for (unsigned int i = 0; i < probes->targets->count; i++)
		probes->state->min_ns[i] = probes->targets->list[i].min_ns;
	return 0;
}

static int load(struct tmk_probes *probes, struct tmk_error *err)
{
	probes->object = tmk_bpf_open(&tmk_calls_image, NULL, 0, err);
	if (!probes->object)
		return -err->code;
	for (unsigned int i = probes->events.count; i < TMK_MAX_GROUPS; i++) {
		g_autofree char *name = g_strdup_printf("group_%u", i);

		bpf_program__set_autoload(
			bpf_object__find_program_by_name(probes->object, name),
			false);
	}
	return tmk_bpf_load(probes->object, err) ?: fill_maps(probes, err);
}

static int listen_to_programs(struct tmk_probes *probes, struct tmk_error *err)
{
	static const char *const names[] = { "on_fork", "on_exit" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		probes->links[i] = bpf_program__attach(
			bpf_object__find_program_by_name(probes->object,
							 names[i]));
	probes->calls = ring_buffer__new(map_fd(probes, "calls"), take_call,
					 probes, NULL);
	probes->notices = ring_buffer__new(map_fd(probes, "notices"),
					   take_notice, probes, NULL);
	probes->stop = eventfd(0, EFD_CLOEXEC);
	probes->has_waiting = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!probes->links[0] || !probes->links[1] || !probes->calls ||
	    !probes->notices || probes->stop < 0 || probes->has_waiting < 0)
		return tmk_fail_errno(err, "cannot start the triggers");
	return 0;
}

bool tmk_probes_need_command(const struct tmk_record_options *options)
{
	return options->command && !options->pids && !options->all_cpus &&
	       !options->cpus;
}

/* No call is timed before all probes are in place, or its end might go unseen. */
static int begin_timing(struct tmk_probes *probes, int ret)
{
	probes->state->recorder = ret ? 0 : getpid();
	return ret;
}

int tmk_probes_add_command(struct tmk_probes *probes, u32 pid,
			   struct tmk_error *err)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&probes->lock);

	return begin_timing(probes, tmk_probed_tasks_add_command(probes->tasks,
								 pid, err));
}

static int start(struct tmk_probes *probes, struct tmk_error *err)
{
	const char *pids = probes->options->pids;
	int ret = 0;

	probes->timebase = tmk_timebase_create();
	probes->callers =
		tmk_callers_create(probes->object, probes->targets->programs);
	probes->tasks =
		tmk_probed_tasks_create(&probes->events, probes->object);
	if (!tmk_probes_need_command(probes->options))
		ret = begin_timing(
			probes,
			pids ? tmk_probed_tasks_add_running(probes->tasks, pids,
							    err) :
			       tmk_probed_tasks_add_all(probes->tasks, err));
	if (!ret)
		probes->thread =
			g_thread_new("tidemark-calls", keep_reading, probes);
	return ret;
}

struct tmk_probes *tmk_probes_create(struct tmk_targets *targets,
				     const struct tmk_record_options *options,
				     struct tmk_error *err)
{
	struct tmk_probes *probes;

	if (tmk_bpf_check(err))
		return NULL;
	probes = g_new(struct tmk_probes, 1);
	*probes = (struct tmk_probes){
		.targets = targets,
		.options = options,
		.state = MAP_FAILED,
		.stop = -1,
		.has_waiting = -1,
		.waiting = tmk_array_new(struct tmk_call),
	};
	g_mutex_init(&probes->lock);
	for (unsigned int i = 0; i < targets->count; i++)
		tmk_recent_calls_init(&probes->recent[i]);
	if (tmk_uprobe_events_init(&probes->events, targets->sites, err) ||
	    load(probes, err) || listen_to_programs(probes, err) ||
	    start(probes, err))
		g_clear_pointer(&probes, tmk_probes_destroy);
	return probes;
}

static void stop(struct tmk_probes *probes)
{
	probes->state->recorder = 0;
	eventfd_write(probes->stop, 1);
	g_thread_join(probes->thread);
	for (unsigned int i = 0; i < probes->targets->count; i++)
		if (probes->lost[i])
			probes->options->warn(
				"the trigger %s could not time %" PRIu64
				" of its calls",
				probes->targets->list[i].spec, probes->lost[i]);
}

void tmk_probes_destroy(struct tmk_probes *probes)
{
	if (probes->thread)
		stop(probes);
	g_clear_pointer(&probes->callers, tmk_callers_destroy);
	g_clear_pointer(&probes->tasks, tmk_probed_tasks_destroy);
	g_clear_pointer(&probes->timebase, tmk_timebase_destroy);
	tmk_uprobe_events_deinit(&probes->events);
	ring_buffer__free(probes->calls);
	ring_buffer__free(probes->notices);
	for (size_t i = 0; i < ARRAY_SIZE(probes->links); i++)
		bpf_link__destroy(probes->links[i]);
	if (probes->state != MAP_FAILED)
		munmap(probes->state, sizeof(*probes->state));
	bpf_object__close(probes->object);
	close(probes->stop);
	close(probes->has_waiting);
	for (unsigned int i = 0; i < probes->targets->count; i++)
		tmk_recent_calls_deinit(&probes->recent[i]);
	g_array_unref(probes->waiting);
	g_mutex_clear(&probes->lock);
	g_free(probes);
}

int tmk_probes_fd(const struct tmk_probes *probes)
{
	return probes->has_waiting;
}

GArray *tmk_probes_take(struct tmk_probes *probes)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&probes->lock);
	GArray *taken = probes->waiting;
	eventfd_t count;

	read_rings(probes);
	eventfd_read(probes->has_waiting, &count);
	probes->waiting = tmk_array_new(struct tmk_call);
	return taken;
}

static GByteArray *make_block(struct tmk_probes *probes, unsigned int trigger,
			      u64 from, u64 until)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&probes->lock);

	read_rings(probes);
	return tmk_recent_calls_block(&probes->recent[trigger],
				      &probes->targets->list[trigger], from,
				      until);
}

int tmk_probes_write(struct tmk_probes *probes, u64 from, u64 until, int fd,
		     struct tmk_error *err)
{
	int ret = 0;

	for (unsigned int i = 0; !ret && i < probes->targets->count; i++) {
		g_autoptr(GByteArray) block = NULL;

		if (!probes->targets->list[i].is_timed)
			continue;
		block = make_block(probes, i, from, until);
		ret = tmk_markers_write_block(fd, TMK_BLOCK_CALLS, 0,
					      block->data, block->len, err);
	}
	return ret;
}

void tmk_probes_forget(struct tmk_probes *probes, u64 before)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&probes->lock);

	for (unsigned int i = 0; i < probes->targets->count; i++)
		tmk_recent_calls_forget(&probes->recent[i], before);
}
