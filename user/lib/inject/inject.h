/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a perf.data that holds samples in place of trace. */
#ifndef TMK_INJECT_INJECT_H
#define TMK_INJECT_INJECT_H

#include <linux/perf_event.h>

#include "capture/perf_copy.h"
#include "inject/itrace.h"
#include "session/decode.h"

#define TMK_TRAILER_TYPE                                               \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

/* No kernel has given out so many ids. */
#define TMK_KIND_ID(kind) (BIT(62) + (kind))

/* Whose rows the file has. With a filter it names nobody else, as it may be sent to others. */
struct tmk_inject_users {
	GHashTable *periods; /* by identity: from its first row to its last */
	bool kernel;
};

struct tmk_inject {
	const struct tmk_query *query;
	int fd;
	struct tmk_itrace itrace;
	u64 address_period;
	bool is_filtered;
	bool is_copy; /* there is nothing to add to the original, or to take from it */
	bool writes_switches;
	GHashTable *visits;
	u8 *samples; /* as in struct tmk_copier */

	/* What the parts found. */
	struct tmk_inject_users users;
	u32 kinds; /* a bit for each that has samples */
	s32 last_cpu;
};

/* One thread's share. */
struct tmk_inject_part {
	const struct tmk_inject *inject;
	struct tmk_inject_users users;
	u32 kinds;
	s32 last_cpu;
	const struct tmk_identity *recent_user;
	struct tmk_period *recent_period;
	u64 operations; /* of SPE, since the last that was kept */
	struct tmk_inject_flow *flow;
};

/* The query's descriptor is a regular file, which this writes from its start. */
int tmk_inject(struct tmk_query *query, const struct tmk_itrace *itrace,
	       struct tmk_error *err);

/* The PERF_SAMPLE_* of a kind. Each has the same trailer on other records. */
u64 tmk_inject_sample_type(const struct tmk_inject *inject, enum tmk_kind kind);

static inline u64 tmk_record_header(u32 type, u16 misc, size_t size)
{
	return type | (u64)misc << 32 | (u64)size << 48;
}

/* The words that every sample begins with, up to its period. */
#define TMK_SAMPLE_HEAD 8

struct tmk_sample_head {
	enum tmk_kind kind;
	u64 ip;
	u64 address;
	u64 period;
};

/* Fills in those words for a sample of @count in all. */
void tmk_inject_head(struct tmk_inject_part *part, const struct tmk_row *row,
		     struct tmk_sample_head head, u64 *words, size_t count);

void tmk_inject_spe(struct tmk_inject_part *part, const struct tmk_row *row,
		    GString *bytes);

struct tmk_inject_flow *tmk_inject_flow_create(struct tmk_inject_part *part,
					       struct tmk_namer *namer);
void tmk_inject_flow_add(struct tmk_inject_flow *flow,
			 const struct tmk_row *row, GString *bytes);
void tmk_inject_flow_gap(struct tmk_inject_flow *flow);
void tmk_inject_flow_end_stream(struct tmk_inject_flow *flow, GString *bytes);
void tmk_inject_flow_destroy(struct tmk_inject_flow *flow);

/* These append records. The first makes those of the tasks and mappings that have rows. */
void tmk_inject_tasks(const struct tmk_inject *inject, GString *records,
		      GString *build_ids);
void tmk_inject_comm(GString *records, struct tmk_ids ids, const char *comm,
		     u64 time);
void tmk_inject_trailer(GString *records, struct tmk_ids ids, u64 time,
			int cpu);

bool tmk_inject_has_rows(const struct tmk_inject *inject,
			 const struct tmk_task *task);

/* These write to the output. */
int tmk_inject_switches(const struct tmk_inject *inject, struct tmk_error *err);
int tmk_inject_original(const struct tmk_inject *inject, struct tmk_error *err);

/* Writes the header, and leaves in @tail what follows the records. @build_ids may be NULL. */
int tmk_inject_finish(const struct tmk_inject *inject, const GString *build_ids,
		      GString *tail, struct tmk_error *err);

#endif
