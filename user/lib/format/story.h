/* SPDX-License-Identifier: GPL-2.0-only */
/* One entry of `tidemark sched --timeline`. */
#ifndef TMK_FORMAT_STORY_H
#define TMK_FORMAT_STORY_H

#include "model/history.h"

/* The time of one function or one interrupt. */
struct tmk_share {
	const char *name;
	u64 weight;
};

struct tmk_entry {
	struct tmk_stretch stretch; /* cut to the filter */
	u64 irq_ns;
	u64 irq_count;
	/* Either may be NULL. The largest comes first, once the story is told. */
	GArray *irqs;
	GArray *functions;
	const char *call; /* that it slept in, or NULL */
};

/* The caller frees these. */
char *tmk_story_duration(u64 ns);
char *tmk_story_task(const struct tmk_task *task, u64 time);
char *tmk_story_sentence(const struct tmk_entry *entry);

#endif
