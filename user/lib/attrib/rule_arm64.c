// SPDX-License-Identifier: GPL-2.0-only
/* Follows an arm64 kernel's own code from the switch to the module's hook. */
#include "attrib/rule_draft.h"

#define INSN_SIZE 4
#define MAX_FUNCTION_SIZE (1 << 20)
#define MAX_CALL_DEPTH 4
#define FILTER_SIZE 16384
/* A landing pad, and the two instructions that ftrace patches. */
#define FTRACE_SITE_INSNS 3

#define IS_B(insn) (((insn)&0xfc000000) == 0x14000000)
#define IS_BL(insn) (((insn)&0xfc000000) == 0x94000000)
#define IS_B_COND_OR_CBZ(insn) \
	(((insn)&0xff000000) == 0x54000000 || ((insn)&0x7e000000) == 0x34000000)
#define IS_TBZ(insn) (((insn)&0x7e000000) == 0x36000000)
/* br, ret and eret, with or without pointer authentication; not blr. */
#define IS_BR_OR_RET(insn) (((insn)&0xfe200000) == 0xd6000000)
#define IS_MSR_SP_EL0(insn) (((insn)&0xffffffe0) == 0xd5184100)
#define IS_KPROBE(insn) ((insn) == 0xd4200080)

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
	    (symbol->start | symbol->end) % INSN_SIZE)
		return false;
	code = tmk_kernel_code(draft->kernel, symbol->start);
	*function = (struct function){
		.symbol = symbol,
		.code = code.pos,
		.count = (symbol->end - symbol->start) / INSN_SIZE,
	};
	return code.pos && function->count &&
	       code.left >= function->count * INSN_SIZE;
}

static inline u32 insn_at(const u8 *code, size_t index)
{
	u32 insn;

	memcpy(&insn, code + index * INSN_SIZE, sizeof(insn));
	return le32toh(insn);
}

static s64 signed_field(u32 insn, int low, int bits)
{
	return (s32)(insn << (32 - low - bits)) >> (32 - bits);
}

/* In instructions. Zero if @insn is no direct branch. */
static s64 branch_distance(u32 insn)
{
	if (IS_B(insn) || IS_BL(insn))
		return signed_field(insn, 0, 26);
	if (IS_B_COND_OR_CBZ(insn))
		return signed_field(insn, 5, 19);
	return IS_TBZ(insn) ? signed_field(insn, 5, 14) : 0;
}

static u64 target_of(const struct function *function, size_t index)
{
	s64 distance = branch_distance(insn_at(function->code, index));

	return function->symbol->start + (index + distance) * INSN_SIZE;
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
			u32 insn = insn_at(function->code, i);
			size_t target = i + branch_distance(insn);

			reached[i] = true;
			if (stop && calls(function, i, stop))
				break;
			if (target != i && !IS_BL(insn))
				g_array_append_val(pending, target);
			if (IS_B(insn) || IS_BR_OR_RET(insn))
				break;
		}
	}
	return reached;
}

static bool has_role(const struct tmk_rule_draft *draft,
		     const struct tmk_symbol *function)
{
	for (int role = TMK_ROLE_NONE + 1; role < TMK_ROLES; role++)
		if (draft->roles[role] &&
		    draft->roles[role]->start == function->start)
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
			    function->count * INSN_SIZE)
			continue;
		callee = tmk_symtab_at(draft->kernel->symbols, target);
		if (!callee || !strcmp(callee->name, "__stack_chk_fail") ||
		    has_role(draft, callee) ||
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
	while (g_hash_table_iter_next(&iter, &function, NULL))
		tmk_rule_draft_place(draft, function)->zones |= zones;
}

/* Whatever the path calls is no proof of either side. */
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

static void walk_role(struct tmk_rule_draft *draft, enum tmk_role role,
		      enum tmk_role stop)
{
	g_autofree bool *path = NULL;
	struct function function;

	if (!load(draft, draft->roles[role], &function))
		return;
	path = reach(&function, 0, draft->roles[stop]);
	if (role == TMK_ROLE_FINISH)
		for (size_t i = FTRACE_SITE_INSNS; i < function.count; i++)
			path[i] = false;
	walk_arrival(draft, &function, path);
}

static u8 *refine(struct tmk_rule_draft *draft, const struct function *function)
{
	struct tmk_place *place = tmk_rule_draft_place(draft, function->symbol);

	place->end = function->symbol->end;
	place->by_instruction = g_malloc(function->count);
	return place->by_instruction;
}

struct call {
	const struct tmk_symbol *caller;
	const struct tmk_symbol *callee;
};

static void add_call(const struct tmk_rule_draft *draft, GHashTable *starts,
		     u64 from, u32 insn, GArray *calls)
{
	u64 to = from + signed_field(insn, 0, 26) * INSN_SIZE;
	struct call call;

	if (!IS_B(insn) && !IS_BL(insn))
		return;
	call.callee = g_hash_table_lookup(starts, &to);
	if (!call.callee)
		return;
	call.caller = tmk_symtab_at(draft->kernel->symbols, from);
	g_array_append_val(calls, call);
}

/* Every direct branch in the kernel to one of @functions from outside it. */
static GArray *find_callers(const struct tmk_rule_draft *draft,
			    GHashTable *functions)
{
	g_autoptr(GHashTable)
		starts = g_hash_table_new(g_int64_hash, g_int64_equal);
	GArray *found = tmk_array_new(struct call);
	const struct tmk_region *region;
	g_autofree bool *filter = g_new0(bool, FILTER_SIZE);
	GHashTableIter iter;
	void *key;

	g_hash_table_iter_init(&iter, functions);
	while (g_hash_table_iter_next(&iter, &key, NULL)) {
		const struct tmk_symbol *function = key;

		filter[function->start / INSN_SIZE % FILTER_SIZE] = true;
		g_hash_table_add(starts, key);
	}
	tmk_array_for_each(region, draft->kernel->text) {
		size_t count = region->size / INSN_SIZE;
		u32 base = region->address / INSN_SIZE;
		const u8 *code = region->bytes;

		/* Millions of instructions: the low bits rule out nearly all. */
		for (size_t i = 0; i < count; i++) {
			u32 insn = insn_at(code, i);

			if (G_UNLIKELY(filter[(base + i + insn) % FILTER_SIZE]))
				add_call(draft, starts,
					 region->address + i * INSN_SIZE, insn,
					 found);
		}
	}
	return found;
}

/* Leaves in @functions those that only @root and the others in it call. */
static void keep_private(const struct tmk_rule_draft *draft,
			 const struct tmk_symbol *root, GHashTable *functions)
{
	g_autoptr(GArray) edges = find_callers(draft, functions);
	const struct call *call;
	bool changed = true;

	while (changed) {
		changed = false;
		tmk_array_for_each(call, edges)
			if ((!call->caller ||
			     call->caller->start != root->start) &&
			    !g_hash_table_contains(functions, call->caller))
				changed |= g_hash_table_remove(functions,
							       call->callee);
	}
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
	GHashTableIter iter;
	void *function;

	add_callees(draft, switch_to, NULL, MAX_CALL_DEPTH, callees);
	add_zones(draft, callees, TMK_ZONE_CONTEXT_AHEAD);
	if (!has_whole_text(draft->kernel))
		return;
	keep_private(draft, switch_to->symbol, callees);
	g_hash_table_iter_init(&iter, callees);
	while (g_hash_table_iter_next(&iter, &function, NULL))
		tmk_rule_draft_place(draft, function)->zones =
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
	draft->rule->switch_ip = function->symbol->start + msr * INSN_SIZE;
}

static void split_switch_to(struct tmk_rule_draft *draft,
			    const struct function *function, size_t call)
{
	g_autofree bool *before =
		reach(function, 0, draft->roles[TMK_ROLE_CPU_SWITCH_TO]);
	g_autofree bool *after = reach(function, call + 1, NULL);
	u8 *zones = refine(draft, function);

	/* After a tail call nothing comes back here. */
	if (IS_B(insn_at(function->code, call)))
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
	const struct tmk_symbol *finish = draft->roles[TMK_ROLE_FINISH];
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
	const struct tmk_symbol *const *roles = draft->roles;
	struct function cpu_switch_to, switch_to, schedule;
	ssize_t msr, call;

	if (!load(draft, roles[TMK_ROLE_CPU_SWITCH_TO], &cpu_switch_to) ||
	    !load(draft, roles[TMK_ROLE_SWITCH_TO], &switch_to))
		return false;
	msr = find_msr(&cpu_switch_to);
	call = find_call(&switch_to, cpu_switch_to.symbol);
	if (msr < 0 || call < 0)
		return false;

	mark_last_steps(draft, &switch_to);
	split_cpu_switch_to(draft, &cpu_switch_to, msr);
	split_switch_to(draft, &switch_to, call);
	if (roles[TMK_ROLE_FINISH] &&
	    load(draft, roles[TMK_ROLE_SCHEDULE], &schedule) &&
	    find_call(&schedule, roles[TMK_ROLE_FINISH]) >= 0) {
		call = find_call(&schedule, switch_to.symbol);
		if (call >= 0)
			split_schedule(draft, &schedule, call);
	}
	walk_role(draft, TMK_ROLE_RET_FROM_FORK, TMK_ROLE_SCHEDULE_TAIL);
	walk_role(draft, TMK_ROLE_SCHEDULE_TAIL, TMK_ROLE_FINISH);
	walk_role(draft, TMK_ROLE_FINISH, TMK_ROLE_HOOK);
	walk_role(draft, TMK_ROLE_FTRACE_LIST, TMK_ROLE_HOOK);
	walk_role(draft, TMK_ROLE_HOOK, TMK_ROLE_FINISH);
	return true;
}
