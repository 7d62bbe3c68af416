// SPDX-License-Identifier: GPL-2.0-only
#include "output/cell.h"

#include <json.h>

#include "base/text.h"

#define CACHE_BITS 14
#define MAX_DIGITS 20
/* Most names fit in this. */
#define SHORT_SIZE 32

struct recent {
	const char *text;
	const GString *spelling;
};

struct tmk_speller {
	enum tmk_format format;
	bool json;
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
	size_t slot = tmk_hash((uintptr_t)text, CACHE_BITS);
	GString *spelling;

	if (speller->recent[slot].text == text)
		return speller->recent[slot].spelling;
	spelling = g_hash_table_lookup(speller->spellings, text);
	if (!spelling) {
		spelling = escape(speller, text);
		/* Room for append() to read. */
		g_string_set_size(spelling, spelling->len + SHORT_SIZE);
		g_string_truncate(spelling, spelling->len - SHORT_SIZE);
		g_hash_table_insert(speller->spellings, (char *)text, spelling);
	}
	speller->recent[slot].text = text;
	speller->recent[slot].spelling = spelling;
	return spelling;
}

/* Lengthens @to by @size bytes, and returns the end of those. */
static inline char *extend(GString *to, size_t size)
{
	if (G_UNLIKELY(to->len + size >= to->allocated_len)) {
		g_string_set_size(to, to->len + size);
	} else {
		to->len += size;
		to->str[to->len] = '\0';
	}
	return to->str + to->len;
}

/* printf() would take most of a decode's time. These write backwards. */
static void put_decimal(GString *to, u64 number, size_t least_digits)
{
	size_t digits = 1;
	char *end;

	for (u64 limit = 10; digits < MAX_DIGITS && number >= limit;
	     limit *= 10)
		digits++;
	digits = MAX(digits, least_digits);
	end = extend(to, digits);
	/* Two digits a step halve the chain of divisions. */
	for (; digits >= 2; digits -= 2, number /= 100) {
		unsigned int pair = number % 100;

		*--end = (char)('0' + pair % 10);
		*--end = (char)('0' + pair / 10);
	}
	if (digits)
		*--end = (char)('0' + number);
}

static void put_hex(GString *to, u64 number, bool quoted)
{
	size_t digits = (63 - __builtin_clzll(number | 1)) / 4 + 1;
	char *end = extend(to, digits + (quoted ? 4 : 2));

	if (quoted)
		*--end = '"';
	for (; digits; digits--, number /= 16)
		*--end = "0123456789abcdef"[number % 16];
	*--end = 'x';
	*--end = '0';
	if (quoted)
		*--end = '"';
}

/* A copy of fixed size needs no call. It may read SHORT_SIZE bytes of @text. */
static inline void append(GString *to, const char *text, size_t size)
{
	if (G_UNLIKELY(size > SHORT_SIZE ||
		       to->len + SHORT_SIZE >= to->allocated_len)) {
		g_string_append_len(to, text, (gssize)size);
		return;
	}
	memcpy(to->str + to->len, text, SHORT_SIZE);
	to->len += size;
	to->str[to->len] = '\0';
}

void tmk_spell(struct tmk_speller *speller, struct tmk_cell cell, GString *to)
{
	static const char null[SHORT_SIZE] = "null";

	const GString *spelling;

	switch (cell.kind) {
	case TMK_CELL_EMPTY:
		if (speller->json)
			append(to, null, strlen(null));
		else if (speller->format == TMK_FORMAT_TEXT)
			g_string_append_c(to, '-');
		break;
	case TMK_CELL_NUMBER:
		put_decimal(to, cell.number, 1);
		break;
	case TMK_CELL_HEX:
		put_hex(to, cell.number, speller->json);
		break;
	case TMK_CELL_RATIO:
		put_decimal(to, cell.number / 10000, 1);
		g_string_append_c(to, '.');
		put_decimal(to, cell.number % 10000, 4);
		break;
	case TMK_CELL_TEXT:
		spelling = spelling_of(speller, cell.text);
		append(to, spelling->str, spelling->len);
		break;
	}
}

void tmk_spell_row(struct tmk_speller *speller, const char *const *names,
		   const struct tmk_cell *cells, size_t count, GString *to)
{
	char separator = speller->format == TMK_FORMAT_TEXT ? ' ' : ',';

	if (speller->json)
		g_string_append_c(to, '{');
	for (size_t i = 0; i < count; i++) {
		if (i)
			g_string_append_c(to, separator);
		if (speller->json) {
			tmk_spell(speller, tmk_cell_text(names[i]), to);
			g_string_append_c(to, ':');
		}
		tmk_spell(speller, cells[i], to);
	}
	if (speller->json)
		g_string_append_c(to, '}');
}
