/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between the kernels, from 5.10 on. features.c detects them. */
#ifndef TMK_COMPAT_H
#define TMK_COMPAT_H

#include <linux/ftrace.h>
#include <linux/mm.h>
#include <linux/sched.h>

#include "features.h"

#ifndef TMK_HAS_VM_FLAGS_SET
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#endif

#ifdef TMK_HAS_RENAMED_STATE
#define tmk_task_state(task) READ_ONCE((task)->__state)
#else
#define tmk_task_state(task) READ_ONCE((task)->state)
#endif

/* Before Linux 5.15 and 6.1, such a task is in TASK_UNINTERRUPTIBLE. */
#ifndef TASK_RTLOCK_WAIT
#define TASK_RTLOCK_WAIT 0
#endif
#ifndef TASK_FROZEN
#define TASK_FROZEN 0
#endif

#ifdef TMK_HAS_PREV_STATE
#define TMK_SWITCH_PROTO(next, state) \
	struct task_struct *next, unsigned int state
#define tmk_prev_state(prev, state) (state)
#else
#define TMK_SWITCH_PROTO(next, state) struct task_struct *next
#define tmk_prev_state(prev, state) tmk_task_state(prev)
#endif

#ifdef TMK_HAS_GROUP_DEAD
#define TMK_EXIT_PROTO(task) struct task_struct *task, bool group_dead
#else
#define TMK_EXIT_PROTO(task) struct task_struct *task
#endif

#ifdef TMK_HAS_WIDE_CLONE_FLAGS
#define TMK_CLONE_FLAGS_TYPE u64
#else
#define TMK_CLONE_FLAGS_TYPE unsigned long
#endif

#ifdef TMK_HAS_FTRACE_REGS
#define TMK_FTRACE_REGS ftrace_regs
#else
#define TMK_FTRACE_REGS pt_regs
#endif

/* Without this flag, older kernels call the hook through a helper. */
#ifndef TMK_HAS_RECURSION_SAFE
#define FTRACE_OPS_FL_RECURSION_SAFE 0
#endif

/* It is not always exported. An empty filter takes no memory. */
#ifndef TMK_HAS_FREE_FILTER
#define ftrace_free_filter(ops) ftrace_set_filter(ops, NULL, 0, 1)
#endif

/* Linux 5.10 does not export what set_active_memcg() needs for interrupts. */
#ifdef CONFIG_MEMCG
#define tmk_set_active_memcg(memcg) xchg(&current->active_memcg, memcg)
#else
#define tmk_set_active_memcg(memcg) set_active_memcg(memcg)
#endif

#ifdef TMK_HAS_PCPU_HOT
#define TMK_X86_CURRENT_TASK pcpu_hot.current_task
#else
#define TMK_X86_CURRENT_TASK current_task
#endif

#ifdef TMK_HAS_IRQ_COUNTS
#define TMK_X86_NMI_COUNT irq_stat.counts[IRQ_COUNT_NMI]
#else
#define TMK_X86_NMI_COUNT irq_stat.__nmi_count
#endif

#endif
