// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/kallsyms.h"

#include "util/text.h"

#define ADDRESS_DIGITS 16

struct parser {
	GArray *symbols;
	const char *end; /* of the text */
	GHashTable *modules; /* so that each has one pointer */
	bool has_addresses;
};

static bool ends_text(const char *name)
{
	return name[0] == '_' && name[1] == 'e' &&
	       (!strcmp(name, "_etext") || !strcmp(name, "_einittext"));
}

/* x86-64 lists its per-CPU variables, such as current_task, as absolute offsets. */
static bool is_no_place(char type, u64 value)
{
	return type == 'a' || (type == 'A' && (!value || value > UINT32_MAX));
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static char *skip_blanks(char *text)
{
	while (is_blank(*text))
		text++;
	return text;
}

/* Returns the word at *@line, which is empty at its end, and moves on to the next. */
static const char *take_word(char **line)
{
	char *word = *line, *end = word + strcspn(word, " \t");

	*line = skip_blanks(end);
	*end = '\0';
	return word;
}

/* The top bit of each byte of ASCII that lies from @first to @last. */
static u64 bytes_within(u64 text, u8 first, u8 last)
{
	return (text + TMK_BYTES(0x80 - first)) &
	       ~(text + TMK_BYTES(0x7f - last)) & TMK_BYTES(0x80);
}

static bool read_eight_digits(const char *at, u64 *value)
{
	u64 text = be64toh(tmk_key_at(at, 0));
	u64 letters = bytes_within(text | TMK_BYTES(0x20), 'a', 'f');
	u64 digits = (text & TMK_BYTES(0xf)) + (letters >> 7) * 9;

	digits = (digits | digits >> 4) & 0x00ff00ff00ff00ffULL;
	digits = (digits | digits >> 8) & 0x0000ffff0000ffffULL;
	*value = *value << 32 | (u32)(digits | digits >> 16);
	return !(text & TMK_BYTES(0x80)) &&
	       (letters | bytes_within(text, '0', '9')) == TMK_BYTES(0x80);
}

/* strtoull() would take a fifth of a small report's time, so it gets only odd widths. */
static bool take_address(const struct parser *p, char **line, u64 *address)
{
	const char *word = *line;
	guint64 value;

	if (word + ADDRESS_DIGITS < p->end &&
	    read_eight_digits(word, address) &&
	    read_eight_digits(word + 8, address) &&
	    is_blank(word[ADDRESS_DIGITS])) {
		*line = skip_blanks(*line + ADDRESS_DIGITS);
		return true;
	}
	take_word(line);
	if (!g_ascii_string_to_unsigned(word, 16, 0, UINT64_MAX, &value, NULL))
		return false;
	*address = value;
	return true;
}

static bool parse_line(struct parser *p, char *line)
{
	struct tmk_symbol symbol = {};
	const char *name, *module;
	u64 start = 0;
	char type;

	if (!take_address(p, &line, &start) || !*line || !is_blank(line[1]))
		return false;
	type = *line;
	line = skip_blanks(line + 1);
	name = take_word(&line);
	module = *line ? take_word(&line) : NULL;
	if (!*name)
		return false;
	/* Arm's $x and $d only tell code from data. */
	if (*name == '$' || is_no_place(type, start))
		return true;

	if (module && !g_hash_table_contains(p->modules, module))
		g_hash_table_add(p->modules, (char *)module);
	symbol.start = start;
	symbol.module = module ? g_hash_table_lookup(p->modules, module) : NULL;
	symbol.name = name;
	symbol.is_code = ((type | 0x20) == 't' || (type | 0x20) == 'w') &&
			 !ends_text(name);
	symbol.is_global = type == 'T';
	g_array_append_val(p->symbols, symbol);
	p->has_addresses |= !!symbol.start;
	return true;
}

int tmk_kallsyms_read(const struct tmk_file *file, GArray *symbols,
		      GPtrArray *texts, struct tmk_error *err)
{
	g_autoptr(GHashTable)
		modules = g_hash_table_new(g_str_hash, g_str_equal);
	char *text = tmk_file_load(file, 0, file->size, err), *line;
	struct parser p = { .symbols = symbols, .modules = modules };
	struct tmk_lines lines;

	g_array_set_size(symbols, 0);
	g_ptr_array_add(texts, text);
	if (!text || tmk_lines_init(&lines, text, file->size, file->name, err))
		return -err->code;
	p.end = text + file->size;
	while ((line = tmk_lines_next(&lines)))
		if (!parse_line(&p, line))
			return tmk_fail(
				err, EBADMSG,
				"%s: line %u is not \"ADDRESS TYPE NAME\", as in /proc/kallsyms",
				file->name, lines.number);

	if (!symbols->len)
		return tmk_fail(err, ENODATA, "%s: lists no symbols",
				file->name);
	if (!p.has_addresses)
		return tmk_fail(
			err, EPERM,
			"%s: every address is zero; copy /proc/kallsyms as root, with kernel.kptr_restrict below 2",
			file->name);
	return 0;
}
