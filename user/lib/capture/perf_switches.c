// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_switches.h"

#include "capture/perf_events.h"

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
	case PERF_RECORD_EXIT:
		kind = TMK_SCHED_EXIT;
		self.pid = tmk_take_u64(&body);
		self.tid = tmk_take_u64(&body);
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

void tmk_perf_add_switch_record(const struct tmk_perf_file *perf,
				struct tmk_perf_record *record, int cpu,
				GArray *events)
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

int tmk_perf_read_events(const struct tmk_perf_file *perf,
			 const struct tmk_log_range *range, int cpu,
			 tmk_perf_add_fn add, GArray *events,
			 struct tmk_error *err)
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
		add(perf, &record, cpu, events);
	tmk_perf_reader_deinit(&reader);
	return ret;
}

/*
 * An event has an id for each CPU that it was opened on. Such a CPU with no
 * record had no switch, unless the file ends before perf came to its ring.
 */
static void describe_event(struct tmk_perf_file *perf,
			   const struct tmk_perf_event *event)
{
	struct tmk_sideband *sideband = perf->sideband;
	const GArray *ids = event->original.ids;
	bool follows =
		ids->len &&
		tmk_perf_follows_task(perf, event, g_array_index(ids, u64, 0));

	sideband->has_switch_records = true;
	sideband->records_follow_tasks |= follows && !perf->has_wide_switches;
	sideband->records_miss_cpus =
		(ids->len < perf->online_cpus && !follows) ||
		(perf->cut_short &&
		 tmk_switch_log_cpus(&sideband->switches[TMK_FROM_PERF]) <
			 ids->len);
}

void tmk_perf_describe_switches(struct tmk_perf_file *perf)
{
	struct tmk_sideband *sideband = perf->sideband;

	sideband->records_follow_tasks = sideband->has_switch_records &&
					 !perf->has_wide_switches;
	for (unsigned int i = 0; i < perf->events->len; i++) {
		const struct tmk_perf_event *event = perf->events->pdata[i];

		if (event->attr.context_switch && !event->is_guest)
			describe_event(perf, event);
	}
}
