// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/kallsyms.h"

#include "util/text.h"

#define BLANKS " \t"

struct parser {
	GArray *symbols;
	GStringChunk *names;
	const char *module; /* of the last symbol that had one */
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

static bool parse_line(struct parser *p, char *line)
{
	const char *address = strtok_r(line, BLANKS, &line);
	const char *type = strtok_r(NULL, BLANKS, &line);
	const char *name = strtok_r(NULL, BLANKS, &line);
	const char *module = strtok_r(NULL, BLANKS, &line);
	struct tmk_symbol symbol = {};
	guint64 start;

	if (!name || type[1] ||
	    !g_ascii_string_to_unsigned(address, 16, 0, UINT64_MAX, &start,
					NULL))
		return false;
	/* Arm's $x and $d only tell code from data. */
	if (*name == '$' || is_no_place(*type, start))
		return true;

	if (module && g_strcmp0(p->module, module) != 0)
		p->module = g_string_chunk_insert_const(p->names, module);
	symbol.start = start;
	symbol.module = module ? p->module : NULL;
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
