/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's functions that show whether an interrupt is being handled. */
#ifndef TMK_ATTRIB_ROLES_H
#define TMK_ATTRIB_ROLES_H

#include "model/kernel.h"

enum tmk_irq_role {
	TMK_IN_NONE,
	TMK_IN_TASK, /* it never runs in an interrupt */
	/* The same, but on PREEMPT_RT it may return into a softirq that was preempted. */
	TMK_IN_RT_SCHEDULER,
	TMK_IN_IRQ, /* it runs only in a hard interrupt */
	TMK_IN_IRQ_FRAME, /* the same, but what it calls last may be the task's work */
	TMK_IN_IRQ_EDGE, /* it serves NMIs and debug traps too */
	TMK_IN_SOFTIRQ,
	TMK_IN_SOFTIRQS, /* the loop over their handlers */
	/* Where the CPU enters the kernel. */
	TMK_IN_IRQ_VECTOR,
	TMK_IN_NMI_VECTOR,
	TMK_IN_FAULT_VECTOR,
};

struct tmk_roles;

struct tmk_roles *tmk_roles_create(const struct tmk_kernel *kernel,
				   int machine);
void tmk_roles_destroy(struct tmk_roles *roles);

enum tmk_irq_role tmk_role_at(const struct tmk_roles *roles, u64 address);

/* Without the kernel's symbols, nothing shows where a softirq begins. */
bool tmk_roles_know_softirqs(const struct tmk_roles *roles);

#endif
