// SPDX-License-Identifier: GPL-2.0-only
/*
 * Raises an NMI in each switch away from one task. Of probes with the same
 * priority the later one runs later, so load this during a recording.
 */
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>
#include <asm/apic.h>
#include <asm/nmi.h>

static int tid;
module_param(tid, int, 0444);

static DEFINE_PER_CPU(bool, pending);
static struct tracepoint *sched_switch;

static int take_nmi(unsigned int type, struct pt_regs *regs)
{
	return this_cpu_xchg(pending, false) ? NMI_HANDLED : NMI_DONE;
}

static void raise_nmi(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	if (prev->pid != tid)
		return;
	this_cpu_write(pending, true);
	apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
	while (this_cpu_read(pending))
		cpu_relax();
}

static void find_sched_switch(struct tracepoint *tp, void *data)
{
	if (!strcmp(tp->name, "sched_switch"))
		sched_switch = tp;
}

static int __init nmi_init(void)
{
	int err;

	for_each_kernel_tracepoint(find_sched_switch, NULL);
	if (!sched_switch)
		return -EOPNOTSUPP;
	err = register_nmi_handler(NMI_LOCAL, take_nmi, 0, KBUILD_MODNAME);
	if (err)
		return err;
	err = tracepoint_probe_register_prio(sched_switch, raise_nmi, NULL,
					     INT_MIN);
	if (err)
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	return err;
}
module_init(nmi_init);

static void __exit nmi_exit(void)
{
	tracepoint_probe_unregister(sched_switch, raise_nmi, NULL);
	tracepoint_synchronize_unregister();
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
module_exit(nmi_exit);

MODULE_DESCRIPTION("NMIs for the selftests of tidemark");
MODULE_LICENSE("GPL");
