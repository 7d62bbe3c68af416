// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "tools/symbols.h"

static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static bool parse_line(char *line, struct symbol *symbol)
{
	char *rest, *name;

	symbol->address = strtoull(line, &rest, 16);
	if (strlen(rest) < 4 || !strchr("tTwW", rest[1]))
		return false;
	name = rest + 3;
	name[strcspn(name, ".\t\n")] = '\0';
	/* Labels of sections share their address with a function. */
	if (g_str_has_suffix(name, "text_start"))
		return false;
	symbol->name = g_intern_string(name);
	return true;
}

GArray *symbols_load(const char *kallsyms)
{
	GArray *symbols = g_array_new(false, false, sizeof(struct symbol));
	FILE *file = fopen(kallsyms, "re");
	struct symbol symbol;
	char line[1024];

	if (!file)
		err(1, "%s", kallsyms);
	while (fgets(line, sizeof(line), file))
		if (parse_line(line, &symbol))
			g_array_append_val(symbols, symbol);
	fclose(file);
	g_array_sort(symbols, by_address);
	return symbols;
}

const char *symbols_name(const GArray *symbols, uint64_t pc)
{
	const struct symbol *symbol = (const void *)symbols->data;
	size_t low = 0, high = symbols->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbol[middle].address <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? symbol[low - 1].name : "";
}

const struct symbol *symbols_find(const GArray *symbols, const char *name)
{
	const struct symbol *symbol = (const void *)symbols->data;

	for (size_t i = 0; i < symbols->len; i++)
		if (!strcmp(symbol[i].name, name))
			return &symbol[i];
	return NULL;
}

uint64_t symbols_address(const GArray *symbols, const char *name)
{
	const struct symbol *symbol = symbols_find(symbols, name);

	if (!symbol)
		errx(1, "the guest's kernel has no function %s", name);
	return symbol->address;
}
