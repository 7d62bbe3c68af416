/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the parts of the page share. Every coordinate is a whole number of pixels,
 * since the locale of a library's client could put a comma in a fraction.
 */
#ifndef TMK_WHY_HTML_DRAW_H
#define TMK_WHY_HTML_DRAW_H

#include "why/why.h"

#define TMK_HTML_WIDTH 960
/* Both charts have their labels on the left of this. */
#define TMK_HTML_LEFT 150
#define TMK_HTML_PLOT 780

/* The most characters that the page gives of a name, and of a story. */
#define TMK_HTML_NAME 120
#define TMK_HTML_STORY 400

/* All text from a capture goes through this. It ends in an ellipsis after @most characters. */
void tmk_html_text(GString *to, const char *text, size_t most);

void tmk_html_duration(GString *to, u64 ns);
/* A multiple of @step on an axis, with no decimals. */
void tmk_html_round_duration(GString *to, u64 ns, u64 step);
void tmk_html_percent(GString *to, u64 part, u64 whole);
/* As in "1 call" and "2 calls". */
void tmk_html_count(GString *to, u64 count, const char *noun);
/* As in "worker (146)". */
void tmk_html_thread(GString *to, struct tmk_owner owner);
/* A line for each frame, the innermost first, in about @most characters. */
void tmk_html_stack(GString *to, const char *stack, size_t most);

/* So many of @pixels as @part is of @whole, and at most all. */
static inline int tmk_html_scale(u64 part, u64 whole, int pixels)
{
	return whole ? (int)((__uint128_t)MIN(part, whole) * pixels / whole) :
		       0;
}

/* The style sheet, and the definitions of the fills that it refers to. */
void tmk_html_style(GString *to);
void tmk_html_fills(GString *to);

/* Each draws one SVG element. */
void tmk_html_path(const struct tmk_why *why, GString *to);
void tmk_html_calls(const struct tmk_why *why, GString *to);

#endif
