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

#define E2BIG 7

#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_DEAD 0x80
#define TASK_NOLOAD 0x400
#define TASK_RTLOCK_WAIT 0x1000
#define TASK_FROZEN 0x8000

#define PF_KTHREAD 0x200000

#define SOFTIRQ_OFFSET 0x100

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
	const char *name;
	struct kernfs_node *__parent;
};

/* Before Linux 6.15. */
struct kernfs_node___old {
	struct kernfs_node *parent;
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

struct cgroup_subsys_state {
	struct cgroup *cgroup;
};

struct list_head {
	struct list_head *next;
};

struct hrtimer {
	void *function;
};

struct cfs_bandwidth {
	struct hrtimer period_timer;
	struct hrtimer slack_timer;
	struct list_head throttled_cfs_rq;
};

struct task_group {
	struct cgroup_subsys_state css;
	struct cfs_bandwidth cfs_bandwidth;
};

struct rq {
	__u64 nr_switches;
	int cpu;
	__u64 clock;
	__u64 prev_steal_time;
	__u64 prev_steal_time_rq;
};

struct cfs_rq {
	struct rq *rq;
	struct task_group *tg;
	__u64 throttled_clock;
	int throttled;
	int throttle_count;
	struct list_head throttled_list;
};

struct sched_entity {
	struct sched_entity *parent;
	struct cfs_rq *cfs_rq;
	struct cfs_rq *my_q;
};

struct super_block {
	unsigned long s_magic;
};

struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
};

struct file {
	struct inode *f_inode;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct device {
	struct device *parent;
};

struct net_device {
	struct device dev;
};

struct sk_buff {
	struct net_device *dev;
};

struct vm_struct {
	unsigned int nr_pages;
};

struct thread_info {
	__u64 preempt_count; /* arm64 only */
	__u32 status; /* x86-64 only */
};

struct thread_struct {
	unsigned long fsbase; /* x86-64 only */
	struct {
		unsigned long tp_value;
	} uw; /* arm64 only */
};

struct mm_struct {
	unsigned long start_stack;
};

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
	int prio;
	bool throttled;
	unsigned int in_iowait : 1;
	struct files_struct *files;
	struct thread_struct thread;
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
