// SPDX-License-Identifier: GPL-2.0-only
#include "why/moment.h"

/* An idle CPU picks up a runnable thread sooner than this. */
#define LONGEST_WAKE_NS 1000000

void tmk_moment_init(struct tmk_moment *moment, struct tmk_journal *journal,
		     const struct tmk_query *query,
		     const struct tmk_waits *waits)
{
	const struct tmk_steal *steal;

	*moment = (struct tmk_moment){
		.journal = journal,
		.query = query,
		.waits = waits,
		.threads = g_new0(struct tmk_journal_entry,
				  query->tasks->all->len + 1),
		.cpus = g_new0(struct tmk_cpu_moment, TMK_MAX_CPUS),
	};
	tmk_array_for_each(steal, waits->steals) {
		GArray **list =
			&moment->cpus[(u32)steal->cpu % TMK_MAX_CPUS].steals;

		*list = *list ?: tmk_array_new(struct tmk_period);
		g_array_append_val(*list, steal->period);
	}
}

void tmk_moment_deinit(struct tmk_moment *moment)
{
	for (int cpu = 0; cpu < TMK_MAX_CPUS; cpu++)
		if (moment->cpus[cpu].steals)
			g_array_unref(moment->cpus[cpu].steals);
	g_free(moment->cpus);
	g_free(moment->threads);
}

void tmk_moment_rewind(struct tmk_moment *moment, u64 time)
{
	const struct tmk_journal_entry *entry;

	while ((entry = tmk_journal_peek(moment->journal)) &&
	       entry->end >= time) {
		moment->threads[entry->task] = *entry;
		if (entry->cpu != TMK_NO_CPU &&
		    entry->kind == TMK_ENTRY_INTERRUPT)
			moment->cpus[entry->cpu].interrupt = *entry;
		else if (entry->cpu != TMK_NO_CPU &&
			 entry->kind <= TMK_ENTRY_IDLE)
			moment->cpus[entry->cpu].holder = *entry;
		tmk_journal_take(moment->journal);
	}
	moment->since = entry ? entry->end : 0;
}

/*
 * Whether @part ends within @period, which began before it ends. Either way, @part is
 * cut so that the answer holds for all of it.
 */
static bool ends_in(struct tmk_part *part, const struct tmk_period *period)
{
	bool is_inside = period && period->until >= part->end;

	if (period)
		part->begin = MAX(part->begin,
				  is_inside ? period->from : period->until);
	return is_inside;
}

/* The same for the entry of a CPU. Where there is none, an earlier one may end at any time. */
static bool ends_in_entry(const struct tmk_moment *moment,
			  struct tmk_part *part,
			  const struct tmk_journal_entry *entry)
{
	bool is_inside = entry->begin < part->end && entry->end >= part->end;

	part->begin =
		MAX(part->begin, is_inside ? entry->begin : moment->since);
	return is_inside;
}

static bool is_stolen(const struct tmk_cpu_moment *cpu, struct tmk_part *part)
{
	size_t count = cpu->steals ? tmk_array_count_upto(cpu->steals,
							  struct tmk_period,
							  from, part->end - 1) :
				     0;

	return count &&
	       ends_in(part, &g_array_index(cpu->steals, struct tmk_period,
					    count - 1));
}

void tmk_moment_explain_run(const struct tmk_moment *moment,
			    const struct tmk_journal_entry *entry,
			    struct tmk_part *part)
{
	const struct tmk_cpu_moment *cpu =
		entry->cpu == TMK_NO_CPU ? NULL : &moment->cpus[entry->cpu];

	if (cpu && is_stolen(cpu, part)) {
		part->cause = TMK_WHY_STOLEN;
	} else if (entry->kind == TMK_ENTRY_BLURRED_RUN) {
		part->doubt = TMK_DOUBT_INTERRUPTS;
	} else if (cpu && moment->query->reach.has_irqs &&
		   ends_in_entry(moment, part, &cpu->interrupt)) {
		part->cause = TMK_WHY_INTERRUPT;
		part->name = moment->journal->names->pdata[cpu->interrupt.name];
	} else {
		part->cause = TMK_WHY_RUNNING;
	}
}

static void doubt_quota(struct tmk_part *part)
{
	part->cause = TMK_WHY_UNKNOWN;
	part->doubt = TMK_DOUBT_QUOTA;
}

static void explain_idle(const struct tmk_moment *moment,
			 const struct tmk_journal_entry *entry,
			 const struct tmk_cpu_moment *cpu,
			 struct tmk_part *part)
{
	u64 idle = MIN(entry->end, cpu->holder.end) -
		   MAX(entry->begin, cpu->holder.begin);

	if (is_stolen(cpu, part))
		part->cause = TMK_WHY_STOLEN;
	else if (!moment->waits->least_ns && idle > LONGEST_WAKE_NS)
		doubt_quota(part);
	/* A preempted thread whose CPU goes idle has been moved to another queue. */
	else if (entry->kind != TMK_ENTRY_PREEMPTED)
		part->other = tmk_tasks_find(moment->query->tasks,
					     (struct tmk_ids){}, 0);
}

/* A throttle is recorded with the wait around it, and only if that began in the recording. */
static bool may_hide_throttle(const struct tmk_waits *waits,
			      const struct tmk_journal_entry *entry,
			      const struct tmk_part *part)
{
	if (entry->kind == TMK_ENTRY_FIRST_WAIT &&
	    g_hash_table_contains(waits->throttles, part->hop->task))
		return true;
	return waits->least_ns && !part->site.wait &&
	       entry->end - entry->begin > 2 * waits->least_ns;
}

void tmk_moment_explain_wait(const struct tmk_moment *moment,
			     const struct tmk_journal_entry *entry,
			     struct tmk_part *part)
{
	const struct tmk_waits *waits = moment->waits;
	const struct tmk_throttle *throttle =
		tmk_throttle_before(waits, part->hop->task, part->end);
	const struct tmk_cpu_moment *cpu;

	part->is_runnable = true;
	part->cause = TMK_WHY_CPU_WAIT;
	if (throttle && ends_in(part, &throttle->period)) {
		part->cause = TMK_WHY_THROTTLED;
		part->name = throttle->cgroup;
	} else if (may_hide_throttle(waits, entry, part)) {
		doubt_quota(part);
	} else if (entry->cpu != TMK_NO_CPU) {
		cpu = &moment->cpus[entry->cpu];
		if (!ends_in_entry(moment, part, &cpu->holder))
			return;
		if (cpu->holder.kind == TMK_ENTRY_IDLE)
			explain_idle(moment, entry, cpu, part);
		else
			part->other = tmk_moment_task(moment, cpu->holder.task);
	}
}
