// SPDX-License-Identifier: GPL-2.0-only
#include "record/wait_ring.h"

#include <bpf/bpf.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/processes.h"
#include "record/system.h"
#include "util/parallel.h"

#define KICK_RING_SIZE (1 << 18)
#define MAX_DRAIN_BYTES (8 << 20)

static int map_fd(const struct tmk_wait_ring *ring, const char *name)
{
	return bpf_map__fd(tmk_bpf_programs_map(ring->programs, name));
}

static u64 monotonic_ns(void)
{
	return tmk_system_clock_pair(CLOCK_MONOTONIC).ns;
}

static int take_record(void *data, void *record, size_t size)
{
	struct tmk_wait_ring *ring = data;

	tmk_recent_waits_add(ring->recent, record);
	ring->taken += size;
	return ring->taken < MAX_DRAIN_BYTES ? 0 : -EAGAIN;
}

static int load_beside_module(struct tmk_wait_ring *ring, u64 ring_size,
			      struct tmk_error *err)
{
	int ret = tmk_bpf_check(err);

	if (ret)
		return ret;
	ring->programs = &ring->own;
	ring->timebase = tmk_timebase_create();
	ret = tmk_bpf_programs_init(&ring->own, ring_size,
				    TMK_START_WAKEUPS | TMK_BPF_NO_MARKERS,
				    err);
	ret = ret ?: tmk_bpf_programs_attach(&ring->own, err);
	return ret ?: tmk_bpf_programs_set_live(&ring->own, true, err);
}

/* The ring is polled edge-triggered, since it is hardly ever empty. */
static int open_ring(struct tmk_wait_ring *ring, struct tmk_error *err)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int fd = map_fd(ring, "tidemark_waits");
	void *shared = mmap(NULL, sizeof(*ring->shared), PROT_READ | PROT_WRITE,
			    MAP_SHARED, map_fd(ring, "tidemark_shared"), 0);

	if (shared != MAP_FAILED) {
		ring->shared = shared;
		ring->reader = ring_buffer__new(fd, take_record, ring, NULL);
	}
	if (!ring->reader || epoll_ctl(ring->epoll, EPOLL_CTL_ADD, fd, &event))
		return tmk_fail_errno(err, "cannot map the ring of waits");
	return 0;
}

/* The waits of a CPU for which this fails have only the first of their user frames. */
static void publish_kick_ring(void *data, size_t index)
{
	struct tmk_wait_ring *ring = data;
	u32 cpu = index;

	bpf_map_update_elem(map_fd(ring, "tidemark_kicks"), &cpu,
			    &g_array_index(ring->kicks, int, cpu), BPF_ANY);
}

static int add_kick_rings(struct tmk_wait_ring *ring, struct tmk_error *err)
{
	u32 present =
		MIN(tmk_system_cpu_limit("present"), ring->programs->cpu_count);

	while (ring->kicks->len < present) {
		int fd = tmk_bpf_create_ring(KICK_RING_SIZE);

		if (fd >= 0)
			g_array_append_val(ring->kicks, fd);
		if (fd < 0 ||
		    ring_buffer__add(ring->reader, fd, take_record, ring))
			return tmk_fail_errno(err, "cannot make a BPF ring");
	}
	/* Each update waits for a grace period of RCU, which they can share. */
	tmk_parallel(present, present, publish_kick_ring, ring);
	return 0;
}

/* The processes that run already, and whose user stacks are taken. */
static GHashTable *list_followed(const struct tmk_record_options *options,
				 bool follows_all)
{
	GHashTable *pids = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) all = NULL;
	const u32 *pid;

	if (!follows_all && !options->pids)
		return pids;
	all = follows_all ? tmk_process_list() :
			    tmk_process_parse_pids(options->pids);
	tmk_array_for_each(pid, all)
		g_hash_table_add(pids, GUINT_TO_POINTER(*pid));
	if (!follows_all)
		tmk_process_add_descendants(pids);
	return pids;
}

static void begin(struct tmk_wait_ring *ring,
		  const struct tmk_record_options *options)
{
	struct tmk_waits_shared *shared = ring->shared;
	g_autoptr(GHashTable) pids = NULL;
	u64 now = monotonic_ns();
	GHashTableIter iter;
	void *key;

	shared->recorder = getpid();
	shared->follows_all = options->all_cpus || options->cpus ||
			      (!options->command && !options->pids);
	shared->follows_children = !options->pids;
	__atomic_store_n(&shared->began, now, __ATOMIC_RELEASE);
	pids = list_followed(options, shared->follows_all);
	g_hash_table_iter_init(&iter, pids);
	while (g_hash_table_iter_next(&iter, &key, NULL)) {
		u32 pid = GPOINTER_TO_UINT(key);

		if (!shared->follows_all)
			bpf_map_update_elem(map_fd(ring, "tidemark_followed"),
					    &pid, &pid, BPF_ANY);
		tmk_live_maps_read(&ring->maps, pid, now);
	}
}

int tmk_wait_ring_init(struct tmk_wait_ring *ring,
		       const struct tmk_record_options *options,
		       const struct tmk_rings *markers,
		       struct tmk_recent_waits *recent, struct tmk_error *err)
{
	int ret = 0;

	*ring = (struct tmk_wait_ring){ .programs = markers->programs,
					.timebase = markers->timebase,
					.kicks = tmk_array_new(int),
					.epoll = epoll_create1(EPOLL_CLOEXEC),
					.recent = recent };
	tmk_live_maps_init(&ring->maps);
	if (!ring->programs)
		ret = load_beside_module(ring, options->ring_size, err);
	else if (!ring->programs->has_waits)
		ret = tmk_fail(err, EOPNOTSUPP, "%s",
			       ring->programs->waits_obstacle.message);
	ret = ret ?: open_ring(ring, err);
	if (!ret && ring->programs->needs_kicks)
		ret = add_kick_rings(ring, err);
	ring->samplers = (struct tmk_samplers){ .programs = ring->programs,
						.maps = &ring->maps,
						.epoll = ring->epoll };
	ret = ret ?: tmk_samplers_init(&ring->samplers, err);
	if (!ret)
		begin(ring, options);
	return ret;
}

void tmk_wait_ring_stop(struct tmk_wait_ring *ring)
{
	__atomic_store_n(&ring->shared->began, 0, __ATOMIC_RELEASE);
}

void tmk_wait_ring_deinit(struct tmk_wait_ring *ring)
{
	const int *fd;

	tmk_samplers_deinit(&ring->samplers);
	ring_buffer__free(ring->reader);
	tmk_array_for_each(fd, ring->kicks)
		close(*fd);
	g_array_unref(ring->kicks);
	if (ring->shared)
		munmap(ring->shared, sizeof(*ring->shared));
	if (ring->programs == &ring->own) {
		tmk_bpf_programs_deinit(&ring->own);
		tmk_timebase_destroy(ring->timebase);
	}
	tmk_live_maps_deinit(&ring->maps);
	close(ring->epoll);
}

static bool counts_steal(const struct tmk_bpf_programs *programs)
{
	for (u32 i = 0; i < programs->cpu_count; i++)
		if (programs->cpus[i].waits.steal)
			return true;
	return false;
}

bool tmk_wait_ring_drain(struct tmk_wait_ring *ring)
{
	struct epoll_event events[64];
	bool is_empty;
	u64 lost;

	while (epoll_wait(ring->epoll, events, ARRAY_SIZE(events), 0) ==
	       ARRAY_SIZE(events))
		;
	ring->taken = 0;
	is_empty = ring_buffer__consume(ring->reader) != -EAGAIN;
	lost = __atomic_load_n(&ring->shared->lost, __ATOMIC_RELAXED);
	if (lost > ring->lost)
		tmk_recent_waits_lose(ring->recent, lost - ring->lost,
				      monotonic_ns());
	ring->lost = lost;
	if (counts_steal(ring->programs))
		ring->recent->flags |= TMK_WAITS_STEAL;
	tmk_samplers_update(&ring->samplers);
	tmk_live_files_begin_round(&ring->maps.files);
	return is_empty;
}
