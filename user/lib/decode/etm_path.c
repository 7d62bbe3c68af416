// SPDX-License-Identifier: GPL-2.0-only
#include "decode/etm_path.h"

#define TRCIDR2_WFXMODE BIT(31)

/* An instruction that gets an atom, or else the end of a search for one. */
struct waypoint {
	struct tmk_a64_insn insn;
	u64 ip;
	bool is_missing; /* there is no code to read */
};

/* How many whole instructions @code has from @ip on. */
static u64 available(const struct tmk_etm_path *path,
		     const struct tmk_code *code, u64 ip)
{
	if (!code->bytes || path->is_a32)
		return 0;
	return MIN(tmk_minus(code->size, ip - code->start) / A64_SIZE,
		   (code->end - ip - 1) / A64_SIZE + 1);
}

u64 tmk_etm_path_scan(const struct tmk_etm_path *path,
		      const struct tmk_code *code, u64 ip, u64 limit,
		      struct tmk_a64_insn *last)
{
	u64 count = 0;

	limit = MIN(available(path, code, ip), limit);
	*last = (struct tmk_a64_insn){ TMK_A64_PLAIN, 0 };
	while (count < limit && last->kind == TMK_A64_PLAIN) {
		*last = tmk_a64_decode(
			insn_at(code->bytes + (ip - code->start), count++));
		if (last->kind == TMK_A64_WAIT && !path->traces_waits)
			last->kind = TMK_A64_PLAIN;
	}
	return count;
}

/* The first waypoint among @limit instructions, or else their end. */
static struct waypoint scan(struct tmk_etm_path *path, u64 limit)
{
	struct waypoint at = { .ip = path->ip };

	while (limit && !at.is_missing && at.insn.kind == TMK_A64_PLAIN) {
		u64 count = tmk_etm_path_scan(path,
					      tmk_flow_code(&path->flow, at.ip),
					      at.ip, limit, &at.insn);

		limit -= count;
		at.is_missing = !count;
		at.ip += (count - (at.insn.kind != TMK_A64_PLAIN)) * A64_SIZE;
	}
	return at;
}

static void run_until(struct tmk_etm_path *path, u64 end)
{
	if (end != path->ip)
		tmk_flow_add_a64(&path->flow, path->ip,
				 (end - path->ip) / A64_SIZE);
	path->ip = end;
	path->place = TMK_ETM_FOLLOWED;
}

static void lose_sight(struct tmk_etm_path *path, u64 ip)
{
	run_until(path, ip);
	tmk_flow_address(&path->flow, ip);
	path->place = TMK_ETM_NOWHERE;
	path->last_branch = 0;
	path->depth = 0;
}

void tmk_etm_path_flush(struct tmk_etm_path *path)
{
	if (path->place == TMK_ETM_TOLD && path->is_on &&
	    scan(path, 1).is_missing)
		lose_sight(path, path->ip);
}

void tmk_etm_path_break(struct tmk_etm_path *path)
{
	tmk_flow_break(&path->flow);
	path->place = TMK_ETM_NOWHERE;
	path->last_branch = 0;
}

static bool misfit(struct tmk_etm_path *path)
{
	tmk_etm_path_break(path);
	path->depth = 0;
	return false;
}

void tmk_etm_path_address(struct tmk_etm_path *path, u64 ip)
{
	tmk_etm_path_flush(path);
	if (path->place == TMK_ETM_FOLLOWED && path->ip != ip)
		tmk_flow_break(&path->flow);
	path->ip = ip;
	path->place = TMK_ETM_TOLD;
}

/* The unit leaves out the target of a branch that its return stack foretold. */
static bool find_place(struct tmk_etm_path *path)
{
	if (path->place >= TMK_ETM_TOLD)
		return true;
	if (path->place == TMK_ETM_NOWHERE)
		return false;
	if (!path->has_return_stack || !path->depth) {
		path->lost_returns += path->has_return_stack &&
				      !path->flow.muted;
		tmk_etm_path_break(path);
		return false;
	}
	path->depth--;
	path->ip = path->returns[--path->top % TMK_ETM_RETURNS];
	path->place = TMK_ETM_FOLLOWED;
	return true;
}

static const u8 branches[TMK_A64_KINDS] = {
	[TMK_A64_CONDITIONAL] = TMK_BRANCH_JUMP,
	[TMK_A64_JUMP] = TMK_BRANCH_JUMP,
	[TMK_A64_CALL] = TMK_BRANCH_CALL,
	[TMK_A64_INDIRECT] = TMK_BRANCH_INDIRECT,
	[TMK_A64_INDIRECT_CALL] = TMK_BRANCH_CALL,
	[TMK_A64_RETURN] = TMK_BRANCH_RETURN,
	[TMK_A64_EXCEPTION_RETURN] = TMK_BRANCH_RESUME,
};

static bool pass(struct tmk_etm_path *path, struct waypoint at, bool taken)
{
	enum tmk_a64_kind kind = at.insn.kind;

	if (at.is_missing) {
		lose_sight(path, at.ip);
		return true;
	}
	if (kind == TMK_A64_PLAIN || (!taken && kind >= TMK_A64_JUMP))
		return misfit(path);
	run_until(path, at.ip + A64_SIZE);
	if (taken)
		tmk_flow_branch(&path->flow, branches[kind]);
	if (branches[kind] == TMK_BRANCH_CALL)
		tmk_etm_path_call(path, path->ip);
	if (kind >= TMK_A64_INDIRECT) {
		path->last_branch = at.ip;
		path->place = TMK_ETM_BRANCHED;
	} else if (taken && kind >= TMK_A64_CONDITIONAL) {
		path->ip = at.ip + (s64)at.insn.distance * A64_SIZE;
	}
	return true;
}

bool tmk_etm_path_atom(struct tmk_etm_path *path, bool taken)
{
	return !find_place(path) || pass(path, scan(path, UINT64_MAX), taken);
}

bool tmk_etm_path_source(struct tmk_etm_path *path, u64 branch)
{
	while (find_place(path)) {
		struct waypoint at = scan(path, UINT64_MAX);

		if (!at.is_missing && at.ip > branch)
			return misfit(path);
		if (!pass(path, at, at.ip == branch))
			return false;
		if (at.ip == branch)
			return true;
	}
	path->ip = branch;
	return pass(path, scan(path, 1), true);
}

bool tmk_etm_path_exception(struct tmk_etm_path *path, u64 return_ip)
{
	tmk_etm_path_flush(path);
	if (find_place(path)) {
		struct waypoint at =
			scan(path, (return_ip - path->ip) / A64_SIZE);

		if (at.is_missing)
			lose_sight(path, at.ip);
		else if (at.insn.kind == TMK_A64_PLAIN)
			run_until(path, at.ip);
		else
			return misfit(path);
	}
	tmk_flow_interrupt(&path->flow);
	path->place = TMK_ETM_NOWHERE;
	return true;
}

void tmk_etm_path_count(struct tmk_etm_path *path, u64 count)
{
	struct waypoint at = { .is_missing = true };

	if (!count)
		return;
	if (find_place(path))
		at = scan(path, count - 1);
	if (!at.is_missing && at.insn.kind == TMK_A64_PLAIN)
		at = scan(path, count);
	else
		at.is_missing = true;

	if (at.is_missing) {
		tmk_etm_path_break(path);
		tmk_flow_count(&path->flow, path->ip, count);
		path->depth = 0;
	} else if (at.insn.kind >= TMK_A64_JUMP) {
		pass(path, at, true);
	} else {
		run_until(path, path->ip + count * A64_SIZE);
	}
	/* An address follows, whichever way the last instruction went. */
	path->place = TMK_ETM_NOWHERE;
}

void tmk_etm_path_init(struct tmk_etm_path *path, const struct tmk_chunk *chunk,
		       struct tmk_owner_cursor *cursor,
		       const struct tmk_etm_cpu *cpu)
{
	*path = (struct tmk_etm_path){
		.traces_waits = cpu->idr2 & TRCIDR2_WFXMODE,
		.has_return_stack = cpu->configr & TRCCONFIGR_RS,
	};
	tmk_flow_init(&path->flow, chunk, cursor, cpu->cpu);
}
