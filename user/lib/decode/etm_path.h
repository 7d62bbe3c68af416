/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows A64 code from one traced branch to the next. */
#ifndef TMK_DECODE_ETM_PATH_H
#define TMK_DECODE_ETM_PATH_H

#include "arch/a64.h"
#include "decode/etm_unit.h"
#include "decode/flow.h"

#define TMK_ETM_RETURNS 16

enum tmk_etm_place {
	TMK_ETM_NOWHERE, /* only an address can tell */
	TMK_ETM_BRANCHED, /* only an address or the return stack can tell */
	TMK_ETM_TOLD, /* the trace gave @ip, and nothing ran since */
	TMK_ETM_FOLLOWED, /* at @ip */
};

struct tmk_etm_path {
	struct tmk_flow flow;
	enum tmk_etm_place place;
	u64 ip;
	u64 last_branch; /* the last indirect one that was followed */
	bool is_on; /* tracing; sync points give an address even while it is off */
	bool is_a32;
	bool traces_waits;
	bool has_return_stack;
	/* A ring like the unit's own. Entries that the unit has dropped do no harm. */
	u64 returns[TMK_ETM_RETURNS];
	unsigned int top;
	unsigned int depth;
	u64 lost_returns; /* whose call was not seen */
};

void tmk_etm_path_init(struct tmk_etm_path *path, const struct tmk_chunk *chunk,
		       struct tmk_owner_cursor *cursor,
		       const struct tmk_etm_cpu *cpu);

/*
 * Counts the instructions of @code from @ip on, up to and including the first
 * waypoint, and no more than @limit. Sets @last to the last of them.
 */
u64 tmk_etm_path_scan(const struct tmk_etm_path *path,
		      const struct tmk_code *code, u64 ip, u64 limit,
		      struct tmk_a64_insn *last);

static inline void tmk_etm_path_call(struct tmk_etm_path *path, u64 return_ip)
{
	path->returns[path->top++ % TMK_ETM_RETURNS] = return_ip;
	path->depth = MIN(path->depth + 1, TMK_ETM_RETURNS);
}

/* Reports an address that nothing has followed, if its code is missing. */
void tmk_etm_path_flush(struct tmk_etm_path *path);

void tmk_etm_path_break(struct tmk_etm_path *path);
void tmk_etm_path_address(struct tmk_etm_path *path, u64 ip);

/* A Q element: @count instructions ran, and no atoms tell the way. */
void tmk_etm_path_count(struct tmk_etm_path *path, u64 count);
/* These return false, and break the path, if the code cannot have run so. */
bool tmk_etm_path_atom(struct tmk_etm_path *path, bool taken);
bool tmk_etm_path_source(struct tmk_etm_path *path, u64 branch);
bool tmk_etm_path_exception(struct tmk_etm_path *path, u64 return_ip);

#endif /* TMK_DECODE_ETM_PATH_H */
