// SPDX-License-Identifier: GPL-2.0-only
#include "util/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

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

bool tmk_contains_any(const char *text, const char *const *parts)
{
	while (text && *parts && !strstr(text, *parts))
		parts++;
	return text && *parts;
}

char *tmk_hex(const void *bytes, size_t size)
{
	GString *hex = g_string_new(NULL);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(hex, "%02x", ((const u8 *)bytes)[i]);
	return g_string_free(hex, FALSE);
}

int tmk_lines_init(struct tmk_lines *lines, char *text, size_t size,
		   const char *name, struct tmk_error *err)
{
	*lines = (struct tmk_lines){ .rest = text };
	if (memchr(text, '\0', size))
		return tmk_fail(
			err, EBADMSG,
			"%s: binary or UTF-16, where plain text is expected",
			name);
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		lines->rest += strlen(BYTE_ORDER_MARK);
	return 0;
}

char *tmk_lines_next(struct tmk_lines *lines)
{
	while (*lines->rest) {
		char *line = lines->rest;
		char *end = line + strcspn(line, "\r\n");

		lines->number++;
		lines->rest =
			end + (end[0] == '\r' && end[1] == '\n' ? 2 : !!*end);
		*end = '\0';
		while (g_ascii_isspace(*line))
			line++;
		if (*line)
			return line;
	}
	return NULL;
}

GByteArray *tmk_unhex(const char *hex)
{
	GByteArray *bytes = g_byte_array_new();

	for (; hex[0] && hex[1]; hex += 2)
		g_byte_array_append(bytes,
				    &(u8){ g_ascii_xdigit_value(hex[0]) * 16 +
					   g_ascii_xdigit_value(hex[1]) },
				    1);
	return bytes;
}
