/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What markers.bpf.c shares with its loader. The programs write the records of
 * uapi/tidemark.h, with differences that the reader evens out: stamps are on
 * CLOCK_MONOTONIC, a LOST record has no @begin, and one for a full ring has its
 * CPU's totals so far.
 */
#ifndef TMK_RECORD_MARKERS_BPF_H
#define TMK_RECORD_MARKERS_BPF_H

#include "capture/layout.h"
#include "record/waits.bpf.h"
#include "uapi/tidemark.h"

/* The name of the array of struct tmk_bpf_cpu, by which status finds it. */
#define TMK_BPF_CPUS_MAP "tidemark_cpus"

struct tmk_bpf_config {
	/* x86-64: how far a CPU's preempt count lies from its runqueue, or 0. */
	__s64 preempt_count_distance;
	__u32 flags; /* TMK_START_* */
	__u32 wake_bytes; /* a power of two: the reader is woken after this many */
	__u32 page_size;
	__u32 has_prev_state; /* sched_switch has its fourth argument */
	__u32 has_exit_tp; /* the kernel has sched_exit_tp */
	__u32 has_markers; /* otherwise the module writes them */
	__u32 has_waits;
	__u32 waits_wake_bytes;
	__u32 cpu_count;
	__u32 hardirq_mask; /* in the preempt count */
};

struct tmk_bpf_cpu {
	__u64 switches;
	__u64 others;
	__u64 lost_switches;
	__u64 lost_others;
	__u64 lost_reported; /* the sum of those two in the last LOST record */
	__u64 unseen_switches; /* the kernel counted them, and ran no probe */
	__u64 bytes;
	__u64 running; /* the address of the task that the last switch went to */
	__u64 earlier_switches; /* the kernel counted them while the CPU was not live */
	__u64 preempt_count_address;
	__u32 is_wanted; /* by the reader, as soon as the CPU is online */
	__u32 is_live; /* between its START and STOP records */
	struct tmk_waits_cpu waits;
} __attribute__((aligned(128)));

#endif
