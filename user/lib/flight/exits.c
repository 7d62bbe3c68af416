// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds every way out of a function: its returns, those of its cold part, and
 * those of the functions that it ends by jumping to. A function is open if it
 * also has a way out that cannot be followed, such as a jump through the PLT.
 */
#include "flight/sites.h"

/* Beyond these, the function counts as open, and callers are learnt as they call. */
#define MAX_PARTS 64
#define MAX_CALLERS 256

struct search {
	const struct tmk_program *program;
	const GArray *functions;
	GArray *sites;
	GArray *pending; /* u64: addresses that execution reaches */
	GHashTable *reached; /* the same, once they have been looked at */
	GHashTable *decoded; /* by struct tmk_part: its instructions, or NULL */
	unsigned int other_parts;
	bool is_open;
	struct tmk_error *err;
};

static bool is_cold(const struct tmk_symbol *symbol)
{
	return g_regex_match_simple("\\.cold(\\.\\d+)?$", symbol->name,
				    G_REGEX_RAW, 0);
}

static bool holds(const struct tmk_part *part, u64 address)
{
	return address >= part->start && address < part->end;
}

static const struct tmk_symbol *function_in(const struct search *s,
					    const struct tmk_part *part)
{
	const struct tmk_symbol *symbol;

	tmk_array_for_each(symbol, s->functions)
		if (holds(part, symbol->start))
			return symbol;
	return NULL;
}

static void reach(struct search *s, u64 address)
{
	if (g_hash_table_add(s->reached, GSIZE_TO_POINTER(address)))
		g_array_append_val(s->pending, address);
}

/*
 * A jump table or an unwinder may lead to any instruction, so all count as reached.
 * If the part holds data, that is not safe, and the function counts as open.
 */
static void reach_all(struct search *s, const struct tmk_part *part,
		      const GArray *insns)
{
	const struct tmk_insn *insn;

	tmk_array_for_each(insn, insns) {
		if (holds(part, insn->operand) && !part->has_handlers &&
		    insn->operand != part->start) {
			s->is_open = true;
			return;
		}
	}
	/* The padding at the end leads nowhere. */
	for (size_t i = insns->len, is_code = false; i--;) {
		insn = &g_array_index(insns, struct tmk_insn, i);
		is_code |= insn->kind != TMK_INSN_PLAIN;
		if (is_code)
			reach(s, insn->address);
	}
}

/*
 * An indirect jump with no frame on the stack may be a tail call. Otherwise it is a
 * switch statement.
 */
static bool has_indirect_jump(struct search *s, const GArray *insns)
{
	const struct tmk_insn *insn;
	bool found = false;

	tmk_array_for_each(insn, insns) {
		if (insn->kind != TMK_INSN_INDIRECT)
			continue;
		found = true;
		/* Without symbols, a cold part that only the table leads to is not found. */
		s->is_open |= s->program->is_stripped ||
			      !tmk_program_has_frame(s->program, insn->address);
	}
	return found;
}

/* A retpoline jumps by way of a return, which is then not the end of the call. */
static bool calls_itself_inside(const struct tmk_part *part,
				const GArray *insns)
{
	const struct tmk_insn *insn;

	tmk_array_for_each(insn, insns)
		if (insn->kind == TMK_INSN_CALL && holds(part, insn->target) &&
		    insn->target != part->start)
			return true;
	return false;
}

static const GArray *decode(struct search *s, const struct tmk_part *part)
{
	GArray *insns = NULL;

	if (g_hash_table_lookup_extended(s->decoded, part, NULL,
					 (void **)&insns))
		return insns;
	if (function_in(s, part) || s->other_parts++ < MAX_PARTS)
		insns = tmk_program_decode(s->program, part);
	g_hash_table_insert(s->decoded, (void *)part, insns);
	if (!insns)
		return NULL;
	s->is_open |= calls_itself_inside(part, insns);
	if (has_indirect_jump(s, insns) || part->has_handlers)
		reach_all(s, part, insns);
	return insns;
}

/* Whether a jump to @address runs into the probe at an entry. */
static bool is_entry(const struct search *s, u64 address)
{
	const struct tmk_symbol *symbol;

	tmk_array_for_each(symbol, s->functions)
		if (address >= symbol->start &&
		    address - symbol->start < TMK_GROUP_SIZE &&
		    address <= tmk_program_place(s->program, symbol->start) &&
		    !is_cold(symbol))
			return true;
	return false;
}

static int follow_branch(struct search *s, const struct tmk_insn *insn)
{
	reach(s, insn->target);
	if (!is_entry(s, insn->target))
		return 0;
	if (!insn->can_probe)
		return tmk_fail(
			s->err, EOPNOTSUPP,
			"the kernel cannot probe the jump to its entry at %#" PRIx64
			" in %s",
			insn->address, s->program->path);
	tmk_sites_add(s->sites, s->program, insn->address, TMK_ROLE_LOOP);
	return 0;
}

static int follow(struct search *s, const struct tmk_part *part,
		  const struct tmk_insn *insn)
{
	u64 next = insn->address + insn->size;

	if (insn->kind < TMK_INSN_JUMP && next < part->end)
		reach(s, next);
	else if (insn->kind == TMK_INSN_PLAIN ||
		 insn->kind == TMK_INSN_CONDITIONAL)
		s->is_open = true;
	if (insn->kind == TMK_INSN_CONDITIONAL || insn->kind == TMK_INSN_JUMP)
		return follow_branch(s, insn);
	if (insn->kind == TMK_INSN_RETURN && !insn->can_probe)
		s->is_open = true;
	else if (insn->kind == TMK_INSN_RETURN)
		tmk_sites_add(s->sites, s->program, insn->address,
			      TMK_ROLE_RETURN |
				      (function_in(s, part) ? 0 :
							      TMK_ROLE_SHARED));
	return 0;
}

static int visit(struct search *s, u64 address)
{
	const struct tmk_part *part = tmk_program_part_at(s->program, address);
	const GArray *insns = part ? decode(s, part) : NULL;
	const struct tmk_insn *insn = insns ? tmk_insn_at(insns, address) :
					      NULL;

	if (insn)
		return follow(s, part, insn);
	if (part && function_in(s, part))
		return tmk_fail(
			s->err, ENOEXEC,
			"%s in %s holds data or unknown instructions, so its returns cannot be found safely",
			function_in(s, part)->name, s->program->path);
	s->is_open = true;
	return 0;
}

static void add_callers(struct search *s, u64 function, GArray *returns)
{
	g_autoptr(GArray) callees = tmk_array_new(u64);
	g_autoptr(GArray) found = tmk_program_find_returns(
		s->program, g_array_append_val(callees, function));
	u64 entry = tmk_program_place(s->program, function);
	const u64 *address;

	tmk_array_for_each(address, found) {
		struct tmk_bpf_return known = { .address = *address - entry };
		u64 place = tmk_program_place(s->program, *address);

		if (!place || returns->len >= MAX_CALLERS)
			continue;
		tmk_sites_add(s->sites, s->program, place, TMK_ROLE_LANDING);
		g_array_append_val(returns, known);
	}
}

int tmk_sites_add_entries(GArray *sites, const struct tmk_program *program,
			  const GArray *functions, unsigned int roles,
			  struct tmk_error *err)
{
	const struct tmk_symbol *symbol;
	size_t before = sites->len;

	tmk_array_for_each(symbol, functions) {
		u64 place = tmk_program_place(program, symbol->start);

		if (is_cold(symbol))
			continue;
		if (!tmk_program_part_at(program, symbol->start))
			return tmk_fail(
				err, ENOEXEC,
				"%s in %s has no size, so it may not be a function",
				symbol->name, program->path);
		if (!place)
			return tmk_fail(
				err, EOPNOTSUPP,
				"the kernel cannot probe the first instruction of %s in %s",
				symbol->name, program->path);
		tmk_sites_add(sites, program, place, roles);
	}
	if (sites->len > before)
		return 0;
	return tmk_fail(err, EINVAL,
			"%s is a part of a function, with no entry",
			g_array_index(functions, struct tmk_symbol, 0).name);
}

static void free_insns(void *insns)
{
	if (insns)
		g_array_unref(insns);
}

static GHashTable *new_decoded(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, free_insns);
}

int tmk_sites_add_calls(GArray *sites, const struct tmk_program *program,
			const GArray *functions, GArray *returns,
			struct tmk_error *err)
{
	g_autoptr(GArray) pending = tmk_array_new(u64);
	g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) decoded = new_decoded();
	struct search s = { program, functions, sites, pending, reached,
			    decoded, 0,		false, err };
	const struct tmk_symbol *symbol;
	int ret = 0;

	tmk_array_for_each(symbol, functions) {
		const struct tmk_part *part =
			tmk_program_part_at(program, symbol->start);
		const GArray *insns = part ? decode(&s, part) : NULL;

		reach(&s, symbol->start);
		if (insns && is_cold(symbol))
			reach_all(&s, part, insns);
	}
	for (size_t i = 0; !ret && i < pending->len; i++)
		ret = visit(&s, g_array_index(pending, u64, i));
	tmk_array_for_each(symbol, functions) {
		/* Go's compiler makes no indirect tail calls. */
		s.is_open &= !tmk_program_is_go(program, symbol->start);
		if (!ret && s.is_open && !is_cold(symbol))
			add_callers(&s, symbol->start, returns);
	}
	return ret   ?:
		       tmk_sites_add_entries(
			       sites, program, functions,
			       TMK_ROLE_ENTRY | (s.is_open ? TMK_ROLE_OPEN : 0),
			       err);
}
