/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The parts of the kernel's types that our BPF programs use. libbpf finds each
 * field in the running kernel. A suffix after three underscores marks a variant
 * that only some kernels have.
 */
#ifndef TMK_RECORD_KERNEL_TYPES_BPF_H
#define TMK_RECORD_KERNEL_TYPES_BPF_H

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_DEAD 0x80
#define TASK_NOLOAD 0x400
#define TASK_RTLOCK_WAIT 0x1000
#define TASK_FROZEN 0x8000

#define PF_KTHREAD 0x200000

#define SOFTIRQ_OFFSET 0x100
#define HARDIRQ_MASK 0xf0000

enum cpuhp_state {
	CPUHP_AP_ACTIVE
};

#pragma clang attribute push(__attribute__((preserve_access_index)), \
			     apply_to = record)

struct upid {
	int nr;
};

struct pid {
	unsigned int level;
	struct upid numbers[];
};

struct kernfs_node {
	__u64 id;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup {
	struct kernfs_node *kn;
	struct cgroup_root *root;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct rq {
	__u64 nr_switches;
	int cpu;
};

struct cfs_rq {
	struct rq *rq;
};

struct sched_entity {
	struct cfs_rq *cfs_rq;
};

struct vm_struct {
	unsigned int nr_pages;
};

struct thread_info {
	__u64 preempt_count; /* arm64 only */
};

struct mm_struct;

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	void *stack;
	unsigned int flags;
	struct sched_entity se;
	struct mm_struct *mm;
	int pid;
	int tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	char comm[16];
	int softirq_disable_cnt; /* PREEMPT_RT only */
	struct css_set *cgroups;
	struct vm_struct *stack_vm_area;
};

/* Before Linux 5.14. */
struct task_struct___old {
	long state;
};

struct pt_regs___x86 {
	unsigned long ip;
};

struct pt_regs___arm64 {
	__u64 pc;
};

struct irqaction {
	const char *name;
};

struct seq_file;

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop

#endif
