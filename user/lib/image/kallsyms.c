// SPDX-License-Identifier: GPL-2.0-only
#include "image/kallsyms.h"

#include "base/text.h"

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
	for (end = word; (u8)*end > ' '; end++)
		;
	*line = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

static bool take_address(char **line, u64 *address)
{
	const char *start = *line, *c = start;
	u64 value = 0;

	for (; g_ascii_isxdigit(*c); c++)
		value = value << 4 | ((*c & 0xf) + 9 * (*c >> 6));
	*address = value;
	*line += c - start;
	return c - start <= 16 && is_blank(*c);
}

static bool ends_text(const char *name)
{
	return name[0] == '_' &&
	       (!strcmp(name, "_etext") || !strcmp(name, "_einittext"));
}

static bool parse_line(char *line, GArray *symbols)
{
	const struct tmk_symbol *last =
		tmk_array_last(symbols, struct tmk_symbol);
	struct tmk_symbol symbol = {};
	const char *type, *module;

	if (!take_address(&line, &symbol.start))
		return false;
	type = take_word(&line);
	symbol.name = take_word(&line);
	module = take_word(&line);
	if (!*symbol.name || type[1])
		return false;
	/* Arm's $x and $d only tell code from data. */
	if (*symbol.name == '$' || *type == 'A' || *type == 'a')
		return true;

	if (*module)
		symbol.module = last && !g_strcmp0(last->module, module) ?
					last->module :
					g_intern_string(module);
	symbol.is_code = ((*type | 0x20) == 't' || (*type | 0x20) == 'w') &&
			 !ends_text(symbol.name);
	symbol.is_global = *type == 'T';
	g_array_append_val(symbols, symbol);
	return true;
}

static bool has_addresses(const GArray *symbols)
{
	const struct tmk_symbol *symbol;

	tmk_array_for_each(symbol, symbols)
		if (symbol->start)
			return true;
	return false;
}

int tmk_kallsyms_parse(char *text, size_t size, const char *name,
		       GArray *symbols, struct tmk_error *err)
{
	struct tmk_lines lines;
	int ret = tmk_lines_init(&lines, text, size, name, err);
	char *line;

	if (ret)
		return ret;
	while ((line = tmk_lines_next(&lines)))
		if (!parse_line(line, symbols))
			return tmk_fail(
				err, EBADMSG,
				"%s: line %u is not \"ADDRESS TYPE NAME\", as in /proc/kallsyms",
				name, lines.number);
	if (!symbols->len)
		return tmk_fail(err, ENODATA, "%s: lists no symbols", name);
	if (!has_addresses(symbols))
		return tmk_fail(
			err, EPERM,
			"%s: every address is zero; copy /proc/kallsyms as root, with kernel.kptr_restrict below 2",
			name);
	return 0;
}
