/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of forks, execs, exits, new names and new cgroups. */
#ifndef TMK_RECORD_MARKERS_TASKS_BPF_H
#define TMK_RECORD_MARKERS_TASKS_BPF_H

#include "record/markers_rings.bpf.h"

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

/* A task that has been reaped has no struct pid, and gets 0. */
static __always_inline __u32 innermost_id(struct pid *pid)
{
	struct upid *id =
		(void *)&pid->numbers + (__u64)BPF_CORE_READ(pid, level) *
						bpf_core_type_size(struct upid);

	return BPF_CORE_READ(id, nr);
}

static __always_inline void describe(struct task_struct *task,
				     enum tmk_record_type type,
				     struct tmk_record_task *record)
{
	*record = (struct tmk_record_task){
		.header = { type, sizeof(*record), 0 },
		.pid = BPF_CORE_READ(task, tgid),
		.tid = BPF_CORE_READ(task, pid),
		.ns_pid = innermost_id(
			BPF_CORE_READ(task, group_leader, thread_pid)),
		.ns_tid = innermost_id(BPF_CORE_READ(task, thread_pid)),
	};
	if (BPF_CORE_READ(task, flags) & PF_KTHREAD)
		record->header.flags = TMK_TASK_KTHREAD;
	if (bpf_core_field_exists(task->cgroups))
		record->cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id);
	BPF_CORE_READ_STR_INTO(&record->comm, task, comm);
}

/* The record is made beforehand, since the reader waits for one that is reserved. */
static __always_inline int write_task(const struct tmk_record_task *task)
{
	struct tmk_record_task *record;
	struct writer w;

	if (!find_live_writer(&w))
		return 0;
	record = reserve(&w, sizeof(*record), false, true);
	if (!record)
		return 0;
	*record = *task;
	record->stamp = bpf_ktime_get_ns();
	submit(&w, record, sizeof(*record));
	return 0;
}

/* Unlike sched_process_fork, this one sees io_uring and vhost workers. */
SEC("tp_btf/task_newtask")
int BPF_PROG(tmk_fork, struct task_struct *task)
{
	__u64 ids = bpf_get_current_pid_tgid();
	struct tmk_record_task record;

	describe(task, TMK_RECORD_FORK, &record);
	record.from_pid = ids >> 32;
	record.from_tid = ids;
	return write_task(&record);
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(tmk_exec, struct task_struct *task, int old_tid)
{
	struct tmk_record_task record;

	describe(task, TMK_RECORD_EXEC, &record);
	record.from_tid = old_tid;
	return write_task(&record);
}

/* This fires before task->comm changes. */
SEC("raw_tp/task_rename")
int BPF_PROG(tmk_rename, struct task_struct *task, const char *comm)
{
	struct tmk_record_task record;

	describe(task, TMK_RECORD_RENAME, &record);
	__builtin_memset(record.comm, 0, sizeof(record.comm));
	bpf_probe_read_kernel_str(record.comm, sizeof(record.comm), comm);
	return write_task(&record);
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(tmk_exit, struct task_struct *task)
{
	struct tmk_record_task record;

	describe(task, TMK_RECORD_EXIT, &record);
	return write_task(&record);
}

/* This fires after the move, and only once for a whole thread group. */
SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(tmk_move, struct cgroup *to, const char *path,
	     struct task_struct *task, bool threadgroup)
{
	struct tmk_record_task record;
	__u64 id = to->kn->id;

	describe(task, TMK_RECORD_CGROUP, &record);
	/* Only cgroup2 is recorded, and a thread that is exiting stays behind. */
	if (to->root->hierarchy_id || (!threadgroup && record.cgroup != id))
		return 0;
	record.cgroup = id;
	if (threadgroup)
		record.header.flags |= TMK_TASK_WHOLE_GROUP;
	return write_task(&record);
}

SEC("iter/task")
int tmk_list_tasks(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct tmk_record_task record;

	if (!task)
		return 0;
	describe(task, TMK_RECORD_EXISTING, &record);
	record.stamp = bpf_ktime_get_ns();
	bpf_seq_write(ctx->meta->seq, &record, sizeof(record));
	return 0;
}

#endif
