/* SPDX-License-Identifier: GPL-2.0-only */
/* An event with its owner and its names: what every output is made from. */
#ifndef TMK_MODEL_ROW_H
#define TMK_MODEL_ROW_H

#include "model/code.h"
#include "model/event.h"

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

/* What the CPU was doing for its owner, or on the owner's time. */
enum tmk_handler {
	TMK_HANDLER_UNKNOWN,
	TMK_HANDLER_TASK,
	TMK_HANDLER_IRQ,
	TMK_HANDLER_SOFTIRQ,
	TMK_HANDLER_NMI,
};

/* How a task was known during one part of its life. */
struct tmk_identity {
	u64 since;
	u32 lifetime; /* tells apart tasks that had the same tid */
	u32 process_lifetime;
	u32 ns_pid;
	u32 ns_tid;
	bool is_leader; /* of its process */
	const char *comm; /* either may be NULL */
	const char *cgroup;
};

struct tmk_owner {
	u32 pid; /* either may be TMK_NO_ID */
	u32 tid;
	const struct tmk_identity *identity; /* may be NULL */
};

#define TMK_NOBODY ((struct tmk_owner){ TMK_NO_ID, TMK_NO_ID, NULL })

static inline u32 tmk_owner_lifetime(const struct tmk_owner *owner)
{
	return owner->identity ? owner->identity->lifetime : 0;
}

/* One number for each lifetime of a process. */
static inline u64 tmk_owner_process(const struct tmk_owner *owner)
{
	u64 lifetime = owner->identity ? owner->identity->process_lifetime : 0;

	return lifetime << 32 | owner->pid;
}

static inline const char *tmk_owner_comm(const struct tmk_owner *owner)
{
	return owner->identity ? owner->identity->comm : NULL;
}

/* Who ran an event, and how sure that is. */
struct tmk_attribution {
	struct tmk_owner owner;
	u32 other_tid;
	u8 private_confidence; /* see tmk_row_confidence() */
	u8 evidence;
	bool context_ahead; /* CONTEXTIDR already names the next task */
	bool contested; /* the evidence contradicts itself */
}
#if __has_attribute(designated_init)
__attribute__((designated_init))
#endif
;

struct tmk_row {
	const struct tmk_event *event;
	union {
		const struct tmk_attribution who;
		struct tmk_attribution private_who;
	};

	/* These are set only for an output that wants them. */
	struct tmk_location location;
	const char *line; /* of source */
	const char *data; /* the variable or mapping at its data address */
	u8 handler;
	u8 cause; /* of a difference that has no owner */
	u64 memory; /* union perf_mem_data_src */
	u32 by_method[TMK_METHODS]; /* the tid that each method gives */
};

static inline enum tmk_confidence tmk_row_confidence(const struct tmk_row *row)
{
	return row->who.private_confidence;
}

/*
 * Only attrib/decide.c may use these names. Other files can read a row's @who and
 * copy a whole row, and any row that they make themselves is TMK_UNKNOWN.
 */
#ifndef TMK_DECIDES
#pragma GCC poison tmk_attribution private_who private_confidence
#endif

/* A row cannot be assigned, as it has a const member. */
static inline void tmk_copy_row(struct tmk_row *to, const struct tmk_row *from)
{
	memmove(to, from, sizeof(*to));
}

static inline const char *tmk_row_cgroup(const struct tmk_row *row)
{
	const struct tmk_identity *identity = row->who.owner.identity;
	const struct tmk_event *event = row->event;

	if (event->source == TMK_SOURCE_SAMPLE && event->sample.cgroup)
		return event->sample.cgroup;
	return identity ? identity->cgroup : NULL;
}

/* A row's event lasts only until the next rows come. This keeps a copy of both. */
struct tmk_kept_row {
	struct tmk_row row;
	struct tmk_event event;
};

static inline void tmk_keep_row(struct tmk_kept_row *kept,
				const struct tmk_row *row)
{
	kept->event = *row->event;
	tmk_copy_row(&kept->row, row);
	kept->row.event = &kept->event;
}

#endif
