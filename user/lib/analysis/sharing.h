/* SPDX-License-Identifier: GPL-2.0-only */
/* Which threads touched each cache line, and whether they shared it. */
#ifndef TMK_ANALYSIS_SHARING_H
#define TMK_ANALYSIS_SHARING_H

#include "model/row.h"
#include "util/set.h"

#define TMK_CACHE_LINE 64
#define TMK_PAGE 4096

/* The same address in two processes is not the same memory. */
struct tmk_line_key {
	u32 pid; /* TMK_NO_ID for the kernel's memory */
	u32 lifetime;
	u64 address;
};

struct tmk_shared_line {
	struct tmk_line_key key;
	const char *threads; /* tids, with spaces between */
	const char *writers; /* may be NULL */
	const char *sharing;
};

/* The row has a data address. */
static inline struct tmk_line_key tmk_line_of(const struct tmk_row *row)
{
	const struct tmk_identity *identity = row->who.owner.identity;
	u64 address = row->event->op.address[TMK_ADDRESS_DATA] &
		      -(u64)TMK_CACHE_LINE;

	if (address >> 63)
		return (struct tmk_line_key){ TMK_NO_ID, 0, address };
	return (struct tmk_line_key){ row->who.owner.pid,
				      identity ? identity->process_lifetime : 0,
				      address };
}

/* The addresses that each thread read and wrote in each line. */
struct tmk_set *tmk_touches_create(void);
void tmk_touches_add(struct tmk_set *touches, const struct tmk_row *rows,
		     size_t count);
void tmk_touches_merge(struct tmk_set *into, const struct tmk_set *from);

/* A set of struct tmk_shared_line, with its text in @strings. */
struct tmk_set *tmk_touches_judge(const struct tmk_set *touches,
				  GStringChunk *strings);

#endif
