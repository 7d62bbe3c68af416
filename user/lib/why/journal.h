/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The history of a period, to be read backwards. A history is told forwards, but only
 * the end of a sleep shows whose history takes its place. What does not fit in memory
 * goes to a scratch file.
 */
#ifndef TMK_WHY_JOURNAL_H
#define TMK_WHY_JOURNAL_H

#include "model/waits.h"
#include "session/query.h"

enum tmk_entry_kind {
	TMK_ENTRY_RUN,
	TMK_ENTRY_BLURRED_RUN, /* records of its interrupts are missing */
	TMK_ENTRY_IDLE,
	TMK_ENTRY_INTERRUPT,
	TMK_ENTRY_WOKEN,
	TMK_ENTRY_PREEMPTED,
	TMK_ENTRY_FIRST_WAIT, /* it left its CPU before the recording */
	TMK_ENTRY_SLEEP,
};

/* A time for which nothing is known has no entry. Tasks are given by their lifetime, or 0. */
struct tmk_journal_entry {
	u64 begin;
	u64 end;
	u64 address; /* that it slept at, or 0 */
	u32 task;
	u32 waker; /* with @name, the task that the waking handler ran on */
	u32 name; /* of that handler, or of the interrupt; 0 for none */
	int16_t cpu; /* that it ran on or waited for, or TMK_NO_CPU */
	u8 kind;
	u8 wake_source; /* as far as the records of interrupts tell */
};

struct tmk_journal {
	struct tmk_period period;
	const struct tmk_task *subject;
	struct tmk_period life; /* of that thread, as far as the capture goes */

	GArray *entries; /* the latest; they end in order of time */
	struct tmk_file *scratch; /* the earlier ones, or NULL */
	u64 spilled; /* bytes of that which are not yet read */
	GArray *pages; /* u64: where each of its pages begins */
	u8 *packed; /* room for one of them */
	u64 last_end;
	GPtrArray *names;
	struct tmk_set *handlers;
	int status;
	struct tmk_error *err;
};

/* Walks the whole history. Call tmk_journal_deinit() also if this fails. */
int tmk_journal_init(struct tmk_journal *journal, const struct tmk_query *query,
		     const struct tmk_task *subject, struct tmk_period period,
		     struct tmk_error *err);
void tmk_journal_deinit(struct tmk_journal *journal);

/* The last entry that is not yet taken. NULL at the start, or if @status is set. */
const struct tmk_journal_entry *tmk_journal_peek(struct tmk_journal *journal);

static inline void tmk_journal_take(struct tmk_journal *journal)
{
	journal->entries->len--;
}

#endif
