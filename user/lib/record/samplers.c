// SPDX-License-Identifier: GPL-2.0-only
#include "record/samplers.h"

#include <linux/perf_event.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "record/system.h"

#define RING_BYTES (256 << 10)

struct mmap2_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, size, offset;
	u32 major, minor;
	u64 inode, generation;
	u32 protection, flags;
	char path[];
};

/* The start of a FORK record. A COMM record has its pid in the same place. */
struct fork_record {
	struct perf_event_header header;
	u32 pid, parent;
};

static u64 time_of(const struct perf_event_header *record)
{
	return tmk_key_at(record, record->size - sizeof(u64));
}

static bool changes_mappings(const struct perf_event_header *record)
{
	const struct fork_record *fork = (const void *)record;

	if (record->type == PERF_RECORD_COMM)
		return record->misc & PERF_RECORD_MISC_COMM_EXEC;
	return record->type == PERF_RECORD_MMAP2 ||
	       (record->type == PERF_RECORD_FORK && fork->pid != fork->parent);
}

static enum bpf_perf_event_ret take_record(void *data, int cpu,
					   struct perf_event_header *record)
{
	struct tmk_samplers *samplers = data;

	samplers->has_missed |= record->type == PERF_RECORD_LOST;
	if (changes_mappings(record))
		g_ptr_array_add(samplers->changes,
				g_memdup2(record, record->size));
	return LIBBPF_PERF_EVENT_CONT;
}

static u32 count_starts(const struct tmk_bpf_programs *programs)
{
	u32 starts = 0;

	for (u32 i = 0; i < programs->cpu_count; i++)
		starts += programs->cpus[i].waits.starts;
	return starts;
}

static int run_on_timers(const struct tmk_samplers *samplers,
			 struct tmk_error *err)
{
	int program = bpf_program__fd(bpf_object__find_program_by_name(
		samplers->programs->object, "tmk_wait_sample"));
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	for (size_t i = 0; i < perf_buffer__buffer_cnt(samplers->rings); i++) {
		int fd = perf_buffer__buffer_fd(samplers->rings, i);

		if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, program) ||
		    epoll_ctl(samplers->epoll, EPOLL_CTL_ADD, fd, &event))
			return tmk_fail_errno(err,
					      "BPF cannot attach to a timer");
	}
	return 0;
}

static int open_events(struct tmk_samplers *samplers, struct tmk_error *err)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = TMK_SAMPLE_PERIOD_NS,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_idle = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = RING_BYTES / 4,
	};
	int map = bpf_map__fd(
		tmk_bpf_programs_map(samplers->programs, "tidemark_timers"));

	samplers->starts = count_starts(samplers->programs);
	samplers->rings = perf_buffer__new_raw(map, RING_BYTES / getpagesize(),
					       &attr, take_record, samplers,
					       NULL);
	if (!samplers->rings)
		return tmk_fail_errno(err, "cannot open a timer on each CPU");
	return run_on_timers(samplers, err);
}

int tmk_samplers_init(struct tmk_samplers *samplers, struct tmk_error *err)
{
	samplers->changes = tmk_ptr_array_new(g_free);
	return open_events(samplers, err);
}

void tmk_samplers_deinit(struct tmk_samplers *samplers)
{
	perf_buffer__free(samplers->rings);
	g_clear_pointer(&samplers->changes, g_ptr_array_unref);
}

static void add_mapping(struct tmk_live_maps *maps,
			const struct mmap2_record *record)
{
	struct tmk_file_id id = { record->path,
				  makedev(record->major, record->minor),
				  record->inode, record->generation };
	struct tmk_live_map map = { .start = record->start,
				    .end = record->start + record->size,
				    .offset = record->offset,
				    .from = time_of(&record->header) };

	tmk_live_maps_add(maps, record->pid, map, &id);
}

static void apply(struct tmk_live_maps *maps,
		  const struct perf_event_header *record)
{
	const struct fork_record *task = (const void *)record;

	if (record->type == PERF_RECORD_MMAP2)
		add_mapping(maps, (const void *)record);
	else if (record->type == PERF_RECORD_COMM)
		tmk_live_maps_clear(maps, task->pid, time_of(record));
	else
		tmk_live_maps_fork(maps, task->pid, task->parent,
				   time_of(record));
}

static int compare_times(const void *a, const void *b)
{
	return tmk_compare(time_of(*(void *const *)a),
			   time_of(*(void *const *)b));
}

/* The event of a CPU that went offline stays off when it returns. */
static void follow_hotplug(struct tmk_samplers *samplers)
{
	struct tmk_error ignored;

	if (samplers->starts == count_starts(samplers->programs))
		return;
	perf_buffer__free(samplers->rings);
	/* If another CPU is on its way, the next update tries again. */
	if (open_events(samplers, &ignored))
		samplers->starts--;
	samplers->has_missed = true;
}

/* A later record waits, as another CPU's ring may yet get an earlier one. */
void tmk_samplers_update(struct tmk_samplers *samplers)
{
	u64 now = tmk_system_clock_pair(CLOCK_MONOTONIC).ns;
	GPtrArray *changes = samplers->changes;
	unsigned int done = 0;

	if (samplers->rings)
		perf_buffer__consume(samplers->rings);
	g_ptr_array_sort(changes, compare_times);
	while (done < changes->len && time_of(changes->pdata[done]) <= now)
		apply(samplers->maps, changes->pdata[done++]);
	g_ptr_array_remove_range(changes, 0, done);
	follow_hotplug(samplers);
	if (samplers->has_missed)
		tmk_live_maps_read_again(samplers->maps, now);
	samplers->has_missed = false;
}
