/* SPDX-License-Identifier: GPL-2.0-only */
/* Text from bytes that may be anything. */
#ifndef TMK_UTIL_TEXT_H
#define TMK_UTIL_TEXT_H

#include "util/error.h"

/* UTF-8 with control characters spelled as \xNN. The caller frees it. */
char *tmk_text_without_controls(const char *bytes, const char *except);

static inline char *tmk_text_for_terminal(const char *bytes)
{
	return tmk_text_without_controls(bytes, "");
}

/* Whether @text, which may be NULL, has one of @parts in it. Those end in NULL. */
bool tmk_contains_any(const char *text, const char *const *parts);

/* Two digits for each byte. The caller frees it. */
char *tmk_hex(const void *bytes, size_t size);
GByteArray *tmk_unhex(const char *hex);

/* The lines of a text file, however its editor ended them. */
struct tmk_lines {
	char *rest;
	unsigned int number;
};

/* @text ends in a NUL after @size, and is cut up in place. */
int tmk_lines_init(struct tmk_lines *lines, char *text, size_t size,
		   const char *name, struct tmk_error *err);

/* The next line that is not blank, or NULL. */
char *tmk_lines_next(struct tmk_lines *lines);

#endif /* TMK_UTIL_TEXT_H */
