/* SPDX-License-Identifier: GPL-2.0-only */
/* What every thread and CPU was doing at one moment, which moves backwards through a journal. */
#ifndef TMK_WHY_MOMENT_H
#define TMK_WHY_MOMENT_H

#include "why/path.h"

struct tmk_cpu_moment {
	struct tmk_journal_entry holder; /* a run, or idle */
	struct tmk_journal_entry interrupt;
	GArray *steals; /* may be NULL */
};

struct tmk_moment {
	struct tmk_journal *journal;
	const struct tmk_query *query;
	const struct tmk_waits *waits;
	/* Each holds the entry that ends first, of those that end after @since. */
	struct tmk_journal_entry *threads; /* by lifetime */
	struct tmk_cpu_moment *cpus;
	u64 since;
};

void tmk_moment_init(struct tmk_moment *moment, struct tmk_journal *journal,
		     const struct tmk_query *query,
		     const struct tmk_waits *waits);
void tmk_moment_deinit(struct tmk_moment *moment);

/* Afterwards it can be asked about times from @time down to just after its @since. */
void tmk_moment_rewind(struct tmk_moment *moment, u64 time);

/* What @task was doing just before @time, or NULL if that is not known. */
static inline const struct tmk_journal_entry *
tmk_moment_entry(const struct tmk_moment *moment, const struct tmk_task *task,
		 u64 time)
{
	const struct tmk_journal_entry *entry =
		&moment->threads[tmk_task_index(task) + 1];

	return entry->begin < time && entry->end >= time ? entry : NULL;
}

/* NULL for a lifetime of 0. */
static inline const struct tmk_task *
tmk_moment_task(const struct tmk_moment *moment, u32 lifetime)
{
	return lifetime ? moment->query->tasks->all->pdata[lifetime - 1] : NULL;
}

/*
 * These find the cause of @part, which ends within @entry, and raise its beginning
 * to the time from which that cause holds.
 */
void tmk_moment_explain_run(const struct tmk_moment *moment,
			    const struct tmk_journal_entry *entry,
			    struct tmk_part *part);
void tmk_moment_explain_wait(const struct tmk_moment *moment,
			     const struct tmk_journal_entry *entry,
			     struct tmk_part *part);

#endif
