// SPDX-License-Identifier: GPL-2.0-only
#include "tables/sched.h"

/* What the keys tell of a row's threads, or of those that had their CPU. */
struct names {
	u32 pid;
	u32 tid;
	const char *comm;
	const char *cgroup;
};

#define NO_NAMES ((struct names){ TMK_NO_ID, TMK_NO_ID, NULL, NULL })

/* A process has the last name of its leader, which need not have run, or else a thread's. */
static const char *process_name(const struct tmk_tasks *tasks,
				struct tmk_owner owner)
{
	const struct tmk_task *task =
		g_hash_table_lookup(tasks->latest, GUINT_TO_POINTER(owner.pid));

	for (; task; task = task->earlier) {
		struct tmk_owner leader = tmk_task_owner(task, TMK_TIME_MAX);

		if (tmk_owner_process(&leader) == tmk_owner_process(&owner))
			return tmk_owner_comm(&leader) ?:
							 tmk_owner_comm(&owner);
	}
	return tmk_owner_comm(&owner);
}

static struct names names_of(const struct tmk_sched *sched, u32 keys,
			     struct tmk_owner owner)
{
	struct names names = NO_NAMES;

	if (!owner.identity)
		return names;
	if (keys & (TMK_TIMES_THREAD | TMK_TIMES_PROCESS))
		names.pid = owner.pid;
	if (keys & TMK_TIMES_THREAD)
		names.tid = owner.tid;
	if (keys & (TMK_TIMES_THREAD | TMK_TIMES_COMM))
		names.comm = owner.identity->comm;
	else if (names.pid != TMK_NO_ID)
		names.comm = process_name(sched->query->tasks, owner);
	if (keys & (TMK_TIMES_THREAD | TMK_TIMES_CGROUP))
		names.cgroup = owner.identity->cgroup;
	return names;
}

static void add_keys(struct tmk_table_row *row, const struct tmk_sched *sched,
		     const struct tmk_times_row *sums)
{
	u32 keys = sched->times.keys;
	struct names names = names_of(sched, keys, sums->owner);

	if (keys & (TMK_TIMES_THREAD | TMK_TIMES_PROCESS))
		tmk_table_id(row, "pid", names.pid);
	if (keys & TMK_TIMES_THREAD)
		tmk_table_id(row, "tid", names.tid);
	if (keys & (TMK_TIMES_THREAD | TMK_TIMES_PROCESS | TMK_TIMES_COMM))
		tmk_table_text(row, "comm", names.comm);
	if (keys & TMK_TIMES_CPU)
		tmk_table_id(row, "cpu", sums->cpu);
	if (keys & TMK_TIMES_CGROUP)
		tmk_table_text(row, "cgroup", names.cgroup);
}

static void add_ns(struct tmk_table_row *row, const char *name, bool is_known,
		   u64 ns)
{
	tmk_table_add(row, name, TMK_DURATION, tmk_cell_if(is_known, ns));
}

/* @pair may be NULL. */
static void add_other(struct tmk_table_row *row, const struct tmk_sched *sched,
		      const struct tmk_pair *pair)
{
	u32 keys = tmk_other_keys(sched->times.keys);
	bool is_whole = pair && tmk_knows_waits(pair->row) &&
			!pair->row->misses_holders;
	struct tmk_owner owner =
		pair && pair->task ? tmk_task_owner(pair->task, pair->time) :
				     TMK_NOBODY;
	struct names names = names_of(sched, keys, owner);

	if (pair && pair->holder == TMK_HELD_BY_IDLE)
		names = (struct names){ 0, 0, tmk_owner_comm(&owner), NULL };
	if (sched->is_text && keys & TMK_TIMES_THREAD) {
		names.pid = TMK_NO_ID;
		names.cgroup = keys & TMK_TIMES_CGROUP ? names.cgroup : NULL;
	}
	tmk_table_id(row, "other_pid", names.pid);
	tmk_table_id(row, "other_tid", names.tid);
	tmk_table_text(row, "other_comm", names.comm);
	tmk_table_text(row, "other_cgroup", names.cgroup);
	add_ns(row, "other_ns", is_whole, pair ? pair->ns : 0);
	if (sched->times.keys & TMK_TIMES_OTHER)
		add_ns(row, "seen_other_ns",
		       pair && (!is_whole || !sched->is_text),
		       pair ? pair->ns : 0);
}

/* Who had the CPU longest, if the records tell that. */
static const struct tmk_pair *worst_of(const struct tmk_sched *sched,
				       const struct tmk_times_row *sums)
{
	const struct tmk_pair *worst = sums->worst;

	if (sched->hides_other || !worst || !tmk_knows_waits(sums) ||
	    sums->misses_holders || worst->holder == TMK_HELD_BY_UNNAMED)
		return NULL;
	return worst;
}

static u64 wait_of(const struct tmk_times_row *sums)
{
	return sums->ns[TMK_PREEMPTED] + sums->ns[TMK_WOKEN];
}

static void add_times(struct tmk_table_row *row,
		      const struct tmk_times_row *sums,
		      struct tmk_history_reach reach)
{
	bool knows_own_time = tmk_knows_runs(sums) && !sums->misses_irqs;
	bool knows_waits = tmk_knows_waits(sums);

	tmk_table_add(row, "switches", TMK_NUMBER,
		      tmk_cell_if(tmk_knows_runs(sums), sums->switches));
	add_ns(row, "run_ns", knows_own_time,
	       tmk_minus(sums->ns[TMK_RUNNING], sums->irq_ns));
	add_ns(row, "wait_ns", knows_waits, wait_of(sums));
	add_ns(row, "blocked_ns", knows_waits,
	       sums->ns[TMK_SLEEPING] + sums->ns[TMK_UNINTERRUPTIBLE]);
	add_ns(row, "irq_ns", knows_own_time && reach.has_irqs, sums->irq_ns);
	add_ns(row, "max_wait_ns", knows_waits, sums->max_wait_ns);
}

/* Text has the first two only where the figures that they stand in for are empty. */
static void add_seen_times(struct tmk_table_row *row,
			   const struct tmk_times_row *sums,
			   struct tmk_history_reach reach, bool is_text)
{
	u64 lifetime = 0;

	for (int state = 0; state < TMK_STATES; state++)
		lifetime += sums->ns[state];
	add_ns(row, "seen_run_ns",
	       !tmk_knows_runs(sums) || sums->misses_irqs || !is_text,
	       sums->ns[TMK_RUNNING]);
	add_ns(row, "preempted_ns",
	       tmk_knows_runs(sums) && (!tmk_knows_waits(sums) || !is_text) &&
		       reach.has_states,
	       sums->ns[TMK_PREEMPTED]);
	add_ns(row, "lifetime_ns", true, lifetime);
}

static void add_throttled(struct tmk_table_row *row,
			  const struct tmk_sched *sched,
			  const struct tmk_times_row *sums)
{
	add_ns(row, "throttled_ns",
	       sched->times.shows_quotas && tmk_knows_waits(sums) &&
		       (sums->throttled_ns || !sched->is_text),
	       sums->throttled_ns);
}

static void add_figures(struct tmk_table_row *row,
			const struct tmk_sched *sched,
			const struct tmk_times_row *sums)
{
	struct tmk_history_reach reach = sched->query ?
						 sched->query->reach :
						 (struct tmk_history_reach){};
	bool has_waits = tmk_knows_waits(sums) && sums->max_wait_ns;

	add_times(row, sums, reach);
	if (sched->is_text)
		add_throttled(row, sched, sums);
	row->essential = row->schema.count;
	add_seen_times(row, sums, reach, sched->is_text);
	if (!sched->is_text)
		add_throttled(row, sched, sums);
	add_ns(row, "wait_p50_ns", has_waits, sums->wait_p50_ns);
	add_ns(row, "wait_p99_ns", has_waits, sums->wait_p99_ns);
	add_ns(row, "seen_wait_ns",
	       !sched->is_text || (reach.has_wakeups && !tmk_knows_waits(sums)),
	       wait_of(sums));
	add_other(row, sched, worst_of(sched, sums));
}

void tmk_sched_fill(const void *data, const void *item,
		    struct tmk_table_row *row)
{
	static const struct tmk_times_row no_sums;
	const struct tmk_sched *sched = data;
	const struct tmk_sched_item *entry =
		item ?: &(struct tmk_sched_item){ .row = &no_sums };

	add_keys(row, sched, entry->row);
	if (sched->times.keys & TMK_TIMES_OTHER) {
		add_other(row, sched, entry->pair);
		row->essential = row->schema.count;
	} else {
		add_figures(row, sched, entry->row);
	}
	if (!(sched->request->flags & TIDEMARK_ORIGIN))
		return;
	tmk_table_text(row, "host", item ? sched->query->sideband->host : NULL);
	tmk_table_text(row, "capture",
		       item ? sched->query->session->path : NULL);
}
