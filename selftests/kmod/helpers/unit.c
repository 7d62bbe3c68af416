// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stand-in for a trace PMU, so that stock perf runs its real recording code in
 * a guest. A timer writes one record of the interrupted code each time it fires.
 */
#include <asm/irq_regs.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/timex.h>
#include <linux/vmalloc.h>

#include "unit.h"

static char *name = "arm_spe_0";
module_param(name, charp, 0444);
static uint interval_ns = 500000;
module_param(interval_ns, uint, 0644);
/* Two ways to lie. */
static ulong stamp_offset;
module_param(stamp_offset, ulong, 0644);
static uint tid_offset;
module_param(tid_offset, uint, 0644);
/* This CPU cuts its next record short and stops, as SPE does when it loses data. */
static int truncate_cpu = -1;
module_param(truncate_cpu, int, 0644);
/* How many were written. It is exact only if one CPU is traced. */
static uint records;
module_param(records, uint, 0444);

struct buffer {
	u8 *data;
	size_t size;
	bool snapshot;
};

struct unit_cpu {
	struct perf_output_handle handle;
	struct perf_event *event;
	struct hrtimer timer;
	size_t written;
};

static DEFINE_PER_CPU(struct unit_cpu, unit_cpus);
static const struct unit_kind *kind;
static struct pmu pmu;

static u64 read_counter(void)
{
#ifdef CONFIG_ARM64
	return __arch_counter_get_cntvct();
#else
	return rdtsc_ordered();
#endif
}

static void end_span(struct unit_cpu *cpu)
{
	struct buffer *buffer = perf_get_aux(&cpu->handle);

	if (!buffer)
		return;
	/* In snapshot mode a driver moves the head itself. */
	if (buffer->snapshot)
		cpu->handle.head += cpu->written;
	if (buffer->snapshot && kind->head_wraps)
		cpu->handle.head %= buffer->size;
	perf_aux_output_flag(&cpu->handle, kind->aux_flags);
	perf_aux_output_end(&cpu->handle, cpu->written);
	cpu->written = 0;
}

static void write_bytes(struct unit_cpu *cpu, struct buffer *buffer,
			const u8 *bytes, size_t size)
{
	while (size--)
		buffer->data[(cpu->handle.head + cpu->written++) % buffer->size] =
			*bytes++;
}

static void write_record(struct unit_cpu *cpu, struct buffer *buffer,
			 struct pt_regs *regs)
{
	struct unit_sample sample = { instruction_pointer(regs),
				      read_counter() + stamp_offset,
				      current->pid + tid_offset,
				      !user_mode(regs) };
	u8 record[UNIT_MAX_RECORD] = {};
	size_t size = kind->encode(&sample, record);

	if (sample.in_kernel && cpu->event->attr.exclude_kernel)
		return;
	write_bytes(cpu, buffer, record, size);
	WRITE_ONCE(records, READ_ONCE(records) + 1);
}

static void truncate_span(struct unit_cpu *cpu, struct buffer *buffer)
{
	/* The first bytes of an address packet of SPE. */
	static const u8 cut[] = { 0xb0, 0x11, 0x22, 0x33 };

	write_bytes(cpu, buffer, cut, sizeof(cut));
	perf_aux_output_flag(&cpu->handle,
			     PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL);
	end_span(cpu);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct unit_cpu *cpu = this_cpu_ptr(&unit_cpus);
	struct buffer *buffer = perf_get_aux(&cpu->handle);

	if (!buffer)
		return HRTIMER_NORESTART;
	if (READ_ONCE(truncate_cpu) == smp_processor_id()) {
		WRITE_ONCE(truncate_cpu, -1);
		truncate_span(cpu, buffer);
		return HRTIMER_NORESTART;
	}
	if (get_irq_regs() &&
	    (buffer->snapshot ||
	     cpu->written + UNIT_MAX_RECORD <= cpu->handle.size))
		write_record(cpu, buffer, get_irq_regs());
	/* A snapshot is taken with no word to the driver, so its head is kept fresh. */
	if (buffer->snapshot || cpu->written >= PAGE_SIZE) {
		end_span(cpu);
		if (!perf_aux_output_begin(&cpu->handle, cpu->event))
			return HRTIMER_NORESTART;
	}
	hrtimer_forward_now(timer, interval_ns);
	return HRTIMER_RESTART;
}

static void unit_start(struct perf_event *event, int flags)
{
	struct unit_cpu *cpu = this_cpu_ptr(&unit_cpus);

	event->hw.state = 0;
	cpu->event = event;
	if (perf_aux_output_begin(&cpu->handle, event))
		hrtimer_start(&cpu->timer, interval_ns,
			      HRTIMER_MODE_REL_PINNED_HARD);
}

static void unit_stop(struct perf_event *event, int flags)
{
	struct unit_cpu *cpu = this_cpu_ptr(&unit_cpus);

	if (event->hw.state & PERF_HES_STOPPED)
		return;
	hrtimer_try_to_cancel(&cpu->timer);
	end_span(cpu);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int unit_add(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		unit_start(event, PERF_EF_RELOAD);
	return 0;
}

static void unit_read(struct perf_event *event)
{
}

static int unit_event_init(struct perf_event *event)
{
	return event->attr.type == pmu.type ? 0 : -ENOENT;
}

static void *unit_setup_aux(struct perf_event *event, void **pages, int count,
			    bool snapshot)
{
	struct page **list = kcalloc(count, sizeof(*list), GFP_KERNEL);
	struct buffer *buffer = kzalloc(sizeof(*buffer), GFP_KERNEL);
	int i;

	for (i = 0; list && i < count; i++)
		list[i] = virt_to_page(pages[i]);
	if (list && buffer)
		*buffer =
			(struct buffer){ vmap(list, count, VM_MAP, PAGE_KERNEL),
					 count * PAGE_SIZE, snapshot };
	kfree(list);
	if (buffer && buffer->data)
		return buffer;
	kfree(buffer);
	return NULL;
}

static void unit_free_aux(void *data)
{
	struct buffer *buffer = data;

	vunmap(buffer->data);
	kfree(buffer);
}

static struct pmu pmu = {
	.module = THIS_MODULE,
	.capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE,
	.task_ctx_nr = perf_sw_context,
	.event_init = unit_event_init,
	.add = unit_add,
	.del = unit_stop,
	.start = unit_start,
	.stop = unit_stop,
	.read = unit_read,
	.setup_aux = unit_setup_aux,
	.free_aux = unit_free_aux,
};

/* A storm of interrupts on the CPU that asks, which takes most of its time. */
static struct hrtimer storm;
static ktime_t storm_end;

static enum hrtimer_restart on_storm(struct hrtimer *timer)
{
	/* Most of a tick, since some guests have no finer timer. */
	mdelay(3);
	hrtimer_set_expires(timer, ktime_add_us(ktime_get(), 700));
	return ktime_before(ktime_get(), storm_end) ? HRTIMER_RESTART :
						      HRTIMER_NORESTART;
}

static int set_storm(const char *value, const struct kernel_param *param)
{
	unsigned int ms;
	int err = kstrtouint(value, 10, &ms);

	if (err)
		return err;
	storm_end = ktime_add_ms(ktime_get(), ms);
	hrtimer_start(&storm, 0, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}
module_param_call(storm_ms, set_storm, NULL, NULL, 0200);

static void init_timer(struct hrtimer *timer,
		       enum hrtimer_restart (*function)(struct hrtimer *))
{
#ifdef HAS_HRTIMER_SETUP
	hrtimer_setup(timer, function, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	timer->function = function;
#endif
}

static int __init unit_init(void)
{
	int cpu, err;

	kind = unit_kind_named(name);
	if (!kind)
		return -EINVAL;
	for_each_possible_cpu(cpu)
		init_timer(&per_cpu(unit_cpus, cpu).timer, on_timer);
	init_timer(&storm, on_storm);
	pmu.attr_groups = kind->groups;
	err = perf_pmu_register(&pmu, name, -1);
	if (err || strcmp(name, "cs_etm"))
		return err;
	err = unit_add_etm_cpus(&pmu.dev->kobj);
	if (err) {
		unit_remove_etm_cpus();
		perf_pmu_unregister(&pmu);
	}
	return err;
}
module_init(unit_init);

static void __exit unit_exit(void)
{
	hrtimer_cancel(&storm);
	unit_remove_etm_cpus();
	perf_pmu_unregister(&pmu);
}
module_exit(unit_exit);

MODULE_DESCRIPTION("A stand-in trace unit for the selftests of tidemark");
MODULE_LICENSE("GPL");
