/* SPDX-License-Identifier: GPL-2.0-only */
/* The files of a capture directory; docs/capture-format.md describes them. */
#ifndef TMK_CAPTURE_LAYOUT_H
#define TMK_CAPTURE_LAYOUT_H

#include <linux/types.h>

#define TMK_FILE_PERF "perf.data"
#define TMK_FILE_MARKERS "markers"
#define TMK_FILE_KALLSYMS "kallsyms"
#define TMK_FILE_KCORE "kcore"
#define TMK_FILE_VDSO "vdso"
#define TMK_FILE_INTERVALS "intervals"
#define TMK_FILE_TRUTH "truth"

/* The name of a command that the recorder starts itself, until its exec. */
#define TMK_WAITING_COMM "tidemark-exec"
#define TMK_DIR_BINARIES "binaries" /* from pack */
#define TMK_DIR_SYMFS "symfs" /* the same files, for perf */
#define TMK_DIR_PROGRAMS "programs" /* from record */

#define TMK_INTERVALS_HEADER "tidemark intervals 1"

#define TMK_MARKERS_MAGIC "TIDEMARK"
#define TMK_MARKERS_VERSION 1

/* The marker file is this header and then marker blocks, all little-endian. */
struct tmk_markers_header {
	char magic[8];
	__u32 version;
	__u32 size;
};

enum tmk_block_type {
	TMK_BLOCK_INFO = 1, /* struct tmk_block_info; the last one holds */
	TMK_BLOCK_CLOCK = 2, /* struct tmk_block_clock */
	TMK_BLOCK_RECORDS = 3, /* whole records from the ring of @cpu */
	TMK_BLOCK_TASKS = 4, /* TMK_RECORD_EXISTING records */
	TMK_BLOCK_END = 5, /* empty: the recorder finished */
	TMK_BLOCK_CGROUP = 6, /* a __u64 id, then its path and a NUL */
	TMK_BLOCK_TEXT =
		7, /* struct tmk_block_text, then the old and the new bytes */
	TMK_BLOCK_SYMBOLS =
		8, /* a stamp, then new lines of kallsyms and a NUL */
	TMK_BLOCK_NO_RING = 9, /* empty: @cpu came online and got no ring */
	TMK_BLOCK_TRIGGER =
		10, /* struct tmk_block_trigger, then its text and a NUL */
	TMK_BLOCK_CALLS = 11, /* struct tmk_block_calls, then the calls */
	/* Both are a struct tmk_block_waits, then records of enum tmk_wait_type. */
	TMK_BLOCK_WAITS = 12, /* stacks, waits and samples */
	TMK_BLOCK_THROTTLES = 13, /* throttles and steal */
	/* A struct tmk_block_mapping, then the file's path and a NUL. */
	TMK_BLOCK_MAPPING = 14,
};

/*
 * A cause in a LOST record that only BPF writes. The kernel ran no probes from the
 * moment that it switched to some task, until it switched to the task of the START
 * record that follows. So no task that can be traced ran in between.
 */
#define TMK_LOST_HIDDEN (1U << 16)

/* @size counts the bytes that follow, and is a multiple of 8. */
struct tmk_block_header {
	__u16 type;
	__u16 cpu;
	__u32 size;
};

/* Whenever the recorder looked, no other ftrace user could run in a switch. */
#define TMK_INFO_FTRACE_ALONE (1U << 0)
/* The recording had TMK_START_WATCH. */
#define TMK_INFO_WATCHED (1U << 1)
/* Markers tell why a task left. */
#define TMK_INFO_STATES (1U << 2)
#define TMK_INFO_WAKEUPS (1U << 3)
#define TMK_INFO_IRQS (1U << 4)

/* What could not be found out is zero. */
struct tmk_block_info {
	__u32 machine; /* EM_AARCH64 or EM_X86_64 */
	__u32 hook; /* enum tmk_hook */
	__u32 flags;
	__u32 min_core_khz; /* the slowest that any core may run */
	__u64 counter_hz;
	__u64 counter_step; /* the counter advances by this much at a time */
	__u64 probe_address; /* the function that takes the first stamp */
	__u64 hook_address; /* the function that takes the second */
	__u64 hook_caller; /* where that function returns to */
	__u64 current_address; /* x86-64: per-CPU address of current_task */
	__u64 stamp_error; /* a stamp may be off by this many counts, either way */
};

/* Counter to perf's clock, as in struct perf_event_mmap_page. */
struct tmk_block_clock {
	__u64 shift;
	__u64 mult;
	__u64 zero;
	__u64 cycles;
	__u64 mask; /* zero without cap_user_time_short */
	/* If not 0, the conversion was measured, to the clock of perf record -k. */
	__u32 has_clockid;
	__u32 clockid;
	__u64 error; /* the most nanoseconds by which that was seen to be off */
};

/* Kernel code that appeared or changed at some moment between two stamps. */
struct tmk_block_text {
	__u64 after;
	__u64 before;
	__u64 address;
	__u32 old_size; /* 0, or the same as @new_size */
	__u32 new_size;
};

/* Why a flight recorder saved this capture. */
struct tmk_block_trigger {
	__u64 from; /* the markers are whole from this stamp on */
	__u64 begin; /* of a slow call; otherwise the same as @end */
	__u64 end;
	__u32 pid; /* both are 0 if no thread caused it */
	__u32 tid;
};

/* A call that a trigger timed, whether it was slow or not. */
struct tmk_call_record {
	__u64 begin;
	__u64 end;
	__u32 pid;
	__u32 tid;
};

/*
 * The calls of one trigger. Its text follows, padded with NULs to @text_size, and
 * then records of @record_size bytes up to the end of the marker block.
 */
struct tmk_block_calls {
	__u64 limit_ns;
	__u64 lost; /* calls that were not timed or not kept */
	__u32 text_size;
	__u32 record_size;
};

/* Code in which a stack has an address, for a process that perf may not have traced. */
struct tmk_block_mapping {
	__u64 stamp;
	__u64 start;
	__u64 size;
	__u64 offset;
	__u64 inode;
	__u32 generation;
	__u32 pid;
	char build_id[72]; /* in hex; it may be empty */
};

/* The kernel counts steal time, so there was none where no record tells of it. */
#define TMK_WAITS_STEAL (1U << 0)

struct tmk_block_waits {
	__u32 size; /* of this structure */
	__u32 flags;
	__u64 begin; /* the earliest stamp in its records */
	__u64 end; /* the latest, or 0 if one of its waits has no end */
	__u64 least_ns; /* every longer time off a CPU has its records */
	__u64 lost; /* records that are missing since the block before */
};

/* Each record begins with a struct tmk_wait_header. */
enum tmk_wait_type {
	/* Addresses follow the header. A block's stacks are numbered from 1. */
	TMK_WAITS_STACK = 1,
	TMK_WAITS_WAIT = 2, /* struct tmk_wait_record */
	TMK_WAITS_SAMPLE = 3, /* struct tmk_sample_record */
	TMK_WAITS_THROTTLE = 4, /* struct tmk_throttle_record */
	TMK_WAITS_STOLEN = 5, /* struct tmk_steal_record */
};

#define TMK_STACK_CUT (1U << 0)

#define TMK_WAIT_IOWAIT (1U << 0)
#define TMK_WAIT_HAS_PRIORITY (1U << 1)

/* @size counts the whole record, and is a multiple of 8. */
struct tmk_wait_header {
	__u16 type;
	__u16 size;
	__u32 flags;
};

/* The fields are those of struct tmk_wait. */
struct tmk_wait_record {
	struct tmk_wait_header header;
	__u64 begin;
	__u64 end;
	__u32 pid;
	__u32 tid;
	__u64 argument;
	__u32 stack; /* the number of an earlier one in the block, or 0 */
	__s16 priority;
	__u8 object;
	__u8 wake_source;
	char syscall[24];
};

struct tmk_sample_record {
	struct tmk_wait_header header;
	__u64 stamp;
	__u32 pid;
	__u32 tid;
	__u32 stack;
	__u32 period_ns;
};

/* The cgroup's path and a NUL follow. */
struct tmk_throttle_record {
	struct tmk_wait_header header;
	__u64 begin;
	__u64 end;
	__u32 pid;
	__u32 tid;
};

struct tmk_steal_record {
	struct tmk_wait_header header;
	__u64 begin;
	__u64 end;
	__u32 cpu;
	__u32 reserved;
};

#endif /* TMK_CAPTURE_LAYOUT_H */
