// SPDX-License-Identifier: GPL-2.0-only
#include "output/cell.h"

#include <json.h>

#include "base/text.h"
#include "output/digits.h"

#define CACHE_BITS 14
/* Most names fit in this, and a copy of fixed size needs no call. */
#define SHORT_SIZE 48
/* The most that is written for a cell that is no long name, and around it. */
#define CELL_ROOM 64

struct recent {
	const char *text;
	size_t size;
	char spelling[SHORT_SIZE]; /* if it fits */
};

struct tmk_speller {
	enum tmk_format format;
	bool json;
	size_t room; /* that the cell or row at hand may need */
	GHashTable *spellings;
	struct recent recent[1 << CACHE_BITS];
};

static void free_spelling(void *spelling)
{
	g_string_free(spelling, TRUE);
}

struct tmk_speller *tmk_speller_create(enum tmk_format format)
{
	struct tmk_speller *speller = g_new0(struct tmk_speller, 1);

	speller->format = format;
	speller->json = format == TMK_FORMAT_JSON || format == TMK_FORMAT_JSONL;
	speller->spellings =
		g_hash_table_new_full(NULL, NULL, NULL, free_spelling);
	return speller;
}

void tmk_speller_destroy(struct tmk_speller *speller)
{
	g_hash_table_unref(speller->spellings);
	g_free(speller);
}

static GString *escape_json(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	struct json_object *string = json_object_new_string(valid);
	GString *spelling = g_string_new(json_object_to_json_string_ext(
		string, JSON_C_TO_STRING_NOSLASHESCAPE));

	json_object_put(string);
	return spelling;
}

static GString *escape_csv(const char *text)
{
	g_autofree char *safe = tmk_text_without_controls(text, "\n");
	GString *spelling = g_string_new(safe);

	/* A spreadsheet would run it as a formula. */
	if (*safe && strchr("=+-@", *safe))
		g_string_prepend_c(spelling, '\'');
	if (strpbrk(safe, ",;\"\n")) {
		g_string_replace(spelling, "\"", "\"\"", 0);
		g_string_prepend_c(spelling, '"');
		g_string_append_c(spelling, '"');
	}
	return spelling;
}

static GString *escape(const struct tmk_speller *speller, const char *text)
{
	g_autofree char *safe = NULL;

	if (speller->json)
		return escape_json(text);
	if (speller->format == TMK_FORMAT_CSV)
		return escape_csv(text);
	safe = tmk_text_for_terminal(text);
	return g_string_new(safe);
}

static const GString *spelling_of(struct tmk_speller *speller, const char *text)
{
	GString *spelling = g_hash_table_lookup(speller->spellings, text);

	if (!spelling) {
		spelling = escape(speller, text);
		g_hash_table_insert(speller->spellings, (char *)text, spelling);
	}
	return spelling;
}

/*
 * Cells are written at a pen, past the length of the string, until it is put
 * down. This returns one with @room bytes before it.
 */
static inline char *take_pen(GString *to, size_t room)
{
	size_t length = to->len;

	if (G_UNLIKELY(length + room >= to->allocated_len)) {
		g_string_set_size(to, length + room);
		to->len = length;
	}
	return to->str + length;
}

static inline void put_down(GString *to, char *pen)
{
	*pen = '\0';
	to->len = pen - to->str;
}

static inline struct recent *slot_of(struct tmk_speller *speller,
				     const char *text)
{
	return &speller->recent[tmk_hash((uintptr_t)text, CACHE_BITS)];
}

static inline char *put_recent(const struct recent *recent, char *pen)
{
	memcpy(pen, recent->spelling, SHORT_SIZE);
	return pen + recent->size;
}

/* A name that is pushed out of its slot gets the one beside it. */
static char *put_new_text(struct tmk_speller *speller, struct recent *recent,
			  const char *text, GString *to, char *pen)
{
	struct recent *second =
		&speller->recent[(recent - speller->recent) ^ 1];
	const GString *spelling;

	if (second->text == text)
		return put_recent(second, pen);
	spelling = spelling_of(speller, text);
	if (spelling->len <= SHORT_SIZE) {
		if (recent->text)
			*second = *recent;
		recent->text = text;
		recent->size = spelling->len;
		memcpy(recent->spelling, spelling->str, spelling->len);
	}
	put_down(to, pen);
	g_string_append_len(to, spelling->str, (gssize)spelling->len);
	return take_pen(to, speller->room);
}

static inline char *put_text(struct tmk_speller *speller, const char *text,
			     GString *to, char *pen)
{
	struct recent *recent = slot_of(speller, text);

	if (G_UNLIKELY(recent->text != text))
		return put_new_text(speller, recent, text, to, pen);
	return put_recent(recent, pen);
}

static __always_inline char *put_cell(struct tmk_speller *speller,
				      struct tmk_cell cell, GString *to,
				      char *pen)
{
	switch (cell.kind) {
	case TMK_CELL_TEXT:
		return put_text(speller, cell.text, to, pen);
	case TMK_CELL_NUMBER:
		return tmk_put_decimal(pen, cell.number);
	case TMK_CELL_HEX:
		if (!speller->json)
			return tmk_put_hex(stpcpy(pen, "0x"), cell.number);
		return stpcpy(tmk_put_hex(stpcpy(pen, "\"0x"), cell.number),
			      "\"");
	case TMK_CELL_RATIO:
		pen = stpcpy(tmk_put_decimal(pen, cell.number / 10000), ".");
		return tmk_put_digits(
			pen, tmk_spread_decimal(cell.number % 10000), 4);
	default:
		if (speller->json)
			return stpcpy(pen, "null");
		return speller->format == TMK_FORMAT_TEXT ? stpcpy(pen, "-") :
							    pen;
	}
}

void tmk_speller_prefetch(struct tmk_speller *speller, const char *text)
{
	const struct recent *recent = slot_of(speller, text);

	__builtin_prefetch(recent);
	__builtin_prefetch(&recent->spelling[SHORT_SIZE - 1]);
}

void tmk_spell(struct tmk_speller *speller, struct tmk_cell cell, GString *to)
{
	speller->room = CELL_ROOM;
	put_down(to, put_cell(speller, cell, to, take_pen(to, speller->room)));
}

void tmk_spell_row(struct tmk_speller *speller, const char *const *names,
		   const struct tmk_cell *cells, size_t count, GString *to)
{
	char separator = speller->format == TMK_FORMAT_TEXT ? ' ' : ',';
	bool json = speller->json;
	char *pen;

	speller->room = (2 * count + 1) * CELL_ROOM;
	pen = take_pen(to, speller->room);
	if (json)
		*pen++ = '{';
	for (size_t i = 0; i < count; i++) {
		if (i)
			*pen++ = separator;
		if (json) {
			pen = put_text(speller, names[i], to, pen);
			*pen++ = ':';
		}
		pen = put_cell(speller, cells[i], to, pen);
	}
	if (json)
		*pen++ = '}';
	put_down(to, pen);
}
