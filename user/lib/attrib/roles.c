// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include "attrib/roles.h"
#include "model/symtab.h"

/* arm64 has one table of sixteen vectors, and copies of it against Spectre and Meltdown. */
#define VECTOR_SIZE 0x80
#define VECTOR_IRQ 1
#define VECTOR_FIQ 2
#define VECTOR_KINDS 4
#define ARM64_VECTORS (TMK_IN_FAULT_VECTOR + 1)

struct span {
	u64 start;
	u64 end;
	int role;
};

struct tmk_roles {
	GArray *spans;
	bool knows_softirqs;
};

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A star stands for any text. The compiler's suffixes are taken off first. */
static const char *const *const patterns[] = {
	[TMK_IN_TASK] = NAMES(
		"schedule_idle", "schedule_tail", "do_notify_resume",
		"irqentry_exit_to_user_mode", "exit_to_user_mode_loop",
		"exit_to_user_mode_prepare", "do_idle", "cpu_do_idle",
		"default_idle_call", "default_idle", "pv_native_safe_halt",
		"cpuidle_enter_state", "ret_from_fork", "__arm64_sys_*",
		"__x64_sys_*", "do_syscall_64", "el0_svc*", "do_el0_svc",
		"invoke_syscall"),
	[TMK_IN_RT_SCHEDULER] = NAMES("schedule", "__schedule",
				      "preempt_schedule_irq",
				      "finish_task_switch", "__switch_to"),
	[TMK_IN_IRQ] = NAMES(
		"gic_handle_irq", "do_interrupt_handler", "irq_enter_rcu",
		"irq_exit_rcu", "__irq_exit_rcu", "tick_irq_enter",
		"tick_check_oneshot_broadcast_this_cpu", "tick_nohz_irq_exit",
		"handle_percpu_devid_irq", "handle_fasteoi_irq",
		"handle_edge_irq", "generic_handle_domain_irq",
		"handle_irq_desc", "__irq_resolve_mapping", "gic_eoi_irq",
		"gic_eoimode1_eoi_irq", "hrtimer_interrupt",
		"arch_timer_handler_*", "ipi_handler", "do_handle_IPI",
		"__sysvec_*", "__common_interrupt", "__traceiter_irq_handler_*",
		"tmk_irq_entry", "tmk_irq_exit", "tmk_vector_*"),
	[TMK_IN_IRQ_FRAME] = NAMES("el1h_64_irq*", "el0t_64_irq*",
				   "el1_interrupt", "el0_interrupt",
				   "__el0_irq_handler_common", "el1_irq",
				   "el0_irq", "sysvec_*", "common_interrupt"),
	[TMK_IN_IRQ_EDGE] = NAMES("ct_nmi_enter", "ct_nmi_exit", "ct_irq_enter",
				  "ct_irq_exit", "rcu_nmi_enter",
				  "rcu_nmi_exit"),
	[TMK_IN_SOFTIRQ] = NAMES("__traceiter_softirq_e*", "tmk_softirq_e*",
				 "net_rx_action"),
	[TMK_IN_IRQ_VECTOR] = NAMES(
		"irq_entries_start", "spurious_entries_start", "asm_sysvec_*",
		"asm_common_interrupt", "asm_spurious_interrupt"),
	[TMK_IN_NMI_VECTOR] = NAMES("asm_exc_nmi"),
	[TMK_IN_FAULT_VECTOR] = NAMES("asm_exc_*", "asm_int80_emulation"),
	[ARM64_VECTORS] =
		NAMES("vectors", "tramp_vectors", "__bp_harden_el1_vectors"),
};

struct matcher {
	GHashTable *names;

	GArray *prefixes;
};

struct prefix {
	const char *text;
	size_t length;
	int role;
};

static void add_patterns(struct matcher *m, int role)
{
	for (const char *const *word = patterns[role]; word && *word; word++) {
		struct prefix prefix = { *word, strcspn(*word, "*"), role };

		if ((*word)[prefix.length])
			g_array_append_val(m->prefixes, prefix);
		else
			g_hash_table_insert(m->names, (char *)*word,
					    GINT_TO_POINTER(role));
	}
}

static int role_of(const struct matcher *m, const char *name)
{
	const struct prefix *prefix;
	char plain[64];
	int role;

	g_strlcpy(plain, name, MIN(sizeof(plain), strcspn(name, ".") + 1));
	role = GPOINTER_TO_INT(g_hash_table_lookup(m->names, plain));
	tmk_array_for_each(prefix, m->prefixes)
		if (!role && *plain == *prefix->text &&
		    !strncmp(plain, prefix->text, prefix->length))
			role = prefix->role;
	return role;
}

struct tmk_roles *tmk_roles_create(const struct tmk_kernel *kernel, int machine)
{
	/* Where there are both, the second only calls the first. */
	const struct tmk_symbol *loop =
		tmk_symtab_named(kernel->symbols, "handle_softirqs") ?:
			tmk_symtab_named(kernel->symbols, "__do_softirq");
	struct matcher m = { g_hash_table_new(g_str_hash, g_str_equal),
			     tmk_array_new(struct prefix) };
	bool is_rt = tmk_symtab_named(kernel->symbols, "rt_spin_lock");
	struct tmk_roles *roles = g_new(struct tmk_roles, 1);
	const struct tmk_symbol *symbol;

	*roles = (struct tmk_roles){ tmk_array_new(struct span), loop };
	for (size_t role = 0; role < ARRAY_SIZE(patterns); role++)
		add_patterns(&m, (int)role);
	tmk_array_for_each(symbol, kernel->symbols) {
		struct span span = { symbol->start, symbol->end,
				     symbol == loop ?
					     TMK_IN_SOFTIRQS :
					     role_of(&m, symbol->name) };

		if (span.role == TMK_IN_RT_SCHEDULER && !is_rt)
			span.role = TMK_IN_TASK;
		if (span.role && symbol->is_code &&
		    (span.role != ARM64_VECTORS || machine != EM_X86_64))
			g_array_append_val(roles->spans, span);
	}

	g_hash_table_unref(m.names);
	g_array_unref(m.prefixes);
	return roles;
}

void tmk_roles_destroy(struct tmk_roles *roles)
{
	g_array_unref(roles->spans);
	g_free(roles);
}

enum tmk_irq_role tmk_role_at(const struct tmk_roles *roles, u64 address)
{
	size_t count =
		tmk_array_count_upto(roles->spans, struct span, start, address);
	const struct span *span =
		count ? &g_array_index(roles->spans, struct span, count - 1) :
			NULL;
	u64 kind = address / VECTOR_SIZE % VECTOR_KINDS;

	if (!span || address >= span->end)
		return TMK_IN_NONE;
	if (span->role != ARM64_VECTORS)
		return span->role;
	return kind == VECTOR_IRQ || kind == VECTOR_FIQ ? TMK_IN_IRQ_VECTOR :
							  TMK_IN_FAULT_VECTOR;
}

bool tmk_roles_know_softirqs(const struct tmk_roles *roles)
{
	return roles->knows_softirqs;
}
