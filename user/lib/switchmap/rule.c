// SPDX-License-Identifier: GPL-2.0-only
#include "switchmap/rule.h"

#include <elf.h>

#include "switchmap/rule_draft.h"

struct tmk_rule_place *tmk_rule_draft_place(struct tmk_rule_draft *draft,
					    const struct tmk_symbol *function)
{
	struct tmk_rule_place *place =
		g_hash_table_lookup(draft->places, &function->start);

	if (!place) {
		place = g_new(struct tmk_rule_place, 1);
		*place = (struct tmk_rule_place){
			.start = function->start,
			.end = function->end,
			.zones = TMK_ZONES_UNKNOWN,
		};
		g_hash_table_add(draft->places, place);
	}
	return place;
}

static void add_known(struct tmk_rule_draft *draft,
		      const struct tmk_symbol *symbol,
		      const struct tmk_kernel_name *known)
{
	u8 zones = known->zones;

	if (zones & TMK_ZONE_TRACER && !draft->is_only_tracer)
		zones |= TMK_ZONE_DEPARTURE;
	tmk_rule_draft_place(draft, symbol)->zones = zones;
	if (!strstr(symbol->name, ".cold") && !strstr(symbol->name, ".part"))
		draft->fns[known->fn] = symbol;
}

/* Returns whether the kernel is free of sanitizers. */
static bool add_by_name(struct tmk_rule_draft *draft)
{
	const struct tmk_kernel_name *known;
	const struct tmk_symbol *symbol;
	struct tmk_kernel_index index;
	bool is_ordinary = true;

	tmk_kernel_index_init(&index);
	tmk_array_for_each(symbol, draft->kernel->symbols) {
		if (!symbol->is_code || symbol->module)
			continue;
		known = tmk_kernel_index_find(&index, symbol->name);
		is_ordinary &= known->fn != TMK_FN_SANITIZER;
		if (known->zones)
			add_known(draft, symbol, known);
	}
	tmk_kernel_index_deinit(&index);
	return is_ordinary;
}

static const struct tmk_symbol *add_own(struct tmk_rule_draft *draft,
					u64 address, u8 zones)
{
	const struct tmk_symbol *symbol =
		tmk_symtab_at(draft->kernel->symbols, address);

	if (!symbol || symbol->start != address)
		return NULL;
	tmk_rule_draft_place(draft, symbol)->zones = zones;
	return symbol;
}

/*
 * The module's watch notices another tracer at once. Without it the recorder looks
 * only once a second, which is trusted only in captures from before the watch
 * existed.
 */
bool tmk_rule_trusts_tracers(const struct tmk_hook_info *hook)
{
	return hook->is_watched || (hook->ftrace_alone && !hook->tells_states);
}

/*
 * If ftrace's list function calls the hook, the caller does not show whether ftrace
 * has other users.
 */
static bool is_called_by_list(const struct tmk_rule_draft *draft)
{
	const struct tmk_symbol *list = draft->fns[TMK_FN_FTRACE_LIST];
	u64 caller = draft->hook->hook_caller;

	return list && caller >= list->start && caller < list->end;
}

/*
 * Whether all functions between the switch and the hook are known. On x86-64 they
 * never are, since __switch_to() calls too many after the switch.
 */
static bool knows_arrival(const struct tmk_rule_draft *draft, int machine)
{
	const struct tmk_hook_info *hook = draft->hook;
	const struct tmk_symbol *caller =
		tmk_symtab_at(draft->kernel->symbols, hook->hook_caller);

	for (int fn = TMK_FN_SCHEDULE; fn < TMK_SWITCH_FNS; fn++)
		if (!draft->fns[fn] && fn != TMK_FN_FTRACE_LIST)
			return false;
	return machine == EM_AARCH64 && hook->is_ftrace &&
	       tmk_rule_trusts_tracers(hook) &&
	       (hook->is_watched || !is_called_by_list(draft)) && caller &&
	       g_hash_table_contains(draft->places, &caller->start);
}

/* What ftrace's list function calls depends on inlining, so its code must be read. */
static bool has_unread_list(const struct tmk_rule_draft *draft)
{
	const struct tmk_symbol *list = draft->fns[TMK_FN_FTRACE_LIST];

	return is_called_by_list(draft) &&
	       (draft->rule->grain != TMK_RULE_INSTRUCTIONS ||
		tmk_kernel_code(draft->kernel, list->start).left <
			list->end - list->start);
}

static void publish(struct tmk_rule_draft *draft)
{
	GHashTableIter iter;
	void *place;

	g_hash_table_iter_init(&iter, draft->places);
	while (g_hash_table_iter_next(&iter, &place, NULL))
		g_array_append_vals(draft->rule->places, place, 1);
	tmk_array_sort(draft->rule->places);
}

void tmk_rule_init(struct tmk_rule *rule, const struct tmk_kernel *kernel,
		   const struct tmk_sideband *sideband)
{
	g_autoptr(GHashTable) places = g_hash_table_new_full(
		g_int64_hash, g_int64_equal, g_free, NULL);
	struct tmk_rule_draft draft = {
		.rule = rule,
		.kernel = kernel,
		.hook = &sideband->hook,
		.places = places,
		.is_only_tracer = sideband->hook.ftrace_alone &&
				  sideband->machine == EM_AARCH64 &&
				  tmk_rule_trusts_tracers(&sideband->hook),
	};
	bool is_ordinary;

	*rule = (struct tmk_rule){ .places = tmk_array_new(
					   struct tmk_rule_place) };
	is_ordinary = add_by_name(&draft);
	if (!draft.fns[TMK_FN_SWITCH_TO])
		return;

	rule->grain = TMK_RULE_FUNCTIONS;
	add_own(&draft, draft.hook->probe, TMK_ZONE_BODY | TMK_ZONE_DEPARTURE);
	if (draft.hook->has_end_stamp)
		draft.fns[TMK_FN_HOOK] =
			add_own(&draft, draft.hook->hook,
				TMK_ZONE_ARRIVAL | TMK_ZONE_BODY);
	rule->knows_arrival = is_ordinary &&
			      knows_arrival(&draft, sideband->machine);
	if (sideband->machine == EM_AARCH64 ? tmk_rule_read_arm64(&draft) :
					      tmk_rule_read_x86(&draft))
		rule->grain = TMK_RULE_INSTRUCTIONS;
	rule->knows_arrival &= !has_unread_list(&draft);
	publish(&draft);
}

void tmk_rule_deinit(struct tmk_rule *rule)
{
	struct tmk_rule_place *place;

	if (!rule->places)
		return;
	tmk_array_for_each(place, rule->places)
		g_free(place->by_instruction);
	g_clear_pointer(&rule->places, g_array_unref);
}

u8 tmk_rule_zones(const struct tmk_rule *rule, u64 address)
{
	const struct tmk_rule_place *place;
	size_t count;

	if (rule->grain == TMK_RULE_OFF)
		return TMK_ZONES_BLIND;
	count = tmk_array_count_upto(rule->places, struct tmk_rule_place, start,
				     address);
	if (!count)
		return TMK_ZONES_UNKNOWN;
	place = &g_array_index(rule->places, struct tmk_rule_place, count - 1);
	if (address >= place->end)
		return TMK_ZONES_UNKNOWN;
	if (place->by_instruction)
		return place->by_instruction[(address - place->start) / 4];
	return place->private_zones ?: place->zones;
}
