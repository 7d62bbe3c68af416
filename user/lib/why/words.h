/* SPDX-License-Identifier: GPL-2.0-only */
/* A path in plain words. */
#ifndef TMK_WHY_WORDS_H
#define TMK_WHY_WORDS_H

#include "why/stacks.h"

/*
 * Sets the story and the deed of @row, which @part is an example of. @stack is that
 * of the row. @beside is what an interrupt mostly landed on, what the holder of a CPU
 * mostly ran, or a fuller stack of the function that a thread slept in. Both may be NULL.
 */
void tmk_why_tell_row(struct tmk_stack_finder *finder,
		      const struct tmk_part *part,
		      const struct tmk_why_stack *stack,
		      const struct tmk_why_stack *beside,
		      struct tmk_why_row *row);

#endif
