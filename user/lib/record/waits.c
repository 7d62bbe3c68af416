// SPDX-License-Identifier: GPL-2.0-only
#include "record/waits.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "record/kernel.h"
#include "record/system.h"
#include "record/wait_ring.h"

#define FLUSH_MS 1000

/* The memory for records that still have their stack bytes. */
#define SHARED_BYTES (64ULL << 20)
#define BYTES_PER_CPU (4ULL << 20)

/* A record is stamped a moment before it enters the ring. */
#define LATE_NS NSEC_PER_SEC

struct tmk_live_waits {
	const struct tmk_record_options *options;
	int fd;
	int quit; /* an eventfd that ends the thread */
	GThread *thread;
	GMutex lock; /* for all that follows */
	struct tmk_wait_ring ring;
	struct tmk_stack_reader reader;
	struct tmk_wait_blocks blocks;
	struct tmk_recent_waits recent;
	bool knows_kernel;
	u64 next_tidying;
	int ret;
	struct tmk_error err;
};

static void tidy_maps(struct tmk_live_waits *waits)
{
	u64 now = tmk_system_clock_pair(CLOCK_MONOTONIC).ns;
	u64 oldest = tmk_recent_waits_oldest(&waits->recent, now);

	if (now < waits->next_tidying)
		return;
	tmk_live_maps_forget(&waits->ring.maps, tmk_minus(oldest, LATE_NS),
			     now);
	waits->next_tidying = now + NSEC_PER_SEC;
}

static void write_all(struct tmk_live_waits *waits)
{
	static const struct tmk_wait_window all = { .until = UINT64_MAX };

	if (!waits->ret)
		waits->ret = tmk_recent_waits_write(&waits->recent, &all,
						    waits->fd, &waits->err);
	tmk_recent_waits_forget(&waits->recent, UINT64_MAX);
}

/* Returns false if more records are waiting. */
static bool drain(struct tmk_live_waits *waits)
{
	bool is_empty = tmk_wait_ring_drain(&waits->ring);

	if (waits->fd >= 0 && waits->knows_kernel)
		write_all(waits);
	tmk_recent_waits_shrink(&waits->recent);
	tidy_maps(waits);
	return is_empty;
}

/* It ends after a ring's worth, even if records come faster than they are taken. */
static void drain_all(struct tmk_live_waits *waits)
{
	for (int i = 0; i < 16 && !drain(waits); i++)
		;
}

static void *run_thread(void *data)
{
	struct tmk_live_waits *waits = data;
	struct pollfd fds[] = { { .fd = waits->quit, .events = POLLIN },
				{ .fd = waits->ring.epoll, .events = POLLIN } };

	for (bool is_empty = true; !fds[0].revents;) {
		poll(fds, ARRAY_SIZE(fds), is_empty ? FLUSH_MS : 0);
		g_mutex_lock(&waits->lock);
		is_empty = drain(waits);
		g_mutex_unlock(&waits->lock);
	}
	return NULL;
}

static int start(struct tmk_live_waits *waits, const struct tmk_rings *markers,
		 struct tmk_error *err)
{
	struct tmk_wait_ring *ring = &waits->ring;
	int ret = tmk_wait_ring_init(ring, waits->options, markers,
				     &waits->recent, err);

	tmk_wait_blocks_init(&waits->blocks, &waits->reader, ring->timebase);
	if (ret)
		return ret;
	if (waits->quit < 0)
		return tmk_fail_errno(err, "cannot create an eventfd");
	waits->reader.maps = &ring->maps;
	waits->reader.saves_mappings = !waits->options->perf ||
				       waits->options->pids;
	waits->reader.has_scheduler_frames =
		ring->programs->has_scheduler_frames;
	waits->recent.blocks = &waits->blocks;
	waits->recent.max_bytes =
		SHARED_BYTES + BYTES_PER_CPU * g_get_num_processors();
	waits->thread = g_thread_new("tidemark-waits", run_thread, waits);
	return 0;
}

struct tmk_live_waits *
tmk_live_waits_start(const struct tmk_record_options *options,
		     const struct tmk_rings *markers, int fd)
{
	struct tmk_live_waits *waits = g_new0(struct tmk_live_waits, 1);
	struct tmk_error err;

	waits->options = options;
	waits->fd = fd;
	waits->quit = eventfd(0, EFD_CLOEXEC);
	g_mutex_init(&waits->lock);
	if (!start(waits, markers, &err))
		return waits;
	options->warn(
		"%s: the capture will lack stacks, system calls, throttling and steal time",
		err.message);
	tmk_live_waits_destroy(waits);
	return NULL;
}

void tmk_live_waits_see_kernel(struct tmk_live_waits *waits,
			       const char *kallsyms)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waits->lock);

	waits->knows_kernel = true;
	if (!kallsyms)
		return;
	waits->reader.scheduler_start =
		tmk_kernel_address_of(kallsyms, "__sched_text_start");
	waits->reader.scheduler_end =
		tmk_kernel_address_of(kallsyms, "__sched_text_end");
}

void tmk_live_waits_forget(struct tmk_live_waits *waits, u64 horizon)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waits->lock);

	tmk_recent_waits_forget(&waits->recent, horizon);
}

int tmk_live_waits_write(struct tmk_live_waits *waits,
			 const struct tmk_wait_window *window, int fd,
			 struct tmk_error *err)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waits->lock);

	drain_all(waits);
	waits->blocks.edition++;
	return tmk_recent_waits_write(&waits->recent, window, fd, err);
}

static void stop_thread(struct tmk_live_waits *waits)
{
	eventfd_write(waits->quit, 1);
	g_clear_pointer(&waits->thread, g_thread_join);
}

int tmk_live_waits_stop(struct tmk_live_waits *waits, struct tmk_error *err)
{
	stop_thread(waits);
	tmk_wait_ring_stop(&waits->ring);
	waits->knows_kernel = true;
	drain_all(waits);
	if (waits->ring.lost)
		waits->options->warn(
			"%" PRIu64
			" records of waits and stacks were lost: try a larger --ring-size",
			waits->ring.lost);
	if (waits->ret)
		*err = waits->err;
	return waits->ret;
}

void tmk_live_waits_destroy(struct tmk_live_waits *waits)
{
	stop_thread(waits);
	tmk_recent_waits_deinit(&waits->recent);
	tmk_wait_blocks_deinit(&waits->blocks);
	tmk_wait_ring_deinit(&waits->ring);
	g_mutex_clear(&waits->lock);
	close(waits->quit);
	g_free(waits);
}
