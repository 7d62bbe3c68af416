// SPDX-License-Identifier: GPL-2.0-only
/*
 * Not a part of the module. Kbuild compiles this once with each PROBE_NAME, and
 * defines TMK_HAS_NAME if that works. Vendors backport, so versions do not tell.
 */
#include <linux/ftrace.h>
#include <linux/mm.h>
#include <linux/hardirq.h>
#include <linux/pid.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

static __used void probe(void)
{
#if defined(PROBE_VM_FLAGS_SET)
	vm_flags_set(NULL, 0);
#elif defined(PROBE_PREV_STATE)
	trace_sched_switch(false, current, current, 0);
#elif defined(PROBE_GROUP_DEAD)
	trace_sched_process_exit(current, false);
#elif defined(PROBE_WIDE_CLONE_FLAGS)
	check_trace_callback_type_task_newtask(
		(void (*)(void *, struct task_struct *, u64))NULL);
#elif defined(PROBE_FTRACE_REGS)
	ftrace_get_regs(NULL);
#elif defined(PROBE_RECURSION_SAFE)
	(void)FTRACE_OPS_FL_RECURSION_SAFE;
#elif defined(PROBE_RENAMED_STATE)
	(void)current->__state;
#elif defined(PROBE_PCPU_HOT)
	(void)&pcpu_hot;
#elif defined(PROBE_IRQ_COUNTS)
	(void)IRQ_COUNT_NMI;
#endif
}
