// SPDX-License-Identifier: GPL-2.0-only
#include "model/switch_log.h"

#define PAGE_EVENTS 1024
#define MAX_RANGE_SIZE (1 << 20)
/* Reading over a gap is cheaper than another range, up to these sizes. */
#define MAX_GAP (64 << 10)
#define MAX_GAP_WITH_OTHER_CPUS 1024

static void destroy_cpu(struct tmk_cpu_log *cpu)
{
	if (!cpu)
		return;
	g_array_unref(cpu->ranges);
	g_array_unref(cpu->pages);
	g_free(cpu);
}

void tmk_switch_log_init(struct tmk_switch_log *log, enum tmk_log_kind kind,
			 const struct tmk_sideband *sideband)
{
	*log = (struct tmk_switch_log){
		.kind = kind,
		.sideband = sideband,
		.cpus = tmk_ptr_array_new(destroy_cpu),
		.page_size = PAGE_EVENTS,
		.needs_sorting = kind >= TMK_LOG_SWITCH_RECORDS,
	};
}

void tmk_switch_log_deinit(struct tmk_switch_log *log)
{
	g_ptr_array_unref(log->cpus);
}

static struct tmk_cpu_log *get_cpu(struct tmk_switch_log *log, int number)
{
	struct tmk_cpu_log *cpu;

	if ((u32)number >= log->cpus->len)
		g_ptr_array_set_size(log->cpus, number + 1);
	cpu = log->cpus->pdata[number];
	if (!cpu) {
		cpu = g_new0(struct tmk_cpu_log, 1);
		cpu->ranges = tmk_array_new(struct tmk_log_range);
		cpu->pages = tmk_array_new(struct tmk_log_page);
		log->cpus->pdata[number] = cpu;
	}
	return cpu;
}

static void add_to_page(const struct tmk_switch_log *log,
			struct tmk_cpu_log *cpu, u64 time)
{
	struct tmk_log_page *page =
		tmk_array_last(cpu->pages, struct tmk_log_page);
	struct tmk_log_page next = { time, time, time, cpu->ranges->len, 0 };

	if (!page || page->events >= log->page_size) {
		g_array_append_val(cpu->pages, next);
		page = tmk_array_last(cpu->pages, struct tmk_log_page);
		cpu->ends_range = true;
	}
	page->earliest = MIN(page->earliest, time);
	page->latest = MAX(page->latest, time);
	page->events++;

	for (; log->needs_sorting && cpu->pages->len > 1 &&
	       page->earliest < page[-1].latest;
	     page--, cpu->pages->len--) {
		page[-1].earliest = MIN(page[-1].earliest, page->earliest);
		page[-1].latest = MAX(page[-1].latest, page->latest);
		page[-1].events += page->events;
	}
}

void tmk_switch_log_add(struct tmk_switch_log *log, int number,
			const struct tmk_sched_event *event,
			struct tmk_log_range record)
{
	u64 gap = log->last_cpu == number ? MAX_GAP : MAX_GAP_WITH_OTHER_CPUS;
	struct tmk_log_range *range;
	struct tmk_cpu_log *cpu;

	if ((u32)number >= TMK_MAX_CPUS)
		return;
	cpu = get_cpu(log, number);
	add_to_page(log, cpu, event->end);
	range = tmk_array_last(cpu->ranges, struct tmk_log_range);
	if (!cpu->ends_range && range->file == record.file &&
	    range->size < MAX_RANGE_SIZE &&
	    record.offset - (range->offset + range->size) < gap)
		range->size = record.offset + record.size - range->offset;
	else
		g_array_append_val(cpu->ranges, record);
	cpu->ends_range = false;
	cpu->kinds |= BIT(event->kind);
	cpu->events++;
	log->last_cpu = number;
}

void tmk_switch_log_break(struct tmk_switch_log *log, int cpu)
{
	if (tmk_switch_log_of(log, cpu))
		get_cpu(log, cpu)->ends_range = true;
}

u64 tmk_switch_log_latest(const struct tmk_switch_log *log, int number)
{
	const struct tmk_cpu_log *cpu = tmk_switch_log_of(log, number);
	const struct tmk_log_page *page =
		cpu ? tmk_array_last(cpu->pages, struct tmk_log_page) : NULL;

	return page ? page->latest : 0;
}

size_t tmk_switch_log_cpus(const struct tmk_switch_log *log)
{
	size_t count = 0;

	for (unsigned int i = 0; i < log->cpus->len; i++)
		count += !!log->cpus->pdata[i];
	return count;
}
