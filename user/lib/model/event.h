/* SPDX-License-Identifier: GPL-2.0-only */
/* What ran, as a decoder finds it. Nothing changes an event after that. */
#ifndef TMK_MODEL_EVENT_H
#define TMK_MODEL_EVENT_H

#include "model/chain.h"

#define TMK_NO_ID UINT32_MAX
#define TMK_NO_CPU (-1)
#define TMK_MAX_CPUS 8192
#define TMK_TIME_MAX UINT64_MAX

enum tmk_source_id {
	TMK_SOURCE_SAMPLE,
	TMK_SOURCE_SPE,
	TMK_SOURCE_PT,
	TMK_SOURCE_ETM,
	TMK_SOURCES
};

extern const char *const tmk_source_names[TMK_SOURCES];

enum tmk_mode {
	TMK_MODE_USER,
	TMK_MODE_KERNEL,
	TMK_MODE_GUEST, /* any code of a virtual machine */
	TMK_MODE_FIRMWARE, /* code above the kernel, or in the secure world */
};

/* What the trace proves about switches since the CPU's previous event. */
enum tmk_link {
	TMK_LINK_NONE, /* nothing: it may even have run earlier */
	TMK_LINK_LATER, /* there may have been any number */
	TMK_LINK_SAME, /* there was none */
	TMK_LINK_SWITCH, /* there was exactly one */
};

/* The branch that a block of PT or ETM instructions took at its end. */
enum tmk_branch {
	TMK_BRANCH_NONE,
	TMK_BRANCH_JUMP,
	TMK_BRANCH_INDIRECT, /* a jump whose target is not in the code */
	TMK_BRANCH_CALL,
	TMK_BRANCH_RETURN,
	TMK_BRANCH_SYSCALL, /* or any other instruction that enters the kernel */
	TMK_BRANCH_RESUME, /* out of an interrupt, exception or system call */
};

/* The optional fields that an event has. */
#define TMK_HAS_IP BIT(0)
#define TMK_HAS_COUNTER BIT(1)
#define TMK_HAS_TIME BIT(2) /* @time is on perf's clock */
#define TMK_HAS_BOUNDS BIT(3)
#define TMK_HAS_CONTEXT BIT(4)
#define TMK_HAS_IDS BIT(5)
#define TMK_HAS_PERIOD BIT(6)
#define TMK_HAS_OPERATION BIT(7)
#define TMK_HAS_EVENTS BIT(8)
#define TMK_HAS_DATA_SOURCE BIT(9)
#define TMK_HAS_ADDRESS(index) BIT(10 + (index))
#define TMK_HAS_LATENCY(index) BIT(15 + (index))
#define TMK_HAS_INSTRUCTIONS BIT(18)
#define TMK_HAS_CYCLES BIT(19)
#define TMK_HAS_CHAIN BIT(20)
/* And what else is true of it. */
#define TMK_IS_SUM BIT(22) /* of SPE records; it has @ops in place of @op */
/* It follows a gap in the trace, so its likeliest time is @latest. */
#define TMK_IS_NEAR_LATEST BIT(23)
#define TMK_IS_SPECULATIVE BIT(24) /* it never retired */
/* It only helps to place its neighbours: its row comes from another chunk. */
#define TMK_IS_MUTED BIT(25)
#define TMK_IS_MISTIMED BIT(26) /* its stamp lies outside its span of trace */
/* Flow shows that no switch is pending. */
#define TMK_IS_CONTEXT_CURRENT BIT(28)
/* Not code that ran, but cycles that belong to none: these have no owner. */
#define TMK_IS_UNTRACED BIT(29) /* the unit was not tracing */
#define TMK_IS_UNPLACED BIT(30) /* trace was lost or damaged */
#define TMK_IS_ONLY_CYCLES (TMK_IS_UNTRACED | TMK_IS_UNPLACED)

enum tmk_address {
	TMK_ADDRESS_TARGET = 1,
	TMK_ADDRESS_DATA,
	TMK_ADDRESS_PHYSICAL,
	TMK_ADDRESS_PREVIOUS_TARGET,
	TMK_ADDRESSES
};

enum tmk_latency {
	TMK_LATENCY_TOTAL,
	TMK_LATENCY_ISSUE,
	TMK_LATENCY_TRANSLATION,
	TMK_LATENCIES
};

/* An operation is SPE's class above its subclass byte. */
#define TMK_OPERATION_CLASS(operation) ((operation) >> 8)
#define TMK_CLASS_MEMORY 1
#define TMK_CLASS_BRANCH 2
#define TMK_OPERATION_STORE BIT(0)
#define TMK_OPERATION_CONDITIONAL BIT(0)
#define TMK_OPERATION_INDIRECT BIT(1)

/* Bits of @events, numbered as in SPE. */
#define TMK_EVENT_RETIRED BIT(1)
#define TMK_EVENT_L1_ACCESS BIT(2)
#define TMK_EVENT_L1_REFILL BIT(3)
#define TMK_EVENT_TLB_ACCESS BIT(4)
#define TMK_EVENT_TLB_WALK BIT(5)
#define TMK_EVENT_NOT_TAKEN BIT(6)
#define TMK_EVENT_MISPREDICTED BIT(7)
#define TMK_EVENT_LLC_ACCESS BIT(8)
#define TMK_EVENT_LLC_MISS BIT(9)
#define TMK_EVENT_REMOTE BIT(10)

struct tmk_ids {
	u32 pid; /* either may be TMK_NO_ID */
	u32 tid;
};

/* One sampled operation. The TMK_HAS_* flags say which fields are valid. */
struct tmk_op {
	u64 address[TMK_ADDRESSES];
	u64 events;
	u64 data_source; /* SPE's code, or a SAMPLE record's union perf_mem_data_src */
	u16 latency[TMK_LATENCIES];
	u16 operation;
};

enum tmk_miss {
	TMK_MISS_L1,
	TMK_MISS_TLB,
	TMK_MISS_BRANCH,
	TMK_MISS_LLC,
	TMK_MISSES
};

/* Their bits of @events lie two apart. */
#define TMK_EVENT_MISS(miss) (TMK_EVENT_L1_REFILL << 2 * (miss))

/* What a report needs of several operations. */
struct tmk_op_sums {
	u32 count;
	u32 misses[TMK_MISSES];
	u32 timed[TMK_LATENCIES]; /* how many have that latency */
	u64 latency[TMK_LATENCIES];
};

/* What only a SAMPLE record has. */
struct tmk_sample {
	struct tmk_ids ids;
	const char *name; /* of its perf event */
	const char *cgroup; /* may be NULL */
	u64 number; /* among the SAMPLE records of its capture */
	const struct tmk_chain *chain; /* with TMK_HAS_CHAIN */
	/* Of a tracepoint, or NULL. It lives as long as a chain does. */
	const char *fields;
};

/* Instructions of one function that PT or ETM shows to have run in a row. */
struct tmk_flow_part {
	u64 last_ip;
	u64 instructions;
	u64 cycles;
	u64 doubtful_cycles; /* those of @cycles that were shared over a switch */

	u32 rows; /* how many events it is the sum of; 0 if it only adds to the one before */
	s32 calls; /* less returns */
	u8 branch; /* at its end */
	bool is_handler; /* an interrupt or exception led here */
	bool is_entry; /* it begins at the start of its function */
	bool is_straight; /* no branch was taken before its end */
	bool skips_kernel; /* only untraced kernel code ran in the gap before it */
};

/* Why a difference is charged to nobody. */
enum tmk_cause {
	TMK_CAUSE_NONE,
	TMK_CAUSE_THROTTLED,
	TMK_CAUSE_LOST,
	TMK_CAUSE_OFF_PMU,
	TMK_CAUSE_RESET,
	TMK_CAUSE_SHARED,
	TMK_CAUSE_NAMELESS,
	TMK_CAUSE_SAMPLED,
	TMK_CAUSES
};

/* What a group of counters counted from one read to the next, which is a SAMPLE record. */
struct tmk_difference {
	struct tmk_counter *const *members;
	const u64 *counts;
	size_t size;

	u64 since; /* the time of the read before, or 0 */
	u64 pause; /* for so long the group seems to have been disabled */
	u8 cause; /* as far as the reads alone show one */
	bool follows_task; /* the group counts only while the sample's task runs */
	bool at_switch; /* it was read as that task was switched out */
	bool one_run; /* the leader counted no other switch */
	bool may_be_stall; /* a late first read would explain @pause too */
	bool may_hide_gap; /* nothing would tell if the group left the PMU */
};

struct tmk_event {
	u32 has;
	s32 cpu;
	u8 source;
	u8 mode;
	u8 link;
	u8 level; /* Arm's exception level */
	u32 context;
	u64 ip;
	u64 counter; /* the stamp as the trace has it */
	u64 time;
	/*
	 * It began to run between these two, which are on the clock of @time.
	 * Without TMK_HAS_BOUNDS they only help to find names.
	 */
	u64 earliest;
	u64 latest;

	union {
		struct tmk_flow_part flow; /* if tmk_event_is_flow() */
		struct {
			union {
				struct tmk_op op;
				struct tmk_op_sums ops;
				struct tmk_difference
					difference; /* for counters */
			};
			struct tmk_sample sample;
		};
	};
	u64 period;
};

static inline bool tmk_event_is_flow(const struct tmk_event *event)
{
	return event->source == TMK_SOURCE_PT ||
	       event->source == TMK_SOURCE_ETM;
}

static inline bool tmk_event_is_class(const struct tmk_event *event, int class)
{
	return event->has & TMK_HAS_OPERATION &&
	       TMK_OPERATION_CLASS(event->op.operation) == class;
}

static inline bool tmk_event_is_load(const struct tmk_event *event)
{
	return tmk_event_is_class(event, TMK_CLASS_MEMORY) &&
	       !(event->op.operation & TMK_OPERATION_STORE);
}

/* A sampled branch that retired, and went to its target. */
static inline bool tmk_event_is_taken_branch(const struct tmk_event *event)
{
	return tmk_event_is_class(event, TMK_CLASS_BRANCH) &&
	       event->has & TMK_HAS_ADDRESS(TMK_ADDRESS_TARGET) &&
	       !(event->has & TMK_IS_SPECULATIVE) &&
	       !(event->op.events & TMK_EVENT_NOT_TAKEN);
}

/* The name under which outputs keep this event's weight apart from others'. */
static inline const char *tmk_event_name(const struct tmk_event *event)
{
	return event->source == TMK_SOURCE_SAMPLE ?
		       event->sample.name :
		       tmk_source_names[event->source];
}

/* How many rows of script it stands for. */
static inline u32 tmk_event_rows(const struct tmk_event *event)
{
	if (tmk_event_is_flow(event))
		return event->flow.rows;
	return event->has & TMK_IS_SUM ? event->ops.count : 1;
}

/* How many occurrences of its event a row stands for. */
static inline u64 tmk_event_weight(const struct tmk_event *event)
{
	if (event->has & TMK_HAS_INSTRUCTIONS)
		return event->flow.instructions;
	if (event->has & TMK_HAS_PERIOD)
		return event->period;
	return tmk_event_rows(event);
}

/*
 * The time at which to look up names and mappings. Code is mapped before it
 * runs, so a late bound is safer than an early one.
 */
static inline u64 tmk_event_moment(const struct tmk_event *event)
{
	return event->latest;
}

#endif /* TMK_MODEL_EVENT_H */
