/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of switches, sleeps and wake-ups. */
#ifndef TMK_RECORD_MARKERS_SWITCHES_BPF_H
#define TMK_RECORD_MARKERS_SWITCHES_BPF_H

#include "record/markers_cpus.bpf.h"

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

/* Before Linux 5.15 there is no helper. The registers end where the stack does. */
static __always_inline __u64 old_user_ip(struct task_struct *task)
{
	struct pt_regs___arm64 *arm64;
	struct pt_regs___x86 *x86;
	void *end;

	if (!bpf_core_field_exists(task->stack_vm_area))
		return 0;
	end = BPF_CORE_READ(task, stack) +
	      (__u64)task->stack_vm_area->nr_pages * config.page_size;
	x86 = end - bpf_core_type_size(struct pt_regs___x86);
	arm64 = end - bpf_core_type_size(struct pt_regs___arm64);
	return bpf_core_field_exists(x86->ip) ? BPF_CORE_READ(x86, ip) :
						BPF_CORE_READ(arm64, pc);
}

static __always_inline __u64 user_ip(struct task_struct *task)
{
	struct pt_regs___arm64 *arm64;
	struct pt_regs___x86 *x86;

	if (!bpf_core_enum_value_exists(enum bpf_func_id,
					BPF_FUNC_task_pt_regs))
		return old_user_ip(task);
	x86 = (void *)bpf_task_pt_regs(task);
	arm64 = (void *)x86;
	return bpf_core_field_exists(x86->ip) ? x86->ip : arm64->pc;
}

static __always_inline void fill_switch(struct tmk_record_switch *record,
					struct task_struct *prev,
					struct task_struct *next, __u32 reason)
{
	record->header = (struct tmk_record_header){ TMK_RECORD_SWITCH,
						     sizeof(*record), reason };
	record->prev_pid = prev->tgid;
	record->prev_tid = prev->pid;
	record->next_pid = next->tgid;
	record->next_tid = next->pid;
	record->begin = bpf_ktime_get_ns();
	record->end = record->begin;
}

/* Two records in one reservation cost little more than one. */
static __always_inline int write_sleep(struct writer *w,
				       struct task_struct *prev,
				       struct task_struct *next, __u32 reason)
{
	struct {
		struct tmk_record_sleep sleep;
		struct tmk_record_switch change;
	} *both = reserve(w, sizeof(*both), true, true);

	if (!both)
		return 0;
	both->sleep.header = (struct tmk_record_header){ TMK_RECORD_SLEEP,
							 sizeof(both->sleep),
							 0 };
	both->sleep.user_ip = user_ip(prev);
	fill_switch(&both->change, prev, next, reason);
	both->sleep.stamp = both->change.begin;
	submit(w, both, sizeof(*both));
	return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(tmk_switch, bool preempt, struct task_struct *prev,
	     struct task_struct *next)
{
	struct tmk_record_switch *record;
	struct writer w;
	__u32 reason;

	if (!find_live_writer(&w))
		return 0;
	/* The kernel has counted the present switch already. */
	if (w.cpu->running != (__u64)prev)
		write_unseen(&w, TMK_LOST_UNHOOKED,
			     this_rq() ? uncounted_switches(w.cpu) - 1 : 1);
	w.cpu->running = (__u64)next;
	reason = switch_reason(prev, preempt,
			       config.has_prev_state ? ctx[3] : state_of(prev));
	if (config.flags & TMK_START_WAKEUPS && reason && prev->mm &&
	    !(prev->flags & PF_KTHREAD))
		return write_sleep(&w, prev, next, reason);
	record = reserve(&w, sizeof(*record), true, false);
	if (!record)
		return 0;
	fill_switch(record, prev, next, reason);
	submit(&w, record, sizeof(*record));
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
	__u32 number = bpf_get_smp_processor_id();
	struct tmk_bpf_cpu *cpu = bpf_map_lookup_elem(&tidemark_cpus, &number);
	struct writer w;

	if (!cpu || cpu->running == bpf_get_current_task() ||
	    !find_live_writer(&w))
		return 0;
	write_unseen(&w, TMK_LOST_HIDDEN, uncounted_switches(w.cpu));
	write_edge(&w, TMK_RECORD_START);
	return 0;
}

/* Returns false if it cannot be told whether an interrupt is running. */
static __always_inline bool find_context(struct writer *w, __u32 *flags)
{
	struct task_struct *task = current_task();
	__u32 count;

	if (bpf_core_field_exists(task->thread_info.preempt_count))
		count = BPF_CORE_READ(task, thread_info.preempt_count);
	else if (bpf_probe_read_kernel(&count, sizeof(count),
				       (void *)w->cpu->preempt_count_address))
		return false;
	if (bpf_core_field_exists(task->softirq_disable_cnt))
		count |= BPF_CORE_READ(task, softirq_disable_cnt);
	*flags = count & HARDIRQ_MASK	? TMK_WAKEUP_BY_IRQ :
		 count & SOFTIRQ_OFFSET ? TMK_WAKEUP_BY_SOFTIRQ :
					  0;
	return true;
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
	waker = find_context(&w, &flags) ? bpf_get_current_pid_tgid() :
					   (__u64)NO_ID << 32 | NO_ID;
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
