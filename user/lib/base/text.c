// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"

char *tmk_text_without_controls(const char *bytes, const char *except)
{
	g_autofree char *valid = g_utf8_make_valid(bytes, -1);
	GString *text = g_string_new(NULL);

	for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
		gunichar c = g_utf8_get_char(p);

		if (g_unichar_iscntrl(c) && !strchr(except, *p))
			g_string_append_printf(text, "\\x%02x", c);
		else
			g_string_append_unichar(text, c);
	}
	return g_string_free(text, FALSE);
}
