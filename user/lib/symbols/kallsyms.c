// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/kallsyms.h"

#include "util/text.h"

struct parser {
	GArray *symbols;
	GStringChunk *names;
	const char *module; /* of the last symbol that had one */
	bool has_addresses;
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

/* Ends the word in place. At the end of the line it is empty. */
static char *take_word(char **line)
{
	char *word = *line, *end;

	while (is_blank(*word))
		word++;
	end = word;
	while (*end > ' ' || (*end && !is_blank(*end)))
		end++;
	*line = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

/* strtoull() and its checks would take a fifth of the time of a short decode. */
static bool parse_address(const char *word, u64 *address)
{
	size_t length = 0;
	u64 value = 0;

	for (; g_ascii_isxdigit(word[length]); length++)
		value = value << 4 |
			((word[length] & 0xf) + 9 * (word[length] > '9'));
	*address = value;
	return length <= 2 * sizeof(*address) && !word[length];
}

static bool ends_text(const char *name)
{
	return name[0] == '_' && name[1] == 'e' &&
	       (!strcmp(name, "_etext") || !strcmp(name, "_einittext"));
}

static bool parse_line(struct parser *p, char *line)
{
	const char *address = take_word(&line), *type = take_word(&line);
	const char *name = take_word(&line), *module = take_word(&line);
	struct tmk_symbol symbol = {};

	if (!parse_address(address, &symbol.start) || !*name || type[1])
		return false;
	/* Arm's $x and $d only tell code from data. */
	if (*name == '$' || g_ascii_tolower(*type) == 'a')
		return true;

	if (*module && g_strcmp0(p->module, module) != 0)
		p->module = tmk_intern_name(module);
	symbol.module = *module ? p->module : NULL;
	symbol.name = g_string_chunk_insert(p->names, name);
	symbol.is_code = strchr("tTwW", *type) && !ends_text(name);
	symbol.is_global = *type == 'T';
	g_array_append_val(p->symbols, symbol);
	p->has_addresses |= !!symbol.start;
	return true;
}

int tmk_kallsyms_read(const struct tmk_file *file, GArray *symbols,
		      GStringChunk *names, struct tmk_error *err)
{
	g_autofree char *text = tmk_file_load(file, 0, file->size, err);
	struct parser p = { .symbols = symbols, .names = names };
	struct tmk_lines lines;
	char *line;

	g_array_set_size(symbols, 0);
	if (!text || tmk_lines_init(&lines, text, file->size, file->name, err))
		return -err->code;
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
