/* SPDX-License-Identifier: GPL-2.0-only */
/* One entry of `tidemark sched --timeline`. */
#ifndef TMK_TABLES_STORY_H
#define TMK_TABLES_STORY_H

#include "format/formatter.h"
#include "model/waits.h"
#include "session/query.h"

/* The time of one function, one interrupt or one task. */
struct tmk_share {
	union {
		const char *name;
		const struct tmk_task
			*task; /* NULL for those that were not recorded */
	};
	u64 weight;
};

struct tmk_entry {
	struct tmk_stretch stretch;
	const struct tmk_throttle *throttle; /* that holds all of it, or NULL */
	bool may_be_throttled;
	u64 irq_ns;
	u64 irq_count;
	u64 samples; /* that @functions rests on, or 0 for PT and ETM */
	/* Each may be NULL. The largest comes first, once the story is told. */
	GArray *irqs;
	GArray *functions;
	GArray *holders; /* of the CPU that it waited for */
	const struct tmk_task *first_holder;
	const char *call; /* that it slept in, or NULL */
	char *sentence;
};

/* Finds a share by its list and its key. It holds until the lists are sorted. */
struct tmk_set *tmk_share_index_create(void);

/* @key is a name, which must be interned, or a task. */
void tmk_share_add(struct tmk_set *index, GArray **shares, const void *key,
		   u64 weight);

/* Who woke it, or had its CPU for longest. NULL if that is not known. */
const struct tmk_task *tmk_entry_other(const struct tmk_entry *entry);

/* Fills in the holders of each wait among @entries, and sorts them. */
void tmk_story_find_holders(const struct tmk_query *query,
			    const GPtrArray *entries);

/* The caller frees these. */
char *tmk_story_task(const struct tmk_task *task, u64 time);
char *tmk_story_sentence(const struct tmk_entry *entry);

#endif
