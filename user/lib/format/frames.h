/* SPDX-License-Identifier: GPL-2.0-only */
/* Call stacks as text: the outermost frame first, with semicolons between. */
#ifndef TMK_FORMAT_FRAMES_H
#define TMK_FORMAT_FRAMES_H

#include "analysis/chain.h"
#include "analysis/stack.h"

/* With its semicolons escaped. */
void tmk_put_frame_name(GString *to, const char *name);

/* The function of @frame and those inlined there, each after a semicolon. */
void tmk_put_frame(GString *to, const struct tmk_caller *frame);

/* One thread's way from rows to their stacks. */
struct tmk_stack_texts;

/* @visits is from tmk_visits_create(). */
struct tmk_stack_texts *tmk_stack_texts_create(struct tmk_namer *namer,
					       GHashTable *visits);
void tmk_stack_texts_destroy(struct tmk_stack_texts *texts);

/* Call this before each set of rows. The texts of those before are freed. */
void tmk_stack_texts_begin(struct tmk_stack_texts *texts,
			   const struct tmk_rows *rows);

/* It must see each row in turn. NULL if @row has no stack. */
const char *tmk_stack_text(struct tmk_stack_texts *texts,
			   const struct tmk_row *row);

#endif
