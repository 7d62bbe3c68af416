/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_TASK_H
#define TMK_TASK_H

#include <linux/sched.h>

#include "uapi/tidemark.h"

/* @flags are TMK_START_*. */
int tmk_task_attach(u32 flags);
void tmk_task_detach(void);

/* Describes @task as it is now. Preemption must be off. */
void tmk_task_describe(struct task_struct *task, enum tmk_record_type type,
		       struct tmk_record_task *record);

/* Writes a record about @task to this CPU's ring. */
void tmk_task_write(struct task_struct *task, enum tmk_record_type type);

#endif /* TMK_TASK_H */
