/* SPDX-License-Identifier: GPL-2.0-only */
/* What one CPU's packets say, in order, with speculation resolved. */
#ifndef TMK_DECODE_ETM_ELEMENTS_H
#define TMK_DECODE_ETM_ELEMENTS_H

#include "decode/flow.h"

enum tmk_etm_kind {
	/* These stand for execution, and may be speculative. */
	TMK_ETM_ATOMS, /* @count outcomes of branches, the oldest in bit 0 */
	TMK_ETM_EXCEPTION, /* taken before the instruction at @value */
	TMK_ETM_SOURCE, /* the next branch that was taken is at @value */
	TMK_ETM_COUNT, /* @value instructions ran by a path that is not told */
	TMK_ETM_UNSEEN, /* if @count is 1, an unknown number ran; else a restart */
	TMK_ETM_TRANSACTION,
	/* These are cancelled with the execution before them. */
	TMK_ETM_ADDRESS, /* @count is 1 for Thumb code */
	TMK_ETM_CONTEXT, /* @count is the exception level; @value has the flags below */
	TMK_ETM_CONTEXT_ID,
	TMK_ETM_VMID,
	TMK_ETM_TRACE_ON,
	/* And these stay. */
	TMK_ETM_STAMP,
	TMK_ETM_CYCLES,
	TMK_ETM_SYNC,
	TMK_ETM_GAP, /* a loss that has been noted already */
	TMK_ETM_OVERFLOW,
	TMK_ETM_DAMAGE,
	TMK_ETM_NOTHING,
};

/* A chunk needs the trace up to the first sync point this far past the next chunk's. */
#define TMK_ETM_REACH (3 * TMK_FLOW_LEAD)

#define TMK_ETM_IS_A64 BIT(0)
#define TMK_ETM_IS_SECURE BIT(1)

struct tmk_etm_element {
	u64 value;
	u32 index; /* of its packet in the CPU stream */
	u8 kind;
	u8 count;
};

struct tmk_etm_elements {
	struct tmk_etm_element *all;
	size_t count;
	size_t room;
	u32 depth; /* how many steps of execution are still speculative */
	u32 max_depth;
};

static inline bool tmk_etm_is_loss(const struct tmk_etm_element *element)
{
	return element->kind >= TMK_ETM_GAP && element->kind <= TMK_ETM_DAMAGE;
}

void tmk_etm_add(struct tmk_etm_elements *elements,
		 struct tmk_etm_element element);

/* Takes back the newest @steps of execution. */
void tmk_etm_cancel(struct tmk_etm_elements *elements, u32 steps);

/* The newest branch went the other way. */
void tmk_etm_mispredict(struct tmk_etm_elements *elements);

/* The first element from @from on whose packet lies at byte @index or later. */
size_t tmk_etm_seek(const struct tmk_etm_elements *elements, size_t from,
		    size_t index);

/*
 * Where the chunk that begins with the sync point at the CPU stream's byte @index, or
 * the first after it, takes over. Both chunks come to the same answer.
 */
size_t tmk_etm_handover(const struct tmk_etm_elements *elements, size_t index);

#endif /* TMK_DECODE_ETM_ELEMENTS_H */
