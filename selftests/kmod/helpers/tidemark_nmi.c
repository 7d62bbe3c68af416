// SPDX-License-Identifier: GPL-2.0-only
/*
 * Raises an NMI in each switch away from one task, which has to stay on CPU 0.
 * Of probes with the same priority the later one runs later, so load this during
 * a recording.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>

static int tid;
module_param(tid, int, 0444);

static struct tracepoint *sched_switch;

#ifdef CONFIG_X86
#include <asm/apic.h>
#include <asm/nmi.h>

static DEFINE_PER_CPU(bool, pending);

static int take_nmi(unsigned int type, struct pt_regs *regs)
{
	return this_cpu_xchg(pending, false) ? NMI_HANDLED : NMI_DONE;
}

static int source_open(void)
{
	return register_nmi_handler(NMI_LOCAL, take_nmi, 0, KBUILD_MODNAME);
}

static void source_close(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}

static void source_fire(void)
{
	this_cpu_write(pending, true);
	apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
	while (this_cpu_read(pending))
		cpu_relax();
}
#else
/* Without pseudo-NMIs the overflow is not handled until the switch is over. */
#define MAX_SPINS 100000

static struct perf_event *cycles;

static int source_open(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.pinned = true,
	};

	cycles = perf_event_create_kernel_counter(&attr, 0, NULL, NULL, NULL);
	return PTR_ERR_OR_ZERO(cycles);
}

static void source_close(void)
{
	perf_event_release_kernel(cycles);
}

/* Says that the running counters have overflowed. The PMU's handler clears that. */
static void source_fire(void)
{
	int spins = MAX_SPINS;

	write_sysreg(read_sysreg(pmcntenset_el0), pmovsset_el0);
	isb();
	while (read_sysreg(pmovsset_el0) && spins--)
		cpu_relax();
}
#endif

static void raise_nmi(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	if (prev->pid == tid)
		source_fire();
}

static void find_sched_switch(struct tracepoint *tp, void *data)
{
	if (!strcmp(tp->name, "sched_switch"))
		sched_switch = tp;
}

static int __init helper_init(void)
{
	int err;

	for_each_kernel_tracepoint(find_sched_switch, NULL);
	if (!sched_switch)
		return -EOPNOTSUPP;
	err = source_open();
	if (err)
		return err;
	err = tracepoint_probe_register_prio(sched_switch, raise_nmi, NULL,
					     INT_MIN);
	if (err)
		source_close();
	return err;
}
module_init(helper_init);

static void __exit helper_exit(void)
{
	tracepoint_probe_unregister(sched_switch, raise_nmi, NULL);
	tracepoint_synchronize_unregister();
	source_close();
}
module_exit(helper_exit);

MODULE_DESCRIPTION("NMIs for the selftests of tidemark");
MODULE_LICENSE("GPL");
