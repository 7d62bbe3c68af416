// SPDX-License-Identifier: GPL-2.0-only
/* Markers from BPF: the reading side of markers.bpf.c. */
#include <bpf/bpf.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "record/bpf_programs.h"
#include "record/system.h"
#include "record/timebase.h"
#include "util/parallel.h"

/* The start of every record. A switch and a loss have two stamps, and the others one. */
struct stamped {
	struct tmk_record_header header;
	u64 stamps[];
};

struct cpu {
	int ring; /* or -1 */
	bool has_no_memory;
	u8 *batch; /* records that have left the ring, and are not yet handed on */
	size_t batch_size;
	size_t batch_room;
	u64 last_stamp;
	u64 last_switch; /* the stamp of the last record that told who runs */
	u64 lost_switches; /* as far as LOST records have told */
	u64 lost_others;
};

struct bpf_rings {
	struct tmk_rings base;
	struct tmk_bpf_programs programs;
	struct ring_buffer *reader;
	struct tmk_timebase *timebase;
	struct cpu *cpus;
	u32 ring_size;
	u64 stamp_error; /* atomic */
	u64 misses; /* as far as LOST records have told */
	bool has_stopped;
};

static struct stamped *record_at(const struct cpu *cpu, size_t offset)
{
	return (struct stamped *)(cpu->batch + offset);
}

static int add_to_batch(void *context, void *records, size_t size)
{
	struct cpu *cpu = context;

	if (cpu->batch_size + size > cpu->batch_room) {
		cpu->batch_room = 2 * (cpu->batch_size + size);
		cpu->batch = g_realloc(cpu->batch, cpu->batch_room);
	}
	memcpy(cpu->batch + cpu->batch_size, records, size);
	cpu->batch_size += size;
	return 0;
}

/* The ring is polled edge-triggered, since a busy CPU's is hardly ever empty. */
static int add_ring(struct bpf_rings *rings, u32 number, struct tmk_error *err)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	struct cpu *cpu = &rings->cpus[number];
	int ret = 0;

	cpu->ring = tmk_bpf_create_ring(rings->ring_size);
	cpu->has_no_memory = cpu->ring == -ENOMEM;
	if (cpu->has_no_memory)
		return tmk_fail(
			err, ENOMEM,
			"the kernel has no memory for the rings: choose a smaller --ring-size");
	if (cpu->ring >= 0 && rings->reader)
		ret = ring_buffer__add(rings->reader, cpu->ring, add_to_batch,
				       cpu);
	else if (cpu->ring >= 0)
		rings->reader =
			ring_buffer__new(cpu->ring, add_to_batch, cpu, NULL);
	if (cpu->ring < 0 || ret || !rings->reader ||
	    epoll_ctl(rings->base.fd, EPOLL_CTL_ADD, cpu->ring, &event))
		return tmk_fail_errno(err, "cannot make the ring of CPU %u",
				      number);
	return 0;
}

static int publish_ring(struct bpf_rings *rings, u32 number,
			struct tmk_error *err)
{
	if (bpf_map_update_elem(rings->programs.rings, &number,
				&rings->cpus[number].ring, BPF_ANY))
		return tmk_fail_errno(err, "cannot hand a ring to BPF");
	return 0;
}

static void publish_in_parallel(void *data, size_t number)
{
	struct bpf_rings *rings = data;
	struct tmk_error ignored;

	/* The records of a CPU for which this fails are counted as lost. */
	publish_ring(rings, number, &ignored);
}

/* A CPU that was plugged in after the start counts its records as lost until now. */
static int add_late_ring(struct bpf_rings *rings, u32 number,
			 struct tmk_error *err)
{
	const struct cpu *cpu = &rings->cpus[number];
	int ret;

	if (cpu->ring >= 0 || !rings->programs.cpus[number].lost_others)
		return 0;
	ret = add_ring(rings, number, err);
	if (ret)
		return cpu->has_no_memory ? 0 : ret;
	return publish_ring(rings, number, err);
}

static void add_loss(struct cpu *cpu, u32 cause, u64 switches, u64 others)
{
	struct tmk_record_lost lost = {
		.header = { TMK_RECORD_LOST, sizeof(lost), cause },
		.end = tmk_system_clock_pair(CLOCK_MONOTONIC).ns,
		.switches = switches,
		.others = others,
	};

	add_to_batch(cpu, &lost, sizeof(lost));
}

/* BPF reports a full ring's losses as totals, which this turns into differences. */
static void complete_loss(struct cpu *cpu, struct tmk_record_lost *lost)
{
	lost->begin = MIN(cpu->last_switch, lost->end);
	if (lost->header.flags != TMK_LOST_FULL)
		return;
	lost->switches = tmk_minus(lost->switches, cpu->lost_switches);
	lost->others = tmk_minus(lost->others, cpu->lost_others);
	cpu->lost_switches += lost->switches;
	cpu->lost_others += lost->others;
}

/*
 * An interrupt may come between a record's reservation and its stamp. Its own
 * records then follow in the ring, though they are earlier. So the record at
 * @offset changes places with the one at @before.
 */
static size_t swap_records(struct cpu *cpu, size_t before, size_t offset)
{
	struct tmk_record_task later;
	size_t size = record_at(cpu, offset)->header.size;

	memcpy(&later, cpu->batch + before, offset - before);
	memmove(cpu->batch + before, cpu->batch + offset, size);
	memcpy(cpu->batch + before + size, &later, offset - before);
	return before + size;
}

static u64 convert(struct bpf_rings *rings, struct tmk_clock_line *line, u64 ns)
{
	u64 stamp = tmk_timebase_stamp(rings->timebase, line, ns);

	if (line->error > rings->stamp_error)
		__atomic_store_n(&rings->stamp_error, line->error,
				 __ATOMIC_RELAXED);
	return stamp;
}

static bool tells_who_runs(const struct stamped *record)
{
	const struct tmk_record_lost *lost = (const void *)record;

	return record->header.type == TMK_RECORD_LOST ?
		       lost->switches :
		       record->header.type <= TMK_RECORD_STOP;
}

static void convert_batch(struct bpf_rings *rings, struct cpu *cpu)
{
	struct tmk_clock_line line = {};
	size_t before = 0, size;

	for (size_t at = 0; at < cpu->batch_size; at += size) {
		struct stamped *record = record_at(cpu, at);
		u16 type = record->header.type;
		u64 stamp = convert(rings, &line,
				    record->stamps[type == TMK_RECORD_LOST]);

		size = record->header.size;
		record->stamps[0] = stamp;
		if (type == TMK_RECORD_SWITCH || type == TMK_RECORD_LOST)
			record->stamps[1] = stamp;
		if (type == TMK_RECORD_LOST)
			complete_loss(cpu, (struct tmk_record_lost *)record);
		if (tells_who_runs(record))
			cpu->last_switch = stamp;
		before = at && stamp < cpu->last_stamp ?
				 swap_records(cpu, before, at) :
				 at;
		cpu->last_stamp = MAX(cpu->last_stamp, stamp);
	}
}

/* The kernel does not tell on which CPU it skipped a program. It never skips a switch. */
static void add_misses(struct bpf_rings *rings)
{
	u64 misses = tmk_bpf_programs_misses(&rings->programs);

	if (misses > rings->misses)
		add_loss(rings->cpus, TMK_LOST_UNHOOKED, 0,
			 misses - rings->misses);
	rings->misses = MAX(misses, rings->misses);
}

/* A loss enters the ring with the next record, so the last one is added here. */
static void add_last_loss(struct cpu *cpu, const struct tmk_bpf_cpu *counts)
{
	if (counts->lost_switches + counts->lost_others !=
	    counts->lost_reported)
		add_loss(cpu, TMK_LOST_FULL, counts->lost_switches,
			 counts->lost_others);
}

static int bpf_drain(struct tmk_rings *base, tmk_records_fn take, void *to,
		     struct tmk_error *err)
{
	struct bpf_rings *rings = (struct bpf_rings *)base;
	struct epoll_event events[64];
	int ret = 0;

	while (epoll_wait(base->fd, events, ARRAY_SIZE(events), 0) ==
	       ARRAY_SIZE(events))
		;
	ring_buffer__consume(rings->reader);
	add_misses(rings);
	for (u32 i = 0; !ret && i < rings->programs.cpu_count; i++) {
		struct cpu *cpu = &rings->cpus[i];

		if (rings->has_stopped)
			add_last_loss(cpu, &rings->programs.cpus[i]);
		else
			ret = add_late_ring(rings, i, err);
		convert_batch(rings, cpu);
		if (!ret && cpu->batch_size)
			ret = take(to, i, cpu->batch, cpu->batch_size, err);
		cpu->batch_size = 0;
	}
	return ret;
}

static void bpf_update_info(struct tmk_rings *base, struct tmk_block_info *info)
{
	info->stamp_error = __atomic_load_n(
		&((struct bpf_rings *)base)->stamp_error, __ATOMIC_RELAXED);
}

static int bpf_get_tasks(struct tmk_rings *base, GArray *tasks,
			 struct tmk_error *err)
{
	struct bpf_rings *rings = (struct bpf_rings *)base;
	int ret = tmk_bpf_programs_get_tasks(&rings->programs, tasks, err);
	struct tmk_clock_line line = {};
	struct tmk_record_task *task;

	tmk_array_for_each(task, tasks)
		task->stamp = convert(rings, &line, task->stamp);
	return ret;
}

static int bpf_get_counts(struct tmk_rings *base, GArray *counts,
			  struct tmk_error *err)
{
	struct bpf_rings *rings = (struct bpf_rings *)base;

	for (u32 i = 0; i < rings->programs.cpu_count; i++) {
		struct tmk_ring_counts row =
			tmk_bpf_counts_of(i, &rings->programs.cpus[i]);

		row.has_no_ring = rings->cpus[i].has_no_memory;
		g_array_append_val(counts, row);
	}
	return 0;
}

static int bpf_stop(struct tmk_rings *base, struct tmk_error *err)
{
	struct bpf_rings *rings = (struct bpf_rings *)base;

	rings->has_stopped = true;
	return tmk_bpf_programs_set_live(&rings->programs, false, err);
}

static void bpf_destroy(struct tmk_rings *base)
{
	struct bpf_rings *rings = (struct bpf_rings *)base;

	g_clear_pointer(&rings->timebase, tmk_timebase_destroy);
	ring_buffer__free(rings->reader);
	for (u32 i = 0; i < rings->programs.cpu_count; i++) {
		if (rings->cpus[i].ring >= 0)
			close(rings->cpus[i].ring);
		g_free(rings->cpus[i].batch);
	}
	tmk_bpf_programs_deinit(&rings->programs);
	close(base->fd);
	g_free(rings->cpus);
	g_free(rings);
}

static const struct tmk_rings_ops bpf_ops = {
	.update_info = bpf_update_info,
	.get_tasks = bpf_get_tasks,
	.get_counts = bpf_get_counts,
	.drain = bpf_drain,
	.stop = bpf_stop,
	.destroy = bpf_destroy,
};

static int start(struct bpf_rings *rings, struct tmk_error *err)
{
	u32 present =
		MIN(tmk_system_cpu_limit("present"), rings->programs.cpu_count);
	int ret = tmk_bpf_programs_attach(&rings->programs, err);

	rings->timebase = tmk_timebase_create();
	rings->base.timebase = rings->timebase;
	rings->base.programs = &rings->programs;
	rings->base.info.hook = TMK_HOOK_TRACEPOINT;
	rings->base.info.counter_hz = tmk_system_counter_hz();
	for (u32 i = 0; !ret && i < present; i++)
		ret = add_ring(rings, i, err);
	/* Each update waits for a grace period of RCU, which they can share. */
	if (!ret)
		tmk_parallel(present, present, publish_in_parallel, rings);
	for (u32 i = 0; i < rings->programs.cpu_count; i++)
		rings->cpus[i].last_switch = tmk_system_counter();
	return ret ?: tmk_bpf_programs_set_live(&rings->programs, true, err);
}

int tmk_bpf_rings_start(u64 ring_size, u32 flags, struct tmk_rings **result,
			struct tmk_error *err)
{
	struct bpf_rings *rings;
	int ret = tmk_bpf_check(err);

	if (ret)
		return ret;
	rings = g_new(struct bpf_rings, 1);
	*rings = (struct bpf_rings){
		.base = { .ops = &bpf_ops,
			  .fd = epoll_create1(EPOLL_CLOEXEC),
			  .flags = flags },
		.ring_size = ring_size,
	};
	ret = tmk_bpf_programs_init(&rings->programs, ring_size, flags, err);
	rings->cpus = g_new(struct cpu, rings->programs.cpu_count);
	for (u32 i = 0; i < rings->programs.cpu_count; i++)
		rings->cpus[i] = (struct cpu){ .ring = -1 };
	ret = ret ?: start(rings, err);
	if (ret)
		tmk_rings_destroy(&rings->base);
	else
		*result = &rings->base;
	return ret;
}
