// SPDX-License-Identifier: GPL-2.0-only
/* Which tracepoints were recorded in full on their CPUs, and for what time. */
#include <elf.h>

#include "capture/perf_events.h"
#include "capture/perf_tracing.h"

#define NEEDED_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* On x86 these do not pass through irq_handler_entry. */
static const char *const usual_vectors[] = { "local_timer", "reschedule",
					     "call_function",
					     "call_function_single" };

struct choice {
	struct tmk_perf_file *perf;
	struct tmk_sideband *sideband;
	GHashTable *whole; /* events by their tracepoints' names */
};

/* Without an ID_INDEX record, only a sample in the idle task shows that -a was used. */
static bool follows_task(const struct tmk_perf_file *perf,
			 const struct tmk_perf_event *event)
{
	u64 id = g_array_index(event->original.ids, u64, 0);

	return tmk_perf_follows_task(perf, event, id) ||
	       (!perf->tracing->has_idle &&
		!g_hash_table_contains(perf->cpus_by_id, GSIZE_TO_POINTER(id)));
}

/* Why @event lacks some of what happened on its CPUs, or NULL. */
static const char *find_flaw(const struct tmk_perf_file *perf,
			     const struct tmk_perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->freq || attr->sample_period != 1)
		return "was sampled (record with -c 1)";
	if (follows_task(perf, event))
		return "was recorded for some tasks only (record with -a)";
	if (perf->may_filter || attr->exclude_kernel || attr->exclude_idle)
		return "was recorded with a filter";
	if (perf->tracing->threads.reuses_tids)
		return "has tids that cannot be matched with those of perf's pid namespace";
	if (attr->write_backward)
		return "was recorded with --overwrite";
	if (event->misses_samples ||
	    (attr->sample_type & NEEDED_FIELDS) != NEEDED_FIELDS)
		return "was throttled, or has samples that cannot be used";
	return NULL;
}

static bool misses_cpus(const struct tmk_perf_file *perf,
			const struct tmk_perf_event *event)
{
	return event->original.ids->len < perf->online_cpus;
}

static void find_whole(struct choice *choice)
{
	const struct tmk_perf_file *perf = choice->perf;

	for (unsigned int i = perf->events->len; i--;) {
		struct tmk_perf_event *event = perf->events->pdata[i];

		if (event->tracepoint && !event->is_guest &&
		    !find_flaw(perf, event) &&
		    (event->tracepoint->role <= TMK_TP_RUNTIME ||
		     !misses_cpus(perf, event)))
			g_hash_table_insert(choice->whole,
					    event->format->event->name, event);
	}
}

static struct tmk_perf_event *use(struct choice *choice, const char *name)
{
	struct tmk_perf_event *event = g_hash_table_lookup(choice->whole, name);

	if (event)
		event->tracepoint->is_used = true;
	return event;
}

static struct tmk_perf_event *first_of(const struct tmk_perf_file *perf,
				       enum tmk_tracepoint_role from,
				       enum tmk_tracepoint_role to)
{
	for (unsigned int i = 0; i < perf->events->len; i++) {
		struct tmk_perf_event *event = perf->events->pdata[i];

		if (event->tracepoint && !event->is_guest &&
		    event->tracepoint->role >= from &&
		    event->tracepoint->role <= to)
			return event;
	}
	return NULL;
}

/* Edges */

/*
 * perf moves from CPU to CPU to start its events, and again to stop them. So where
 * several CPUs begin or end with one task, some were not recording at the time.
 */
static void narrow_period(const struct tmk_perf_file *perf, bool is_start,
			  struct tmk_period *period)
{
	g_autoptr(GHashTable) times = g_hash_table_new(NULL, NULL);
	struct tmk_tracing_cpu *cpu;

	tmk_array_for_each(cpu, perf->tracing->cpus) {
		struct tmk_tracing_edge *edge = is_start ? &cpu->first :
							   &cpu->last;
		void *tid = GUINT_TO_POINTER(
			tmk_perf_threads_translate(
				&perf->tracing->threads,
				(struct tmk_ids){ .tid = edge->tid })
				.tid);
		const u64 *other = g_hash_table_lookup(times, tid);

		if (!tid ||
		    !g_hash_table_contains(perf->sideband->switchers, tid))
			continue;
		if (other && is_start)
			period->from =
				MAX(period->from, MAX(*other, edge->time));
		else if (other)
			period->until =
				MIN(period->until, MIN(*other, edge->time));
		g_hash_table_insert(times, tid, &edge->time);
	}
}

static struct tmk_period find_period(const struct choice *choice)
{
	struct tmk_period period = {};
	const struct tmk_tracing_cpu *cpu;

	/* Other events may have begun earlier, as with --delay. */
	tmk_array_for_each(cpu, choice->perf->tracing->cpus)
		if (cpu->first.time)
			tmk_period_add(&period, cpu->first.time);
	period.until = choice->sideband->perf_recorded.until;
	narrow_period(choice->perf, true, &period);
	narrow_period(choice->perf, false, &period);
	period.until = MAX(period.from, period.until);
	return period;
}

/* Switches */

static void take_switches(struct choice *choice,
			  const struct tmk_perf_event *event)
{
	struct tmk_sideband *sideband = choice->sideband;
	struct tmk_switch_log *log = &sideband->switches[TMK_FROM_PERF];
	struct tmk_perf_file *perf = choice->perf;
	struct tmk_switch_log unused = *log;

	*log = perf->tracing->switches;
	perf->tracing->switches = unused;
	event->tracepoint->is_used = true;
	sideband->has_switch_records = true;
	sideband->records_are_tracepoints = true;
	sideband->records_tell_states =
		event->tracepoint->states.uninterruptible;
	sideband->records_miss_cpus =
		perf->tracing->misses_switches || misses_cpus(perf, event) ||
		(perf->cut_short &&
		 tmk_switch_log_cpus(log) < event->original.ids->len);
	/* No LOST record tells of a ring that was still full at the end. */
	sideband->perf_cut_short |= perf->has_lost_samples;
}

/*
 * A sched_switch that misses switches still tells which threads there were. It
 * is not used beside a trace, to which it could give the wrong owners.
 */
static void choose_switches(struct choice *choice, bool has_trace)
{
	struct tmk_perf_event *event = use(choice, "sched_switch");
	struct tmk_perf_file *perf = choice->perf;

	if (event) {
		choice->sideband->perf_recorded = find_period(choice);
		if (use(choice, "sched_stat_runtime") &&
		    tmk_perf_threads_may_hide(&perf->tracing->threads))
			tmk_perf_find_remote_accounts(perf);
		take_switches(choice, event);
		return;
	}
	event = first_of(perf, TMK_TP_SWITCH, TMK_TP_SWITCH);
	if (!event)
		return;
	choice->sideband->tracepoint_flaw = find_flaw(perf, event);
	perf->tracing->misses_switches = true;
	if (!has_trace)
		take_switches(choice, event);
}

/* Interrupts */

/* Marks both tracepoints of @handler as used, if both are whole and @uses is set. */
static bool has_pair(struct choice *choice, const char *handler, bool uses)
{
	g_autofree char *entry = g_strconcat(handler, "_entry", NULL);
	g_autofree char *leave = g_strconcat(handler, "_exit", NULL);

	return g_hash_table_contains(choice->whole, entry) &&
	       g_hash_table_contains(choice->whole, leave) &&
	       (!uses || (use(choice, entry) && use(choice, leave)));
}

static bool has_all_irqs(struct choice *choice)
{
	int machine = choice->sideband->machine;

	for (size_t i = 0; i < ARRAY_SIZE(usual_vectors); i++)
		if (machine != EM_AARCH64 &&
		    !has_pair(choice, usual_vectors[i], false))
			return false;
	return has_pair(choice, "irq_handler", false) &&
	       has_pair(choice, "softirq", false);
}

static void choose_irqs(struct choice *choice)
{
	const struct tmk_perf_file *perf = choice->perf;

	if (!has_all_irqs(choice)) {
		choice->sideband->records_have_some_irqs =
			first_of(perf, TMK_TP_IRQ_ENTRY, TMK_TP_VECTOR_EXIT);
		return;
	}
	choice->sideband->records_have_irqs = true;
	has_pair(choice, "irq_handler", true);
	has_pair(choice, "softirq", true);
	for (unsigned int i = 0; i < perf->events->len; i++) {
		const struct tmk_perf_event *event = perf->events->pdata[i];

		if (event->tracepoint && event->tracepoint->vector)
			has_pair(choice, event->tracepoint->vector, true);
	}
}

/* Without the switches of all tasks, one that was woken would seem to wait for ever. */
static void choose_activity(struct choice *choice)
{
	struct tmk_sideband *sideband = choice->sideband;

	if (!sideband->has_switch_records || sideband->records_follow_tasks ||
	    sideband->perf_lost_anywhere || sideband->tracepoint_flaw)
		return;
	sideband->records_have_wakeups = use(choice, "sched_waking") ||
					 use(choice, "sched_wakeup");
	if (sideband->records_have_wakeups)
		use(choice, "sched_wakeup_new");
	choose_irqs(choice);
	if (!sideband->records_are_tracepoints)
		sideband->perf_activity_from = find_period(choice).from;
}

void tmk_perf_choose_tracepoints(struct tmk_perf_file *perf, bool has_trace)
{
	g_autoptr(GHashTable) whole = g_hash_table_new(g_str_hash, g_str_equal);
	struct tmk_sideband *sideband = perf->sideband;
	struct choice choice = { perf, sideband, whole };

	if (perf->tracing->cpus->len) {
		find_whole(&choice);
		/* Switch records come first, as they bracket a switch on both sides. */
		if (!sideband->has_switch_records)
			choose_switches(&choice, has_trace);
		choose_activity(&choice);
		tmk_perf_threads_name(&perf->tracing->threads, sideband);
	}
	if (!sideband->records_have_wakeups && !sideband->records_have_irqs)
		tmk_switch_log_clear(&sideband->activity[TMK_FROM_PERF]);
}
