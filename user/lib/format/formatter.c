// SPDX-License-Identifier: GPL-2.0-only
#include "format/formatter.h"

#include <json.h>
#include <time.h>

#include "format/digits.h"
#include "util/text.h"

#define CACHE_BITS 14
/* Most names fit in this, and a copy of fixed size needs no call. */
#define SHORT_SIZE 48
/* The most that is written for a cell that is no long name, and around it. */
#define CELL_ROOM 64

struct recent {
	const char *text;
	u32 size;
	u32 width;
	union {
		char escaped[SHORT_SIZE]; /* if it fits */
		const char *long_escaped;
	};
};

struct tmk_formatter {
	enum tidemark_format format;
	bool json;
	size_t room; /* that the cell or row at hand may need */
	GHashTable *escapeds;
	struct recent recent[1 << CACHE_BITS];
};

static void free_text(void *escaped)
{
	g_string_free(escaped, TRUE);
}

struct tmk_formatter *tmk_formatter_create(enum tidemark_format format)
{
	struct tmk_formatter *formatter = g_new0(struct tmk_formatter, 1);

	formatter->format = format;
	formatter->json = format == TIDEMARK_JSON || format == TIDEMARK_JSONL;
	formatter->escapeds =
		g_hash_table_new_full(NULL, NULL, NULL, free_text);
	return formatter;
}

void tmk_formatter_destroy(struct tmk_formatter *formatter)
{
	g_hash_table_unref(formatter->escapeds);
	g_free(formatter);
}

void tmk_formatter_forget(struct tmk_formatter *formatter)
{
	if (!g_hash_table_size(formatter->escapeds))
		return;
	g_hash_table_remove_all(formatter->escapeds);
	memset(formatter->recent, 0, sizeof(formatter->recent));
}

/* JSON allows DEL and the C1 controls as they are, but a terminal obeys them. */
static GString *escape_controls(const char *json)
{
	GString *escaped = g_string_new(NULL);

	for (const char *p = json; *p; p = g_utf8_next_char(p)) {
		gunichar c = g_utf8_get_char(p);

		if (g_unichar_iscntrl(c))
			g_string_append_printf(escaped, "\\u%04x", c);
		else
			g_string_append_unichar(escaped, c);
	}
	return escaped;
}

static GString *escape_json(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	struct json_object *string = json_object_new_string(valid);
	GString *escaped = escape_controls(json_object_to_json_string_ext(
		string, JSON_C_TO_STRING_NOSLASHESCAPE));

	json_object_put(string);
	return escaped;
}

static GString *escape_csv(const char *text)
{
	g_autofree char *safe = tmk_text_without_controls(text, "\n");
	GString *escaped = g_string_new(safe);

	/* A spreadsheet would run it as a formula. */
	if (*safe && strchr("=+-@", *safe))
		g_string_prepend_c(escaped, '\'');
	if (strpbrk(safe, ",;\"\n")) {
		g_string_replace(escaped, "\"", "\"\"", 0);
		g_string_prepend_c(escaped, '"');
		g_string_append_c(escaped, '"');
	}
	return escaped;
}

static GString *escape(const struct tmk_formatter *formatter, const char *text)
{
	g_autofree char *safe = NULL;

	if (formatter->json)
		return escape_json(text);
	if (formatter->format == TIDEMARK_CSV)
		return escape_csv(text);
	safe = formatter->format == TIDEMARK_TEXT ?
		       tmk_text_for_terminal(text) :
		       g_utf8_make_valid(text, -1);
	return g_string_new(safe);
}

static const GString *escaped_of(struct tmk_formatter *formatter,
				 const char *text)
{
	GString *escaped = g_hash_table_lookup(formatter->escapeds, text);

	if (!escaped) {
		escaped = escape(formatter, text);
		g_hash_table_insert(formatter->escapeds, (char *)text, escaped);
	}
	return escaped;
}

/*
 * Cells are written at a cursor, past the length of the string, until it is put
 * down. This returns one with @room bytes before it.
 */
static inline char *reserve(GString *to, size_t room)
{
	size_t length = to->len;

	if (G_UNLIKELY(length + room >= to->allocated_len)) {
		g_string_set_size(to, length + room);
		to->len = length;
	}
	return to->str + length;
}

static inline void commit(GString *to, char *cursor)
{
	*cursor = '\0';
	to->len = cursor - to->str;
}

static inline struct recent *slot_of(struct tmk_formatter *formatter,
				     const char *text)
{
	return &formatter->recent[tmk_hash((uintptr_t)text, CACHE_BITS)];
}

/* The slot of @text, or the one beside it if it was pushed out. */
static const struct recent *remember(struct tmk_formatter *formatter,
				     const char *text)
{
	struct recent *recent = slot_of(formatter, text);
	struct recent *second =
		&formatter->recent[(recent - formatter->recent) ^ 1];
	const GString *escaped;

	if (recent->text == text || second->text == text)
		return recent->text == text ? recent : second;
	escaped = escaped_of(formatter, text);
	if (recent->text)
		*second = *recent;
	recent->text = text;
	recent->size = escaped->len;
	recent->width = g_utf8_strlen(escaped->str, -1);
	if (escaped->len > SHORT_SIZE)
		recent->long_escaped = escaped->str;
	else
		memcpy(recent->escaped, escaped->str, escaped->len);
	return recent;
}

static inline char *put_text(struct tmk_formatter *formatter, const char *text,
			     GString *to, char *cursor)
{
	const struct recent *recent = slot_of(formatter, text);

	if (G_UNLIKELY(recent->text != text))
		recent = remember(formatter, text);
	if (recent->size <= SHORT_SIZE) {
		memcpy(cursor, recent->escaped, SHORT_SIZE);
		return cursor + recent->size;
	}
	to->len = cursor - to->str;
	return mempcpy(reserve(to, recent->size + formatter->room),
		       recent->long_escaped, recent->size);
}

char *tmk_format_duration(u64 ns)
{
	if (ns < 1000)
		return g_strdup_printf("%" PRIu64 " ns", ns);
	if (ns < 1000000)
		return g_strdup_printf("%.1f us", (double)ns / 1e3);
	if (ns < NSEC_PER_SEC)
		return g_strdup_printf("%.2f ms", (double)ns / 1e6);
	return g_strdup_printf("%.3f s", (double)ns / 1e9);
}

static char *put_duration(char *cursor, u64 ns)
{
	g_autofree char *text = tmk_format_duration(ns);

	return stpcpy(cursor, text);
}

/* ISO 8601, in UTC. */
static char *put_date(char *cursor, u64 ns, const char *quote)
{
	time_t seconds = (time_t)(ns / NSEC_PER_SEC);
	char date[sizeof("1970-01-01T00:00:00")];
	struct tm tm;

	strftime(date, sizeof(date), "%FT%T", gmtime_r(&seconds, &tm));
	return cursor + g_snprintf(cursor, CELL_ROOM, "%s%s.%09lluZ%s", quote,
				   date, ns % NSEC_PER_SEC, quote);
}

static char *put_nothing(const struct tmk_formatter *formatter, char *cursor)
{
	if (formatter->json)
		return stpcpy(cursor, "null");
	return formatter->format == TIDEMARK_TEXT ? stpcpy(cursor, "-") :
						    cursor;
}

/* Any cell but one that has text. */
static __always_inline char *put_figure(const struct tmk_formatter *formatter,
					enum tmk_type type,
					struct tmk_cell cell, char *cursor)
{
	if (!cell.is_set)
		return put_nothing(formatter, cursor);
	if (type == TMK_NUMBER || cell.is_whole)
		return tmk_put_decimal(cursor, cell.number);
	switch (type) {
	case TMK_DURATION:
		if (formatter->format == TIDEMARK_TEXT)
			return put_duration(cursor, cell.number);
		return tmk_put_decimal(cursor, cell.number);
	case TMK_DATE:
		return put_date(cursor, cell.number,
				formatter->json ? "\"" : "");
	case TMK_HEX:
		if (!formatter->json)
			return tmk_put_hex(stpcpy(cursor, "0x"), cell.number);
		return stpcpy(tmk_put_hex(stpcpy(cursor, "\"0x"), cell.number),
			      "\"");
	default:
		cursor = stpcpy(tmk_put_decimal(cursor,
						cell.number / TMK_RATIO_ONE),
				".");
		return tmk_put_digits(
			cursor, tmk_spread_decimal(cell.number % TMK_RATIO_ONE),
			4);
	}
}

static __always_inline char *put_cell(struct tmk_formatter *formatter,
				      enum tmk_type type, struct tmk_cell cell,
				      GString *to, char *cursor)
{
	if (type == TMK_TEXT && cell.is_set)
		return put_text(formatter, cell.text, to, cursor);
	return put_figure(formatter, type, cell, cursor);
}

void tmk_formatter_prefetch(struct tmk_formatter *formatter, const char *text)
{
	const struct recent *recent = slot_of(formatter, text);

	__builtin_prefetch(recent);
	__builtin_prefetch(&recent->escaped[SHORT_SIZE - 1]);
}

size_t tmk_cell_width(struct tmk_formatter *formatter, enum tmk_type type,
		      struct tmk_cell cell)
{
	char digits[CELL_ROOM];

	if (type != TMK_TEXT || !cell.is_set)
		return put_figure(formatter, type, cell, digits) - digits;
	return remember(formatter, cell.text)->width;
}

void tmk_format_cell(struct tmk_formatter *formatter, enum tmk_type type,
		     struct tmk_cell cell, GString *to)
{
	formatter->room = CELL_ROOM;
	commit(to, put_cell(formatter, type, cell, to,
			    reserve(to, formatter->room)));
}

void tmk_format_row(struct tmk_formatter *formatter,
		    const struct tmk_schema *schema,
		    const struct tmk_cell *cells, GString *to)
{
	char separator = formatter->format == TIDEMARK_TEXT ? ' ' : ',';
	bool json = formatter->json;
	size_t count = schema->count;
	char *cursor;

	formatter->room = (2 * count + 1) * CELL_ROOM;
	cursor = reserve(to, formatter->room);
	if (json)
		*cursor++ = '{';
	for (size_t i = 0; i < count; i++) {
		if (i)
			*cursor++ = separator;
		if (json) {
			cursor = put_text(formatter, schema->columns[i].name,
					  to, cursor);
			*cursor++ = ':';
		}
		cursor = put_cell(formatter, schema->columns[i].type, cells[i],
				  to, cursor);
	}
	if (json)
		*cursor++ = '}';
	*cursor++ = '\n';
	commit(to, cursor);
}

void tmk_format_names(enum tidemark_format format,
		      const struct tmk_schema *schema, GString *to)
{
	bool is_text = format == TIDEMARK_TEXT;

	if (!is_text && format != TIDEMARK_CSV)
		return;
	g_string_append(to, is_text ? "# " : "");
	for (size_t i = 0; i < schema->count; i++)
		g_string_append_printf(to, "%s%s", schema->columns[i].name,
				       i + 1 == schema->count ? "\n" :
				       is_text		      ? " " :
								",");
}
