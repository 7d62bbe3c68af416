/* SPDX-License-Identifier: GPL-2.0-only */
/* The start and the end of a CPU's markers, and the switches that no program saw. */
#ifndef TMK_RECORD_MARKERS_CPUS_BPF_H
#define TMK_RECORD_MARKERS_CPUS_BPF_H

#include "record/markers_tasks.bpf.h"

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

/* Returns false if it cannot be told whether an interrupt is running. */
static __always_inline bool find_context(struct tmk_bpf_cpu *cpu, __u32 *flags)
{
	struct task_struct *task = current_task();
	__u32 count;

	if (bpf_core_field_exists(task->thread_info.preempt_count))
		count = BPF_CORE_READ(task, thread_info.preempt_count);
	else if (bpf_probe_read_kernel(&count, sizeof(count),
				       (void *)cpu->preempt_count_address))
		return false;
	if (bpf_core_field_exists(task->softirq_disable_cnt))
		count |= BPF_CORE_READ(task, softirq_disable_cnt);
	*flags = count & config.hardirq_mask ? TMK_WAKEUP_BY_IRQ :
		 count & SOFTIRQ_OFFSET	     ? TMK_WAKEUP_BY_SOFTIRQ :
					       0;
	return true;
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

	if (config.has_markers) {
		describe(current_task(), type, &record);
		write_task(&record);
	}
	w->cpu->running = bpf_get_current_task();
}

static __always_inline void start_cpu(struct writer *w)
{
	if (this_rq())
		w->cpu->earlier_switches += uncounted_switches(w->cpu);
	w->cpu->preempt_count_address = find_preempt_count();
	w->cpu->running = bpf_get_current_task();
	w->cpu->is_live = true;
	w->cpu->waits.starts++;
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

#endif
