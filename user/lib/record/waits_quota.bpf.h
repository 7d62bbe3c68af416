/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Throttling by a CPU quota, which has no tracepoint. A throttled thread leads to
 * its group's two timers. Whenever one of those refills the quota, the runqueues that
 * wait for it get an episode. A thread that arrives reports the episodes of the
 * runqueue on which it waited.
 *
 * The verifier checks a global function once, and any other for each path that leads to
 * it. So those with loops are global, and take addresses as numbers.
 */
#ifndef TMK_RECORD_WAITS_QUOTA_BPF_H
#define TMK_RECORD_WAITS_QUOTA_BPF_H

#include "record/waits_state.bpf.h"

#define MAX_RT_PRIO 100
#define MAX_LEVELS 10
#define MAX_THROTTLED_CPUS 512

struct episodes {
	struct tmk_episode latest[TMK_EPISODES];
};

struct throttle_scratch {
	struct tmk_raw_throttle record;
	char names[TMK_MAX_CGROUP_DEPTH][TMK_CGROUP_NAME_SIZE];
};

/* From a timer to the list of throttled runqueues that it serves. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, __u64);
	__type(value, __u64);
} tidemark_refills SEC(".maps");

/* By runqueue. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, __u64);
	__type(value, struct episodes);
} tidemark_episodes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct throttle_scratch);
} tidemark_throttle SEC(".maps");

static __always_inline bool has_quotas(void)
{
	return bpf_core_field_exists(((struct cfs_rq *)0)->throttle_count);
}

/* From Linux 6.18 a thread runs on until it would return to user space. */
static __always_inline bool throttles_threads(void)
{
	return bpf_core_field_exists(((struct task_struct *)0)->throttled);
}

static __always_inline void watch_timer(void *timer, void *list)
{
	if (!bpf_map_lookup_elem(&tidemark_refills, &timer))
		bpf_map_update_elem(&tidemark_refills, &timer, &list, BPF_ANY);
}

/* Returns a bit for each level that is throttled. */
__noinline int tmk_watch_groups(__u64 address)
{
	struct sched_entity *group = (void *)address;
	int held = 0;

	if (!has_quotas())
		return 0;
	for (int level = 0; group && level < MAX_LEVELS; level++) {
		struct cfs_rq *queue = BPF_CORE_READ(group, my_q);
		struct task_group *tg = BPF_CORE_READ(queue, tg);
		struct cfs_bandwidth *quota = &tg->cfs_bandwidth;

		if (BPF_CORE_READ_BITFIELD_PROBED(queue, throttled)) {
			held |= 1 << level;
			watch_timer(&quota->period_timer,
				    &quota->throttled_cfs_rq);
			watch_timer(&quota->slack_timer,
				    &quota->throttled_cfs_rq);
		}
		group = BPF_CORE_READ(group, parent);
	}
	return held;
}

static __always_inline bool may_be_throttled(struct task_struct *task)
{
	if (!has_quotas())
		return false;
	if (throttles_threads())
		return task->throttled;
	return task->se.parent && task->prio >= MAX_RT_PRIO;
}

/* @task is runnable from @now on, and not running. */
static __always_inline void note_queued(struct task_struct *task,
					struct thread *thread, __u64 now)
{
	struct sched_entity *group;

	if (!may_be_throttled(task))
		return;
	group = BPF_CORE_READ(task, se.parent);
	thread->group = group;
	thread->queued = now;
	thread->held = task->se.cfs_rq->throttle_count ?
			       tmk_watch_groups((__u64)group) :
			       0;
}

static __always_inline long add_episode(struct cfs_rq *queue, __u64 now)
{
	struct episodes *all = bpf_map_lookup_elem(&tidemark_episodes, &queue);
	__u64 clock = BPF_CORE_READ(queue, throttled_clock);

	if (!all) {
		struct episodes first = { { { clock, now } } };

		return bpf_map_update_elem(&tidemark_episodes, &queue, &first,
					   BPF_ANY);
	}
	/* A group that overran its quota may need several refills. */
	if (all->latest[0].clock != clock)
		for (int i = TMK_EPISODES - 1; i; i--)
			all->latest[i] = all->latest[i - 1];
	all->latest[0] = (struct tmk_episode){ clock, now };
	return 0;
}

/* Returns the address of the next in the list. */
__noinline long tmk_note_throttled(__u64 address, __u64 now)
{
	struct list_head *at = (void *)address;

	if (!has_quotas())
		return 0;
	add_episode((void *)at - bpf_core_field_offset(struct cfs_rq,
						       throttled_list),
		    now);
	return (long)BPF_CORE_READ(at, next);
}

static __always_inline void note_refill(struct tmk_waits_shared *shared,
					void *timer)
{
	struct list_head **list, *head, *at;
	__u64 now;

	list = has_quotas() ? bpf_map_lookup_elem(&tidemark_refills, &timer) :
			      NULL;
	if (!list)
		return;
	head = *list;
	at = BPF_CORE_READ(head, next);
	now = bpf_ktime_get_ns();
	for (__u32 i = 0; i < MAX_THROTTLED_CPUS && i < config.cpu_count; i++) {
		if (at == head)
			return;
		shared->last_refill = now;
		at = (void *)tmk_note_throttled((__u64)at, now);
	}
}

static __always_inline struct kernfs_node *parent_of(struct kernfs_node *node)
{
	struct kernfs_node___old *old = (void *)node;

	if (bpf_core_field_exists(node->__parent))
		return BPF_CORE_READ(node, __parent);
	return BPF_CORE_READ(old, parent);
}

static __always_inline struct throttle_scratch *find_throttle(void)
{
	__u32 zero = 0;

	return has_quotas() ? bpf_map_lookup_elem(&tidemark_throttle, &zero) :
			      NULL;
}

static __always_inline bool output_throttle(struct throttle_scratch *scratch,
					    struct cfs_rq *queue)
{
	struct kernfs_node *node = BPF_CORE_READ(queue, tg, css.cgroup, kn);
	__u64 depth;

	for (depth = 0; depth < TMK_MAX_CGROUP_DEPTH; depth++) {
		struct kernfs_node *parent = parent_of(node);

		if (!parent)
			break;
		bpf_probe_read_kernel_str(scratch->names[depth],
					  TMK_CGROUP_NAME_SIZE,
					  BPF_CORE_READ(node, name));
		node = parent;
	}
	return output(&scratch->record.header,
		      sizeof(scratch->record) + depth * TMK_CGROUP_NAME_SIZE);
}

/* This and the next return 0 if a record was lost. */
__noinline int tmk_report_level(__u64 queue)
{
	struct episodes *all = bpf_map_lookup_elem(&tidemark_episodes, &queue);
	struct throttle_scratch *scratch = find_throttle();
	struct tmk_raw_throttle *record;

	if (!scratch)
		return 0;
	record = &scratch->record;
	if (!(record->header.flags & TMK_RAW_HELD) &&
	    (!all || all->latest[0].until <= record->header.begin))
		return 1;
	if (all)
		*(struct episodes *)record->episodes = *all;
	else
		*(struct episodes *)record->episodes = (struct episodes){};
	return output_throttle(scratch, (void *)queue);
}

__noinline int tmk_report_levels(__u64 address, __u32 held, __u32 flags)
{
	struct throttle_scratch *scratch = find_throttle();
	struct sched_entity *group = (void *)address;

	if (!scratch)
		return 0;
	for (int level = 0; group && level < MAX_LEVELS; level++) {
		scratch->record.header.flags =
			flags | (held >> level & 1) * TMK_RAW_HELD;
		if (!tmk_report_level((__u64)BPF_CORE_READ(group, my_q)))
			return 0;
		group = BPF_CORE_READ(group, parent);
	}
	return 1;
}

static __always_inline bool report_wait(struct task_struct *task,
					const struct thread *thread, __u64 now)
{
	struct throttle_scratch *scratch = find_throttle();
	struct sched_entity *group = thread->group;
	bool has_stayed = !throttles_threads() &&
			  group == BPF_CORE_READ(task, se.parent);

	/* A group that the thread has left may have been freed. */
	if (!scratch || BPF_CORE_READ(group, my_q, tg) !=
				BPF_CORE_READ(task, se.cfs_rq, tg))
		return false;
	scratch->record.header = (struct tmk_raw_header){
		.type = TMK_RAW_THROTTLE,
		.begin = thread->queued,
		.end = now,
		.pid = task->tgid,
		.tid = task->pid,
	};
	scratch->record.clock = task->se.cfs_rq->rq->clock;
	return tmk_report_levels((__u64)group, thread->held,
				 has_stayed ? TMK_RAW_STAYED : 0);
}

/* Returns false if a throttle of this wait may be missing. */
static __always_inline bool report_throttles(struct tmk_waits_shared *shared,
					     struct task_struct *task,
					     const struct thread *thread,
					     __u64 now)
{
	if (!has_quotas() || !thread->group ||
	    (!thread->held && shared->last_refill <= thread->queued))
		return true;
	return report_wait(task, thread, now);
}

static __always_inline int note_enqueued(struct task_struct *task)
{
	struct tmk_waits_shared *shared = find_shared();
	struct thread *thread;

	if (!shared || !may_be_throttled(task))
		return 0;
	thread = find_thread(shared, task->pid);
	if (thread && thread->left && thread->sleeps)
		note_queued(task, thread, bpf_ktime_get_ns());
	return 0;
}

/* Where runqueues are throttled, a thread can be woken into one. */
SEC("tp_btf/sched_wakeup")
int BPF_PROG(tmk_wait_queued, struct task_struct *task)
{
	return note_enqueued(task);
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(tmk_wait_queued_new, struct task_struct *task)
{
	return note_enqueued(task);
}

#endif
