/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The record of a wait. A thread's stacks do not change while it is off its CPU, so
 * they are taken when it comes back, and only if it was away for long.
 *
 * Its user stack can be read only once it runs. From Linux 6.16, sched_exit_tp fires
 * then. Before that, the switch makes the CPU send itself an interrupt, which comes
 * as soon as the new thread allows interrupts.
 */
#ifndef TMK_RECORD_WAITS_SWITCHES_BPF_H
#define TMK_RECORD_WAITS_SWITCHES_BPF_H

#include "record/waits_sources.bpf.h"
#include "record/waits_stacks.bpf.h"

/* Rings that nobody waits on. To wake a ring's reader is BPF's way to that interrupt. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__type(key, __u32);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_RINGBUF);
			__uint(max_entries, 1 << 18);
		});
} tidemark_kicks SEC(".maps");

static __always_inline bool interrupt_self(void)
{
	__u32 number = bpf_get_smp_processor_id();
	void *ring = bpf_map_lookup_elem(&tidemark_kicks, &number);
	void *record = ring ? bpf_ringbuf_reserve(ring, sizeof(__u64), 0) :
			      NULL;

	if (!record)
		return false;
	bpf_ringbuf_discard(record, BPF_RB_FORCE_WAKEUP);
	return true;
}

static __always_inline void describe_file(struct task_struct *task,
					  struct tmk_raw_stacks *record)
{
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	__u32 fd = record->registers[is_x86() ? TMK_X86_DI : TMK_ARM64_ORIG_X0];
	struct inode *inode;
	struct file *file;

	if (fd >= BPF_CORE_READ(table, max_fds) ||
	    bpf_probe_read_kernel(&file, sizeof(void *),
				  BPF_CORE_READ(table, fd) + fd) ||
	    !file)
		return;
	inode = BPF_CORE_READ(file, f_inode);
	record->file_mode = BPF_CORE_READ(inode, i_mode);
	record->file_magic = BPF_CORE_READ(inode, i_sb, s_magic);
}

static __always_inline void describe_wait(struct tmk_waits_shared *shared,
					  struct task_struct *task,
					  struct tmk_raw_stacks *record)
{
	record->priority = task->prio;
	record->file_magic = 0;
	record->file_mode = 0;
	if (BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait))
		record->header.flags |= TMK_RAW_IOWAIT;
	copy_registers(shared, task, record);
	if (record->header.flags & TMK_RAW_HAS_REGISTERS)
		describe_file(task, record);
}

static __always_inline bool deserves_record(struct tmk_waits_shared *shared,
					    struct thread *thread, __u64 now)
{
	__u64 length = now - thread->left;

	if (length < TMK_LEAST_WAIT_NS && thread->left != shared->began) {
		if (!thread->sleeps)
			return false;
		thread->unrecorded += length;
		if (thread->unrecorded < TMK_SHORT_SLEEPS_NS)
			return false;
		thread->unrecorded = 0;
	}
	return true;
}

/* Returns the record, if the wait of @task is to have one. */
static __always_inline struct tmk_raw_stacks *
begin_record(struct tmk_waits_shared *shared, struct task_struct *task,
	     __u64 now)
{
	struct thread *thread = find_thread(shared, task->pid);
	struct tmk_raw_stacks *record = NULL;

	if (!thread || !thread->left)
		return NULL;
	/* A wait without a throttle says that there was none. */
	if (report_throttles(shared, task, thread, now) &&
	    deserves_record(shared, thread, now))
		record = find_scratch(TMK_RAW_WAIT);
	if (record) {
		record->header = (struct tmk_raw_header){ .type = TMK_RAW_WAIT,
							  .begin = thread->left,
							  .end = now,
							  .pid = task->tgid,
							  .tid = task->pid };
		record->wake_source = thread->sleeps && thread->woken >=
								thread->left ?
					      thread->wake_source :
					      TMK_RAW_UNKNOWN;
	}
	thread->left = 0;
	return record;
}

static __always_inline void note_departure(struct tmk_waits_shared *shared,
					   struct task_struct *task,
					   __u32 reason, __u64 now)
{
	__u32 tid = task->pid;
	struct thread *thread;

	if (reason == TMK_SWITCH_PREV_DEAD) {
		remove_thread(tid);
		return;
	}
	thread = find_thread(shared, tid);
	if (!thread)
		return;
	thread->left = now;
	thread->sleeps = reason;
	thread->group = NULL;
	if (!reason)
		note_queued(task, thread, now);
}

/* Without sched_exit_tp. Returns whether the record still lacks its user stack. */
static __always_inline bool take_at_switch(struct tmk_waits_shared *shared,
					   struct task_struct *task,
					   struct tmk_raw_stacks *record)
{
	count_frames(record, bpf_get_task_stack(task, record->kernel,
						sizeof(record->kernel), 0));
	describe_wait(shared, task, record);
	if (wants_stack(record) && interrupt_self())
		return true;
	output(&record->header, sizeof(*record));
	return false;
}

static __always_inline void note_switch(struct tmk_waits_cpu *cpu,
					struct task_struct *prev,
					struct task_struct *next, __u32 reason,
					__u64 now)
{
	struct tmk_waits_shared *shared = find_shared();
	struct tmk_raw_stacks *record;

	if (!shared)
		return;
	record = !config.has_exit_tp && cpu->pending ?
			 find_scratch(TMK_RAW_WAIT) :
			 NULL;
	if (record)
		output(&record->header, sizeof(*record));
	cpu->pending = 0;
	if (bpf_core_field_exists(next->se.cfs_rq))
		note_steal(cpu, steal_of(next->se.cfs_rq->rq, true));
	if (prev->pid)
		note_departure(shared, prev, reason, now);
	record = next->pid ? begin_record(shared, next, now) : NULL;
	if (record &&
	    (config.has_exit_tp || take_at_switch(shared, next, record)))
		cpu->pending = (__u64)next;
}

/* In sched_exit_tp. Unless @was_seen, no program saw the switch to this thread. */
static __always_inline void note_arrival(void *ctx, struct tmk_waits_cpu *cpu,
					 bool was_seen)
{
	struct tmk_waits_shared *shared = find_shared();
	struct tmk_raw_stacks *record;
	struct task_struct *task;

	cpu->pending = 0;
	if (!shared)
		return;
	task = bpf_get_current_task_btf();
	if (was_seen)
		record = find_scratch(TMK_RAW_WAIT);
	else if (task->pid)
		record = begin_record(shared, task, bpf_ktime_get_ns());
	else
		return;
	if (!record)
		return;
	count_frames(record, bpf_get_stack(ctx, record->kernel,
					   sizeof(record->kernel), 0));
	describe_wait(shared, task, record);
	output_with_stack(record);
}

static __always_inline bool has_moved(const struct tmk_raw_stacks *record)
{
	__u64 *registers = user_registers(typed_current());
	__u64 now[TMK_ARM64_PC + 1];

	return bpf_probe_read_kernel(now,
				     (is_x86() ? TMK_X86_WORDS :
						 TMK_ARM64_PC + 1) *
					     sizeof(__u64),
				     registers) ||
	       now[sp_index()] != record->registers[sp_index()] ||
	       now[ip_index()] != record->registers[ip_index()];
}

/* If the interrupt comes late, the thread may be back in user space. */
static __always_inline int finish_in_interrupt(void)
{
	struct tmk_bpf_cpu *cpu = this_cpu();
	struct tmk_raw_stacks *record;

	if (!cpu || cpu->waits.pending != bpf_get_current_task())
		return 0;
	cpu->waits.pending = 0;
	record = find_scratch(TMK_RAW_WAIT);
	if (record && has_moved(record))
		output(&record->header, sizeof(*record));
	else if (record)
		output_with_stack(record);
	return 0;
}

SEC("tp_btf/irq_work_entry")
int BPF_PROG(tmk_wait_kicked_x86)
{
	return finish_in_interrupt();
}

SEC("tp_btf/ipi_entry")
int BPF_PROG(tmk_wait_kicked_arm64)
{
	return finish_in_interrupt();
}

#endif
