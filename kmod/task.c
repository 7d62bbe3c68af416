// SPDX-License-Identifier: GPL-2.0-only
/* Records of a task's life: birth, exec, new names, new cgroups and exit. */
#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <trace/events/cgroup.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "arch.h"
#include "compat.h"
#include "ring.h"
#include "internal.h"

/* A process with more threads is moved with one record. */
#define TMK_MAX_MOVED_THREADS 64

static u64 tmk_task_cgroup(struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	return cgroup_id(task_dfl_cgroup(task));
#else
	return 0;
#endif
}

void tmk_task_describe(struct task_struct *task, enum tmk_record_type type,
		       struct tmk_record_task *record)
{
	struct pid_namespace *ns;

	*record = (struct tmk_record_task){
		.header.type = type,
		.header.size = sizeof(*record),
		.header.flags = task->flags & PF_KTHREAD ? TMK_TASK_KTHREAD : 0,
		.stamp = tmk_arch_counter_stable(),
	};
	record->pid = task->tgid;
	record->tid = task->pid;
	strscpy_pad(record->comm, task->comm, sizeof(record->comm));

	rcu_read_lock();
	/* A reaped task has none, and NULL would mean the namespace of current. */
	ns = task_active_pid_ns(task);
	if (ns) {
		record->ns_pid = task_tgid_nr_ns(task, ns);
		record->ns_tid = task_pid_nr_ns(task, ns);
	}
	record->cgroup = tmk_task_cgroup(task);
	rcu_read_unlock();
}

/* Stamps are taken with interrupts off, which keeps each ring in order. */
static void tmk_task_event(struct task_struct *task, enum tmk_record_type type,
			   pid_t from_pid, pid_t from_tid, const char *comm,
			   u32 more_flags)
{
	struct tmk_record_task record;
	unsigned long flags;

	local_irq_save(flags);
	tmk_task_describe(task, type, &record);
	record.header.flags |= more_flags;
	record.from_pid = from_pid;
	record.from_tid = from_tid;
	if (comm)
		strscpy_pad(record.comm, comm, sizeof(record.comm));
	tmk_ring_write(&record, sizeof(record), record.stamp);
	local_irq_restore(flags);
}

void tmk_task_write(struct task_struct *task, enum tmk_record_type type)
{
	tmk_task_event(task, type, 0, 0, NULL, 0);
}

/* Unlike sched_process_fork, this one sees io_uring and vhost workers. */
static void tmk_task_fork(void *data, struct task_struct *task,
			  TMK_CLONE_FLAGS_TYPE clone_flags)
{
	tmk_task_event(task, TMK_RECORD_FORK, current->tgid, current->pid, NULL,
		       0);
}

static void tmk_task_exec(void *data, struct task_struct *task, pid_t old_tid,
			  struct linux_binprm *bprm)
{
	tmk_task_event(task, TMK_RECORD_EXEC, 0, old_tid, NULL, 0);
}

/* Fires before task->comm changes. */
static void tmk_task_rename(void *data, struct task_struct *task,
			    const char *comm)
{
	tmk_task_event(task, TMK_RECORD_RENAME, 0, 0, comm, 0);
}

static void tmk_task_exit(void *data, TMK_EXIT_PROTO(task))
{
	tmk_task_write(task, TMK_RECORD_EXIT);
}

#ifdef CONFIG_CGROUPS
static void tmk_task_moved(struct task_struct *task, struct cgroup *to,
			   u32 flags)
{
	/* Not so in a cgroup v1 hierarchy, nor for a task that is exiting. */
	if (task_dfl_cgroup(task) == to)
		tmk_task_event(task, TMK_RECORD_CGROUP, 0, 0, NULL, flags);
}

/* Fires after the move, and only once for a whole thread group. */
static void tmk_task_move(void *data, struct cgroup *to, const char *path,
			  struct task_struct *task, bool threadgroup)
{
	struct task_struct *thread;

	rcu_read_lock();
	if (!threadgroup)
		tmk_task_moved(task, to, 0);
	else if (get_nr_threads(task) > TMK_MAX_MOVED_THREADS &&
		 !(task->flags & PF_EXITING))
		tmk_task_moved(task, to, TMK_TASK_WHOLE_GROUP);
	else
		for_each_thread(task, thread)
			tmk_task_moved(thread, to, 0);
	rcu_read_unlock();
}
#endif

static const struct tmk_probe tmk_task_probes[] = {
	{ "task_newtask", tmk_task_fork },
	{ "sched_process_exec", tmk_task_exec },
	{ "task_rename", tmk_task_rename },
	{ "sched_process_exit", tmk_task_exit },
#ifdef CONFIG_CGROUPS
	{ "cgroup_attach_task", tmk_task_move },
#endif
	{}
};

int tmk_task_attach(void)
{
	check_trace_callback_type_task_newtask(tmk_task_fork);
	check_trace_callback_type_sched_process_exec(tmk_task_exec);
	check_trace_callback_type_task_rename(tmk_task_rename);
	check_trace_callback_type_sched_process_exit(tmk_task_exit);
#ifdef CONFIG_CGROUPS
	check_trace_callback_type_cgroup_attach_task(tmk_task_move);
#endif

	return tmk_probes_attach(tmk_task_probes);
}

void tmk_task_detach(void)
{
	tmk_probes_detach(tmk_task_probes);
}
