// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "capture/layout.h"
#include "record/directory.h"
#include "record/kernel.h"

#define KALLSYMS_PATH "/proc/kallsyms"

/* kallsyms has no sizes. These bound the guess at where a function ends. */
#define LONGEST_FUNCTION 65536
#define LAST_FUNCTION 4096

/* A line is "ADDRESS TYPE NAME", and then "\t[OWNER]" outside the kernel. */
#define TYPE_COLUMN 17

struct symbol {
	u64 address;
	bool is_code;
};

static const char *line_start(const char *text, const char *within)
{
	const char *newline = memrchr(text, '\n', within - text);

	return newline ? newline + 1 : text;
}

static u64 address_of(const char *text, const char *line_end)
{
	const char *found = strstr(text, line_end);

	return found ? strtoull(line_start(text, found), NULL, 16) : 0;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return tmk_compare(a->address, b->address) ?:
		       tmk_compare(a->is_code, b->is_code);
}

/* Those of modules, ftrace trampolines and BPF programs, sorted. */
static GArray *outside_symbols(const char *text)
{
	GArray *symbols = g_array_new(false, false, sizeof(struct symbol));

	for (const char *tab = text; (tab = strchr(tab, '\t')); tab++) {
		const char *line = line_start(text, tab);
		struct symbol symbol = {
			.address = strtoull(line, NULL, 16),
			.is_code = tab - line > TYPE_COLUMN &&
				   strchr("tTwW", line[TYPE_COLUMN]),
		};

		g_array_append_val(symbols, symbol);
	}
	g_array_sort(symbols, compare_symbols);
	return symbols;
}

static void add_range(GArray *ranges, u64 start, u64 end)
{
	struct tmk_text_range *last =
		&g_array_index(ranges, struct tmk_text_range, ranges->len - 1);
	struct tmk_text_range range = { start, end };

	if (start == last->end)
		last->end = end;
	else if (start < end)
		g_array_append_val(ranges, range);
}

static void add_outside_code(const char *text, GArray *ranges)
{
	g_autoptr(GArray) symbols = outside_symbols(text);

	for (size_t i = 0; i < symbols->len; i++) {
		const struct symbol *symbol =
			&g_array_index(symbols, struct symbol, i);
		u64 size = LAST_FUNCTION;

		if (i + 1 < symbols->len &&
		    symbol[1].address - symbol->address <= LONGEST_FUNCTION)
			size = symbol[1].address - symbol->address;
		if (symbol->is_code)
			add_range(ranges, symbol->address,
				  symbol->address + size);
	}
}

int tmk_kernel_symbols_save(int dir, GArray *ranges, struct tmk_error *err)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;
	struct tmk_text_range kernel;
	size_t size;

	if (!g_file_get_contents(KALLSYMS_PATH, &text, &size, &error))
		return tmk_fail(err, EIO, "%s", error->message);
	kernel.start = address_of(text, " _stext\n");
	kernel.end = address_of(text, " _etext\n");
	if (!kernel.start || kernel.end <= kernel.start)
		return tmk_fail(
			err, EPERM,
			KALLSYMS_PATH
			" hides its addresses (run as root, with kernel.kptr_restrict below 2)");
	g_array_append_val(ranges, kernel);
	add_outside_code(text, ranges);
	return tmk_directory_save(dir, TMK_FILE_KALLSYMS, text, size, err);
}
