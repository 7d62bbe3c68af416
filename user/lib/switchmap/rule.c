// SPDX-License-Identifier: GPL-2.0-only
#include "switchmap/rule.h"

#include <elf.h>

#include "switchmap/rule_draft.h"

#define ARRIVED (TMK_ZONE_ARRIVAL | TMK_ZONE_BODY)
#define DEPARTING (TMK_ZONE_BODY | TMK_ZONE_DEPARTURE)
#define CROSSING \
	(TMK_ZONE_DEPARTURE | TMK_ZONE_ARRIVAL | TMK_ZONE_CONTEXT_AHEAD)
#define LAST_STEPS (TMK_ZONE_DEPARTURE | TMK_ZONE_CONTEXT_AHEAD)
#define SHARED_LAST_STEPS (TMK_ZONES_UNKNOWN | TMK_ZONE_CONTEXT_AHEAD)
#define FTRACE (ARRIVED | TMK_ZONE_TRACER)
/*
 * What the scheduler's source says of its functions, in any build. A name
 * that a kernel lacks costs nothing.
 */
static const struct known_function {
	const char *name;
	u8 zones;
	u8 role;
} known_functions[] = {
	{ "schedule", TMK_ZONE_BODY, TMK_ROLE_NONE },
	{ "schedule_idle", TMK_ZONE_BODY, TMK_ROLE_NONE },
	{ "schedule_timeout", TMK_ZONE_BODY, TMK_ROLE_NONE },
	{ "preempt_schedule_irq", TMK_ZONE_BODY, TMK_ROLE_NONE },
	{ "do_idle", TMK_ZONE_BODY, TMK_ROLE_NONE },
	{ "__schedule", TMK_ZONE_ANY, TMK_ROLE_SCHEDULE },
	{ "context_switch", TMK_ZONE_ANY, TMK_ROLE_NONE },

	{ "__traceiter_sched_switch", DEPARTING, TMK_ROLE_NONE },
	{ "prepare_task_switch", DEPARTING, TMK_ROLE_NONE },
	{ "__perf_event_task_sched_out", DEPARTING, TMK_ROLE_NONE },
	{ "perf_event_context_sched_out", DEPARTING, TMK_ROLE_NONE },
	{ "check_and_switch_context", DEPARTING, TMK_ROLE_NONE },
	{ "cpu_do_switch_mm", DEPARTING, TMK_ROLE_NONE },
	{ "switch_mm_irqs_off", DEPARTING, TMK_ROLE_NONE },
	{ "perf_cgroup_switch", DEPARTING, TMK_ROLE_NONE },
	{ "fpsimd_save", DEPARTING, TMK_ROLE_NONE },
	{ "fpsimd_save_state", DEPARTING, TMK_ROLE_NONE },
	{ "fpsimd_save_user_state", DEPARTING, TMK_ROLE_NONE },
	{ "tls_preserve_current_state", DEPARTING, TMK_ROLE_NONE },
	{ "ptrauth_keys_install_user", DEPARTING | TMK_ZONE_CONTEXT_AHEAD,
	  TMK_ROLE_NONE },

	{ "fpsimd_thread_switch", TMK_ZONE_DEPARTURE, TMK_ROLE_NONE },
	{ "tls_thread_switch", TMK_ZONE_DEPARTURE, TMK_ROLE_NONE },
	{ "hw_breakpoint_thread_switch", TMK_ZONE_DEPARTURE, TMK_ROLE_NONE },
	{ "ssbs_thread_switch", LAST_STEPS, TMK_ROLE_NONE },
	{ "mte_thread_switch", LAST_STEPS, TMK_ROLE_NONE },
	{ "gcs_thread_switch", LAST_STEPS, TMK_ROLE_NONE },
	{ "__switch_to_asm", TMK_ZONE_DEPARTURE, TMK_ROLE_NONE },
	{ "__switch_to", CROSSING, TMK_ROLE_SWITCH_TO },
	{ "cpu_switch_to", CROSSING, TMK_ROLE_CPU_SWITCH_TO },

	{ "spectre_v4_enable_task_mitigation", SHARED_LAST_STEPS,
	  TMK_ROLE_NONE },
	{ "spectre_v4_mitigations_off", SHARED_LAST_STEPS, TMK_ROLE_NONE },
	{ "cpu_mitigations_off", SHARED_LAST_STEPS, TMK_ROLE_NONE },
	{ "erratum_1418040_thread_switch", SHARED_LAST_STEPS, TMK_ROLE_NONE },
	{ "cntkctl_thread_switch", SHARED_LAST_STEPS, TMK_ROLE_NONE },
	{ "update_cntkctl_el1", SHARED_LAST_STEPS, TMK_ROLE_NONE },
	{ "this_cpu_has_cap", SHARED_LAST_STEPS, TMK_ROLE_NONE },
	{ "is_affected_midr_range", SHARED_LAST_STEPS, TMK_ROLE_NONE },
	{ "is_affected_midr_range_list", SHARED_LAST_STEPS, TMK_ROLE_NONE },
	{ "update_sctlr_el1", SHARED_LAST_STEPS, TMK_ROLE_NONE },
	{ "mte_update_sctlr_user", SHARED_LAST_STEPS, TMK_ROLE_NONE },
	{ "mte_check_tfsr_el1", SHARED_LAST_STEPS, TMK_ROLE_NONE },

	{ "ret_from_fork", ARRIVED, TMK_ROLE_RET_FROM_FORK },
	{ "ret_from_fork_asm", ARRIVED, TMK_ROLE_NONE },
	{ "schedule_tail", ARRIVED, TMK_ROLE_SCHEDULE_TAIL },
	{ "finish_task_switch", ARRIVED, TMK_ROLE_FINISH },
	{ "__perf_event_task_sched_in", ARRIVED, TMK_ROLE_NONE },
	{ "perf_event_context_sched_in", ARRIVED, TMK_ROLE_NONE },

	{ "ftrace_caller", FTRACE, TMK_ROLE_NONE },
	{ "ftrace_regs_caller", FTRACE, TMK_ROLE_NONE },
	{ "ftrace_common", FTRACE, TMK_ROLE_NONE },
	{ "ftrace_call", FTRACE, TMK_ROLE_NONE },
	{ "hash_contains_ip", FTRACE, TMK_ROLE_NONE },
	{ "ftrace_lookup_ip", FTRACE, TMK_ROLE_NONE },
	{ "__ftrace_lookup_ip", FTRACE, TMK_ROLE_NONE },
	{ "ftrace_ops_no_ops", FTRACE, TMK_ROLE_NONE },
	{ "ftrace_graph_call", FTRACE, TMK_ROLE_NONE },
	{ "ftrace_common_return", FTRACE, TMK_ROLE_NONE },
	{ "ftrace_ops_test", FTRACE, TMK_ROLE_NONE },
	{ "ftrace_ops_assist_func", FTRACE, TMK_ROLE_NONE },
	{ "ftrace_ops_list_func", FTRACE, TMK_ROLE_FTRACE_LIST },
	{ "arch_ftrace_ops_list_func", FTRACE, TMK_ROLE_FTRACE_LIST },

	/* Debug options and errata make any code call these. */
	{ "preempt_count_add", TMK_ZONE_ANY, TMK_ROLE_NONE },
	{ "preempt_count_sub", TMK_ZONE_ANY, TMK_ROLE_NONE },
	{ "debug_smp_processor_id", TMK_ZONE_ANY, TMK_ROLE_NONE },
	{ "check_preemption_disabled", TMK_ZONE_ANY, TMK_ROLE_NONE },
	{ "__this_cpu_preempt_check", TMK_ZONE_ANY, TMK_ROLE_NONE },
	{ "rcu_is_watching", TMK_ZONE_ANY, TMK_ROLE_NONE },
	{ "arch_timer_read_cntvct_el0", TMK_ZONE_ANY, TMK_ROLE_NONE },
	{ "arm64_858921_read_cntvct_el0", TMK_ZONE_ANY, TMK_ROLE_NONE },
	{ "fsl_a008585_read_cntvct_el0", TMK_ZONE_ANY, TMK_ROLE_NONE },
	{ "hisi_161010101_read_cntvct_el0", TMK_ZONE_ANY, TMK_ROLE_NONE },
	{ "sun50i_a64_read_cntvct_el0", TMK_ZONE_ANY, TMK_ROLE_NONE },
};

/* A kernel with one of these calls into its run-time from everywhere. */
static const char *const sanitizers[] = {
	"kasan_report",
	"kcsan_init",
	"__sanitizer_cov_trace_pc",
};

/* The compiler adds suffixes such as .isra.0, which names ignore here. */
static unsigned int hash_name(const void *key)
{
	const char *name = key;
	unsigned int hash = 0;

	for (int i = 0; name[i] && name[i] != '.'; i++)
		hash = hash * 33 + name[i];
	return hash;
}

static gboolean equal_names(const void *a, const void *b)
{
	size_t length = strcspn(a, ".");

	return length == strcspn(b, ".") && !memcmp(a, b, length);
}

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
		      const struct known_function *known)
{
	u8 zones = known->zones;

	if (zones == FTRACE && !draft->is_only_tracer)
		zones |= TMK_ZONE_DEPARTURE;
	tmk_rule_draft_place(draft, symbol)->zones = zones;
	if (!strstr(symbol->name, ".cold") && !strstr(symbol->name, ".part"))
		draft->roles[known->role] = symbol;
}

/* Returns whether the kernel is free of sanitizers. */
static bool add_by_name(struct tmk_rule_draft *draft)
{
	g_autoptr(GHashTable) names = g_hash_table_new(hash_name, equal_names);
	const struct tmk_symbol *symbol;
	bool is_ordinary = true;
	void *known;

	for (size_t i = 0; i < ARRAY_SIZE(known_functions); i++)
		g_hash_table_insert(names, (char *)known_functions[i].name,
				    (void *)&known_functions[i]);
	for (size_t i = 0; i < ARRAY_SIZE(sanitizers); i++)
		g_hash_table_insert(names, (char *)sanitizers[i], NULL);

	tmk_array_for_each(symbol, draft->kernel->symbols) {
		if (!symbol->is_code || symbol->module ||
		    !g_hash_table_lookup_extended(names, symbol->name, NULL,
						  &known))
			continue;
		if (known)
			add_known(draft, symbol, known);
		else
			is_ordinary = false;
	}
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

/* A recorder that had no watch to ask for could only look once a second. */
bool tmk_rule_trusts_tracers(const struct tmk_hook_info *hook)
{
	return hook->is_watched || (hook->ftrace_alone && !hook->tells_states);
}

/* Then the hook has the same caller however many other users there are. */
static bool is_called_by_list(const struct tmk_rule_draft *draft)
{
	const struct tmk_symbol *list = draft->roles[TMK_ROLE_FTRACE_LIST];
	u64 caller = draft->hook->hook_caller;

	return list && caller >= list->start && caller < list->end;
}

/* On x86-64 __switch_to() calls much after the switch, so the list is open. */
static bool knows_arrival(const struct tmk_rule_draft *draft, int machine)
{
	const struct tmk_hook_info *hook = draft->hook;
	const struct tmk_symbol *caller =
		tmk_symtab_at(draft->kernel->symbols, hook->hook_caller);

	for (int role = TMK_ROLE_SCHEDULE; role < TMK_ROLES; role++)
		if (!draft->roles[role] && role != TMK_ROLE_FTRACE_LIST)
			return false;
	return machine == EM_AARCH64 && hook->is_ftrace &&
	       tmk_rule_trusts_tracers(hook) &&
	       (hook->is_watched || !is_called_by_list(draft)) && caller &&
	       g_hash_table_contains(draft->places, &caller->start);
}

/* Compilers differ in what they leave for ftrace's list function to call. */
static bool has_unread_list(const struct tmk_rule_draft *draft)
{
	const struct tmk_symbol *list = draft->roles[TMK_ROLE_FTRACE_LIST];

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
	if (!draft.roles[TMK_ROLE_SWITCH_TO])
		return;

	rule->grain = TMK_RULE_FUNCTIONS;
	add_own(&draft, draft.hook->probe, DEPARTING);
	if (draft.hook->has_end_stamp)
		draft.roles[TMK_ROLE_HOOK] =
			add_own(&draft, draft.hook->hook, ARRIVED);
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
