// SPDX-License-Identifier: GPL-2.0-only
#include "source/etm_path.h"

#include "base/a64.h"

#define TRCIDR2_WFXMODE BIT(31)

/* What an instruction is to the trace. All but the first get an atom. */
enum step {
	STEP_PLAIN,
	STEP_ONWARD, /* a barrier or a wait: it goes on with the next */
	STEP_CONDITIONAL,
	STEP_JUMP,
	STEP_CALL,
	STEP_INDIRECT,
	STEP_INDIRECT_CALL,
	STEP_RETURN,
	STEP_RESUME,
	STEP_MISSING, /* there is no code to read */
};

struct waypoint {
	enum step step;
	u64 ip;
	s64 offset; /* of a direct branch, in instructions */
};

static enum step classify_system(const struct tmk_etm_path *path, u32 opcode)
{
	bool is_isb = (opcode & 0xfffff0ff) == 0xd50330df;
	bool is_tstart = (opcode & 0xffffffe0) == 0xd5233060;
	bool is_wait = (opcode & 0xffffffdf) == 0xd503205f ||
		       (opcode & 0xffffffc0) == 0xd5031000;

	if (is_isb || is_tstart || (is_wait && path->traces_waits))
		return STEP_ONWARD;
	return STEP_PLAIN;
}

static enum step classify_indirect(u32 opcode)
{
	switch (opcode >> 21 & 7) {
	case 1:
		return STEP_INDIRECT_CALL;
	case 2:
		return STEP_RETURN;
	case 4:
		return STEP_RESUME;
	default:
		return STEP_INDIRECT;
	}
}

static enum step classify(const struct tmk_etm_path *path, u32 opcode,
			  s64 *offset)
{
	/* Branches and system instructions share one group of encodings. */
	if ((opcode & 0x1c000000) != 0x14000000)
		return STEP_PLAIN;
	switch (opcode >> 24) {
	case 0x14 ... 0x17: /* B */
	case 0x94 ... 0x97: /* BL */
		*offset = signed_field(opcode, 0, 26);
		return opcode >> 31 ? STEP_CALL : STEP_JUMP;
	case 0x34 ... 0x35: /* CBZ, CBNZ */
	case 0xb4 ... 0xb5:
	case 0x54: /* B.cond, BC.cond */
		*offset = signed_field(opcode, 5, 19);
		return STEP_CONDITIONAL;
	case 0x36 ... 0x37: /* TBZ, TBNZ */
	case 0xb6 ... 0xb7:
		*offset = signed_field(opcode, 5, 14);
		return STEP_CONDITIONAL;
	case 0x74 ... 0x75: /* CB<cc> */
	case 0xf4 ... 0xf5:
		*offset = signed_field(opcode, 5, 9);
		return STEP_CONDITIONAL;
	case 0x55: /* RETAASPPC, RETABSPPC */
		return STEP_RETURN;
	case 0xd6 ... 0xd7: /* BR, BLR, RET, ERET, and with authentication */
		return classify_indirect(opcode);
	case 0xd5:
		return classify_system(path, opcode);
	default:
		return STEP_PLAIN;
	}
}

/* How many whole instructions @code has from @ip on. */
static u64 available(const struct tmk_etm_path *path,
		     const struct tmk_code *code, u64 ip)
{
	if (!code->bytes || path->is_a32)
		return 0;
	return MIN(tmk_minus(code->size, ip - code->start) / A64_SIZE,
		   (code->end - ip - 1) / A64_SIZE + 1);
}

/* The first waypoint among @limit instructions, or else their end. */
static struct waypoint scan(struct tmk_etm_path *path, u64 limit)
{
	struct waypoint at = { .ip = path->ip };

	while (limit) {
		const struct tmk_code *code = tmk_flow_code(&path->flow, at.ip);
		u64 count = MIN(available(path, code, at.ip), limit);

		if (!count)
			return (struct waypoint){ STEP_MISSING, at.ip, 0 };
		for (limit -= count; count--; at.ip += A64_SIZE) {
			u32 opcode =
				insn_at(code->bytes + (at.ip - code->start), 0);

			at.step = classify(path, opcode, &at.offset);
			if (at.step != STEP_PLAIN)
				return at;
		}
	}
	return at;
}

static void run_until(struct tmk_etm_path *path, u64 end)
{
	if (end != path->ip)
		tmk_flow_run_a64(&path->flow, path->ip,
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

void tmk_etm_path_settle(struct tmk_etm_path *path)
{
	if (path->place == TMK_ETM_TOLD && path->is_on &&
	    scan(path, 1).step == STEP_MISSING)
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
	tmk_etm_path_settle(path);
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
		tmk_etm_path_break(path);
		return false;
	}
	path->depth--;
	path->ip = path->returns[--path->top % TMK_ETM_RETURNS];
	path->place = TMK_ETM_FOLLOWED;
	return true;
}

static const u8 branches[STEP_MISSING] = {
	[STEP_CONDITIONAL] = TMK_BRANCH_JUMP,
	[STEP_JUMP] = TMK_BRANCH_JUMP,
	[STEP_CALL] = TMK_BRANCH_CALL,
	[STEP_INDIRECT] = TMK_BRANCH_JUMP,
	[STEP_INDIRECT_CALL] = TMK_BRANCH_CALL,
	[STEP_RETURN] = TMK_BRANCH_RETURN,
	[STEP_RESUME] = TMK_BRANCH_RESUME,
};

static bool pass(struct tmk_etm_path *path, struct waypoint at, bool taken)
{
	if (at.step == STEP_MISSING) {
		lose_sight(path, at.ip);
		return true;
	}
	if (at.step == STEP_PLAIN || (!taken && at.step > STEP_CONDITIONAL))
		return misfit(path);
	run_until(path, at.ip + A64_SIZE);
	if (taken)
		tmk_flow_branch(&path->flow, branches[at.step]);
	if (at.step == STEP_CALL || at.step == STEP_INDIRECT_CALL) {
		path->returns[path->top++ % TMK_ETM_RETURNS] = path->ip;
		path->depth = MIN(path->depth + 1, TMK_ETM_RETURNS);
	}
	if (at.step >= STEP_INDIRECT) {
		path->last_branch = at.ip;
		path->place = TMK_ETM_BRANCHED;
	} else if (taken && at.step != STEP_ONWARD) {
		path->ip = at.ip + at.offset * A64_SIZE;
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

		if (at.step != STEP_MISSING && at.ip > branch)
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
	tmk_etm_path_settle(path);
	if (find_place(path)) {
		struct waypoint at =
			scan(path, (return_ip - path->ip) / A64_SIZE);

		if (at.step == STEP_MISSING)
			lose_sight(path, at.ip);
		else if (at.step == STEP_PLAIN)
			run_until(path, at.ip);
		else
			return misfit(path);
	}
	tmk_flow_interrupt(&path->flow);
	path->place = TMK_ETM_NOWHERE;
	return true;
}

void tmk_etm_path_init(struct tmk_etm_path *path, const struct tmk_chunk *chunk,
		       struct tmk_batch *batch, const struct tmk_etm_cpu *cpu)
{
	*path = (struct tmk_etm_path){
		.traces_waits = cpu->idr2 & TRCIDR2_WFXMODE,
		.has_return_stack = cpu->configr & TRCCONFIGR_RS,
	};
	tmk_flow_init(&path->flow, chunk, batch, cpu->cpu);
}
