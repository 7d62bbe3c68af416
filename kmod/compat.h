/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between the kernel versions, from 6.1 on. */
#ifndef TMK_COMPAT_H
#define TMK_COMPAT_H

#include <linux/mm.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0) && \
	LINUX_VERSION_CODE < KERNEL_VERSION(6, 15, 0)
#define TMK_X86_CURRENT_TASK pcpu_hot.current_task
#else
#define TMK_X86_CURRENT_TASK current_task
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 16, 0)
#define TMK_EXIT_PROTO(task) struct task_struct *task
#else
#define TMK_EXIT_PROTO(task) struct task_struct *task, bool group_dead
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 18, 0)
#define TMK_CLONE_FLAGS_TYPE unsigned long
#else
#define TMK_CLONE_FLAGS_TYPE u64
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(7, 2, 0)
#define TMK_X86_NMI_COUNT irq_stat.__nmi_count
#else
#define TMK_X86_NMI_COUNT irq_stat.counts[IRQ_COUNT_NMI]
#endif

#endif /* TMK_COMPAT_H */
