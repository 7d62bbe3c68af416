/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where the markers or switch records of each CPU lie in their files. A server
 * makes too many to keep in memory, so they are read again a page at a time.
 */
#ifndef TMK_MODEL_SWITCH_LOG_H
#define TMK_MODEL_SWITCH_LOG_H

#include "model/event.h"
#include "util/file.h"

enum tmk_sched_kind {
	TMK_SCHED_SWITCH, /* a marker or sched_switch: @prev to @next within the two times */
	TMK_SCHED_OUT, /* @prev to @next, soon after @begin */
	TMK_SCHED_IN, /* @prev to @next, shortly before @begin */
	TMK_SCHED_TASK_OUT, /* the same, seen by traced tasks only */
	TMK_SCHED_TASK_IN,
	TMK_SCHED_START, /* @next runs, and switches are recorded from here */
	TMK_SCHED_STOP, /* switches are not recorded after this */
	TMK_SCHED_EXIT, /* @prev, which runs, is exiting */
	TMK_SCHED_RAN, /* by the scheduler's account, @next has just run for @runtime */
	TMK_SCHED_TRACE_ON, /* the trace unit starts under @next */
	TMK_SCHED_TRACE_OFF, /* it has stopped under @next */
	TMK_SCHED_LOST, /* switches between the two times are missing */
	TMK_SCHED_MISTIMED, /* something happened here, but its stamps are false */
	/* These are in a log of their own. */
	TMK_SCHED_WAKEUP, /* @prev wakes @next */
	TMK_SCHED_SLEEP, /* the running task is about to, in a call at @address */
	TMK_SCHED_IRQ_ENTRY, /* of the handler @name */
	TMK_SCHED_IRQ_EXIT,
};

/* Code that the address rule does not know may have run after the switch. */
#define TMK_SCHED_DISTURBED BIT(0)
/* The first stamp was taken on another clock, and @begin only repeats @end. */
#define TMK_SCHED_NO_BEGIN BIT(1)
/* Why @prev left. With none of these it is still runnable, if the capture can tell. */
#define TMK_SCHED_PREV_DEAD BIT(2)
#define TMK_SCHED_PREV_SLEEPS BIT(3)
#define TMK_SCHED_PREV_UNINTERRUPTIBLE BIT(4)

/* Of an interrupt, and of a wake-up in one. */
#define TMK_SCHED_HARD BIT(5)
#define TMK_SCHED_SOFT BIT(6)
/* An NMI has come since the last record of an interrupt. */
#define TMK_SCHED_AFTER_NMI BIT(7)
/* Of a loss: only tasks that the kernel hides from tracing ran in it. */
#define TMK_SCHED_HIDDEN BIT(8)
/* Of a loss: other records were lost, but no switch. */
#define TMK_SCHED_KEEPS_SWITCHES BIT(9)

struct tmk_sched_event {
	u64 begin;
	u64 end;
	union {
		struct tmk_ids prev;
		u64 address;
		u64 runtime;
		const char *name;
	};
	struct tmk_ids next;
	u8 kind;
	u16 flags;
};

/* Whole records. Some of them may be of other kinds, or of other CPUs. */
struct tmk_log_range {
	const struct tmk_file *file;
	u64 offset;
	u64 size;
};

struct tmk_log_page {
	u64 first; /* the @end of its first event */
	u64 earliest;
	u64 latest;
	u32 first_range;
	u32 events;
};

struct tmk_cpu_log {
	GArray *ranges;
	GArray *pages;
	u64 events;
	u32 kinds; /* a bit for each enum tmk_sched_kind that occurs */
	bool ends_range;
};

/* Which records of its ranges a log stands for. capture/log_reader.h reads them. */
enum tmk_log_kind {
	TMK_LOG_MARKERS,
	TMK_LOG_MARKER_ACTIVITY,
	TMK_LOG_UNPLACED_RECORDS,
	/* perf writes these out of order. */
	TMK_LOG_SWITCH_RECORDS,
	TMK_LOG_SWITCH_TRACEPOINTS,
	TMK_LOG_ACTIVITY_TRACEPOINTS,
};

struct tmk_switch_log {
	enum tmk_log_kind kind;
	const struct tmk_sideband *sideband;
	GPtrArray *cpus; /* NULL for a CPU with no events */
	u32 page_size; /* in events */
	/* A page is sorted when read, and pages that overlap in time are joined. */
	bool needs_sorting;
	/* The next record may extend a range of this CPU over a long gap. */
	int last_cpu;
};

void tmk_switch_log_init(struct tmk_switch_log *log, enum tmk_log_kind kind,
			 const struct tmk_sideband *sideband);
void tmk_switch_log_deinit(struct tmk_switch_log *log);

/* Notes that @record holds @event. Records come in the order of their files. */
void tmk_switch_log_add(struct tmk_switch_log *log, int cpu,
			const struct tmk_sched_event *event,
			struct tmk_log_range record);

/* What follows in the file must not share a range with what came before. */
void tmk_switch_log_break(struct tmk_switch_log *log, int cpu);

/* The time of the last event of @cpu so far, or 0. */
u64 tmk_switch_log_latest(const struct tmk_switch_log *log, int cpu);

/* How many CPUs have events. */
size_t tmk_switch_log_cpus(const struct tmk_switch_log *log);

static inline const struct tmk_cpu_log *
tmk_switch_log_of(const struct tmk_switch_log *log, int cpu)
{
	return (u32)cpu < log->cpus->len ? log->cpus->pdata[cpu] : NULL;
}

static inline void tmk_switch_log_clear(struct tmk_switch_log *log)
{
	g_ptr_array_set_size(log->cpus, 0);
}

#endif
