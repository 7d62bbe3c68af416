// SPDX-License-Identifier: GPL-2.0-only
#include "model/kernel_names.h"

#include <elf.h>
#include <fnmatch.h>

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

#define ARRIVED (TMK_ZONE_ARRIVAL | TMK_ZONE_BODY)
#define DEPARTING (TMK_ZONE_BODY | TMK_ZONE_DEPARTURE)
#define CROSSING \
	(TMK_ZONE_DEPARTURE | TMK_ZONE_ARRIVAL | TMK_ZONE_CONTEXT_AHEAD)

#define MORE_AMBIGUOUS "more samples near a switch will be ambiguous"
#define NO_VECTORS "a trace will not show where an interrupt begins"

/* The names come from many versions and configurations, so every kernel lacks some. */
const struct tmk_kernel_name tmk_kernel_names[] = {
	/* The scheduler */
	{ NAMES("schedule", "preempt_schedule_irq"), TMK_ZONE_BODY,
	  .irq = TMK_IN_RT_SCHEDULER },
	{ NAMES("schedule_idle", "do_idle"), TMK_ZONE_BODY,
	  .irq = TMK_IN_TASK },
	{ NAMES("schedule_timeout"), .zones = TMK_ZONE_BODY },
	{ NAMES("__schedule"), TMK_ZONE_ANY, TMK_FN_SCHEDULE,
	  TMK_IN_RT_SCHEDULER, .loss = MORE_AMBIGUOUS, .machine = EM_AARCH64 },
	{ NAMES("context_switch"), .zones = TMK_ZONE_ANY },

	/* Before a switch */
	{ NAMES("__traceiter_sched_switch", "prepare_task_switch",
		"__perf_event_task_sched_out", "perf_event_context_sched_out",
		"check_and_switch_context", "cpu_do_switch_mm",
		"switch_mm_irqs_off", "perf_cgroup_switch", "fpsimd_save",
		"fpsimd_save_state", "fpsimd_save_user_state",
		"tls_preserve_current_state"),
	  .zones = DEPARTING },
	{ NAMES("ptrauth_keys_install_user"),
	  .zones = DEPARTING | TMK_ZONE_CONTEXT_AHEAD },
	{ NAMES("fpsimd_thread_switch", "tls_thread_switch",
		"hw_breakpoint_thread_switch", "__switch_to_asm"),
	  .zones = TMK_ZONE_DEPARTURE },
	{ NAMES("ssbs_thread_switch", "mte_thread_switch", "gcs_thread_switch"),
	  .zones = TMK_ZONE_DEPARTURE | TMK_ZONE_CONTEXT_AHEAD },

	/* __switch_to() calls these after writing CONTEXTIDR. They may have other callers. */
	{ NAMES("spectre_v4_enable_task_mitigation",
		"spectre_v4_mitigations_off", "cpu_mitigations_off",
		"erratum_1418040_thread_switch", "cntkctl_thread_switch",
		"update_cntkctl_el1", "this_cpu_has_cap",
		"is_affected_midr_range", "is_affected_midr_range_list",
		"update_sctlr_el1", "mte_update_sctlr_user",
		"mte_check_tfsr_el1"),
	  .zones = TMK_ZONES_UNKNOWN | TMK_ZONE_CONTEXT_AHEAD },

	/* The switch, and what follows it */
	{ NAMES("__switch_to"), CROSSING, TMK_FN_SWITCH_TO, TMK_IN_RT_SCHEDULER,
	  .loss = "there will be no address rule" },
	{ NAMES("cpu_switch_to"), CROSSING, TMK_FN_CPU_SWITCH_TO,
	  .loss = MORE_AMBIGUOUS, .machine = EM_AARCH64 },
	{ NAMES("ret_from_fork"), ARRIVED, TMK_FN_RET_FROM_FORK, TMK_IN_TASK,
	  .loss = MORE_AMBIGUOUS, .machine = EM_AARCH64 },
	{ NAMES("schedule_tail"), ARRIVED, TMK_FN_SCHEDULE_TAIL, TMK_IN_TASK,
	  .loss = MORE_AMBIGUOUS, .machine = EM_AARCH64 },
	{ NAMES("finish_task_switch"), ARRIVED, TMK_FN_FINISH,
	  TMK_IN_RT_SCHEDULER, .loss = MORE_AMBIGUOUS },
	{ NAMES("ret_from_fork_asm", "__perf_event_task_sched_in",
		"perf_event_context_sched_in"),
	  .zones = ARRIVED },

	/* ftrace, on its way to the module's hook */
	{ NAMES("ftrace_caller", "ftrace_regs_caller", "ftrace_common",
		"ftrace_call", "hash_contains_ip", "ftrace_lookup_ip",
		"__ftrace_lookup_ip", "ftrace_ops_no_ops", "ftrace_graph_call",
		"ftrace_common_return", "ftrace_ops_test",
		"ftrace_ops_assist_func"),
	  .zones = ARRIVED | TMK_ZONE_TRACER },
	{ NAMES("ftrace_ops_list_func", "arch_ftrace_ops_list_func"),
	  ARRIVED | TMK_ZONE_TRACER, .fn = TMK_FN_FTRACE_LIST },

	/* Debug options and errata make any code call these. */
	{ NAMES("preempt_count_add", "preempt_count_sub",
		"debug_smp_processor_id", "check_preemption_disabled",
		"__this_cpu_preempt_check", "rcu_is_watching",
		"arch_timer_read_cntvct_el0", "arm64_858921_read_cntvct_el0",
		"fsl_a008585_read_cntvct_el0", "hisi_161010101_read_cntvct_el0",
		"sun50i_a64_read_cntvct_el0"),
	  .zones = TMK_ZONE_ANY },
	{ NAMES("kasan_report", "kcsan_init", "__sanitizer_cov_trace_pc"),
	  .fn = TMK_FN_SANITIZER },
	{ NAMES("__stack_chk_fail"), .fn = TMK_FN_STACK_FAIL },

	/* A task's own work */
	{ NAMES("do_notify_resume", "irqentry_exit_to_user_mode",
		"exit_to_user_mode_loop", "exit_to_user_mode_prepare",
		"cpu_do_idle", "default_idle_call", "default_idle",
		"pv_native_safe_halt", "cpuidle_enter_state", "do_syscall_64",
		"el0_svc*", "do_el0_svc", "invoke_syscall"),
	  .irq = TMK_IN_TASK },
	{ NAMES("__arm64_sys_*", "__x64_sys_*"), .irq = TMK_IN_TASK,
	  .probe = TMK_PROBE_ELSEWHERE },
	{ NAMES("rt_spin_lock"), .fn = TMK_FN_RT_LOCK },

	/* Interrupts */
	{ NAMES("gic_handle_irq", "do_interrupt_handler", "irq_enter_rcu",
		"irq_exit_rcu", "__irq_exit_rcu", "tick_irq_enter",
		"tick_check_oneshot_broadcast_this_cpu", "tick_nohz_irq_exit",
		"handle_percpu_devid_irq", "handle_fasteoi_irq",
		"handle_edge_irq", "generic_handle_domain_irq",
		"handle_irq_desc", "__irq_resolve_mapping", "gic_eoi_irq",
		"gic_eoimode1_eoi_irq", "hrtimer_interrupt",
		"arch_timer_handler_*", "ipi_handler", "do_handle_IPI",
		"__sysvec_*", "__common_interrupt", "__traceiter_irq_handler_*",
		"tmk_irq_entry", "tmk_irq_exit", "tmk_vector_*"),
	  .irq = TMK_IN_IRQ },
	{ NAMES("el1h_64_irq*", "el0t_64_irq*", "el1_interrupt",
		"el0_interrupt", "__el0_irq_handler_common", "el1_irq",
		"el0_irq", "sysvec_*", "common_interrupt"),
	  .irq = TMK_IN_IRQ_FRAME },
	{ NAMES("ct_nmi_enter", "ct_nmi_exit", "ct_irq_enter", "ct_irq_exit",
		"rcu_nmi_enter", "rcu_nmi_exit"),
	  .irq = TMK_IN_IRQ_EDGE },
	{ NAMES("__traceiter_softirq_e*", "tmk_softirq_e*", "net_rx_action"),
	  .irq = TMK_IN_SOFTIRQ },
	/* Where there are both, the second only calls the first. */
	{ NAMES("handle_softirqs", "__do_softirq"), .fn = TMK_FN_SOFTIRQ_LOOP,
	  .loss = "a trace will not show where a softirq begins" },
	{ NAMES("irq_entries_start", "spurious_entries_start", "asm_sysvec_*",
		"asm_common_interrupt", "asm_spurious_interrupt"),
	  .irq = TMK_IN_IRQ_VECTOR, .loss = NO_VECTORS, .machine = EM_X86_64 },
	{ NAMES("asm_exc_nmi"), .irq = TMK_IN_NMI_VECTOR },
	{ NAMES("asm_exc_*", "asm_int80_emulation"),
	  .irq = TMK_IN_FAULT_VECTOR },
	/* The table has copies, against Spectre and Meltdown. */
	{ NAMES("vectors", "tramp_vectors", "__bp_harden_el1_vectors"),
	  .is_vector_table = true, .loss = NO_VECTORS, .machine = EM_AARCH64 },

	/* Other tracers' probes. The first row that matches decides. */
	{ NAMES("bpf_lsm_*", "security_*", "__ia32_sys_*", "do_sys_*", "vfs_*",
		"tcp_*", "udp_*", "inet_*", "inet6_*", "ip_*", "ip6_*", "nf_*",
		"sock_*", "blk_*", "ext4_*", "xfs_*", "btrfs_*", "nfs_*"),
	  .probe = TMK_PROBE_ELSEWHERE },
	{ NAMES("__register_ftrace_function*", "__ftrace_hash_rec_update*"),
	  .probe = TMK_PROBE_WATCHED },
	{ NAMES("*switch*", "*schedule*", "*ret_from_fork*", "*ftrace*",
		"*hash_contains_ip*", "*rcu_is_watching*", "*preempt_count*",
		"*smp_processor_id*", "*preemption_disabled*",
		"*preempt_check*", "*tmk_*"),
	  .probe = TMK_PROBE_ON_PATH },
	{}
};

struct prefix {
	const char *text;
	size_t length;
	const struct tmk_kernel_name *row;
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

/* No pattern in the index is shorter, and this rules out nearly all other names. */
#define BEGINNING_SIZE 7

static size_t hash_beginning(const char *name)
{
	u64 letters = 0;

	for (int i = 0; i < BEGINNING_SIZE && name[i]; i++)
		letters = letters << 8 | (u8)name[i];
	return tmk_hash(letters, TMK_BEGINNING_BITS);
}

static void add_row(struct tmk_kernel_index *index,
		    const struct tmk_kernel_name *row)
{
	for (const char *const *name = row->patterns; *name; name++) {
		struct prefix prefix = { *name, strcspn(*name, "*"), row };

		g_assert(prefix.length >= BEGINNING_SIZE);
		index->beginnings[hash_beginning(*name)] = true;
		if ((*name)[prefix.length])
			g_array_append_val(index->prefixes, prefix);
		else
			g_hash_table_insert(index->names, (char *)*name,
					    (void *)row);
	}
}

void tmk_kernel_index_init(struct tmk_kernel_index *index)
{
	const struct tmk_kernel_name *row;

	memset(index->beginnings, 0, sizeof(index->beginnings));
	index->names = g_hash_table_new(hash_name, equal_names);
	index->prefixes = tmk_array_new(struct prefix);
	for (row = tmk_kernel_names; row->patterns; row++)
		if (!row->probe || row->irq)
			add_row(index, row);
}

void tmk_kernel_index_deinit(struct tmk_kernel_index *index)
{
	g_hash_table_unref(index->names);
	g_array_unref(index->prefixes);
}

const struct tmk_kernel_name *
tmk_kernel_index_find(const struct tmk_kernel_index *index, const char *name)
{
	const struct tmk_kernel_name *row,
		*none = &tmk_kernel_names[ARRAY_SIZE(tmk_kernel_names) - 1];
	const struct prefix *prefix;

	if (!index->beginnings[hash_beginning(name)])
		return none;
	row = g_hash_table_lookup(index->names, name);
	tmk_array_for_each(prefix, index->prefixes)
		if (!row && *name == *prefix->text &&
		    !strncmp(name, prefix->text, prefix->length))
			row = prefix->row;
	return row ?: none;
}

const char *const *tmk_kernel_fn_names(enum tmk_kernel_fn fn)
{
	const struct tmk_kernel_name *row = tmk_kernel_names;

	while (row->patterns && row->fn != fn)
		row++;
	return row->patterns;
}

const struct tmk_symbol *tmk_kernel_fn_find(const GArray *symbols,
					    enum tmk_kernel_fn fn)
{
	const char *const *name = tmk_kernel_fn_names(fn);
	const struct tmk_symbol *symbol = NULL;

	while (!symbol && *name)
		symbol = tmk_symtab_named(symbols, *name++);
	return symbol;
}

enum tmk_probe_site tmk_kernel_probe_site(const char *name)
{
	const struct tmk_kernel_name *row;

	for (row = tmk_kernel_names; row->patterns; row++)
		for (int i = 0; row->probe && row->patterns[i]; i++)
			if (!fnmatch(row->patterns[i], name, 0))
				return row->probe;
	return TMK_PROBE_UNKNOWN;
}
