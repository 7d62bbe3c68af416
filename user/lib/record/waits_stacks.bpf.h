/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies a thread's registers and stacks, for a wait or a sample. */
#ifndef TMK_RECORD_WAITS_STACKS_BPF_H
#define TMK_RECORD_WAITS_STACKS_BPF_H

#include "record/waits_state.bpf.h"

#define SMALLEST_PAGE 4096
#define X86_USER_CS 0x33
#define X86_TS_COMPAT 0x2
#define ARM64_MODE_32_BIT 0x10

/* A sample can interrupt the making of a wait, so each CPU has one for each. */
struct scratch {
	struct tmk_raw_stacks record;
	/* The verifier cannot tell that the last piece of a copy is a short one. */
	__u8 bytes[TMK_MAX_STACK_BYTES + SMALLEST_PAGE];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct scratch);
} tidemark_scratch SEC(".maps");

/* The reader's per-CPU timers, which libbpf wants to put somewhere. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} tidemark_timers SEC(".maps");

static __always_inline struct tmk_raw_stacks *find_scratch(__u32 type)
{
	__u32 index = 2 * bpf_get_smp_processor_id() + type;

	return bpf_map_lookup_elem(&tidemark_scratch, &index);
}

static __always_inline bool is_x86(void)
{
	return bpf_core_field_exists(((struct pt_regs___x86 *)0)->ip);
}

/* Before Linux 5.15 there is no helper. The registers end where the stack does. */
static __always_inline void *user_registers(struct task_struct *task)
{
	if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs))
		return (void *)bpf_task_pt_regs(task);
	if (!bpf_core_field_exists(task->stack_vm_area))
		return NULL;
	return BPF_CORE_READ(task, stack) +
	       (__u64)BPF_CORE_READ(task, stack_vm_area, nr_pages) *
		       config.page_size -
	       bpf_core_type_size(struct pt_regs___x86);
}

/* Fit for user_registers(), whose helper takes only a pointer of a known type. */
static __always_inline struct task_struct *typed_current(void)
{
	if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs))
		return bpf_get_current_task_btf();
	return current_task();
}

static __always_inline int sp_index(void)
{
	return is_x86() ? TMK_X86_SP : TMK_ARM64_SP;
}

static __always_inline int ip_index(void)
{
	return is_x86() ? TMK_X86_IP : TMK_ARM64_PC;
}

static __always_inline bool is_32_bit(struct task_struct *task,
				      const __u64 *registers)
{
	if (!bpf_core_field_exists(task->thread_info.status))
		return registers[TMK_ARM64_PSTATE] & ARM64_MODE_32_BIT;
	return (__u16)registers[TMK_X86_CS] != X86_USER_CS ||
	       BPF_CORE_READ(task, thread_info.status) & X86_TS_COMPAT;
}

static __always_inline void copy_registers(struct tmk_waits_shared *shared,
					   struct task_struct *task,
					   struct tmk_raw_stacks *record)
{
	__u32 words = is_x86() ? TMK_X86_WORDS : TMK_ARM64_WORDS;

	/* A worker of io_uring has an address space, but never runs in it. */
	if (BPF_CORE_READ(task, flags) & PF_KTHREAD ||
	    !BPF_CORE_READ(task, mm) ||
	    bpf_probe_read_kernel(record->registers, words * sizeof(__u64),
				  user_registers(task)) ||
	    !record->registers[ip_index()])
		return;
	record->header.flags |= TMK_RAW_HAS_REGISTERS;
	if (is_32_bit(task, record->registers))
		record->header.flags |= TMK_RAW_32_BIT;
	if (is_followed(shared, record->header.pid))
		record->header.flags |= TMK_RAW_FOLLOWED;
}

static __always_inline void count_frames(struct tmk_raw_stacks *record,
					 long size)
{
	record->kernel_frames = size > 0 ? (__u64)size / sizeof(__u64) : 0;
}

static __always_inline __u64 thread_pointer(struct task_struct *task)
{
	if (bpf_core_field_exists(task->thread.fsbase))
		return BPF_CORE_READ(task, thread.fsbase);
	return BPF_CORE_READ(task, thread.uw.tp_value);
}

/* The first thread's frames end at its arguments, and another's at its own variables. */
static __always_inline __u64 stack_size(__u64 sp)
{
	struct task_struct *task = current_task();
	__u64 to_arguments = BPF_CORE_READ(task, mm, start_stack) - sp;
	__u64 to_variables = thread_pointer(task) - sp;
	__u64 size = to_arguments < to_variables ? to_arguments : to_variables;

	return size < TMK_MAX_STACK_BYTES ? size : TMK_MAX_STACK_BYTES;
}

/* Page by page, up to the first that is not in memory. Returns the size. */
__noinline int tmk_copy_stack(__u32 type, __u64 sp)
{
	struct tmk_raw_stacks *record = find_scratch(type);
	__u64 size = stack_size(sp), done = 0;

	if (!record)
		return 0;
	for (int i = 0; i <= TMK_MAX_STACK_BYTES / SMALLEST_PAGE; i++) {
		__u64 piece = SMALLEST_PAGE - (sp + done) % SMALLEST_PAGE;

		if (piece > size - done)
			piece = size - done;
		barrier_var(piece);
		barrier_var(done);
		if (!piece || piece > SMALLEST_PAGE ||
		    done > TMK_MAX_STACK_BYTES ||
		    bpf_probe_read_user((void *)(record + 1) + done, piece,
					(void *)(sp + done)))
			break;
		done += piece;
	}
	return (int)done;
}

static __always_inline bool wants_stack(const struct tmk_raw_stacks *record)
{
	return (record->header.flags & (TMK_RAW_FOLLOWED | TMK_RAW_32_BIT)) ==
	       TMK_RAW_FOLLOWED;
}

/* The thread must be the running one. A ring that is nearly full may still take the rest. */
static __always_inline void output_with_stack(struct tmk_raw_stacks *record)
{
	__u64 size = 0;

	if (wants_stack(record))
		size = tmk_copy_stack(record->header.type,
				      record->registers[sp_index()]) &
		       ~7ULL;
	barrier_var(size);
	if (!size || size > TMK_MAX_STACK_BYTES ||
	    !try_output(&record->header, sizeof(*record) + size))
		output(&record->header, sizeof(*record));
}

SEC("perf_event")
int tmk_wait_sample(void *ctx)
{
	struct tmk_raw_stacks *record = find_scratch(TMK_RAW_SAMPLE);
	struct tmk_waits_shared *shared = find_shared();
	__u64 ids = bpf_get_current_pid_tgid();

	if (!record || !shared || !ids)
		return 0;
	record->header = (struct tmk_raw_header){ .type = TMK_RAW_SAMPLE,
						  .end = bpf_ktime_get_ns(),
						  .pid = ids >> 32,
						  .tid = ids };
	count_frames(record, bpf_get_stack(ctx, record->kernel,
					   sizeof(record->kernel), 0));
	copy_registers(shared, typed_current(), record);
	if (record->kernel_frames || record->header.flags & TMK_RAW_FOLLOWED)
		output_with_stack(record);
	return 0;
}

#endif
