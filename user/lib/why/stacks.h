/* SPDX-License-Identifier: GPL-2.0-only */
/* The stacks of a path's parts, as text, and what their functions tell. */
#ifndef TMK_WHY_STACKS_H
#define TMK_WHY_STACKS_H

#include "analysis/chain.h"
#include "why/path.h"

struct tmk_why_stack {
	const char *text; /* equal texts have one stack */
	/* The innermost user function, or else the innermost of all. */
	const char *leaf;
	/* The same, but not of the C library if there is another. */
	const char *symbol;
	/* The library's function that @symbol called, or NULL. */
	const char *callee;
	const char *syscall; /* may be NULL */
	bool is_own; /* @symbol is the program's */
	bool takes_lock;
	bool is_fault;
};

/* Which frames matter. */
enum tmk_stack_use {
	TMK_STACK_OF_SLEEP,
	TMK_STACK_OF_RUN, /* of the kernel's, only the system call or the fault */
	TMK_STACK_OF_CPU_WAIT, /* only the user's */
};

/* The stacks of one answer, which threads share. */
struct tmk_why_stacks {
	pthread_mutex_t lock;
	GHashTable *by_text;
	GStringChunk *strings;
};

void tmk_why_stacks_init(struct tmk_why_stacks *stacks, GStringChunk *strings);
void tmk_why_stacks_deinit(struct tmk_why_stacks *stacks);

/* One thread's way to them. */
struct tmk_stack_finder {
	struct tmk_why_stacks *stacks;
	struct tmk_namer *namer;
	GArray *callers; /* the innermost first */
	GHashTable *known; /* by the bytes of those */
};

void tmk_stack_finder_init(struct tmk_stack_finder *finder,
			   struct tmk_why_stacks *stacks,
			   struct tmk_namer *namer);
void tmk_stack_finder_deinit(struct tmk_stack_finder *finder);

/* The stack of the finder's callers. These two return NULL if no frame matters. */
const struct tmk_why_stack *tmk_find_stack(struct tmk_stack_finder *finder,
					   enum tmk_stack_use use);
const struct tmk_why_stack *tmk_find_site(struct tmk_stack_finder *finder,
					  const struct tmk_task *task,
					  const struct tmk_departure_site *site,
					  enum tmk_stack_use use);

#endif
