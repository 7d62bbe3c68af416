// SPDX-License-Identifier: GPL-2.0-only
#include "sched/nesting.h"

bool tmk_nesting_enter(struct tmk_irq_nesting *nesting, bool is_soft,
		       struct tmk_open_irq irq)
{
	bool is_whole;

	if (is_soft) {
		is_whole = !nesting->soft.name && !nesting->hard_count;
		nesting->knows_softirq = true;
		nesting->soft = irq;
		nesting->hard_count = 0;
		return is_whole;
	}
	/* Only an NMI can interrupt a hard interrupt, and no handler interrupts itself. */
	is_whole = nesting->hard_count < TMK_MAX_HARD_IRQS;
	for (int i = 0; i < nesting->hard_count; i++)
		is_whole &= nesting->hard[i].name != irq.name;
	if (!is_whole)
		nesting->hard_count = 0;
	nesting->hard[nesting->hard_count++] = irq;
	return is_whole;
}

struct tmk_open_irq tmk_nesting_exit(struct tmk_irq_nesting *nesting,
				     bool is_soft)
{
	struct tmk_open_irq irq = {};

	if (!is_soft)
		return nesting->hard_count ?
			       nesting->hard[--nesting->hard_count] :
			       irq;
	if (!nesting->hard_count)
		irq = nesting->soft;
	nesting->knows_softirq = true;
	nesting->soft.name = NULL;
	nesting->hard_count = 0;
	return irq;
}

/* If there is no room to keep the softirq, its exit will later seem to lack an entry. */
struct tmk_open_irq tmk_nesting_preempt(struct tmk_irq_nesting *nesting,
					const struct tmk_task *task)
{
	struct tmk_open_irq irq = nesting->soft;

	if (nesting->preempted_count == TMK_MAX_PREEMPTED_SOFTIRQS)
		nesting->preempted_count--;
	nesting->preempted[nesting->preempted_count++] =
		(struct tmk_preempted_softirq){ task, irq.name };
	nesting->soft.name = NULL;
	return irq;
}

bool tmk_nesting_resume(struct tmk_irq_nesting *nesting,
			const struct tmk_task *task, u64 time)
{
	for (int i = 0; i < nesting->preempted_count; i++) {
		struct tmk_preempted_softirq *kept = &nesting->preempted[i];

		if (kept->task != task)
			continue;
		nesting->soft = (struct tmk_open_irq){ kept->name, time };
		*kept = nesting->preempted[--nesting->preempted_count];
		return true;
	}
	return false;
}
