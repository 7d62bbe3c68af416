// SPDX-License-Identifier: GPL-2.0-only
#include "decode/etm_shortcut.h"

/* Runs @draft up to and including a waypoint in the same function, if it can. */
static bool add_block(struct tmk_etm_path *path, struct tmk_shortcut *draft,
		      struct tmk_a64_insn *insn)
{
	struct tmk_flow *flow = &path->flow;
	u64 ip = draft->next, count;
	const struct tmk_code *code;
	u16 function;

	code = tmk_flow_summable_code(flow, ip, &function);
	if (!code)
		return false;
	count = tmk_etm_path_scan(path, code, ip, UINT8_MAX, insn);
	draft->next += count * A64_SIZE;
	return insn->kind != TMK_A64_PLAIN &&
	       flow->chunk->switch_ip - ip >= count * A64_SIZE &&
	       tmk_shortcut_run(draft, flow->sums, function, count);
}

static bool add_atom(struct tmk_etm_path *path, struct tmk_shortcut *draft,
		     bool taken)
{
	struct tmk_a64_insn insn;

	if (!add_block(path, draft, &insn) ||
	    insn.kind == TMK_A64_EXCEPTION_RETURN ||
	    (!taken && insn.kind >= TMK_A64_JUMP))
		return false;
	if ((insn.kind == TMK_A64_CALL || insn.kind == TMK_A64_INDIRECT_CALL) &&
	    !tmk_shortcut_call(draft, draft->next))
		return false;
	draft->is_open = insn.kind >= TMK_A64_INDIRECT;
	if (!draft->is_open && taken && insn.kind >= TMK_A64_CONDITIONAL)
		draft->next += ((s64)insn.distance - 1) * A64_SIZE;
	return true;
}

/* A pattern has the atoms, and a one above them. */
static const struct tmk_shortcut *build(struct tmk_etm_path *path, u32 pattern)
{
	struct tmk_shortcut *shortcut =
		tmk_shortcut_add(&path->flow.cursor->shortcuts, path->ip,
				 tmk_shortcut_tag(path->flow.sums, pattern));
	struct tmk_shortcut draft = *shortcut;

	draft.next = path->ip;
	while (pattern > 1 && !draft.is_open &&
	       add_atom(path, &draft, pattern & 1)) {
		pattern >>= 1;
		draft.rest = pattern;
		*shortcut = draft;
	}
	return shortcut;
}

unsigned int tmk_etm_take_shortcut(struct tmk_etm_path *path, u64 atoms,
				   unsigned int count)
{
	u32 end = BIT(MIN(count, TMK_SHORTCUT_BRANCHES));
	u32 pattern = end | (atoms & (end - 1));
	struct tmk_flow *flow = &path->flow;
	struct tmk_sums *sums = flow->sums;
	const struct tmk_shortcut *shortcut =
		tmk_shortcut_find(&flow->cursor->shortcuts, path->ip,
				  tmk_shortcut_tag(sums, pattern));

	if (!shortcut->tag)
		shortcut = build(path, pattern);
	if (!shortcut->piece_count || !tmk_shortcut_has_room(&sums->tail))
		return 0;
	tmk_shortcut_take(shortcut, sums, &sums->tail, sums->by_function);
	for (u8 i = 0; path->has_return_stack && i < shortcut->call_count; i++)
		tmk_etm_path_call(path, path->ip + shortcut->returns[i]);
	path->ip = shortcut->next;
	path->place = shortcut->is_open ? TMK_ETM_BRANCHED : TMK_ETM_FOLLOWED;
	if (shortcut->is_open)
		path->last_branch = path->ip - A64_SIZE;
	return __builtin_clz(shortcut->rest) - __builtin_clz(pattern);
}
