/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of switches, sleeps and wake-ups. */
#ifndef TMK_RECORD_MARKERS_SWITCHES_BPF_H
#define TMK_RECORD_MARKERS_SWITCHES_BPF_H

#include "record/waits_switches.bpf.h"

#define NO_ID (~0U)

static __always_inline unsigned int state_of(struct task_struct *task)
{
	if (bpf_core_field_exists(task->__state))
		return task->__state;
	return ((struct task_struct___old *)task)->state;
}

static __always_inline __u32 switch_reason(struct task_struct *prev,
					   bool preempt, unsigned int state)
{
	/* A signal can keep a task runnable that was about to sleep. */
	if (preempt || !state_of(prev))
		return 0;
	if (state & TASK_INTERRUPTIBLE)
		return TMK_SWITCH_PREV_SLEEPS;
	if (state & TASK_DEAD)
		return TMK_SWITCH_PREV_DEAD;
	/* An idle kernel thread is uninterruptible too, but adds no load. */
	if ((state & TASK_UNINTERRUPTIBLE && !(state & TASK_NOLOAD)) ||
	    state & (TASK_RTLOCK_WAIT | TASK_FROZEN))
		return TMK_SWITCH_PREV_UNINTERRUPTIBLE;
	return TMK_SWITCH_PREV_SLEEPS;
}

static __always_inline __u64 user_ip(struct task_struct *task)
{
	struct pt_regs___x86 *x86 = user_registers(task);
	struct pt_regs___arm64 *arm64 = (void *)x86;

	if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs))
		return is_x86() ? x86->ip : arm64->pc;
	return is_x86() ? BPF_CORE_READ(x86, ip) : BPF_CORE_READ(arm64, pc);
}

/* This and the next two return the marker's time. */
static __always_inline __u64 fill_switch(struct tmk_record_switch *record,
					 struct task_struct *prev,
					 struct task_struct *next, __u32 reason)
{
	__u64 now;

	record->header = (struct tmk_record_header){ TMK_RECORD_SWITCH,
						     sizeof(*record), reason };
	record->prev_pid = prev->tgid;
	record->prev_tid = prev->pid;
	record->next_pid = next->tgid;
	record->next_tid = next->pid;
	now = bpf_ktime_get_ns();
	record->begin = now;
	record->end = now;
	return now;
}

/* Two records in one reservation cost little more than one. */
static __always_inline __u64 write_sleep(struct writer *w,
					 struct task_struct *prev,
					 struct task_struct *next, __u32 reason)
{
	struct {
		struct tmk_record_sleep sleep;
		struct tmk_record_switch change;
	} *both = reserve(w, sizeof(*both), true, true);
	__u64 now;

	if (!both)
		return bpf_ktime_get_ns();
	both->sleep.header = (struct tmk_record_header){ TMK_RECORD_SLEEP,
							 sizeof(both->sleep),
							 0 };
	both->sleep.user_ip = user_ip(prev);
	now = fill_switch(&both->change, prev, next, reason);
	both->sleep.stamp = now;
	submit(w, both, sizeof(*both));
	return now;
}

static __always_inline __u64 write_switch(struct writer *w,
					  struct task_struct *prev,
					  struct task_struct *next,
					  __u32 reason)
{
	struct tmk_record_switch *record;
	__u64 now;

	/* The kernel has counted the present switch already. */
	if (w->cpu->running != (__u64)prev)
		write_unseen(w, TMK_LOST_UNHOOKED,
			     this_rq() ? uncounted_switches(w->cpu) - 1 : 1);
	if (config.flags & TMK_START_WAKEUPS && reason && prev->mm &&
	    !(prev->flags & PF_KTHREAD))
		return write_sleep(w, prev, next, reason);
	record = reserve(w, sizeof(*record), true, false);
	if (!record)
		return bpf_ktime_get_ns();
	now = fill_switch(record, prev, next, reason);
	submit(w, record, sizeof(*record));
	return now;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(tmk_switch, bool preempt, struct task_struct *prev,
	     struct task_struct *next)
{
	struct writer w;
	__u32 reason;
	__u64 now;

	if (!find_live_writer(&w))
		return 0;
	reason = switch_reason(prev, preempt,
			       config.has_prev_state ? ctx[3] : state_of(prev));
	now = config.has_markers ? write_switch(&w, prev, next, reason) :
				   bpf_ktime_get_ns();
	w.cpu->running = (__u64)next;
	note_switch(&w.cpu->waits, prev, next, reason, now);
	return 0;
}

/*
 * Some kernels run no probes under certain tasks, such as a sandbox's own agent, so
 * the switch away from one is not seen. From Linux 6.16 this tells when the next
 * task has arrived.
 */
SEC("tp_btf/sched_exit_tp")
int BPF_PROG(tmk_arrival)
{
	struct tmk_bpf_cpu *cpu = this_cpu();
	struct writer w;
	bool was_seen;

	if (!cpu)
		return 0;
	was_seen = cpu->running == bpf_get_current_task();
	if (was_seen && !cpu->waits.pending)
		return 0;
	if (!was_seen) {
		if (!find_live_writer(&w))
			return 0;
		write_unseen(&w, TMK_LOST_HIDDEN, uncounted_switches(w.cpu));
		write_edge(&w, TMK_RECORD_START);
	}
	note_arrival(ctx, &cpu->waits, was_seen);
	return 0;
}

static __always_inline int write_wakeup(struct task_struct *task)
{
	struct tmk_record_wakeup *record;
	__u32 flags = 0;
	struct writer w;
	__u64 waker;

	if (!find_live_writer(&w))
		return 0;
	/* No waker is better than a task that an interrupt merely landed on. */
	waker = find_context(w.cpu, &flags) ? bpf_get_current_pid_tgid() :
					      (__u64)NO_ID << 32 | NO_ID;
	note_waking(w.cpu, flags, task);
	if (!config.has_markers)
		return 0;
	record = reserve(&w, sizeof(*record), false, true);
	if (!record)
		return 0;
	*record = (struct tmk_record_wakeup){
		.header = { TMK_RECORD_WAKEUP, sizeof(*record), flags },
		.stamp = bpf_ktime_get_ns(),
		.pid = task->tgid,
		.tid = task->pid,
		.waker_pid = waker >> 32,
		.waker_tid = waker,
	};
	submit(&w, record, sizeof(*record));
	return 0;
}

/* Unlike sched_wakeup, this fires in the waker. */
SEC("tp_btf/sched_waking")
int BPF_PROG(tmk_wakeup, struct task_struct *task)
{
	return write_wakeup(task);
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(tmk_wakeup_new, struct task_struct *task)
{
	return write_wakeup(task);
}

#endif
