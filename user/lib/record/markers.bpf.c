// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes what the module writes, from the same tracepoints, except that a switch
 * gets only its first stamp. Each CPU has a ring buffer. A program can be
 * interrupted by another, so the counts that they share are added atomically.
 */
#include "record/kernel_types.bpf.h"
#include "record/markers.bpf.h"

#define NO_ID (~0U)

char LICENSE[] SEC("license") = "GPL";

/* Not const, or the compiler would take it for the zeros that it holds here. */
struct tmk_bpf_config config SEC(".rodata.config");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct tmk_bpf_cpu);
} tidemark_cpus SEC(".maps");

/* The reader puts in rings of the size that the user chose. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__type(key, __u32);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_RINGBUF);
			__uint(max_entries, 1 << 16);
		});
} tidemark_rings SEC(".maps");

/* Of all atomic instructions Linux 5.10 has only this, and clang may choose another. */
static __always_inline void atomic_add(__u64 *count, __u64 more)
{
	asm volatile("lock *(u64 *)(%0 + 0) += %1"
		     :
		     : "r"(count), "r"(more)
		     : "memory");
}

struct writer {
	struct tmk_bpf_cpu *cpu;
	void *ring; /* NULL if the CPU has none yet */
};

static __always_inline bool find_writer(struct writer *w)
{
	__u32 number = bpf_get_smp_processor_id();

	w->cpu = bpf_map_lookup_elem(&tidemark_cpus, &number);
	w->ring = bpf_map_lookup_elem(&tidemark_rings, &number);
	return w->cpu;
}

static __always_inline bool find_live_writer(struct writer *w)
{
	return find_writer(w) && w->cpu->is_live;
}

/* Each wake-up of the reader causes switches, so it is left asleep for long. */
static __always_inline void submit(struct writer *w, void *record, __u32 size)
{
	__u64 before = w->cpu->bytes, after = before + size + sizeof(__u64);

	w->cpu->bytes = after;
	bpf_ringbuf_submit(record, (before ^ after) >= config.wake_bytes ?
					   BPF_RB_FORCE_WAKEUP :
					   BPF_RB_NO_WAKEUP);
}

/* Returns false if a loss is still missing from the ring. */
static __always_inline bool report_loss(struct writer *w)
{
	__u64 switches = w->cpu->lost_switches, others = w->cpu->lost_others;
	struct tmk_record_lost *record;

	if (switches + others == w->cpu->lost_reported)
		return true;
	record = bpf_ringbuf_reserve(w->ring, sizeof(*record), 0);
	if (!record)
		return false;
	*record = (struct tmk_record_lost){
		.header = { TMK_RECORD_LOST, sizeof(*record), TMK_LOST_FULL },
		.end = bpf_ktime_get_ns(),
		.switches = switches,
		.others = others,
	};
	w->cpu->lost_reported = switches + others;
	submit(w, record, sizeof(*record));
	return true;
}

static __always_inline void *reserve(struct writer *w, __u32 size,
				     bool has_switch, bool has_other)
{
	void *record = w->ring && report_loss(w) ?
			       bpf_ringbuf_reserve(w->ring, size, 0) :
			       NULL;

	if (!record) {
		atomic_add(&w->cpu->lost_switches, has_switch);
		atomic_add(&w->cpu->lost_others, has_other);
		return NULL;
	}
	if (has_switch)
		w->cpu->switches++;
	if (has_other)
		atomic_add(&w->cpu->others, 1);
	return record;
}

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

/* Tasks */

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

/* The start and the end of a CPU's markers */

/* NULL on a kernel without CONFIG_FAIR_GROUP_SCHED. */
static __always_inline struct rq *this_rq(void)
{
	struct task_struct *task = current_task();

	if (!bpf_core_field_exists(task->se.cfs_rq))
		return NULL;
	return BPF_CORE_READ(task, se.cfs_rq, rq);
}

/*
 * BPF finds a per-CPU variable only on a kernel with CONFIG_KALLSYMS_ALL. But the
 * runqueue is one as well, and the running task leads to that.
 */
static __always_inline __u64 find_preempt_count(void)
{
	struct rq *rq = this_rq();

	if (!config.preempt_count_distance || !rq ||
	    (__u32)BPF_CORE_READ(rq, cpu) != bpf_get_smp_processor_id())
		return 0;
	return (__u64)rq + config.preempt_count_distance;
}

/* How many more switches the kernel has counted than we have. */
static __always_inline __u64 uncounted_switches(const struct tmk_bpf_cpu *cpu)
{
	struct rq *rq = this_rq();

	if (!rq)
		return 1;
	return BPF_CORE_READ(rq, nr_switches) - cpu->earlier_switches -
	       cpu->switches - cpu->lost_switches - cpu->unseen_switches;
}

static __always_inline void write_unseen(struct writer *w, __u32 cause,
					 __u64 switches)
{
	struct tmk_record_lost *record =
		w->ring && report_loss(w) ?
			bpf_ringbuf_reserve(w->ring, sizeof(*record), 0) :
			NULL;

	if (!record) {
		atomic_add(&w->cpu->lost_switches, switches);
		return;
	}
	*record = (struct tmk_record_lost){
		.header = { TMK_RECORD_LOST, sizeof(*record), cause },
		.end = bpf_ktime_get_ns(),
		.switches = switches,
	};
	w->cpu->unseen_switches += switches;
	submit(w, record, sizeof(*record));
}

static __always_inline void write_edge(struct writer *w,
				       enum tmk_record_type type)
{
	struct tmk_record_task record;

	describe(current_task(), type, &record);
	write_task(&record);
	w->cpu->running = bpf_get_current_task();
}

static __always_inline void start_cpu(struct writer *w)
{
	if (this_rq())
		w->cpu->earlier_switches += uncounted_switches(w->cpu);
	w->cpu->preempt_count_address = find_preempt_count();
	w->cpu->running = bpf_get_current_task();
	w->cpu->is_live = true;
	write_edge(w, TMK_RECORD_START);
}

static __always_inline void stop_cpu(struct writer *w)
{
	if (w->cpu->running != bpf_get_current_task())
		write_unseen(w, TMK_LOST_UNHOOKED, uncounted_switches(w->cpu));
	write_edge(w, TMK_RECORD_STOP);
	w->cpu->is_live = false;
}

static __always_inline int set_live(bool is_live)
{
	struct writer w;

	if (!find_writer(&w) || w.cpu->is_live == is_live)
		return 0;
	if (!is_live)
		stop_cpu(&w);
	else if (w.cpu->is_wanted)
		start_cpu(&w);
	return 0;
}

/* The reader runs this one on each CPU in turn. */
SEC("raw_tp")
int BPF_PROG(tmk_set_live, bool is_live)
{
	return set_live(is_live);
}

/* Tracepoints do not fire on a CPU that is on its way out, or barely in. */
SEC("tp_btf/cpuhp_enter")
int BPF_PROG(tmk_hotplug, unsigned int cpu, int target, int step)
{
	if (step != (int)bpf_core_enum_value(enum cpuhp_state,
					     CPUHP_AP_ACTIVE) ||
	    cpu != bpf_get_smp_processor_id())
		return 0;
	return set_live(target >= step);
}

/* Switches and wake-ups */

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

/* Interrupts */

static __always_inline int write_irq(struct tmk_record_irq irq)
{
	struct tmk_record_irq *record;
	struct writer w;

	if (!find_live_writer(&w))
		return 0;
	record = reserve(&w, sizeof(*record), false, true);
	if (!record)
		return 0;
	*record = irq;
	record->header.size = sizeof(*record);
	record->stamp = bpf_ktime_get_ns();
	submit(&w, record, sizeof(*record));
	return 0;
}

SEC("tp_btf/irq_handler_exit")
int BPF_PROG(tmk_irq_exit, int number)
{
	return write_irq((struct tmk_record_irq){
		.header.type = TMK_RECORD_IRQ_EXIT, .number = number });
}

SEC("tp_btf/irq_handler_entry")
int BPF_PROG(tmk_irq_entry, int number, struct irqaction *action)
{
	struct tmk_record_irq irq = { .header.type = TMK_RECORD_IRQ_ENTRY,
				      .number = number };

	bpf_probe_read_kernel_str(irq.name, sizeof(irq.name),
				  BPF_CORE_READ(action, name));
	return write_irq(irq);
}

SEC("tp_btf/softirq_exit")
int BPF_PROG(tmk_irq_soft_exit, unsigned int number)
{
	return write_irq((struct tmk_record_irq){
		.header = { TMK_RECORD_IRQ_EXIT, .flags = TMK_IRQ_SOFT },
		.number = number });
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(tmk_irq_soft_entry, unsigned int number)
{
	return write_irq((struct tmk_record_irq){
		.header = { TMK_RECORD_IRQ_ENTRY, .flags = TMK_IRQ_SOFT },
		.number = number });
}

#define VECTOR_PROGRAMS(vector)                              \
	SEC("tp_btf/" #vector "_exit")                       \
	int BPF_PROG(tmk_irq_##vector##_exit, int number)    \
	{                                                    \
		return write_irq((struct tmk_record_irq){    \
			.header.type = TMK_RECORD_IRQ_EXIT,  \
			.number = number });                 \
	}                                                    \
	SEC("tp_btf/" #vector "_entry")                      \
	int BPF_PROG(tmk_irq_##vector##_entry, int number)   \
	{                                                    \
		return write_irq((struct tmk_record_irq){    \
			.header.type = TMK_RECORD_IRQ_ENTRY, \
			.number = number,                    \
			.name = #vector });                  \
	}

/* x86 interrupts that have tracepoints of their own, if the kernel has them at all. */
VECTOR_PROGRAMS(local_timer)
VECTOR_PROGRAMS(reschedule)
VECTOR_PROGRAMS(call_function)
VECTOR_PROGRAMS(call_function_single)
VECTOR_PROGRAMS(irq_work)
VECTOR_PROGRAMS(x86_platform_ipi)
VECTOR_PROGRAMS(spurious_apic)
VECTOR_PROGRAMS(error_apic)
VECTOR_PROGRAMS(thermal_apic)
VECTOR_PROGRAMS(threshold_apic)
VECTOR_PROGRAMS(deferred_error_apic)
