// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/lines.h"

#include <dwarf.h>

#include "symbols/debug.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_file.h"
#include "symbols/scopes.h"

struct unit_range {
	u64 start;
	u64 end;
	Dwarf_Die unit;
};

struct tmk_lines_table {
	const char *path;
	struct tmk_notes *notes;
	struct tmk_names *names;
	struct tmk_elf *fetched; /* may be NULL */
	Dwarf *dwarf;
	GArray *ranges; /* sorted */
	GHashTable *scopes; /* by Dwarf_CU */
	GHashTable *by_address;
};

/* clang writes no .debug_aranges, so each unit is asked. */
static void read_units(struct tmk_lines_table *table, const struct tmk_elf *elf)
{
	struct unit_range range;
	Dwarf_CU *unit = NULL;
	Dwarf_Addr base;

	dwarf_end(table->dwarf);
	table->dwarf = tmk_dwarf_open(elf, table->path, table->notes);
	while (!dwarf_get_units(table->dwarf, unit, &unit, NULL, NULL,
				&range.unit, NULL))
		for (ptrdiff_t at = 0;
		     (at = dwarf_ranges(&range.unit, at, &base, &range.start,
					&range.end)) > 0;)
			if (tmk_range_is_kept(range.start, range.end))
				g_array_append_val(table->ranges, range);
	tmk_array_sort(table->ranges);
}

struct tmk_lines_table *tmk_lines_table_create(const struct tmk_elf *elf,
					       const char *path,
					       const struct tmk_dsos *dsos)
{
	struct tmk_lines_table *table = g_new(struct tmk_lines_table, 1);

	*table = (struct tmk_lines_table){
		.path = path,
		.notes = dsos->notes,
		.names = dsos->sideband->names,
		.ranges = tmk_array_new(struct unit_range),
		.scopes = g_hash_table_new_full(
			NULL, NULL, NULL, (GDestroyNotify)tmk_scopes_destroy),
		.by_address = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	read_units(table, elf);
	if (!table->ranges->len && dsos->paths.uses_debuginfod)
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
	g_hash_table_unref(table->scopes);
	g_hash_table_unref(table->by_address);
	g_free(table);
}

/* With split DWARF, @unit has only the lines, and a .dwo file the rest. */
static Dwarf_Die whole_unit(const struct tmk_lines_table *table,
			    Dwarf_Die *unit)
{
	Dwarf_Die split = {};
	u8 type = 0;

	dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	if (type != DW_UT_skeleton)
		return *unit;
	if (split.addr)
		return split;
	tmk_note(
		table->notes,
		"%s lacks inlined functions: its .dwo files are not where they were built (a .dwp file needs elfutils 0.191)",
		table->path);
	return *unit;
}

static const struct tmk_scopes *scopes_of(struct tmk_lines_table *table,
					  Dwarf_Die *unit)
{
	struct tmk_scopes *scopes =
		g_hash_table_lookup(table->scopes, unit->cu);

	if (!scopes) {
		Dwarf_Die whole = whole_unit(table, unit);

		scopes = tmk_scopes_create(&whole);
		g_hash_table_insert(table->scopes, unit->cu, scopes);
	}
	return scopes;
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static u64 number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
	return number;
}

static const char *function_name(struct tmk_names *names, Dwarf_Die *die)
{
	struct tmk_symbol symbol = {
		.name = string_of(die, DW_AT_linkage_name)		?:
				string_of(die, DW_AT_MIPS_linkage_name) ?:
				string_of(die, DW_AT_name)
	};

	return symbol.name ? tmk_symbol_name(names, &symbol) : "[inlined]";
}

static struct tmk_source_frame call_site(Dwarf_Die *unit, Dwarf_Die *die)
{
	Dwarf_Files *files = NULL;

	dwarf_getsrcfiles(unit, &files, NULL);
	return (struct tmk_source_frame){
		.file = dwarf_filesrc(files, number_of(die, DW_AT_call_file),
				      NULL, NULL),
		.line = number_of(die, DW_AT_call_line),
	};
}

/* @frame has the file and line of @address. */
static void add_frames(struct tmk_lines_table *table, Dwarf_Die *unit,
		       u64 address, struct tmk_source_frame frame,
		       GArray *frames)
{
	const struct tmk_scopes *scopes = scopes_of(table, unit);
	struct tmk_scope *scope = tmk_scopes_find(scopes, address);

	for (; scope; scope = tmk_scope_caller(scopes, scope)) {
		frame.start_line = number_of(&scope->die, DW_AT_decl_line);
		if (!scope->caller)
			break;
		scope->name = scope->name ?:
				      function_name(table->names, &scope->die);
		frame.function = scope->name;
		g_array_append_val(frames, frame);
		frame = call_site(unit, &scope->die);
	}
	g_array_append_val(frames, frame);
}

static Dwarf_Die *find_unit(const struct tmk_lines_table *table, u64 address)
{
	size_t count = tmk_array_count_upto(table->ranges, struct unit_range,
					    start, address);
	struct unit_range *range;

	if (!count)
		return NULL;
	range = &g_array_index(table->ranges, struct unit_range, count - 1);
	return address < range->end ? &range->unit : NULL;
}

static struct tmk_source_line *look_up(struct tmk_lines_table *table,
				       u64 address)
{
	g_autoptr(GArray) frames = tmk_array_new(struct tmk_source_frame);
	Dwarf_Die *unit = find_unit(table, address);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address) : NULL;
	const char *file = dwarf_linesrc(line, NULL, NULL);
	struct tmk_source_line *source;
	g_autofree char *text = NULL;
	int number;

	if (!file || dwarf_lineno(line, &number))
		return NULL;
	add_frames(table, unit, address,
		   (struct tmk_source_frame){ .file = file, .line = number },
		   frames);

	text = g_strdup_printf("%s:%d", file, number);
	source = g_malloc(sizeof(*source) +
			  frames->len * sizeof(*source->frames));
	source->text = tmk_names_intern(table->names, text);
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
