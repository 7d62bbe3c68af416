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

/* It must see each row in turn. The text, if any, lasts until the next clearing. */
const char *tmk_stack_text(struct tmk_stack_texts *texts,
			   const struct tmk_row *row);
void tmk_stack_texts_clear(struct tmk_stack_texts *texts);

/* As in struct tmk_output_ops. */
void tmk_stack_texts_gap(struct tmk_stack_texts *texts);
void tmk_stack_texts_end_stream(struct tmk_stack_texts *texts);

#endif
