/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
#ifndef _UAPI_TIDEMARK_H
#define _UAPI_TIDEMARK_H

#include <linux/ioctl.h>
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
	/* These are struct tmk_record_task. */
	TMK_RECORD_START = 3, /* markers begin on this CPU, under this task */
	TMK_RECORD_STOP = 4, /* markers end on this CPU, under this task */
	TMK_RECORD_EXISTING = 5, /* a row of the task table; never in a ring */
	TMK_RECORD_FORK = 6, /* @from_* is the task that made it */
	TMK_RECORD_EXEC = 7, /* @from_tid is its tid before the exec */
	TMK_RECORD_RENAME = 8,
	TMK_RECORD_EXIT = 9, /* the task may still run after this */
	TMK_RECORD_CGROUP = 10, /* it was moved; it need not be running */

	/* These come only on request. */
	TMK_RECORD_WAKEUP = 11, /* struct tmk_record_wakeup */
	TMK_RECORD_IRQ_ENTRY = 12, /* struct tmk_record_irq */
	TMK_RECORD_IRQ_EXIT = 13,
	TMK_RECORD_SLEEP = 14, /* struct tmk_record_sleep, with wake-ups */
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
/*
 * The hook had another caller than the one that the recording reports. With
 * TMK_START_WATCH, also: the reader has not vouched for the probes of others.
 */
#define TMK_SWITCH_DETOUR (1U << 1)
/* This is the last switch away from the old task. */
#define TMK_SWITCH_PREV_DEAD (1U << 2)
/* It sleeps, or waits uninterruptibly. With none of these three it is runnable. */
#define TMK_SWITCH_PREV_SLEEPS (1U << 3)
#define TMK_SWITCH_PREV_UNINTERRUPTIBLE (1U << 4)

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

/* Some did not fit in the ring. */
#define TMK_LOST_FULL (1U << 0)
/* The hook did not fire in some switches, as when kprobes are disarmed. */
#define TMK_LOST_UNHOOKED (1U << 1)
/* With TMK_LOST_FULL: the CPU was online before there was memory for its ring. */
#define TMK_LOST_NO_RING (1U << 2)

/*
 * Stands in the stream where records are missing. Every stamp of those lies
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
/* All threads of its process were moved with it, and have no records of their own. */
#define TMK_TASK_WHOLE_GROUP (1U << 1)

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

/* An interrupt woke it, and the waker is only the task that was interrupted. */
#define TMK_WAKEUP_BY_IRQ (1U << 0)
#define TMK_WAKEUP_BY_SOFTIRQ (1U << 1)

/* A task is woken, or runs for the first time. It is in the waker's ring. */
struct tmk_record_wakeup {
	struct tmk_record_header header;
	__u64 stamp;
	__u32 pid;
	__u32 tid;
	__u32 waker_pid;
	__u32 waker_tid;
};

/* The running task is about to sleep. A kernel thread leaves none of these. */
struct tmk_record_sleep {
	struct tmk_record_header header;
	__u64 stamp;
	__u64 user_ip; /* from where it entered the kernel */
};

#define TMK_IRQ_SOFT (1U << 0)
/* The handler of an NMI, which can leave no record, has run since the last of these. */
#define TMK_IRQ_AFTER_NMI (1U << 1)
#define TMK_IRQ_NAME_LEN 20

/* The code that enters and leaves an interrupt runs outside its two records. */
struct tmk_record_irq {
	struct tmk_record_header header;
	__u64 stamp;
	__u32 number; /* of the IRQ, the softirq or the x86 vector */
	char name[TMK_IRQ_NAME_LEN]; /* only at the entry of a hard interrupt */
};

/*
 * The device
 *
 * open() needs CAP_PERFMON in the initial user and pid namespaces, or fails
 * with EPERM. One open file at a time owns the rings, from its TMK_IOC_START
 * until it is closed and unmapped.
 *
 * TMK_IOC_START attaches the hooks and writes TMK_RECORD_START on each CPU.
 *   EINVAL      bad @size, @flags or @ring_size
 *   E2BIG       non-zero bytes follow the fields that the module knows
 *   EBUSY       another file owns the rings
 *   EALREADY    this file has started before
 *   ENOMEM      no memory for the rings or the hooks
 *   EOPNOTSUPP  no hook could be attached, or nothing that @flags asks for
 *   EINTR       a fatal signal came while it waited
 *
 * TMK_IOC_STOP writes TMK_RECORD_STOP on each CPU and detaches the hooks. The
 * rings stay readable. Its argument is 0.
 *   EINVAL      another argument, or this file is not recording
 *
 * With TMK_START_WATCH, markers have TMK_SWITCH_DETOUR from the start, and again
 * from the moment that anyone begins to change an ftrace user or a kprobe. The
 * reader ends that by checking that none of those lies on the path of a switch:
 *
 * TMK_IOC_CHANGES waits for a change that is under way, and returns the number
 * of changes so far. Its argument is 0. Call it before the check.
 * TMK_IOC_VOUCH takes that number, once the check has passed.
 *   EINVAL      this file is not recording with TMK_START_WATCH
 *   ESTALE      there was another change meanwhile
 *
 * poll() gives POLLPRI after a change that TMK_IOC_CHANGES has not yet told.
 * It gives POLLIN while some ring is at least a quarter full, POLLHUP after
 * TMK_IOC_STOP, and POLLERR before TMK_IOC_START.
 */
#define TMK_DEVICE_NAME "tidemark"

#define TMK_RING_SIZE_MAX (1U << 30)

#define TMK_START_WATCH (1U << 1)
/* Required: the reader knows that a CGROUP record may have TMK_TASK_WHOLE_GROUP. */
#define TMK_START_GROUP_MOVES (1U << 2)
#define TMK_START_WAKEUPS (1U << 3)
#define TMK_START_IRQS (1U << 4)
#define TMK_START_FLAGS 0x1eU

struct tmk_start {
	__u32 size; /* of this structure */
	__u32 flags; /* TMK_START_* */
	__u64 ring_size; /* bytes per CPU: a power of two, at least a page */
};

#define TMK_IOC_START _IO(0xd7, 0) /* takes a struct tmk_start * */
#define TMK_IOC_STOP _IO(0xd7, 1)
#define TMK_IOC_CHANGES _IO(0xd7, 0x10)
#define TMK_IOC_VOUCH _IO(0xd7, 0x11)

/*
 * The rings
 *
 * A ring is one page that begins with struct tmk_ring_control, followed by
 * ring_size bytes of records. Map all of it, MAP_SHARED, at the file offset
 * cpu * (page size + ring_size). mmap() fails with ENXIO for a CPU that has not
 * been online during the recording or has TMK_A_CPU_NO_RING, and with EINVAL for
 * any other mistake.
 *
 * @head and @tail count bytes and only grow. The unread records lie between
 * them, modulo ring_size, and none wraps around the end of the ring.
 *
 *   module                          reader
 *   load-acquire @tail  (A)         load-acquire @head  (C)
 *   write records                   read records
 *   store-release @head (B)         store-release @tail (D)
 *
 * B pairs with C, so that the reader sees whole records. D pairs with A, so that
 * none is overwritten while it is read. The module reads nothing from the
 * mapping but @tail, and takes an impossible one for a full ring.
 */
struct tmk_ring_control {
	__u64 head; /* written by the module */
	__u64 reserved[15]; /* keeps the two writers on separate cache lines */
	__u64 tail; /* written by the reader */
};

#endif /* _UAPI_TIDEMARK_H */
