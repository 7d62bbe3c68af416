/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes marker blocks of waits and throttles from the records of BPF. */
#ifndef TMK_RECORD_WAIT_BLOCKS_H
#define TMK_RECORD_WAIT_BLOCKS_H

#include "capture/layout.h"
#include "record/raw_stacks.h"
#include "record/timebase.h"

struct tmk_wait_blocks {
	struct tmk_wait_draft {
		struct tmk_block_waits head;
		GString *records;
	} waits, throttles;
	const struct tmk_stack_reader *reader;
	struct tmk_timebase *timebase;
	struct tmk_clock_line line;
	GHashTable *stacks; /* the number of each that @waits has */
	GArray *ips;
	GString *mappings; /* whole marker blocks */
	/* Raise it for blocks that may be read without the earlier ones. */
	u64 edition;
	/* The last throttle. Nested quotas can hold a thread at the same time. */
	u32 throttled_tid;
	u64 throttled_until;
};

void tmk_wait_blocks_init(struct tmk_wait_blocks *blocks,
			  const struct tmk_stack_reader *reader,
			  struct tmk_timebase *timebase);
void tmk_wait_blocks_deinit(struct tmk_wait_blocks *blocks);

static inline u64 tmk_wait_blocks_stamp(struct tmk_wait_blocks *blocks, u64 ns)
{
	return tmk_timebase_stamp(blocks->timebase, &blocks->line, ns);
}

void tmk_wait_blocks_add(struct tmk_wait_blocks *blocks,
			 const struct tmk_raw_header *raw);

/*
 * Appends to @file, with their headers, blocks of all that was added since the last
 * call. They also tell of @lost records. @flags are TMK_WAITS_*.
 */
void tmk_wait_blocks_flush(struct tmk_wait_blocks *blocks, u32 flags, u64 lost,
			   GString *file);

#endif
