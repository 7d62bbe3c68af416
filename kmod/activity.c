// SPDX-License-Identifier: GPL-2.0-only
/* Records of wake-ups and interrupts, which a recording has to ask for. */
#include <linux/interrupt.h>
#include <linux/sched/task_stack.h>
#include <trace/events/irq.h>
#include <trace/events/sched.h>

#include "compat.h"
#include "internal.h"
#include "arch.h"
#include "ring.h"

static DEFINE_PER_CPU(bool, tmk_had_nmi);

/* Unlike sched_wakeup, this fires in the waker. */
static void tmk_wakeup_probe(void *data, struct task_struct *task)
{
	struct tmk_record_wakeup record = {
		.header = { TMK_RECORD_WAKEUP, sizeof(record) },
		.pid = task->tgid,
		.tid = task->pid,
		.waker_pid = current->tgid,
		.waker_tid = current->pid,
	};
	unsigned long flags;

	if (hardirq_count())
		record.header.flags = TMK_WAKEUP_BY_IRQ;
	else if (in_serving_softirq())
		record.header.flags = TMK_WAKEUP_BY_SOFTIRQ;
	local_irq_save(flags);
	record.stamp = tmk_arch_counter_stable();
	tmk_ring_write(&record, sizeof(record), record.stamp);
	local_irq_restore(flags);
}

static void tmk_sleep_probe(void *data, bool preempt, struct task_struct *prev,
			    TMK_SWITCH_PROTO(next, prev_state))
{
	struct tmk_record_sleep record = { .header = { TMK_RECORD_SLEEP,
						       sizeof(record) } };

	if (preempt || !tmk_task_state(prev) || !prev->mm ||
	    prev->flags & PF_KTHREAD)
		return;
	record.stamp = tmk_arch_counter_stable();
	record.user_ip = instruction_pointer(task_pt_regs(prev));
	tmk_ring_write(&record, sizeof(record), record.stamp);
}

static __always_inline void tmk_irq_write(enum tmk_record_type type, u32 kind,
					  u32 number, const char *name)
{
	struct tmk_record_irq record = {
		.header = { type, sizeof(record), kind },
		.number = number,
	};
	unsigned long flags;

	/* It may have interrupted another write to the ring. */
	if (in_nmi()) {
		this_cpu_write(tmk_had_nmi, true);
		return;
	}
	local_irq_save(flags);
	record.stamp = tmk_arch_counter_stable();
	if (name)
		strscpy(record.name, name, sizeof(record.name));
	if (tmk_arch_has_nmis() && this_cpu_xchg(tmk_had_nmi, false))
		record.header.flags |= TMK_IRQ_AFTER_NMI;
	tmk_ring_write(&record, sizeof(record), record.stamp);
	local_irq_restore(flags);
}

static void tmk_irq_entry(void *data, int irq, struct irqaction *action)
{
	tmk_irq_write(TMK_RECORD_IRQ_ENTRY, 0, irq, action->name);
}

static void tmk_irq_exit(void *data, int irq, struct irqaction *action, int ret)
{
	tmk_irq_write(TMK_RECORD_IRQ_EXIT, 0, irq, NULL);
}

static void tmk_softirq_entry(void *data, unsigned int number)
{
	tmk_irq_write(TMK_RECORD_IRQ_ENTRY, TMK_IRQ_SOFT, number, NULL);
}

static void tmk_softirq_exit(void *data, unsigned int number)
{
	tmk_irq_write(TMK_RECORD_IRQ_EXIT, TMK_IRQ_SOFT, number, NULL);
}

#ifdef CONFIG_X86
static void tmk_vector_entry(void *name, int vector)
{
	tmk_irq_write(TMK_RECORD_IRQ_ENTRY, 0, vector, name);
}

static void tmk_vector_exit(void *name, int vector)
{
	tmk_irq_write(TMK_RECORD_IRQ_EXIT, 0, vector, NULL);
}

/* Which of these a kernel has depends on its configuration. */
/* clang-format off */
#define TMK_ENTRY(name) { name "_entry", tmk_vector_entry, name }
#define TMK_EXIT(name) { name "_exit", tmk_vector_exit, name }
#endif

static const struct tmk_probe tmk_wakeup_probes[] = {
	{ "sched_waking", tmk_wakeup_probe },
	{ "sched_wakeup_new", tmk_wakeup_probe },
	{ "sched_switch", tmk_sleep_probe },
	{}
};

static const struct tmk_probe tmk_irq_probes[] = {
	{ "irq_handler_exit", tmk_irq_exit },
	{ "irq_handler_entry", tmk_irq_entry },
	{ "softirq_exit", tmk_softirq_exit },
	{ "softirq_entry", tmk_softirq_entry },
#ifdef CONFIG_X86
	TMK_EXIT("local_timer"), TMK_ENTRY("local_timer"),
	TMK_EXIT("reschedule"), TMK_ENTRY("reschedule"),
	TMK_EXIT("call_function"), TMK_ENTRY("call_function"),
	TMK_EXIT("call_function_single"), TMK_ENTRY("call_function_single"),
	TMK_EXIT("irq_work"), TMK_ENTRY("irq_work"),
	TMK_EXIT("x86_platform_ipi"), TMK_ENTRY("x86_platform_ipi"),
	TMK_EXIT("spurious_apic"), TMK_ENTRY("spurious_apic"),
	TMK_EXIT("error_apic"), TMK_ENTRY("error_apic"),
	TMK_EXIT("thermal_apic"), TMK_ENTRY("thermal_apic"),
	TMK_EXIT("threshold_apic"), TMK_ENTRY("threshold_apic"),
	TMK_EXIT("deferred_error_apic"), TMK_ENTRY("deferred_error_apic"),
#endif
	{}
};
/* clang-format on */

int tmk_activity_attach(u32 flags)
{
	int err = 0;

	check_trace_callback_type_sched_switch(tmk_sleep_probe);
	check_trace_callback_type_sched_waking(tmk_wakeup_probe);
	check_trace_callback_type_sched_wakeup_new(tmk_wakeup_probe);
	check_trace_callback_type_irq_handler_entry(tmk_irq_entry);
	check_trace_callback_type_irq_handler_exit(tmk_irq_exit);
	check_trace_callback_type_softirq_entry(tmk_softirq_entry);
	check_trace_callback_type_softirq_exit(tmk_softirq_exit);

	if (flags & TMK_START_WAKEUPS)
		err = tmk_probes_attach(tmk_wakeup_probes);
	if (err || !(flags & TMK_START_IRQS))
		return err;
	err = tmk_probes_attach(tmk_irq_probes);
	if (err)
		tmk_activity_detach(flags & ~TMK_START_IRQS);
	return err;
}

void tmk_activity_detach(u32 flags)
{
	if (flags & TMK_START_IRQS)
		tmk_probes_detach(tmk_irq_probes);
	if (flags & TMK_START_WAKEUPS)
		tmk_probes_detach(tmk_wakeup_probes);
}
