/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_TEXT_H
#define TMK_TEXT_H

#include <linux/types.h>

/* Finds the first executable memory from @start on. False if there is none. */
bool tmk_text_next(unsigned long *start, unsigned long *end);

#endif
