// SPDX-License-Identifier: GPL-2.0-only
/* For each thread, the time that it ran, waited, was blocked and was interrupted. */
#include "format/table.h"
#include "tables/tables.h"

struct sums {
	const struct tmk_task *task; /* NULL if nothing of it passed the filter */
	struct tmk_owner owner; /* with its last name that did */
	u64 ns[TMK_STATES];
	u64 irq_ns;
	u64 max_wait_ns;
	u64 switches;
	bool misses_irqs;
};

struct sched {
	const struct tmk_query *query;
	struct tmk_history_reach reach;
	bool is_text;
	GArray *threads; /* by tmk_task_index(), until they are sorted */
};

static struct sums *sums_of(struct sched *sched, const struct tmk_task *task)
{
	struct sums *sums = &g_array_index(sched->threads, struct sums,
					   tmk_task_index(task));

	sums->task = task;
	return sums;
}

static void add_stretch(void *data, const struct tmk_stretch *stretch)
{
	struct sums *sums = sums_of(data, stretch->task);
	u64 ns = stretch->end - stretch->begin;

	sums->owner = stretch->owner;
	sums->ns[stretch->state] += ns;
	sums->misses_irqs |= stretch->misses_irqs;
	sums->switches += stretch->state == TMK_RUNNING && stretch->has_begin;
	if (stretch->state == TMK_PREEMPTED || stretch->state == TMK_WOKEN)
		sums->max_wait_ns = MAX(sums->max_wait_ns, ns);
}

static void add_interrupt(void *data, const struct tmk_interrupt *interrupt)
{
	if (!interrupt->is_nested && interrupt->task &&
	    interrupt->task->ids.tid)
		sums_of(data, interrupt->task)->irq_ns +=
			interrupt->end - interrupt->begin;
}

static void add_ns(struct tmk_table_row *row, const char *name, bool is_known,
		   u64 ns)
{
	tmk_table_add(row, name, TMK_DURATION, tmk_cell_if(is_known, ns));
}

static void fill_row(const void *data, const void *item,
		     struct tmk_table_row *row)
{
	const struct sched *sched = data;
	struct tmk_history_reach reach = sched->reach;
	const struct sums *sums = item ?: &(struct sums){};
	struct tmk_owner owner = sums->task ? sums->owner : TMK_NOBODY;
	const u64 *ns = sums->ns;
	bool knows_runs = !ns[TMK_UNSEEN],
	     knows_waits = knows_runs && !ns[TMK_OFF_CPU];
	bool knows_own_time = knows_runs && !sums->misses_irqs;
	u64 lifetime = 0;

	for (int state = 0; state < TMK_STATES; state++)
		lifetime += ns[state];
	tmk_table_id(row, "pid", owner.pid);
	tmk_table_id(row, "tid", owner.tid);
	tmk_table_text(row, "comm", tmk_owner_comm(&owner));
	tmk_table_add(row, "switches", TMK_NUMBER,
		      tmk_cell_if(knows_runs, sums->switches));
	add_ns(row, "run_ns", knows_own_time,
	       tmk_minus(ns[TMK_RUNNING], sums->irq_ns));
	add_ns(row, "wait_ns", knows_waits, ns[TMK_PREEMPTED] + ns[TMK_WOKEN]);
	add_ns(row, "blocked_ns", knows_waits,
	       ns[TMK_SLEEPING] + ns[TMK_UNINTERRUPTIBLE]);
	add_ns(row, "irq_ns", knows_own_time && reach.has_irqs, sums->irq_ns);
	add_ns(row, "max_wait_ns", knows_waits, sums->max_wait_ns);
	row->essential = row->schema.count;
	/* What is known of the others, where those are empty. */
	add_ns(row, "seen_run_ns", !knows_own_time || !sched->is_text,
	       ns[TMK_RUNNING]);
	add_ns(row, "preempted_ns",
	       knows_runs && (!knows_waits || !sched->is_text) &&
		       reach.has_states,
	       ns[TMK_PREEMPTED]);
	add_ns(row, "lifetime_ns", true, lifetime);
}

static int compare_threads(const void *left, const void *right)
{
	const struct sums *a = left, *b = right;

	return tmk_compare(b->ns[TMK_RUNNING], a->ns[TMK_RUNNING]) ?:
		       tmk_compare(a->task->ids.tid, b->task->ids.tid);
}

static void explain(const struct sched *sched)
{
	struct tmk_notes *notes = sched->query->notes;
	const struct sums *sums;

	tmk_array_for_each(sums, sched->threads) {
		if (sums->ns[TMK_UNSEEN])
			tmk_note(
				notes,
				"some threads may have run where switches were lost or not recorded: seen_run_ns has the rest, and --time can leave a loss out");
		else if (sums->ns[TMK_OFF_CPU] &&
			 !sched->query->reach.has_wakeups)
			tmk_note(
				notes,
				"without wake-ups, the time that a thread was blocked cannot be told from its wait for a CPU (record with --wakeups)");
		else if (sums->ns[TMK_OFF_CPU])
			tmk_note(
				notes,
				"some wake-ups were not seen, so some threads' blocked time cannot be told from their wait for a CPU");
	}
}

static void explain_tracepoints(const struct tmk_query *query)
{
	const struct tmk_sideband *sideband = query->sideband;

	if (sideband->tracepoint_flaw && !sideband->hook.present)
		tmk_note(query->notes,
			 "sched_switch is no whole account, since it %s",
			 sideband->tracepoint_flaw);
	if (sideband->records_have_some_irqs && !query->reach.has_irqs)
		tmk_note(
			query->notes,
			"irq_ns needs the entry and exit of irq_handler and softirq, and on x86 of local_timer, reschedule, call_function and call_function_single");
}

int tmk_sched_describe(const struct tidemark_request *request,
		       struct tmk_schema *schema, struct tmk_error *err)
{
	tmk_table_describe(&(struct tmk_table){ .fill = fill_row,
						.data = &(struct sched){} },
			   schema);
	return 0;
}

int tmk_sched_run(struct tmk_query *query, struct tmk_error *err)
{
	g_autoptr(GArray) threads = tmk_array_new(struct sums);
	struct sched sched = { query, query->reach,
			       query->request.format == TIDEMARK_TEXT,
			       threads };
	struct tmk_table table = { .fill = fill_row,
				   .data = &sched,
				   .items = threads };
	const struct sums *sums;
	size_t count = 0;

	explain_tracepoints(query);
	if (!query->reach.has_switches)
		return tmk_fail(err, ENODATA, TMK_NO_HISTORY);
	g_array_set_size(threads, query->tasks->all->len);
	tmk_query_history(query,
			  &(struct tmk_listener){ .stretch = add_stretch,
						  .interrupt = add_interrupt,
						  .data = &sched });
	tmk_array_for_each(sums, threads)
		if (sums->owner.identity)
			g_array_index(threads, struct sums, count++) = *sums;
	g_array_sort(g_array_set_size(threads, count), compare_threads);
	explain(&sched);
	return tmk_table_write(&table, query, err);
}
