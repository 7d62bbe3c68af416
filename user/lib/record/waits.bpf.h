/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the BPF programs that record waits share with their reader. All CPUs write
 * to one ring. Times are on CLOCK_MONOTONIC.
 */
#ifndef TMK_RECORD_WAITS_BPF_H
#define TMK_RECORD_WAITS_BPF_H

#include <linux/types.h>

/* Every longer time off a CPU gets a record. */
#define TMK_LEAST_WAIT_NS 1000000
/* So does the shorter sleep with which a thread's unrecorded ones add up to this. */
#define TMK_SHORT_SLEEPS_NS 4000000

#define TMK_THREAD_SLOTS 32768
#define TMK_MAX_KERNEL_FRAMES 64
#define TMK_MAX_STACK_BYTES 16384
#define TMK_MAX_CGROUP_DEPTH 16
#define TMK_CGROUP_NAME_SIZE 256
#define TMK_EPISODES 8

/* Indexes into the words of struct pt_regs. */
enum {
	TMK_X86_DI = 14,
	TMK_X86_ORIG_AX = 15,
	TMK_X86_IP = 16,
	TMK_X86_CS = 17,
	TMK_X86_SP = 19,
	TMK_X86_WORDS = 21,
	TMK_ARM64_SP = 31,
	TMK_ARM64_PC = 32,
	TMK_ARM64_PSTATE = 33,
	TMK_ARM64_ORIG_X0 = 34,
	TMK_ARM64_SYSCALLNO = 35,
	TMK_ARM64_WORDS = 36,
};

/* See enum tmk_wake_source. */
enum tmk_raw_source {
	TMK_RAW_UNKNOWN,
	TMK_RAW_TIMER,
	TMK_RAW_DISK,
	TMK_RAW_NETWORK,
	TMK_RAW_OWN_SEND,
};

enum tmk_raw_type {
	TMK_RAW_WAIT, /* struct tmk_raw_stacks */
	TMK_RAW_SAMPLE, /* the same */
	TMK_RAW_THROTTLE, /* struct tmk_raw_throttle */
	TMK_RAW_STEAL, /* the header alone; @tid is the CPU */
};

#define TMK_RAW_IOWAIT (1U << 0)
#define TMK_RAW_HAS_REGISTERS (1U << 1)
/* Its process is among those whose user stacks are taken. */
#define TMK_RAW_FOLLOWED (1U << 2)
#define TMK_RAW_32_BIT (1U << 3)
/* Its group was throttled when the thread became runnable. */
#define TMK_RAW_HELD (1U << 4)
/* The kernel throttles whole runqueues, and the thread was on this one throughout. */
#define TMK_RAW_STAYED (1U << 5)

struct tmk_raw_header {
	__u16 type;
	__u16 flags;
	__u32 size; /* a multiple of 8 */
	__u64 begin;
	__u64 end;
	__u32 pid;
	__u32 tid;
};

/* The bytes from the user's stack pointer up follow it. */
struct tmk_raw_stacks {
	struct tmk_raw_header header;
	/* Of the file that the first argument would name, if it were a descriptor. */
	__u32 file_magic;
	__u16 file_mode;
	__s16 priority;
	__u32 wake_source;
	__u32 kernel_frames;
	__u64 registers[TMK_ARM64_WORDS];
	__u64 kernel[TMK_MAX_KERNEL_FRAMES];
};

/* A time for which the runqueue of a group was throttled. */
struct tmk_episode {
	__u64 clock; /* its start on the scheduler's clock, or 0 */
	__u64 until; /* the last refill of the quota that found it throttled */
};

/*
 * The thread was runnable from @begin to @end, in a group that has a quota. The names of
 * that and of its ancestors follow, without the root.
 */
struct tmk_raw_throttle {
	struct tmk_raw_header header;
	__u64 clock; /* the scheduler's, at @end */
	struct tmk_episode episodes[TMK_EPISODES]; /* the latest first */
};

struct tmk_waits_shared {
	__u64 began; /* nothing is recorded while this is 0 */
	__u32 recorder; /* its pid */
	__u32 follows_all; /* otherwise only the processes in tidemark_followed */
	__u32 follows_children; /* of the recorder */
	__u32 is_crowded; /* some thread found no room in tidemark_threads */
	__u64 lost;
	__u64 last_refill; /* that found any runqueue throttled */
};

enum tmk_context {
	TMK_IN_TASK,
	TMK_IN_IRQ, /* as TMK_WAKEUP_BY_IRQ */
	TMK_IN_SOFTIRQ, /* as TMK_WAKEUP_BY_SOFTIRQ */
};

/* A part of struct tmk_bpf_cpu. */
struct tmk_waits_cpu {
	__u64 pending; /* the task whose wait is begun, and not yet in the ring */
	__u64 steal; /* the kernel's count, as far as records have told */
	__u64 steal_until;
	__u8 handling[4]; /* an enum tmk_raw_source for each enum tmk_context */
	__u32 starts; /* how often the CPU has come online */
};

#endif
