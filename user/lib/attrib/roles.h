/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's functions that show whether an interrupt is being handled. */
#ifndef TMK_ATTRIB_ROLES_H
#define TMK_ATTRIB_ROLES_H

#include "model/kernel.h"
#include "model/kernel_names.h"

struct tmk_roles;

struct tmk_roles *tmk_roles_create(const struct tmk_kernel *kernel,
				   int machine);
void tmk_roles_destroy(struct tmk_roles *roles);

enum tmk_irq_role tmk_role_at(const struct tmk_roles *roles, u64 address);

/* Without the kernel's symbols, nothing shows where a softirq begins. */
bool tmk_roles_know_softirqs(const struct tmk_roles *roles);

#endif
