// SPDX-License-Identifier: GPL-2.0-only
/* Follows an arm64 kernel's own code from the switch to the module's hook. */
#include "arch/a64.h"
#include "switchmap/rule_draft.h"
#include "switchmap/switch_callees.h"

#define MAX_FUNCTION_SIZE (1 << 20)
#define MAX_CALL_DEPTH 4
/* A landing pad, and the two instructions that ftrace patches. */
#define FTRACE_SITE_INSNS 3

struct function {
	const struct tmk_symbol *symbol;
	const u8 *code;
	size_t count;
};

static bool load(const struct tmk_rule_draft *draft,
		 const struct tmk_symbol *symbol, struct function *function)
{
	struct tmk_cursor code;

	if (!symbol || symbol->end - symbol->start > MAX_FUNCTION_SIZE ||
	    (symbol->start | symbol->end) % A64_SIZE)
		return false;
	code = tmk_kernel_code(draft->kernel, symbol->start);
	*function = (struct function){
		.symbol = symbol,
		.code = code.pos,
		.count = (symbol->end - symbol->start) / A64_SIZE,
	};
	return code.pos && function->count &&
	       code.left >= function->count * A64_SIZE;
}

static struct tmk_a64_insn decode_at(const struct function *function,
				     size_t index)
{
	return tmk_a64_decode(insn_at(function->code, index));
}

static u64 target_of(const struct function *function, size_t index)
{
	s64 distance = decode_at(function, index).distance;

	return function->symbol->start + (index + distance) * A64_SIZE;
}

static bool calls(const struct function *function, size_t index,
		  const struct tmk_symbol *callee)
{
	return target_of(function, index) == callee->start;
}

/* The index of the only call to @callee, or -1. */
static ssize_t find_call(const struct function *function,
			 const struct tmk_symbol *callee)
{
	ssize_t found = -1;

	for (size_t i = 0; i < function->count; i++) {
		if (!calls(function, i, callee))
			continue;
		if (found >= 0)
			return -1;
		found = (ssize_t)i;
	}
	return found;
}

/* A flag for each instruction that can follow @from, up to a call to @stop. */
static bool *reach(const struct function *function, size_t from,
		   const struct tmk_symbol *stop)
{
	g_autoptr(GArray) pending = tmk_array_new(size_t);
	bool *reached = g_new0(bool, function->count);

	g_array_append_val(pending, from);
	for (size_t next = 0; next < pending->len; next++) {
		for (size_t i = g_array_index(pending, size_t, next);
		     i < function->count && !reached[i]; i++) {
			struct tmk_a64_insn insn = decode_at(function, i);
			size_t target = i + insn.distance;
			bool is_call = insn.kind == TMK_A64_CALL ||
				       insn.kind == TMK_A64_INDIRECT_CALL;

			reached[i] = true;
			if (stop && calls(function, i, stop))
				break;
			if (target != i && !is_call)
				g_array_append_val(pending, target);
			if (insn.kind >= TMK_A64_JUMP && !is_call)
				break;
		}
	}
	return reached;
}

static bool is_switch_fn(const struct tmk_rule_draft *draft,
			 const struct tmk_symbol *function)
{
	for (int fn = TMK_FN_NONE + 1; fn < TMK_SWITCH_FNS; fn++)
		if (draft->fns[fn] && draft->fns[fn]->start == function->start)
			return true;
	return false;
}

/* Adds to @found what the flagged instructions call, and what that calls. */
static void add_callees(const struct tmk_rule_draft *draft,
			const struct function *function, const bool *flagged,
			int depth, GHashTable *found)
{
	for (size_t i = 0; depth && i < function->count; i++) {
		u64 target = target_of(function, i);
		const struct tmk_symbol *callee;
		struct function inner;

		if ((flagged && !flagged[i]) ||
		    target - function->symbol->start <
			    function->count * A64_SIZE)
			continue;
		callee = tmk_symtab_at(draft->kernel->symbols, target);
		if (!callee ||
		    !strcmp(callee->name,
			    *tmk_kernel_fn_names(TMK_FN_STACK_FAIL)) ||
		    is_switch_fn(draft, callee) ||
		    GPOINTER_TO_INT(g_hash_table_lookup(found, callee)) >=
			    depth)
			continue;
		g_hash_table_insert(found, (void *)callee,
				    GINT_TO_POINTER(depth));
		if (load(draft, callee, &inner))
			add_callees(draft, &inner, NULL, depth - 1, found);
	}
}

static void add_zones(struct tmk_rule_draft *draft, GHashTable *functions,
		      u8 zones)
{
	GHashTableIter iter;
	void *function;

	g_hash_table_iter_init(&iter, functions);
	while (g_hash_table_iter_next(&iter, &function, NULL)) {
		struct tmk_rule_place *place =
			tmk_rule_draft_place(draft, function);

		place->zones |= zones;
		place->private_zones |= place->private_zones ? zones : 0;
	}
}

/*
 * A function that is called between the switch and the hook, such as
 * _raw_spin_unlock(), can run in the arrival as well as elsewhere. A kprobe on that
 * path runs unknown code.
 */
static void walk_arrival(struct tmk_rule_draft *draft,
			 const struct function *function, const bool *path)
{
	g_autoptr(GHashTable) callees = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < function->count; i++)
		if ((!path || path[i]) && IS_KPROBE(insn_at(function->code, i)))
			draft->rule->knows_arrival = false;
	add_callees(draft, function, path, MAX_CALL_DEPTH, callees);
	add_zones(draft, callees, TMK_ZONE_ARRIVAL);
}

static void walk_fn(struct tmk_rule_draft *draft, enum tmk_kernel_fn fn,
		    enum tmk_kernel_fn stop)
{
	g_autofree bool *path = NULL;
	struct function function;

	if (!load(draft, draft->fns[fn], &function))
		return;
	path = reach(&function, 0, draft->fns[stop]);
	if (fn == TMK_FN_FINISH)
		for (size_t i = FTRACE_SITE_INSNS; i < function.count; i++)
			path[i] = false;
	walk_arrival(draft, &function, path);
}

static u8 *refine(struct tmk_rule_draft *draft, const struct function *function)
{
	struct tmk_rule_place *place =
		tmk_rule_draft_place(draft, function->symbol);

	place->end = function->symbol->end;
	place->by_instruction =
		g_realloc(place->by_instruction, function->count);
	return place->by_instruction;
}

static bool has_whole_text(const struct tmk_kernel *kernel)
{
	const struct tmk_symbol *start =
		tmk_symtab_named(kernel->symbols, "_stext");
	const struct tmk_symbol *end =
		tmk_symtab_named(kernel->symbols, "_etext");

	return start && end &&
	       tmk_kernel_code(kernel, start->start).left >=
		       end->start - start->start;
}

static void mark_last_steps(struct tmk_rule_draft *draft,
			    const struct function *switch_to)
{
	g_autoptr(GHashTable) callees = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) common = g_hash_table_new(NULL, NULL);
	GHashTableIter iter;
	void *function;

	add_callees(draft, switch_to, NULL, MAX_CALL_DEPTH, callees);
	add_zones(draft, callees, TMK_ZONE_CONTEXT_AHEAD);
	if (!has_whole_text(draft->kernel))
		return;
	tmk_keep_private_callees(draft->kernel, switch_to->symbol, callees,
				 common);
	add_zones(draft, common, TMK_ZONE_COMMON);
	g_hash_table_iter_init(&iter, callees);
	while (g_hash_table_iter_next(&iter, &function, NULL))
		tmk_rule_draft_place(draft, function)->private_zones =
			TMK_ZONE_DEPARTURE | TMK_ZONE_CONTEXT_AHEAD;
}

static void split_cpu_switch_to(struct tmk_rule_draft *draft,
				const struct function *function, size_t msr)
{
	u8 *zones = refine(draft, function);

	for (size_t i = 0; i < function->count; i++)
		zones[i] = i > msr ?
				   TMK_ZONE_ARRIVAL :
				   TMK_ZONE_DEPARTURE | TMK_ZONE_CONTEXT_AHEAD;
	draft->rule->switch_ip = function->symbol->start + msr * A64_SIZE;
}

static void split_switch_to(struct tmk_rule_draft *draft,
			    const struct function *function, size_t call)
{
	g_autofree bool *before =
		reach(function, 0, draft->fns[TMK_FN_CPU_SWITCH_TO]);
	g_autofree bool *after = reach(function, call + 1, NULL);
	u8 *zones = refine(draft, function);

	/* After a tail call nothing comes back here. */
	if (decode_at(function, call).kind == TMK_A64_JUMP)
		memset(after, 0, function->count);
	for (size_t i = 0; i < function->count; i++)
		zones[i] =
			(after[i] ? TMK_ZONE_ARRIVAL : 0) |
			(before[i] || !after[i] ?
				 TMK_ZONE_DEPARTURE | TMK_ZONE_CONTEXT_AHEAD :
				 0);
	walk_arrival(draft, function, after);
}

static void split_schedule(struct tmk_rule_draft *draft,
			   const struct function *function, size_t call)
{
	const struct tmk_symbol *finish = draft->fns[TMK_FN_FINISH];
	g_autofree bool *path = reach(function, call + 1, finish);
	g_autofree bool *after = reach(function, call + 1, NULL);
	u8 *zones = refine(draft, function);

	for (size_t i = 0; i < function->count; i++) {
		if (path[i])
			zones[i] = path[call] ? TMK_ZONE_ANY : TMK_ZONE_ARRIVAL;
		else if (after[i] && !after[call])
			zones[i] = TMK_ZONE_BODY;
		else
			zones[i] = TMK_ZONE_BODY | TMK_ZONE_DEPARTURE;
	}
	walk_arrival(draft, function, path);
}

static ssize_t find_msr(const struct function *function)
{
	for (size_t i = 0; i < function->count; i++)
		if (IS_MSR_SP_EL0(insn_at(function->code, i)))
			return (ssize_t)i;
	return -1;
}

bool tmk_rule_read_arm64(struct tmk_rule_draft *draft)
{
	const struct tmk_symbol *const *fns = draft->fns;
	struct function cpu_switch_to, switch_to, schedule;
	ssize_t msr, call;

	if (!load(draft, fns[TMK_FN_CPU_SWITCH_TO], &cpu_switch_to) ||
	    !load(draft, fns[TMK_FN_SWITCH_TO], &switch_to))
		return false;
	msr = find_msr(&cpu_switch_to);
	call = find_call(&switch_to, cpu_switch_to.symbol);
	if (msr < 0 || call < 0)
		return false;

	mark_last_steps(draft, &switch_to);
	split_cpu_switch_to(draft, &cpu_switch_to, msr);
	split_switch_to(draft, &switch_to, call);
	if (fns[TMK_FN_FINISH] &&
	    load(draft, fns[TMK_FN_SCHEDULE], &schedule) &&
	    find_call(&schedule, fns[TMK_FN_FINISH]) >= 0) {
		call = find_call(&schedule, switch_to.symbol);
		if (call >= 0)
			split_schedule(draft, &schedule, call);
	}
	walk_fn(draft, TMK_FN_RET_FROM_FORK, TMK_FN_SCHEDULE_TAIL);
	walk_fn(draft, TMK_FN_SCHEDULE_TAIL, TMK_FN_FINISH);
	walk_fn(draft, TMK_FN_FINISH, TMK_FN_HOOK);
	walk_fn(draft, TMK_FN_FTRACE_LIST, TMK_FN_HOOK);
	walk_fn(draft, TMK_FN_HOOK, TMK_FN_FINISH);
	return true;
}
