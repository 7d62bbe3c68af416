/* SPDX-License-Identifier: GPL-2.0-only */
/* What sources produce, attribution and symbols complete, and outputs print. */
#ifndef TMK_BASE_EVENT_H
#define TMK_BASE_EVENT_H

#include "base/types.h"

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

enum tmk_confidence {
	TMK_UNKNOWN,
	TMK_AMBIGUOUS,
	TMK_EXACT,
	TMK_CONFIDENCES
};

enum tmk_evidence {
	TMK_BY_NOTHING,
	TMK_BY_SAMPLE, /* the kernel wrote the ids into the record */
	TMK_BY_BUFFER, /* the buffer belongs to one thread */
	TMK_BY_CONTEXT,
	TMK_BY_MARKERS,
	TMK_BY_MARKERS_ADDRESS,
	TMK_BY_MARKERS_FLOW,
	TMK_BY_RECORDS,
	TMK_BY_RECORDS_ADDRESS,
	TMK_BY_RECORDS_FLOW,
};

/* The ways of naming an owner that `tidemark compare` sets side by side. */
enum tmk_method {
	TMK_METHOD_MARKERS,
	TMK_METHOD_CONTEXT,
	TMK_METHOD_BRACKET, /* perf's two records and the address rule */
	TMK_METHOD_RECORDS, /* as perf: change at each switch-out record */
	TMK_METHODS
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
/* And what else is true of it. */
#define TMK_IS_NEAR_LATEST BIT(23) /* a gap parts it from the stamp before */
#define TMK_IS_SPECULATIVE BIT(24) /* it never retired */
#define TMK_IS_CONTEXT_AHEAD BIT(25) /* CONTEXTIDR names the next task */
#define TMK_IS_MISTIMED BIT(26) /* its stamp lies outside its span of trace */
#define TMK_IS_CONTESTED BIT(27) /* its context and the markers disagree */
#define TMK_IS_CONTEXT_CURRENT BIT(28) /* flow shows that it is not ahead */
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

/* Bits of @events, numbered as in SPE. */
#define TMK_EVENT_RETIRED BIT(1)
#define TMK_EVENT_L1_REFILL BIT(3)
#define TMK_EVENT_TLB_WALK BIT(5)
#define TMK_EVENT_MISPREDICTED BIT(7)
#define TMK_EVENT_LLC_MISS BIT(9)

/* How a task was known during one stretch of its life. */
struct tmk_identity {
	u64 since;
	u32 lifetime; /* tells apart tasks that had the same tid */
	u32 process_lifetime;
	u32 ns_pid;
	u32 ns_tid;
	const char *comm; /* either may be NULL */
	const char *cgroup;
};

struct tmk_owner {
	u32 pid; /* either may be TMK_NO_ID */
	u32 tid;
	const struct tmk_identity *identity; /* may be NULL */
};

/* Equal names have equal pointers within one decode. Either may be NULL. */
struct tmk_location {
	const char *dso;
	const char *symbol;
};

/*
 * A function, or a stretch with no symbol, as some task had it mapped. @bytes
 * is the code at @start, or NULL if that is missing. It never changes or moves
 * during a decode, and an instruction that begins before @end is whole in it
 * unless @size says otherwise.
 */
struct tmk_code {
	u64 start;
	u64 end;
	const u8 *bytes;
	size_t size;
	u64 bias; /* from an address to its offset in the file, in user code */
	struct tmk_location location;
	/* The times between which this holds. */
	u64 from;
	u64 until;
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
	 * It began to run within these, which are on the clock of @time.
	 * Without TMK_HAS_BOUNDS they only help to find names.
	 */
	u64 earliest;
	u64 latest;

	u64 address[TMK_ADDRESSES];
	u64 events;
	u64 data_source;
	u16 latency[TMK_LATENCIES];
	u16 operation;

	const char *name; /* of a SAMPLE record's event, which no other has */
	const char *cgroup; /* that the record names, or NULL */
	u64 period;
	u64 last_ip;
	u64 instructions;
	u64 cycles;
	u64 doubtful_cycles; /* those of @cycles that were shared over a switch */

	struct tmk_owner owner;
	u32 other_tid;
	u8 confidence;
	u8 evidence;
	u8 branch; /* these four only for an output that wants blocks */
	bool is_handler; /* an interrupt or exception led here */
	bool is_entry; /* it begins at the start of its function */
	bool skips_kernel; /* only untraced kernel code ran in the gap before it */
	u32 opinion[TMK_METHODS]; /* each method's tid, where asked for */
	const char *line; /* of source, where asked for */
	struct tmk_location location;
};

/* The name under which outputs keep this event's weight apart from others'. */
static inline const char *tmk_event_name(const struct tmk_event *event)
{
	return event->name ?: tmk_source_names[event->source];
}

/* How much of its event a row stands for. */
static inline u64 tmk_event_weight(const struct tmk_event *event)
{
	if (event->has & TMK_HAS_INSTRUCTIONS)
		return event->instructions;
	if (event->has & TMK_HAS_PERIOD)
		return event->period;
	return !(event->has & TMK_IS_ONLY_CYCLES);
}

static inline const char *tmk_event_cgroup(const struct tmk_event *event)
{
	const struct tmk_identity *identity = event->owner.identity;

	return event->cgroup ?: identity ? identity->cgroup : NULL;
}

/*
 * The time at which to look up names and mappings. Code is mapped before it
 * runs, so a late bound is safer than an early one.
 */
static inline u64 tmk_event_moment(const struct tmk_event *event)
{
	return event->latest;
}

#endif /* TMK_BASE_EVENT_H */
