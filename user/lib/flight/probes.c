// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "flight/probes.h"
#include "record/system.h"

#define RING_SIZE (256 << 10)
#define RETURN_PROBE BIT(0)

/* The kernel follows no more nested calls. */
#define MAX_DEPTH 64

struct probe {
	const struct tmk_target *target;
	bool is_return;
};

/* As PERF_RECORD_SAMPLE has it. A PERF_RECORD_LOST has its count in the place of @time. */
struct hit {
	struct perf_event_header header;
	struct tmk_ids ids;
	u64 time;
	u64 id;
};

struct tmk_probes {
	int epoll;
	GArray *fds;
	GPtrArray *rings; /* one for each CPU */
	GHashTable *by_id; /* struct probe */
	GArray *hits; /* that were read, and wait for their turn */
	/* By tid: the struct tmk_call that have not returned. */
	GHashTable *entered;
};

static int open_probe(struct tmk_probes *probes, struct probe probe, u64 offset,
		      int cpu)
{
	struct perf_event_attr attr = {
		.type = tmk_system_number(TMK_PMU_DIR "/uprobe", "type"),
		.size = sizeof(attr),
		.config = probe.is_return ? RETURN_PROBE : 0,
		.uprobe_path = (uintptr_t)probe.target->path,
		.probe_offset = offset,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_ID,
		.wakeup_events = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC_RAW,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1,
			      PERF_FLAG_FD_CLOEXEC);
	u64 id;

	if (fd < 0)
		return fd;
	g_array_append_val(probes->fds, fd);
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id))
		return -1;
	g_hash_table_insert(probes->by_id, GSIZE_TO_POINTER(id),
			    g_memdup2(&probe, sizeof(probe)));
	return fd;
}

/* The first event of a CPU has the ring, and the others write to it. */
static int attach(struct tmk_probes *probes, int fd, int *first)
{
	void *ring;

	if (fd < 0 || *first >= 0)
		return fd < 0 ? fd :
				ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, *first);
	ring = mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE,
		    MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return -1;
	g_ptr_array_add(probes->rings, ring);
	*first = fd;
	return epoll_ctl(probes->epoll, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ .events = EPOLLIN });
}

static int watch_cpu(struct tmk_probes *probes, const GArray *targets, int cpu,
		     struct tmk_error *err)
{
	const struct tmk_target *target;
	const u64 *offset;
	int first = -1;

	tmk_array_for_each(target, targets) {
		tmk_array_for_each(offset, target->offsets) {
			if (!attach(probes,
				    open_probe(probes,
					       (struct probe){ target, false },
					       *offset, cpu),
				    &first) &&
			    (!target->min_ns ||
			     !attach(probes,
				     open_probe(probes,
						(struct probe){ target, true },
						*offset, cpu),
				     &first)))
				continue;
			/* The CPU is offline. */
			if (errno == ENODEV)
				return 0;
			return tmk_fail_errno(err, "cannot put a uprobe on %s",
					      target->spec);
		}
	}
	return 0;
}

static void unmap_ring(void *ring)
{
	munmap(ring, getpagesize() + RING_SIZE);
}

struct tmk_probes *tmk_probes_create(const GArray *targets,
				     struct tmk_error *err)
{
	struct tmk_probes *probes = g_new(struct tmk_probes, 1);
	int ret = 0;

	*probes = (struct tmk_probes){
		.epoll = epoll_create1(EPOLL_CLOEXEC),
		.fds = tmk_array_new(int),
		.rings = tmk_ptr_array_new(unmap_ring),
		.by_id = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.hits = tmk_array_new(struct hit),
		.entered = g_hash_table_new_full(NULL, NULL, NULL,
						 (GDestroyNotify)g_array_unref),
	};
	if (targets->len && !tmk_system_number(TMK_PMU_DIR "/uprobe", "type"))
		ret = tmk_fail(
			err, EOPNOTSUPP,
			"--trigger needs a kernel with CONFIG_UPROBE_EVENTS");
	for (int cpu = 0; !ret && cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
		ret = watch_cpu(probes, targets, cpu, err);
	if (ret)
		g_clear_pointer(&probes, tmk_probes_destroy);
	return probes;
}

void tmk_probes_destroy(struct tmk_probes *probes)
{
	const int *fd;

	g_ptr_array_unref(probes->rings);
	tmk_array_for_each(fd, probes->fds)
		close(*fd);
	close(probes->epoll);
	g_array_unref(probes->fds);
	g_hash_table_unref(probes->by_id);
	g_array_unref(probes->hits);
	g_hash_table_unref(probes->entered);
	g_free(probes);
}

int tmk_probes_fd(const struct tmk_probes *probes)
{
	return probes->epoll;
}

/* Returns how many hits were lost. */
static u64 read_ring(struct perf_event_mmap_page *ring, GArray *hits)
{
	const u64 *words = (void *)((char *)ring + getpagesize());
	/* It pairs with the kernel's store, after which the records are whole. */
	u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE),
	    lost = 0;
	struct hit hit;

	for (u64 at = ring->data_tail; at < head; at += hit.header.size) {
		for (size_t i = 0; i < sizeof(hit) / sizeof(u64); i++)
			memcpy((u64 *)&hit + i,
			       &words[(at / sizeof(u64) + i) %
				      (RING_SIZE / sizeof(u64))],
			       sizeof(u64));
		if (hit.header.type == PERF_RECORD_SAMPLE)
			g_array_append_val(hits, hit);
		else if (hit.header.type == PERF_RECORD_LOST)
			lost += hit.time;
	}
	/* The kernel may now write over them. */
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
	return lost;
}

static void enter(struct tmk_probes *probes, const struct tmk_call *call)
{
	GArray *stack = g_hash_table_lookup(probes->entered,
					    GUINT_TO_POINTER(call->ids.tid));

	if (!stack) {
		stack = tmk_array_new(struct tmk_call);
		g_hash_table_insert(probes->entered,
				    GUINT_TO_POINTER(call->ids.tid), stack);
	}
	if (stack->len == MAX_DEPTH)
		g_array_remove_index(stack, 0);
	g_array_append_vals(stack, call, 1);
}

/* Sets when the call began. Returns false if that was not seen. */
static bool leave(struct tmk_probes *probes, struct tmk_call *call)
{
	GArray *stack = g_hash_table_lookup(probes->entered,
					    GUINT_TO_POINTER(call->ids.tid));

	for (size_t i = stack ? stack->len : 0; i--;) {
		if (g_array_index(stack, struct tmk_call, i).target !=
		    call->target)
			continue;
		call->begin = g_array_index(stack, struct tmk_call, i).begin;
		if (!g_array_remove_index(stack, i)->len)
			g_hash_table_remove(probes->entered,
					    GUINT_TO_POINTER(call->ids.tid));
		return true;
	}
	return false;
}

static void follow(struct tmk_probes *probes, const struct hit *hit,
		   GArray *calls)
{
	const struct probe *probe =
		g_hash_table_lookup(probes->by_id, GSIZE_TO_POINTER(hit->id));
	struct tmk_call call = { probe->target, hit->ids, hit->time,
				 hit->time };

	if (call.target->min_ns && !probe->is_return)
		enter(probes, &call);
	else if (!call.target->min_ns ||
		 (leave(probes, &call) &&
		  call.end - call.begin > call.target->min_ns))
		g_array_append_val(calls, call);
}

static int compare_hits(const void *a, const void *b)
{
	return tmk_compare(((const struct hit *)a)->time,
			   ((const struct hit *)b)->time);
}

static u64 read_rings(struct tmk_probes *probes)
{
	u64 lost = 0;

	for (unsigned int i = 0; i < probes->rings->len; i++)
		lost += read_ring(probes->rings->pdata[i], probes->hits);
	g_array_sort(probes->hits, compare_hits);
	return lost;
}

/*
 * A call may have begun on a CPU whose ring was read just before that. A second
 * reading has all that came before the hits of the first. What else it has wakes
 * the caller again.
 */
u64 tmk_probes_take(struct tmk_probes *probes, GArray *calls)
{
	u64 lost = read_rings(probes), until;
	const struct hit *hit;
	size_t count = 0;

	until = probes->hits->len ?
			tmk_array_last(probes->hits, struct hit)->time :
			0;
	lost += read_rings(probes);
	/* A return could be taken for that of an earlier call. */
	if (lost) {
		g_hash_table_remove_all(probes->entered);
		g_array_set_size(probes->hits, 0);
	}
	tmk_array_for_each(hit, probes->hits) {
		if (hit->time > until)
			break;
		follow(probes, hit, calls);
		count++;
	}
	g_array_remove_range(probes->hits, 0, count);
	return lost;
}

/* These probes keep no call but the slow ones, which a TRIGGER block tells. */
int tmk_probes_write(struct tmk_probes *probes, u64 from, u64 until, int fd,
		     struct tmk_error *err)
{
	return 0;
}
