// SPDX-License-Identifier: GPL-2.0-only
/* Notes where the samples of tracepoints lie, and reads them again for the logs. */
#include "capture/perf_tracing.h"

#include "capture/perf_switches.h"

void tmk_perf_add_tracing_data(struct tmk_perf_file *perf,
			       struct tmk_cursor data)
{
	struct tmk_perf_tracing *tracing;

	if (perf->tracing)
		return;
	tracing = g_new0(struct tmk_perf_tracing, 1);
	tracing->formats = tmk_formats_parse(data, perf->name, perf->notes);
	tracing->cpus =
		g_array_new(FALSE, TRUE, sizeof(struct tmk_tracing_cpu));
	tmk_perf_threads_init(&tracing->threads);
	tmk_switch_log_init(&tracing->switches, TMK_LOG_SWITCH_TRACEPOINTS,
			    perf->sideband);
	perf->tracing = tracing;

	for (unsigned int i = 0; i < perf->events->len; i++) {
		struct tmk_perf_event *event = perf->events->pdata[i];

		if (event->attr.type == PERF_TYPE_TRACEPOINT &&
		    event->attr.sample_type & PERF_SAMPLE_RAW)
			event->format = tmk_formats_find(tracing->formats,
							 event->attr.config);
		if (event->format)
			event->tracepoint = tmk_tracepoint_create(
				event->format, perf->sideband->names);
	}
}

void tmk_perf_tracing_destroy(struct tmk_perf_tracing *tracing)
{
	tmk_formats_destroy(tracing->formats);
	tmk_switch_log_deinit(&tracing->switches);
	g_array_unref(tracing->cpus);
	tmk_perf_threads_deinit(&tracing->threads);
	g_free(tracing);
}

/* The scan */

static void move_edges(struct tmk_perf_tracing *tracing, int number,
		       const struct tmk_tracepoint_sample *seen)
{
	const struct tmk_sched_event *event = &seen->event;
	struct tmk_tracing_edge edge = { event->end, seen->current };
	struct tmk_tracing_cpu *cpu;

	if ((u32)number >= tracing->cpus->len)
		g_array_set_size(tracing->cpus, number + 1);
	cpu = &g_array_index(tracing->cpus, struct tmk_tracing_cpu, number);
	if (!cpu->first.time || edge.time < cpu->first.time)
		cpu->first = edge;
	if (event->kind == TMK_SCHED_SWITCH)
		edge.tid = event->next.tid;
	if (edge.time >= cpu->last.time)
		cpu->last = edge;
}

static bool is_of_switches(const struct tmk_sched_event *event)
{
	return event->kind == TMK_SCHED_SWITCH || event->kind == TMK_SCHED_RAN;
}

static struct tmk_sched_event loss_at(u64 time)
{
	return (struct tmk_sched_event){ .begin = time,
					 .end = time,
					 .kind = TMK_SCHED_LOST };
}

void tmk_perf_locate_tracepoint(struct tmk_perf_file *perf,
				const struct tmk_perf_sample *sample,
				struct tmk_log_range record)
{
	struct tmk_tracepoint_sample seen;

	if (sample->event->is_guest)
		return;
	if (sample->cpu == TMK_NO_CPU || !sample->time ||
	    !tmk_tracepoint_read(sample, &seen)) {
		sample->event->misses_samples = true;
		return;
	}
	perf->tracing->has_idle |= !seen.current;
	tmk_perf_threads_see(&perf->tracing->threads, perf->sideband, sample,
			     &seen);
	move_edges(perf->tracing, sample->cpu, &seen);
	tmk_switch_log_add(is_of_switches(&seen.event) ?
				   &perf->tracing->switches :
				   &perf->sideband->activity[TMK_FROM_PERF],
			   sample->cpu, &seen.event, record);
}

void tmk_perf_locate_loss(struct tmk_perf_file *perf, int cpu,
			  const struct tmk_sched_event *loss,
			  struct tmk_log_range record)
{
	tmk_switch_log_add(&perf->tracing->switches, cpu, loss, record);
	tmk_switch_log_add(&perf->sideband->activity[TMK_FROM_PERF], cpu, loss,
			   record);
}

/* Reading */

/*
 * A waker can leave the work to the target CPU, which does it in an interrupt, in
 * the idle task or in its migration thread. sched_wakeup then fires there.
 */
static bool shows_waker(const struct tmk_perf_file *perf,
			const struct tmk_tracepoint_sample *seen)
{
	const char *comm;

	if (!seen->may_be_queued)
		return true;
	if (seen->event.flags)
		return seen->event.flags == TMK_SCHED_SOFT;
	comm = tmk_perf_threads_comm(&perf->tracing->threads, seen->current);
	return comm && !g_str_has_prefix(comm, "migration/");
}

static bool read_sample(const struct tmk_perf_file *perf,
			const struct tmk_perf_record *record, int cpu,
			struct tmk_tracepoint_sample *seen)
{
	const struct tmk_period *recorded = &perf->sideband->perf_recorded;
	struct tmk_perf_sample sample;

	return record->type == PERF_RECORD_SAMPLE &&
	       tmk_perf_parse_sample(perf, record, &sample) &&
	       sample.cpu == cpu && sample.event->tracepoint &&
	       sample.event->tracepoint->is_used &&
	       sample.time >= recorded->from &&
	       sample.time <= recorded->until &&
	       tmk_tracepoint_read(&sample, seen);
}

/* A CPU also brings the accounts of other CPUs' tasks up to date. */
static bool is_remote_account(const struct tmk_tracepoint_sample *seen)
{
	return seen->event.kind == TMK_SCHED_RAN &&
	       seen->event.next.tid != seen->current;
}

static struct tmk_sched_event event_of(const struct tmk_perf_file *perf,
				       const struct tmk_tracepoint_sample *seen)
{
	const struct tmk_perf_threads *threads = &perf->tracing->threads;
	struct tmk_sched_event event = seen->event;

	event.next = tmk_perf_threads_translate(threads, event.next);
	if (event.kind == TMK_SCHED_SWITCH || event.kind == TMK_SCHED_WAKEUP)
		event.prev = tmk_perf_threads_translate(threads, event.prev);
	if (!shows_waker(perf, seen)) {
		event.prev = (struct tmk_ids){ TMK_NO_ID, TMK_NO_ID };
		event.flags = 0;
	}
	return event;
}

static bool read_event(const struct tmk_perf_file *perf,
		       struct tmk_perf_record *record, int cpu,
		       struct tmk_sched_event *event)
{
	struct tmk_tracepoint_sample seen;
	struct tmk_perf_sample trailer;

	if (read_sample(perf, record, cpu, &seen)) {
		*event = event_of(perf, &seen);
		return !is_remote_account(&seen);
	}
	if (record->type != PERF_RECORD_LOST ||
	    tmk_perf_is_from_guest(record) ||
	    !tmk_perf_parse_trailer(perf, record, &trailer))
		return false;
	*event = loss_at(trailer.time);
	return trailer.cpu == cpu &&
	       trailer.time >= perf->sideband->perf_recorded.from;
}

void tmk_perf_add_switch_sample(const struct tmk_perf_file *perf,
				struct tmk_perf_record *record, int cpu,
				GArray *events)
{
	struct tmk_sched_event event, loss;

	if (!read_event(perf, record, cpu, &event) ||
	    !(is_of_switches(&event) || event.kind == TMK_SCHED_LOST))
		return;
	loss = loss_at(event.end);
	if (perf->tracing->misses_switches)
		g_array_append_val(events, loss);
	g_array_append_val(events, event);
	if (perf->tracing->misses_switches)
		g_array_append_val(events, loss);
}

void tmk_perf_add_activity(const struct tmk_perf_file *perf,
			   struct tmk_perf_record *record, int cpu,
			   GArray *events)
{
	struct tmk_sched_event event;

	if (!read_event(perf, record, cpu, &event) || is_of_switches(&event))
		return;
	/* A loss may be reported after the end. */
	event.begin = MIN(event.begin, perf->sideband->perf_recorded.until);
	g_array_append_val(events, event);
}

static void add_account(const struct tmk_perf_file *perf,
			struct tmk_perf_record *record, int cpu,
			GArray *accounts)
{
	struct tmk_tracepoint_sample seen;

	if (read_sample(perf, record, cpu, &seen) && is_remote_account(&seen))
		g_array_append_vals(accounts,
				    &(struct tmk_account){
					    seen.event.end,
					    MIN(seen.event.runtime, UINT32_MAX),
					    event_of(perf, &seen).next.tid },
				    1);
}

void tmk_perf_find_remote_accounts(struct tmk_perf_file *perf)
{
	const struct tmk_switch_log *log = &perf->tracing->switches;
	GArray *accounts = perf->sideband->remote_accounts;
	const struct tmk_log_range *range;
	struct tmk_error err;

	for (int cpu = 0; cpu < (int)log->cpus->len; cpu++) {
		if (!tmk_switch_log_of(log, cpu))
			continue;
		tmk_array_for_each(range, tmk_switch_log_of(log, cpu)->ranges)
			if (tmk_perf_read_events(perf, range, cpu, add_account,
						 accounts, &err))
				tmk_note_failure(perf->notes, "%s",
						 err.message);
	}
	tmk_array_sort(accounts);
}
