// SPDX-License-Identifier: GPL-2.0-only
/* The histogram of the timed calls. Its axis is logarithmic, and spans whole decades. */
#include <math.h>

#include "why/html_draw.h"

#define BINS 60
#define BIN_WIDTH (TMK_HTML_PLOT / BINS)
#define TOP 48
#define BASE 138
/* One call among a million still shows. */
#define LEAST_HEIGHT 3
/* A label that is nearer to the right edge goes on the left of its line. */
#define LABEL_ROOM 130

struct histogram {
	GString *to;
	int first_decade;
	int decades;
	u64 tallest;
	struct bin {
		u64 count;
		u64 shortest;
		u64 longest;
	} bins[BINS];
};

static double decade_of(u64 ns)
{
	return log10((double)MAX(ns, 1));
}

static int offset_of(const struct histogram *h, u64 ns)
{
	return (int)((decade_of(ns) - h->first_decade) * TMK_HTML_PLOT /
		     h->decades);
}

static void choose_range(struct histogram *h, const struct tmk_why *why)
{
	u64 call = why->period.until - why->period.from;
	u64 limit = why->limit ?: call;
	u64 least = MIN(g_array_index(why->calls, u64, 0), MIN(call, limit));
	u64 most = MAX(g_array_index(why->calls, u64, why->calls->len - 1),
		       MAX(call, limit));

	h->first_decade = (int)decade_of(least);
	h->decades = (int)decade_of(most) + 1 - h->first_decade;
}

static void count_calls(struct histogram *h, const GArray *calls)
{
	const u64 *ns;

	tmk_array_for_each(ns, calls) {
		int index = offset_of(h, *ns) / BIN_WIDTH;
		struct bin *bin = &h->bins[MIN(index, BINS - 1)];

		if (!bin->count++)
			bin->shortest = *ns;
		bin->longest = *ns;
		h->tallest = MAX(h->tallest, bin->count);
	}
}

static void draw_axes(const struct histogram *h)
{
	u64 ns = (u64)llround(pow(10, MIN(h->first_decade, 18)));

	for (int i = 0; i <= h->decades && h->first_decade + i < 20; i++) {
		int x = TMK_HTML_LEFT + i * TMK_HTML_PLOT / h->decades;

		g_string_append_printf(
			h->to,
			"<path class='grid' d='M%d %dV%d'/><text class='soft middle' x='%d' y='%d'>",
			x, TOP, BASE + 5, x, BASE + 20);
		tmk_html_round_duration(h->to, ns, ns);
		g_string_append(h->to, "</text>\n");
		ns *= 10;
	}
	g_string_append_printf(
		h->to,
		"<path class='grid' d='M%d %dh%dM%d %dh%d'/><text class='soft end' x='%d' y='%d'>0</text><text class='soft end' x='%d' y='%d'>",
		TMK_HTML_LEFT, TOP, TMK_HTML_PLOT, TMK_HTML_LEFT, BASE,
		TMK_HTML_PLOT, TMK_HTML_LEFT - 12, BASE + 4, TMK_HTML_LEFT - 12,
		TOP + 4);
	tmk_html_count(h->to, h->tallest, "call");
	g_string_append(h->to, "</text>\n");
}

static void draw_bin(const struct histogram *h, int index)
{
	const struct bin *bin = &h->bins[index];
	int height = MAX(tmk_html_scale(bin->count, h->tallest, BASE - TOP),
			 LEAST_HEIGHT);

	g_string_append_printf(
		h->to,
		"<rect class='bin' x='%d' y='%d' width='%d' height='%d'><title>",
		TMK_HTML_LEFT + index * BIN_WIDTH, BASE - height, BIN_WIDTH - 1,
		height);
	tmk_html_count(h->to, bin->count, "call");
	g_string_append(h->to, " of ");
	tmk_html_duration(h->to, bin->shortest);
	if (bin->longest != bin->shortest) {
		g_string_append(h->to, " to ");
		tmk_html_duration(h->to, bin->longest);
	}
	g_string_append(h->to, "</title></rect>\n");
}

static void draw_line(const struct histogram *h, u64 ns, int top,
		      const char *class, const char *label, bool on_left)
{
	int x = TMK_HTML_LEFT + offset_of(h, ns);

	g_string_append_printf(
		h->to,
		"<path class='%s' d='M%d %dV%d'/><text class='%s %s' x='%d' y='%d'>%s ",
		class, x, top, BASE, class, on_left ? "end" : "",
		on_left ? x - 7 : x + 7, top + 11, label);
	tmk_html_duration(h->to, ns);
	g_string_append(h->to, "</text>\n");
}

void tmk_html_calls(const struct tmk_why *why, GString *to)
{
	u64 call = why->period.until - why->period.from;
	struct histogram h = { .to = to };

	choose_range(&h, why);
	count_calls(&h, why->calls);
	g_string_append_printf(
		to,
		"<svg id='calls' viewBox='0 0 %d %d' role='img' aria-label='How long the calls took'>\n",
		TMK_HTML_WIDTH, BASE + 28);
	draw_axes(&h);
	for (int i = 0; i < BINS; i++)
		if (h.bins[i].count)
			draw_bin(&h, i);
	if (why->limit)
		draw_line(&h, why->limit, 24, "limit", "limit",
			  why->limit <= call);
	draw_line(&h, call, 2, "slow", "this call",
		  offset_of(&h, call) > TMK_HTML_PLOT - LABEL_ROOM);
	g_string_append(to, "</svg>\n");
}
