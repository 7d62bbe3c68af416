/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that a capture says besides the trace, in one form whether perf or the
 * module recorded it. Times are on @clock.
 */
#ifndef TMK_MODEL_SIDEBAND_H
#define TMK_MODEL_SIDEBAND_H

#include "model/clock.h"
#include "model/event.h"
#include "model/kernel.h"
#include "model/switch_log.h"
#include "util/cursor.h"
#include "util/names.h"
#include "util/set.h"

enum tmk_origin {
	TMK_FROM_MARKERS,
	TMK_FROM_PERF,
	TMK_ORIGINS
};

static inline struct tmk_ids tmk_take_ids(struct tmk_cursor *c)
{
	u64 both = tmk_take_u64(c);

	return (struct tmk_ids){ .pid = both, .tid = both >> 32 };
}

enum tmk_task_kind {
	TMK_TASK_SEEN, /* it exists; the other fields may say more */
	TMK_TASK_FORK,
	TMK_TASK_RENAME,
	TMK_TASK_EXEC,
	TMK_TASK_EXIT,
	TMK_TASK_DEAD, /* it has left the CPU for the last time */
	TMK_TASK_GROUP_MOVE, /* as TMK_TASK_SEEN, and its whole process has that cgroup */
};

/* What many task events have in common, and so is stored once. */
struct tmk_task_news {
	u16 kind;
	u16 origin;
	u16 has_ns;
	u16 is_kthread;
	struct tmk_ids ns_offset; /* from its ids to those in its pid namespace */
	/* Of a fork; or the ids before an exec that changed them. */
	struct tmk_ids parent;
	const char *comm;
	u64 cgroup_id;
	const char *cgroup; /* found from the id once all is read */
};

struct tmk_task_event {
	u64 time;
	struct tmk_ids ids;
	const struct tmk_task_news *news;
};

/* What many mappings have in common, and so is stored once. */
struct tmk_mapped_file {
	const char *path;
	const char *build_id; /* in hex, or NULL */
	u64 inode; /* these two are 0 if they are not known */
	u32 generation;
	/* Code that the kernel made. @path is its name, or empty once it is freed. */
	u16 is_symbol;
	u16 is_data; /* it is not executable */
	const char *module; /* of such a symbol, or NULL */

	u32 pid; /* of the last process that mapped it */
};

/* With a pid of TMK_NO_ID it is the kernel's. */
struct tmk_mapping {
	u64 time;
	u64 start;
	u64 size;
	u64 offset;
	u32 pid;
	const struct tmk_mapped_file *file;
};

/* The kernel changed its own code. */
struct tmk_poke {
	u64 time;
	u64 address;
	u64 unsure_from; /* if not 0, it happened at some moment from here to @time */
	u32 old_size;
	u32 new_size;
	const u8 *bytes; /* the old ones, then the new */
};

/* How the module hooked the switch; see struct tmk_block_info. */
struct tmk_hook_info {
	bool present;
	bool has_end_stamp;
	bool is_ftrace;
	bool ftrace_alone; /* no other user of it can run in a switch that is not flagged */
	bool is_watched; /* a marker is flagged if other tracers may be on its path */
	bool tells_states;
	bool has_wakeups;
	bool has_irqs;
	bool has_waits;
	bool misses_waits; /* some of their records, or of throttles, were lost */
	bool has_steal;
	u64 least_wait_ns;
	u64 probe;
	u64 hook;
	u64 hook_caller;
	u64 current;
	u64 stamp_error; /* a marker's time may be off by this much, either way */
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

/* Why a flight recorder saved the capture. */
struct tmk_trigger {
	const char *text; /* NULL if none did */
	u64 since; /* the capture says nothing of what came before */
	struct tmk_period period; /* of a slow call, or else a moment */
	struct tmk_ids ids; /* 0 if no thread caused it */
};

/* A call that a trigger timed. */
struct tmk_timed_call {
	struct tmk_period period;
	struct tmk_ids ids;
	const char *trigger;
	u64 limit; /* of that */
};

/* Where a marker block of waits or throttles lies. It is read only when a query needs it. */
struct tmk_wait_block {
	u64 offset;
	u32 size;
	bool is_of_throttles;
	u64 begin; /* both are raw stamps */
	u64 end;
};

/* Records of mappings may be missing. Without a CPU or pid, it may be any. */
struct tmk_lost_maps {
	struct tmk_period period;
	int cpu;
	u32 pid;
};

/* By the scheduler's account, @tid had just run for @runtime on some CPU. */
struct tmk_account {
	u64 time;
	u32 runtime;
	u32 tid;
};

struct tmk_sideband {
	int machine; /* EM_*, or 0 */
	const char *host; /* may be NULL */
	const char *release; /* of the kernel; may be NULL */
	s64 written; /* the wall time by which perf had finished, in seconds */
	struct tmk_clock clock;
	int perf_clockid; /* of perf record -k, or TMK_NO_CLOCKID */
	u64 counter_step; /* 0 if it was not measured */
	u32 min_core_khz;
	struct tmk_hook_info hook;
	struct tmk_period recorded; /* from the first record to the last */

	/* From the first to the last of perf's switch records, samples and execs. */
	struct tmk_period perf_recorded;
	/* If not 0, tracepoints began only then, after the switch records. */
	u64 perf_activity_from;
	/* Why sched_switch misses switches, or NULL. */
	const char *tracepoint_flaw;
	struct tmk_period perf_gaps; /* all records that are missing lie in it */
	u64 perf_lost_until; /* the time of its last LOST record, or 0 */

	bool markers_cut_short;
	bool markers_miss_cpus; /* one had no ring, or the file ends before its first record */
	bool has_switch_records;
	bool records_are_tracepoints; /* sched_switch stands in for switch records */
	bool records_follow_tasks; /* only traced tasks have them */
	bool records_have_wakeups; /* tracepoints give every wake-up */
	bool records_have_irqs;
	bool records_have_some_irqs; /* too few to be used */
	bool records_tell_states; /* switch records say whether a task was preempted */
	bool records_miss_cpus; /* switch records cover some CPUs only */
	bool perf_cut_short;
	bool perf_lost_anywhere; /* perf lost records, and did not say where or when */
	bool perf_times_unusable; /* they are not on @clock */
	/* If only some tasks were traced, these and their descendants were. */
	bool traces_tasks;
	GHashTable *traced; /* of tmk_ids_key() */
	/* The trace event has unknown settings, so it may run under any task. */
	bool trace_is_unbounded;

	const struct tmk_perf_file
		*perf; /* that the logs lie in; only capture/ uses it */
	struct tmk_switch_log switches[TMK_ORIGINS];
	/* perf's switch records that name no CPU, all under CPU 0 and in the order of the file. */
	struct tmk_switch_log unplaced_switches;
	/* Wake-ups and interrupts. */
	struct tmk_switch_log activity[TMK_ORIGINS];
	/* The tids under which perf wrote a record of a switch, or a tracepoint. */
	GHashTable *switchers;
	u32 just_switched[256]; /* some of those, by tid */
	/* Accounts that one CPU wrote for the task of another, by time, if tasks are hidden. */
	GArray *remote_accounts;
	struct tmk_trigger trigger;
	GArray *calls; /* struct tmk_timed_call */
	GArray *wait_blocks; /* struct tmk_wait_block */
	GArray *tasks; /* struct tmk_task_event */
	GArray *maps; /* struct tmk_mapping */
	GArray *lost_maps; /* struct tmk_lost_maps */
	GArray *data_maps; /* struct tmk_mapping, of memory that holds no code */
	GArray *pokes; /* struct tmk_poke */
	GArray *new_text; /* struct tmk_region: kernel code that came later */
	GHashTable *build_ids; /* by path */
	struct tmk_set *news; /* struct tmk_task_news */
	struct tmk_set *files; /* struct tmk_mapped_file */
	GStringChunk *strings;
	struct tmk_names *names; /* for text that is found while decoding too */

	GHashTable *seen; /* pairs of ids that @tasks has */
	struct tmk_ids just_seen[1024]; /* some of those, by tid */
	u64 events; /* how many records are kept in memory */
};

void tmk_sideband_init(struct tmk_sideband *sideband);
void tmk_sideband_deinit(struct tmk_sideband *sideband);

static inline void *tmk_ids_key(struct tmk_ids ids)
{
	return GSIZE_TO_POINTER((u64)ids.tid << 32 | ids.pid);
}

/* These two copy all that they are given, except text. */
void tmk_sideband_add_task(struct tmk_sideband *sideband, u64 time,
			   struct tmk_ids ids,
			   const struct tmk_task_news *news);
void tmk_sideband_add_map(struct tmk_sideband *sideband, struct tmk_mapping map,
			  const struct tmk_mapped_file *file);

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

static inline void tmk_sideband_see_switcher(struct tmk_sideband *sideband,
					     u32 tid)
{
	u32 *slot =
		&sideband->just_switched[tid %
					 ARRAY_SIZE(sideband->just_switched)];

	if (*slot != tid)
		g_hash_table_add(sideband->switchers, GUINT_TO_POINTER(tid));
	*slot = tid;
}

/* Whether the capture names the machine that recorded it, and that is not this one. */
static inline bool tmk_sideband_is_foreign(const struct tmk_sideband *sideband)
{
	return sideband->host && strcmp(sideband->host, g_get_host_name()) != 0;
}

/* A marker with one stamp leaves the end of its bracket open, and perf's two records do not. */
static inline bool
tmk_prefers_switch_records(const struct tmk_sideband *sideband)
{
	return sideband->hook.present && !sideband->hook.has_end_stamp &&
	       sideband->has_switch_records &&
	       !sideband->records_are_tracepoints &&
	       !sideband->perf_lost_anywhere && !sideband->perf_times_unusable;
}

/* Once all is read, puts each list in order of time. The sort is stable. */
void tmk_sideband_sort(struct tmk_sideband *sideband);

#endif /* TMK_MODEL_SIDEBAND_H */
