// SPDX-License-Identifier: GPL-2.0-only
#include "capture/log_reader.h"

#include "capture/marker_record.h"
#include "capture/perf_switches.h"
#include "capture/perf_tracing.h"

static int read_range(const struct tmk_switch_log *log,
		      const struct tmk_log_range *range, int cpu,
		      GArray *events, struct tmk_error *err)
{
	const struct tmk_perf_file *perf = log->sideband->perf;

	switch (log->kind) {
	case TMK_LOG_UNPLACED_RECORDS:
		return tmk_perf_read_events(perf, range, TMK_NO_CPU,
					    tmk_perf_add_switch_record, events,
					    err);
	case TMK_LOG_SWITCH_RECORDS:
		return tmk_perf_read_events(perf, range, cpu,
					    tmk_perf_add_switch_record, events,
					    err);
	case TMK_LOG_SWITCH_TRACEPOINTS:
		return tmk_perf_read_events(perf, range, cpu,
					    tmk_perf_add_switch_sample, events,
					    err);
	case TMK_LOG_ACTIVITY_TRACEPOINTS:
		return tmk_perf_read_events(perf, range, cpu,
					    tmk_perf_add_activity, events, err);
	default:
		return tmk_marker_read_events(log, range, events, err);
	}
}

int tmk_switch_log_read(const struct tmk_switch_log *log, int number,
			size_t index, GArray *events, struct tmk_error *err)
{
	const struct tmk_cpu_log *cpu = tmk_switch_log_of(log, number);
	const struct tmk_log_range *ranges = (void *)cpu->ranges->data;
	const struct tmk_log_page *page =
		&g_array_index(cpu->pages, struct tmk_log_page, index);
	size_t end = index + 1 < cpu->pages->len ? page[1].first_range :
						   cpu->ranges->len;
	int ret = 0;

	g_array_set_size(events, 0);
	for (size_t i = page->first_range; !ret && i < end; i++)
		ret = read_range(log, &ranges[i], number, events, err);
	if (log->needs_sorting)
		tmk_array_sort(events);
	return ret;
}
