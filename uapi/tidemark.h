/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
#ifndef _UAPI_TIDEMARK_H
#define _UAPI_TIDEMARK_H

#include <linux/types.h>

#define TMK_ABI_VERSION 1

/*
 * Records
 *
 * Every stamp is the raw counter that the trace units use: CNTVCT on arm64,
 * the TSC on x86-64. Ids are those of the initial pid namespace, and pid is
 * the thread group. The idle task is 0/0.
 *
 * A record is a multiple of 8 bytes long. Later versions may add types, flags
 * and trailing fields, so step by @size and skip what you do not know.
 */
struct tmk_record_header {
	__u16 type;
	__u16 size;
	__u32 flags;
};

enum tmk_record_type {
	TMK_RECORD_PAD = 0, /* header only: fills the end of the ring */
	TMK_RECORD_SWITCH = 1, /* struct tmk_record_switch */
	TMK_RECORD_LOST = 2, /* struct tmk_record_lost */
	/* The rest are struct tmk_record_task. */
	TMK_RECORD_START = 3, /* markers begin on this CPU, under this task */
	TMK_RECORD_STOP = 4, /* markers end on this CPU, under this task */
	TMK_RECORD_EXISTING = 5, /* a row of the task table; never in a ring */
	TMK_RECORD_FORK = 6, /* @from_* is the task that made it */
	TMK_RECORD_EXEC = 7, /* @from_tid is its tid before the exec */
	TMK_RECORD_RENAME = 8,
	TMK_RECORD_EXIT = 9, /* the task may still run after this */
};

/* What took the second stamp of a switch. */
enum tmk_hook {
	TMK_HOOK_NONE = 0, /* nobody is recording */
	TMK_HOOK_FTRACE = 1, /* ftrace, at the entry of finish_task_switch() */
	TMK_HOOK_KPROBE = 2, /* a kprobe at the same place */
	TMK_HOOK_TRACEPOINT = 3, /* nothing did: @end only repeats @begin */
};

/* An NMI was handled between the two stamps. */
#define TMK_SWITCH_INTERRUPTED (1U << 0)
/* The hook had another caller than the one that the recording reports. */
#define TMK_SWITCH_DETOUR (1U << 1)
/* This is the last switch away from the old task. */
#define TMK_SWITCH_PREV_DEAD (1U << 2)

/* The instruction that changes current runs between @begin and @end. */
struct tmk_record_switch {
	struct tmk_record_header header;
	__u64 begin;
	__u64 end;
	__u32 prev_pid;
	__u32 prev_tid;
	__u32 next_pid;
	__u32 next_tid;
};

/*
 * Stands in the stream where records did not fit. Every stamp of those lies
 * between @begin and @end.
 */
struct tmk_record_lost {
	struct tmk_record_header header;
	__u64 begin;
	__u64 end;
	__u64 switches;
	__u64 others;
};

#define TMK_TASK_KTHREAD (1U << 0)

#define TMK_COMM_LEN 16

/* A task as it is after the event. Fields that do not apply are zero. */
struct tmk_record_task {
	struct tmk_record_header header;
	__u64 stamp;
	__u32 pid;
	__u32 tid;
	__u32 from_pid;
	__u32 from_tid;
	__u32 ns_pid; /* in the task's own pid namespace */
	__u32 ns_tid;
	__u64 cgroup; /* id in the cgroup2 hierarchy */
	char comm[TMK_COMM_LEN];
};

#endif /* _UAPI_TIDEMARK_H */
