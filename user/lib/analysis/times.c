// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/times.h"

#include "analysis/holders.h"
#include "analysis/stretches.h"
#include "session/waits.h"

/*
 * In a long queue each wait has many holders. Unless pairs are asked for, they are
 * given up at so many, or once a thread's holder has changed so often in all.
 */
#define MAX_PAIRS BIT(16)
#define MAX_CHANGES BIT(21)

#define KEYS_THAT_CHANGE (TMK_TIMES_COMM | TMK_TIMES_CGROUP | TMK_TIMES_CPU)

struct thread {
	struct tmk_times_row *row; /* if its keys cannot change */
	struct tmk_pair *pair; /* of its last holder */
	u8 doubt; /* TMK_OFF_CPU or TMK_UNSEEN, if it was so since its last run */
};

struct cpu {
	struct tmk_handover last;
	bool has_loss; /* both within the filter's times */
	bool has_hidden;
};

struct walk {
	struct tmk_times *times;
	const struct tmk_filter *filter;
	struct thread *threads;
	GArray *cpus; /* the first is for TMK_NO_CPU */
	struct tmk_waits waits;
	bool has_throttles;
	bool has_loss;

	struct tmk_holders holders;
	u64 changes;
	const struct tmk_task *waiter;
	struct tmk_times_row *row; /* of @waiter */
};

static struct tmk_party party_of(u32 keys, const struct tmk_task *task,
				 const struct tmk_owner *owner)
{
	bool by_process = keys & TMK_TIMES_PROCESS && owner->pid != TMK_NO_ID;

	return (struct tmk_party){
		.task = keys & TMK_TIMES_THREAD ? task : NULL,
		.process = by_process ? tmk_owner_process(owner) : 0,
		.comm = keys & TMK_TIMES_COMM ? owner->identity->comm : NULL,
		.cgroup = keys & TMK_TIMES_CGROUP ? owner->identity->cgroup :
						    NULL,
	};
}

static struct tmk_times_row *row_of(const struct walk *walk,
				    const struct tmk_task *task,
				    const struct tmk_owner *owner, int cpu)
{
	struct thread *thread = &walk->threads[tmk_task_index(task)];
	u32 keys = walk->times->keys;

	if (!thread->row || keys & KEYS_THAT_CHANGE)
		thread->row = tmk_set_get(
			walk->times->rows,
			&(struct tmk_times_row){
				.party = party_of(keys, task, owner),
				.cpu = keys & TMK_TIMES_CPU ? cpu : 0 });
	return thread->row;
}

static struct tmk_pair *find_pair(struct walk *walk,
				  const struct tmk_task *task, u64 time)
{
	struct tmk_pair key = { .row = walk->row };
	struct tmk_owner owner = task ? tmk_task_owner(task, time) : TMK_NOBODY;

	if (task && owner.tid)
		key.other = party_of(tmk_other_keys(walk->times->keys), task,
				     &owner);
	else
		key.holder = task ? TMK_HELD_BY_IDLE : TMK_HELD_BY_UNNAMED;
	return tmk_set_get(walk->times->pairs, &key);
}

static void add_holder(void *data, const struct tmk_task *task,
		       struct tmk_period period)
{
	struct walk *walk = data;
	struct thread *thread = &walk->threads[tmk_task_index(walk->waiter)];
	bool has_changed;

	/* perf records a thread's departure a little before the next one's arrival. */
	if (task == walk->waiter)
		task = NULL;
	has_changed = !thread->pair || thread->pair->task != task;
	if (has_changed || walk->times->keys & KEYS_THAT_CHANGE)
		thread->pair = find_pair(walk, task, period.until - 1);
	walk->changes += has_changed;
	thread->pair->task = task;
	thread->pair->time = period.until - 1;
	thread->pair->ns += period.until - period.from;
}

static void blame(struct walk *walk, struct tmk_times_row *row,
		  const struct tmk_stretch *wait)
{
	struct tmk_times *times = walk->times;
	bool wants_all = times->keys & TMK_TIMES_OTHER;

	if (!times->pairs || !(wants_all || tmk_knows_waits(row)))
		return;
	walk->waiter = wait->task;
	walk->row = row;
	if (!tmk_holders_walk(&walk->holders, wait->queue_cpu,
			      (struct tmk_period){ wait->begin, wait->end },
			      add_holder, walk))
		row->misses_holders = true;
	if (!wants_all &&
	    (walk->changes > MAX_CHANGES || times->pairs->count > MAX_PAIRS))
		g_clear_pointer(&times->pairs, tmk_set_destroy);
}

static void add_wait(struct walk *walk, struct tmk_times_row *row,
		     const struct tmk_stretch *wait)
{
	const struct tmk_throttle *throttle;
	struct tmk_stretch part;

	row->max_wait_ns = MAX(row->max_wait_ns, wait->end - wait->begin);
	if (tmk_knows_waits(row))
		tmk_histogram_add(&row->waits, wait->end - wait->begin);
	if (!walk->has_throttles) {
		blame(walk, row, wait);
		return;
	}
	for (u64 from = wait->begin; from < wait->end; from = part.end) {
		part = tmk_quota_part(&walk->waits, wait, from, &throttle);
		if (throttle)
			row->throttled_ns += part.end - part.begin;
		else if (tmk_may_hide_throttle(&walk->waits, &part))
			walk->times->may_miss_throttles = true;
		else
			blame(walk, row, &part);
	}
}

/* A wait belongs to the CPU that ends it, and one may lie in the time that was in doubt. */
static void pass_doubt(struct walk *walk, struct tmk_times_row *row,
		       const struct tmk_stretch *stretch)
{
	struct thread *thread = &walk->threads[tmk_task_index(stretch->task)];

	if (stretch->state == TMK_OFF_CPU || stretch->state == TMK_UNSEEN)
		thread->doubt = MAX(thread->doubt, stretch->state);
	if (stretch->state != TMK_RUNNING)
		return;
	row->misses_wakeups |= thread->doubt;
	row->misses_runs |= thread->doubt == TMK_UNSEEN;
	thread->doubt = 0;
}

static void add_to_row(struct walk *walk, struct tmk_times_row *row,
		       const struct tmk_stretch *stretch)
{
	row->owner = stretch->owner;
	row->ns[stretch->state] += stretch->end - stretch->begin;
	row->switches += stretch->state == TMK_RUNNING && stretch->has_begin;
	if (stretch->misses_irqs)
		row->misses_irqs = true;
	if (tmk_waits_for_cpu(stretch))
		add_wait(walk, row, stretch);
	if (walk->times->keys & TMK_TIMES_CPU)
		pass_doubt(walk, row, stretch);
}

static void add_stretch(void *data, const struct tmk_stretch *stretch)
{
	add_to_row(data,
		   row_of(data, stretch->task, &stretch->owner,
			  stretch->home_cpu),
		   stretch);
}

/* A change of identity cuts a stretch only if it leads to another row. */
static void add_stretch_by_identity(void *data, const struct tmk_stretch *whole)
{
	struct tmk_stretch part = tmk_identity_part(whole, whole->begin), next;
	int cpu = whole->home_cpu;

	while (part.end < whole->end) {
		next = tmk_identity_part(whole, part.end);
		if (row_of(data, whole->task, &part.owner, cpu) ==
		    row_of(data, whole->task, &next.owner, cpu)) {
			next.begin = part.begin;
			next.has_begin = part.has_begin;
		} else {
			add_stretch(data, &part);
		}
		part = next;
	}
	add_stretch(data, &part);
}

static void add_interrupt(void *data, const struct tmk_interrupt *irq)
{
	if (!irq->is_nested && irq->task && irq->task->ids.tid)
		row_of(data, irq->task, &irq->owner, irq->cpu)->irq_ns +=
			irq->end - irq->begin;
}

static struct cpu *cpu_of(const struct walk *walk, int cpu)
{
	u32 index = cpu + 1;

	if (index >= walk->cpus->len)
		g_array_set_size(walk->cpus, index + 1);
	return &g_array_index(walk->cpus, struct cpu, index);
}

static void end_gap(struct walk *walk, struct cpu *cpu, u64 time)
{
	struct tmk_period gap = { cpu->last.time, time };

	if (!(cpu->last.is_lost || cpu->last.is_hidden) ||
	    !tmk_filter_first_period(walk->filter, &gap) ||
	    gap.from == gap.until)
		return;
	cpu->has_loss |= cpu->last.is_lost;
	cpu->has_hidden |= cpu->last.is_hidden;
	walk->has_loss |= cpu->last.is_lost;
}

static void add_handover(void *data, const struct tmk_handover *handover)
{
	struct walk *walk = data;
	struct cpu *cpu;

	if (walk->times->pairs)
		tmk_holders_add(&walk->holders, handover);
	if (walk->times->keys == TMK_TIMES_THREAD)
		return;
	cpu = cpu_of(walk, handover->cpu);
	end_gap(walk, cpu, handover->time);
	cpu->last = *handover;
}

/* In a gap, a thread may have run that no record names. */
static bool may_lack_thread(const struct walk *walk,
			    const struct tmk_times_row *row)
{
	u32 keys = walk->times->keys;
	const struct cpu *cpu = cpu_of(walk, (int)row->cpu);

	if (keys & TMK_TIMES_CPU)
		return cpu->has_loss ||
		       (cpu->has_hidden && !(keys & TMK_TIMES_OF_TASKS));
	return walk->has_loss && !(keys & TMK_TIMES_THREAD);
}

static u64 percentile(struct tmk_times_row *row, u64 percent)
{
	return MIN(tmk_histogram_percentile(&row->waits, percent),
		   row->max_wait_ns);
}

static void finish(struct walk *walk)
{
	const struct tmk_times *times = walk->times;
	struct tmk_times_row *row;
	struct tmk_pair *pair;
	struct cpu *cpu;

	tmk_array_for_each(cpu, walk->cpus)
		end_gap(walk, cpu, TMK_TIME_MAX);
	tmk_set_for_each(row, times->rows) {
		row->misses_runs |= may_lack_thread(walk, row);
		row->wait_p50_ns = percentile(row, 50);
		row->wait_p99_ns = percentile(row, 99);
		tmk_histogram_deinit(&row->waits);
	}
	if (!times->pairs)
		return;
	tmk_set_for_each(pair, times->pairs)
		if (!pair->row->worst || pair->ns > pair->row->worst->ns)
			pair->row->worst = pair;
}

static void walk_history(struct walk *walk, const struct tmk_query *query)
{
	bool by_identity = walk->times->keys &
			   (TMK_TIMES_COMM | TMK_TIMES_CGROUP);
	g_autofree struct thread *threads =
		g_new0(struct thread, query->tasks->all->len);
	g_autoptr(GArray) cpus = tmk_array_new(struct cpu);
	struct tmk_listener listener = {
		.stretch = by_identity ? add_stretch_by_identity : add_stretch,
		.interrupt = add_interrupt,
		.handover = add_handover,
		.data = walk,
	};

	walk->threads = threads;
	walk->cpus = cpus;
	tmk_holders_init(&walk->holders);
	tmk_query_history(query, &listener);
	tmk_holders_deinit(&walk->holders);
	finish(walk);
}

int tmk_times_sum(struct tmk_times *times, struct tmk_query *query,
		  struct tmk_error *err)
{
	struct walk walk = { .times = times, .filter = &query->filter };
	int ret;

	times->rows = tmk_set_new(struct tmk_times_row, owner);
	times->pairs = tmk_set_new(struct tmk_pair, task);
	tmk_waits_init(&walk.waits);
	ret = tmk_query_waits(query, (struct tmk_period){ 0, TMK_TIME_MAX },
			      true, &walk.waits, err);
	times->shows_quotas = walk.waits.least_ns &&
			      !query->sideband->hook.misses_waits;
	walk.has_throttles = g_hash_table_size(walk.waits.throttles);
	if (!ret)
		walk_history(&walk, query);
	tmk_waits_deinit(&walk.waits);
	return ret ?: tmk_query_check(query, err);
}

void tmk_times_deinit(struct tmk_times *times)
{
	g_clear_pointer(&times->rows, tmk_set_destroy);
	g_clear_pointer(&times->pairs, tmk_set_destroy);
}
