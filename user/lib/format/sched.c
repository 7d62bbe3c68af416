// SPDX-License-Identifier: GPL-2.0-only
/* For each thread, the time that it ran, waited, was blocked and was interrupted. */
#include <errno.h>

#include "format/output.h"
#include "format/table.h"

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
	struct tmk_output output;
	enum tmk_format format;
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
	tmk_table_add(row, name, tmk_cell_if(is_known, TMK_CELL_DURATION, ns));
}

static void fill_row(const void *data, size_t index, struct tmk_table_row *row)
{
	static const struct sums header;
	const struct sched *sched = data;
	struct tmk_history_reach reach = sched->output.recording.reach;
	const struct sums *sums =
		index < sched->threads->len ?
			&g_array_index(sched->threads, struct sums, index) :
			&header;
	struct tmk_owner owner = sums->task ? sums->owner : TMK_NOBODY;
	const u64 *ns = sums->ns;
	bool knows_runs = !ns[TMK_UNSEEN],
	     knows_waits = knows_runs && !ns[TMK_OFF_CPU];
	bool knows_own_time = knows_runs && !sums->misses_irqs;
	u64 lifetime = 0;

	for (int state = 0; state < TMK_STATES; state++)
		lifetime += ns[state];
	tmk_table_add(row, "pid", tmk_cell_id(owner.pid));
	tmk_table_add(row, "tid", tmk_cell_id(owner.tid));
	tmk_table_add(row, "comm", tmk_cell_text(tmk_owner_comm(&owner)));
	tmk_table_add(row, "switches",
		      tmk_cell_if(knows_runs, TMK_CELL_NUMBER, sums->switches));
	add_ns(row, "run_ns", knows_own_time,
	       tmk_minus(ns[TMK_RUNNING], sums->irq_ns));
	add_ns(row, "wait_ns", knows_waits, ns[TMK_PREEMPTED] + ns[TMK_WOKEN]);
	add_ns(row, "blocked_ns", knows_waits,
	       ns[TMK_SLEEPING] + ns[TMK_UNINTERRUPTIBLE]);
	add_ns(row, "irq_ns", knows_own_time && reach.has_irqs, sums->irq_ns);
	add_ns(row, "max_wait_ns", knows_waits, sums->max_wait_ns);
	row->essential = row->count;
	/* What is known of the others, where those are empty. */
	add_ns(row, "seen_run_ns",
	       !knows_own_time || sched->format != TMK_FORMAT_TEXT,
	       ns[TMK_RUNNING]);
	add_ns(row, "preempted_ns",
	       knows_runs &&
		       (!knows_waits || sched->format != TMK_FORMAT_TEXT) &&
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
	struct tmk_notes *notes = sched->output.recording.notes;
	const struct sums *sums;

	tmk_array_for_each(sums, sched->threads) {
		if (sums->ns[TMK_UNSEEN])
			tmk_note(
				notes,
				"some threads may have run where switches were lost or not recorded: seen_run_ns has the rest, and --time can leave a loss out");
		else if (sums->ns[TMK_OFF_CPU] &&
			 !sched->output.recording.reach.has_wakeups)
			tmk_note(
				notes,
				"without wake-ups, the time that a thread was blocked cannot be told from its wait for a CPU (record with --wakeups)");
		else if (sums->ns[TMK_OFF_CPU])
			tmk_note(
				notes,
				"some wake-ups were not seen, so some threads' blocked time cannot be told from their wait for a CPU");
	}
}

static void explain_tracepoints(const struct tmk_recording *recording)
{
	const struct tmk_sideband *sideband = recording->sideband;

	if (sideband->tracepoint_flaw && !sideband->hook.present)
		tmk_note(recording->notes,
			 "sched_switch is no whole account, since it %s",
			 sideband->tracepoint_flaw);
	if (sideband->records_have_some_irqs && !recording->reach.has_irqs)
		tmk_note(
			recording->notes,
			"irq_ns needs the entry and exit of irq_handler and softirq, and on x86 of local_timer, reschedule, call_function and call_function_single");
}

static int sched_end(struct tmk_output *output, GString *bytes,
		     struct tmk_error *err)
{
	const struct tmk_recording *recording = &output->recording;
	struct sched *sched = (struct sched *)output;
	struct sums *all, *sums;
	size_t count = 0;

	all = (struct sums *)g_array_set_size(sched->threads,
					      recording->tasks->all->len)
		      ->data;
	explain_tracepoints(recording);
	if (!recording->reach.has_switches)
		return tmk_fail(err, ENODATA, TMK_NO_HISTORY);
	recording->tell_history(recording,
				&(struct tmk_listener){ add_stretch,
							add_interrupt, sched });
	tmk_array_for_each(sums, sched->threads)
		if (sums->owner.identity)
			all[count++] = *sums;
	g_array_sort(g_array_set_size(sched->threads, count), compare_threads);
	explain(sched);
	return tmk_table_print(&(struct tmk_table){ .format = sched->format,
						    .rows = count,
						    .fill = fill_row,
						    .data = sched,
						    .width = output->width },
			       output->fd, err);
}

static void sched_deinit(struct tmk_output *output)
{
	g_array_unref(((struct sched *)output)->threads);
}

static const struct tmk_output_ops sched_ops = {
	.end = sched_end,
	.deinit = sched_deinit,
};

struct tmk_output *tmk_sched_create(enum tmk_format format)
{
	struct sched *sched = g_new(struct sched, 1);

	*sched = (struct sched){
		.output = { .ops = &sched_ops,
			    .tells_history = true,
			    .skips_rows = true },
		.format = format,
		.threads = tmk_array_new(struct sums),
	};
	return &sched->output;
}
