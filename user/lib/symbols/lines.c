// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#include "symbols/debug.h"
#include "symbols/demangle.h"
#include "symbols/lines.h"
#include "util/text.h"

struct unit_range {
	u64 start;
	u64 end;
	Dwarf_Die unit;
};

struct tmk_lines_table {
	struct tmk_elf *fetched; /* may be NULL */
	Dwarf *dwarf;
	GArray *ranges; /* sorted */
	GHashTable *by_address;
};

/* clang writes no .debug_aranges, so each unit is asked. */
static void read_units(struct tmk_lines_table *table, const struct tmk_elf *elf)
{
	struct unit_range range;
	Dwarf_CU *unit = NULL;
	Dwarf_Addr base;

	dwarf_end(table->dwarf);
	table->dwarf = dwarf_begin_elf(elf->elf, DWARF_C_READ, NULL);
	while (!dwarf_get_units(table->dwarf, unit, &unit, NULL, NULL,
				&range.unit, NULL))
		for (ptrdiff_t at = 0;
		     (at = dwarf_ranges(&range.unit, at, &base, &range.start,
					&range.end)) > 0;)
			/* The linker puts code that it discards at 0. */
			if (range.start && range.start < range.end)
				g_array_append_val(table->ranges, range);
	tmk_array_sort(table->ranges);
}

struct tmk_lines_table *tmk_lines_table_create(const struct tmk_elf *elf)
{
	struct tmk_lines_table *table = g_new0(struct tmk_lines_table, 1);

	table->ranges = tmk_array_new(struct unit_range);
	table->by_address = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	read_units(table, elf);
	if (!table->ranges->len)
		table->fetched = tmk_debuginfod_open(elf->build_id, true);
	if (table->fetched)
		read_units(table, table->fetched);
	return table;
}

void tmk_lines_table_destroy(struct tmk_lines_table *table)
{
	dwarf_end(table->dwarf);
	tmk_elf_close(table->fetched);
	g_array_unref(table->ranges);
	g_hash_table_unref(table->by_address);
	g_free(table);
}

static const char *function_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	struct tmk_symbol symbol = {
		.name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)) ?:
				dwarf_diename(die)
	};

	return symbol.name ? tmk_symbol_name(&symbol) : "[inlined]";
}

static struct tmk_source_frame call_site(Dwarf_Die *unit, Dwarf_Die *die)
{
	Dwarf_Word file = 0, line = 0;
	Dwarf_Files *files = NULL;
	Dwarf_Attribute attribute;

	dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &file);
	dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &line);
	dwarf_getsrcfiles(unit, &files, NULL);
	return (struct tmk_source_frame){
		NULL, dwarf_filesrc(files, file, NULL, NULL), line
	};
}

/* The first call finds the innermost scope, and the second those that it was inlined into. */
static void add_inlined(Dwarf_Die *unit, u64 address, GArray *frames)
{
	g_autofree Dwarf_Die *innermost = NULL, *scopes = NULL;
	int count = dwarf_getscopes(unit, address, &innermost);

	count = count > 0 ? dwarf_getscopes_die(innermost, &scopes) : 0;
	for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram;
	     i++) {
		struct tmk_source_frame caller;

		if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		g_array_index(frames, struct tmk_source_frame, frames->len - 1)
			.function = function_name(&scopes[i]);
		caller = call_site(unit, &scopes[i]);
		g_array_append_val(frames, caller);
	}
}

static struct tmk_source_line *look_up(const struct tmk_lines_table *table,
				       u64 address)
{
	size_t count = tmk_array_count_upto(table->ranges, struct unit_range,
					    start, address);
	struct unit_range *range = count ? &g_array_index(table->ranges,
							  struct unit_range,
							  count - 1) :
					   NULL;
	Dwarf_Line *line = range && address < range->end ?
				   dwarf_getsrc_die(&range->unit, address) :
				   NULL;
	g_autoptr(GArray) frames = tmk_array_new(struct tmk_source_frame);
	const char *file = dwarf_linesrc(line, NULL, NULL);
	struct tmk_source_line *source;
	g_autofree char *text = NULL;
	int number;

	if (!file || dwarf_lineno(line, &number))
		return NULL;
	g_array_append_vals(
		frames, &(struct tmk_source_frame){ NULL, file, number }, 1);
	add_inlined(&range->unit, address, frames);

	text = g_strdup_printf("%s:%d", file, number);
	source = g_malloc(sizeof(*source) +
			  frames->len * sizeof(*source->frames));
	source->text = tmk_intern_name(text);
	source->count = frames->len;
	memcpy(source->frames, frames->data,
	       frames->len * sizeof(*source->frames));
	return source;
}

const struct tmk_source_line *
tmk_lines_table_find(struct tmk_lines_table *table, u64 address)
{
	void *key = GSIZE_TO_POINTER(address), *source = NULL;

	if (table->ranges->len &&
	    !g_hash_table_lookup_extended(table->by_address, key, NULL,
					  &source)) {
		source = look_up(table, address);
		g_hash_table_insert(table->by_address, key, source);
	}
	return source;
}
