/* SPDX-License-Identifier: GPL-2.0-only */
/* Names in a capture are arbitrary bytes. These make text of them. */
#ifndef TMK_BASE_TEXT_H
#define TMK_BASE_TEXT_H

#include "base/types.h"

/* UTF-8 with control characters spelled as \xNN. The caller frees it. */
char *tmk_text_without_controls(const char *bytes, const char *except);

static inline char *tmk_text_for_terminal(const char *bytes)
{
	return tmk_text_without_controls(bytes, "");
}

#endif /* TMK_BASE_TEXT_H */
