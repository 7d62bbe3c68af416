// SPDX-License-Identifier: GPL-2.0-only
#include "format/formatter.h"
#include "util/text.h"
#include "why/html_draw.h"

void tmk_html_text(GString *to, const char *text, size_t most)
{
	g_autofree char *plain = tmk_text_for_terminal(text);
	bool is_cut = (size_t)g_utf8_strlen(plain, -1) > most;
	g_autofree char *escaped = NULL;

	if (is_cut)
		*g_utf8_offset_to_pointer(plain, (long)most) = '\0';
	escaped = g_markup_escape_text(plain, -1);
	g_string_append(to, escaped);
	g_string_append(to, is_cut ? "…" : "");
}

void tmk_html_duration(GString *to, u64 ns)
{
	g_autofree char *text = tmk_format_duration(ns);

	g_string_append(to, text);
}

void tmk_html_round_duration(GString *to, u64 ns, u64 step)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; step >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++) {
		step /= 1000;
		ns /= 1000;
	}
	g_string_append_printf(to, "%" PRIu64 " %s", ns, units[unit]);
}

void tmk_html_percent(GString *to, u64 part, u64 whole)
{
	int tenths = (tmk_html_scale(part, whole, 2000) + 1) / 2;

	if (part && !tenths)
		g_string_append(to, "&lt;0.1%");
	else
		g_string_append_printf(to, "%d.%d%%", tenths / 10, tenths % 10);
}

void tmk_html_count(GString *to, u64 count, const char *noun)
{
	g_string_append_printf(to, "%" PRIu64 " %s%s", count, noun,
			       count == 1 ? "" : "s");
}

void tmk_html_thread(GString *to, struct tmk_owner owner)
{
	tmk_html_text(to, tmk_owner_comm(&owner) ?: "[unknown]", TMK_HTML_NAME);
	if (owner.tid != TMK_NO_ID)
		g_string_append_printf(to, " (%u)", owner.tid);
}

void tmk_html_stack(GString *to, const char *stack, size_t most)
{
	g_auto(GStrv) frames = g_strsplit(stack, ";", 0);
	size_t left = g_strv_length(frames), start = to->len;

	while (left && to->len - start < most) {
		tmk_html_text(to, frames[--left], TMK_HTML_NAME);
		g_string_append(to, left ? "\n" : "");
	}
	if (left) {
		g_string_append(to, "… and ");
		tmk_html_count(to, left, "caller");
	}
}
