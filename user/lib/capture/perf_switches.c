// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_switches.h"

static const struct tmk_ids nobody = { TMK_NO_ID, TMK_NO_ID };

bool tmk_perf_sched_event(const struct tmk_perf_record *record,
			  const struct tmk_perf_sample *trailer,
			  struct tmk_sched_event *event)
{
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct tmk_ids self = trailer->ids, other = nobody;
	struct tmk_cursor body = record->body;
	enum tmk_sched_kind kind;

	switch (record->type) {
	case PERF_RECORD_SWITCH_CPU_WIDE:
		kind = is_out ? TMK_SCHED_OUT : TMK_SCHED_IN;
		other = tmk_take_ids(&body);
		break;
	case PERF_RECORD_SWITCH:
		kind = is_out ? TMK_SCHED_TASK_OUT : TMK_SCHED_TASK_IN;
		break;
	case PERF_RECORD_ITRACE_START:
		kind = TMK_SCHED_TRACE_ON;
		self = tmk_take_ids(&body);
		other = self;
		break;
	case PERF_RECORD_AUX:
		kind = TMK_SCHED_TRACE_OFF;
		other = self;
		break;
	case PERF_RECORD_LOST:
		kind = TMK_SCHED_LOST;
		self = nobody;
		break;
	default:
		return false;
	}
	*event = (struct tmk_sched_event){
		.begin = trailer->time,
		.end = trailer->time,
		.prev = is_out ? self : other,
		.next = is_out ? other : self,
		.kind = kind,
		.flags = is_out && !(record->misc &
				     PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) ?
				 TMK_SCHED_PREV_SLEEPS :
				 0,
	};
	return !body.overrun;
}

static void add_event(const struct tmk_perf_file *perf,
		      struct tmk_perf_record *record, int cpu, GArray *events)
{
	struct tmk_perf_sample trailer;
	struct tmk_sched_event event;

	if (record->type == PERF_RECORD_SAMPLE ||
	    record->type >= TMK_PERF_FIRST_TOOL_RECORD ||
	    tmk_perf_is_from_guest(record) ||
	    !tmk_perf_parse_trailer(perf, record, &trailer) ||
	    trailer.cpu != cpu || !trailer.time ||
	    !tmk_perf_sched_event(record, &trailer, &event))
		return;
	/* In a pid namespace, 0 stands for any task outside it. */
	if (perf->is_in_namespace && !event.prev.tid)
		event.prev = nobody;
	if (perf->is_in_namespace && !event.next.tid)
		event.next = nobody;
	g_array_append_val(events, event);
}

int tmk_perf_read_range(const void *source, const struct tmk_log_range *range,
			int cpu, GArray *events, struct tmk_error *err)
{
	struct tmk_perf_segment segment = { .file = range->file,
					    .begin = range->offset,
					    .end = range->offset +
						   range->size };
	struct tmk_perf_reader reader;
	struct tmk_perf_record record;
	int ret;

	tmk_perf_reader_init(&reader, &segment);
	while ((ret = tmk_perf_reader_next(&reader, &record, err)) > 0)
		add_event(source, &record, cpu, events);
	tmk_perf_reader_deinit(&reader);
	return ret;
}
