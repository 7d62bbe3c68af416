// SPDX-License-Identifier: GPL-2.0-only
/* Compiled to assembly only, to tell the plugin where a task keeps its ids. */
#include <linux/kbuild.h>
#include <linux/sched.h>

static void __used offsets(void)
{
	OFFSET(pid, task_struct, pid);
	OFFSET(tgid, task_struct, tgid);
#ifdef CPU_IN_TASK
	OFFSET(cpu, task_struct, cpu);
#else
	OFFSET(cpu, task_struct, thread_info.cpu);
#endif
}
