/* SPDX-License-Identifier: GPL-2.0-only */
/* The verdict that the text begins with. */
#ifndef TMK_WHY_SENTENCE_H
#define TMK_WHY_SENTENCE_H

#include "why/why.h"

/* From the rows, which must be sorted. */
const char *tmk_why_sentence(const struct tmk_why *why);

#endif
