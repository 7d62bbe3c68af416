/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that a capture says besides the trace, in one form whether perf or the
 * module recorded it. Times are on @clock.
 */
#ifndef TMK_BASE_SIDEBAND_H
#define TMK_BASE_SIDEBAND_H

#include "base/clock.h"
#include "base/cursor.h"
#include "base/event.h"

enum tmk_origin {
	TMK_FROM_MARKERS,
	TMK_FROM_PERF,
	TMK_ORIGINS
};

struct tmk_ids {
	u32 pid;
	u32 tid;
};

static inline struct tmk_ids tmk_take_ids(struct tmk_cursor *c)
{
	u64 both = tmk_take_u64(c);

	return (struct tmk_ids){ .pid = both, .tid = both >> 32 };
}

enum tmk_sched_kind {
	TMK_SCHED_SWITCH, /* a marker: @prev to @next within the two times */
	TMK_SCHED_OUT, /* @prev to @next, soon after @begin */
	TMK_SCHED_IN, /* @prev to @next, shortly before @begin */
	TMK_SCHED_TASK_OUT, /* the same, seen by traced tasks only */
	TMK_SCHED_TASK_IN,
	TMK_SCHED_START, /* @next runs, and switches are recorded from here */
	TMK_SCHED_STOP, /* and no further than here */
	TMK_SCHED_TRACE_ON, /* the trace unit starts under @next */
	TMK_SCHED_TRACE_OFF, /* it has stopped under @next */
	TMK_SCHED_LOST, /* switches between the two times are missing */
	TMK_SCHED_MISTIMED, /* something happened here, but its stamps are false */
};

/* Code that the address rule does not know may have run after the switch. */
#define TMK_SCHED_DISTURBED BIT(0)
/* Not lost, but left out: see focus.h. */
#define TMK_SCHED_OUT_OF_FOCUS BIT(1)
/* The first stamp was taken on another clock, and @begin only repeats @end. */
#define TMK_SCHED_NO_BEGIN BIT(2)

struct tmk_sched_event {
	u64 begin;
	u64 end;
	struct tmk_ids prev;
	struct tmk_ids next;
	u8 kind;
	u8 flags;
};

enum tmk_task_kind {
	TMK_TASK_SEEN, /* it exists; the other fields may say more */
	TMK_TASK_FORK,
	TMK_TASK_RENAME,
	TMK_TASK_EXEC,
	TMK_TASK_EXIT,
};

struct tmk_task_event {
	u64 time;
	u8 kind;
	u8 origin;
	struct tmk_ids ids;
	struct tmk_ids parent;
	struct tmk_ids ns; /* zero if not known */
	const char *comm;
	const char *cgroup;
};

/* Executable memory. With a pid of TMK_NO_ID it is the kernel's. */
struct tmk_map_event {
	u64 time;
	u64 start;
	u64 size;
	u64 offset;
	u32 pid;
	const char *path;
	const char *build_id; /* in hex, or NULL */
	u64 inode; /* these two are 0 if they are not known */
	u32 generation;
	bool is_symbol; /* code that the kernel made: @path is its name, or empty once it is freed */
};

/* The kernel changed its own code. */
struct tmk_poke {
	u64 time;
	u64 address;
	u16 old_size;
	u16 new_size;
	const u8 *bytes; /* the old ones, then the new */
};

/* What the module knew about itself; see struct tmk_block_info. */
struct tmk_hook_info {
	bool present;
	bool has_end_stamp;
	bool is_ftrace;
	bool ftrace_alone;
	u64 probe;
	u64 hook;
	u64 hook_caller;
	u64 current;
};

struct tmk_period {
	u64 from;
	u64 until;
};

/* Widens @period to hold @time. It is empty while @until is 0. */
static inline void tmk_period_add(struct tmk_period *period, u64 time)
{
	period->from = period->until ? MIN(period->from, time) : time;
	period->until = MAX(period->until, time);
}

struct tmk_sideband {
	int machine; /* EM_*, or 0 */
	const char *host; /* may be NULL */
	const char *release; /* of the kernel; may be NULL */
	s64 written; /* the wall time by which perf had finished, in seconds */
	struct tmk_clock clock;
	u64 counter_step; /* 0 if it was not measured */
	u32 min_core_khz;
	struct tmk_hook_info hook;
	struct tmk_period recorded; /* from the first record to the last */
	struct tmk_period focus; /* all time, unless set before reading */

	bool has_switch_records;
	bool perf_cut_short;
	bool perf_lost_records;
	bool perf_lost_anywhere; /* and did not say where or when */
	bool perf_times_unusable; /* they are not on @clock */
	/* If only some tasks were traced, these and their descendants were. */
	bool traces_tasks;
	GArray *traced; /* struct tmk_ids */
	/* The trace event has unknown settings, so it may run under any task. */
	bool trace_is_unbounded;

	GPtrArray *sched[TMK_ORIGINS]; /* by CPU: struct tmk_sched_event */
	GArray *tasks; /* struct tmk_task_event */
	GArray *maps; /* struct tmk_map_event */
	GArray *pokes; /* struct tmk_poke */
	GHashTable *build_ids; /* by path */
	GStringChunk *strings;

	GHashTable *seen; /* pairs of ids that @tasks has */
	struct tmk_ids just_seen[1024]; /* some of those, by tid */
	u64 events;
};

void tmk_sideband_init(struct tmk_sideband *sideband);
void tmk_sideband_deinit(struct tmk_sideband *sideband);

void tmk_sideband_add_sched(struct tmk_sideband *sideband,
			    enum tmk_origin origin, u32 cpu,
			    const struct tmk_sched_event *event);
void tmk_sideband_add_task(struct tmk_sideband *sideband,
			   const struct tmk_task_event *event);
void tmk_sideband_add_map(struct tmk_sideband *sideband,
			  const struct tmk_map_event *event);

void tmk_sideband_meet(struct tmk_sideband *sideband, enum tmk_origin origin,
		       struct tmk_ids ids, u64 time);

/* Any record that names both ids of a task tells which process it is in. */
static inline void tmk_sideband_see(struct tmk_sideband *sideband,
				    enum tmk_origin origin, struct tmk_ids ids,
				    u64 time)
{
	struct tmk_ids *slot =
		&sideband->just_seen[ids.tid % ARRAY_SIZE(sideband->just_seen)];

	if (slot->pid != ids.pid || slot->tid != ids.tid)
		tmk_sideband_meet(sideband, origin, ids, time);
	*slot = ids;
}

/* Whether the capture names the machine that recorded it, and that is not this one. */
static inline bool tmk_sideband_is_foreign(const struct tmk_sideband *sideband)
{
	return sideband->host && strcmp(sideband->host, g_get_host_name()) != 0;
}

/* Puts every list in order of time; equal times keep their order. */
void tmk_sideband_sort(struct tmk_sideband *sideband);

#endif /* TMK_BASE_SIDEBAND_H */
