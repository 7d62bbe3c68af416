// SPDX-License-Identifier: GPL-2.0-only
#include "capture/layout.h"
#include "symbols/jit.h"

#include "util/file.h"
#include "util/text.h"

static void destroy_map(void *data)
{
	struct tmk_jit_map *map = data;

	g_array_unref(map->symbols);
	g_free(map->text);
	g_free(map->name);
	g_free(map);
}

void tmk_jit_maps_init(struct tmk_jit_maps *maps, const struct tmk_dsos *dsos)
{
	*maps = (struct tmk_jit_maps){
		.dsos = dsos,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.by_pid = g_hash_table_new_full(NULL, NULL, NULL, destroy_map),
	};
}

void tmk_jit_maps_deinit(struct tmk_jit_maps *maps)
{
	g_clear_pointer(&maps->by_pid, g_hash_table_unref);
}

static bool take_hex(char **line, u64 *value)
{
	char *start = *line;

	*value = g_ascii_strtoull(start, line, 16);
	return *line != start && g_ascii_isspace(**line);
}

static bool parse_line(char *line, GArray *symbols)
{
	struct tmk_symbol symbol = { .is_code = true };
	u64 size;

	if (!take_hex(&line, &symbol.start) || !take_hex(&line, &size))
		return false;
	symbol.end = tmk_plus(symbol.start, size);
	symbol.name = g_strstrip(line);
	if (size)
		g_array_append_val(symbols, symbol);
	return true;
}

static int compare_addresses(const void *a, const void *b)
{
	return tmk_compare(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

/*
 * Adds the parts of @symbol that @taken does not cover, and then covers it.
 * @taken maps the end of each covered range to its start.
 */
static bool add_uncovered(struct tmk_symbol symbol, GTree *taken,
			  GArray *symbols)
{
	u64 start = symbol.start, end = symbol.end;
	bool overlaps = false;
	GTreeNode *node;

	while ((node = g_tree_upper_bound(taken,
					  GSIZE_TO_POINTER(symbol.start))) &&
	       GPOINTER_TO_SIZE(g_tree_node_value(node)) < symbol.end) {
		struct tmk_symbol before = symbol;

		before.end = GPOINTER_TO_SIZE(g_tree_node_value(node));
		if (before.start < before.end)
			g_array_append_val(symbols, before);
		symbol.start = GPOINTER_TO_SIZE(g_tree_node_key(node));
		start = MIN(start, before.end);
		end = MAX(end, symbol.start);
		g_tree_remove(taken, g_tree_node_key(node));
		overlaps = true;
	}
	if (symbol.start < symbol.end)
		g_array_append_val(symbols, symbol);
	g_tree_insert(taken, GSIZE_TO_POINTER(end), GSIZE_TO_POINTER(start));
	return overlaps;
}

/* A later line replaces what it overlaps. Returns whether any did. */
static bool keep_latest(struct tmk_jit_map *map)
{
	g_autoptr(GTree) taken = g_tree_new(compare_addresses);
	g_autoptr(GArray) lines = map->symbols;
	bool overlaps = false;

	map->symbols = tmk_array_new(struct tmk_symbol);
	for (size_t i = lines->len; i--;)
		overlaps |= add_uncovered(g_array_index(lines,
							struct tmk_symbol, i),
					  taken, map->symbols);
	return overlaps;
}

static void load(struct tmk_notes *notes, struct tmk_jit_map *map,
		 const struct tmk_file *file)
{
	const struct tmk_symbol *symbol;
	bool has_addresses = false;
	struct tmk_lines lines;
	struct tmk_error err;
	char *line;

	map->text = tmk_file_load(file, 0, file->size, &err);
	if (!map->text ||
	    tmk_lines_init(&lines, map->text, file->size, file->name, &err)) {
		tmk_note_unreadable(notes, &err);
		return;
	}
	while ((line = tmk_lines_next(&lines)))
		if (!parse_line(line, map->symbols))
			tmk_note_damage(
				notes, "%s: line %u is not \"START SIZE NAME\"",
				file->name, lines.number);
	tmk_array_for_each(symbol, map->symbols)
		has_addresses |= !!symbol->start;
	if (keep_latest(map) && has_addresses)
		tmk_note(
			notes,
			"%s defines some addresses more than once and has no times, so the latest names are used",
			file->name);
	tmk_symtab_finish(map->symbols);
	if (map->symbols->len && !has_addresses)
		tmk_note_damage(notes, "%s: every address is zero", file->name);
}

/* A process in a container has its own /tmp, and another pid there. */
static char *path_in_container(u32 pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/status", pid);
	g_autofree char *status = NULL;
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GRegex) last_pid =
		g_regex_new("^NSpid:.*\\t(\\d+)$",
			    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autofree char *inner = NULL;

	if (!g_file_get_contents(path, &status, NULL, NULL) ||
	    !g_regex_match(last_pid, status, 0, &match))
		return NULL;
	inner = g_match_info_fetch(match, 1);
	return g_strdup_printf("/proc/%u/root/tmp/perf-%s.map", pid, inner);
}

/* Takes @path, which may be NULL. */
static struct tmk_file *try_open(const struct tmk_dsos *dsos, char *path)
{
	struct tmk_error err;
	struct tmk_file *file = path ? tmk_file_open(path, &err) : NULL;

	if (path && !file)
		tmk_note_if_exhausted(dsos->notes, &err);
	g_free(path);
	return file;
}

static struct tmk_file *open_map(const struct tmk_dsos *dsos, u32 pid,
				 const char *usual)
{
	const char *capture = dsos->paths.capture, *symfs = dsos->paths.symfs;
	bool is_foreign = tmk_sideband_is_foreign(dsos->sideband);
	const char *name = strrchr(usual, '/');
	struct tmk_file *file = NULL;

	if (capture)
		file = try_open(dsos, g_build_filename(capture, name, NULL));
	if (!file && capture)
		file = try_open(dsos,
				g_build_filename(capture, TMK_DIR_PROGRAMS,
						 name, NULL));
	if (!file && symfs)
		file = try_open(dsos, g_build_filename(symfs, usual, NULL));
	if (!file && !is_foreign)
		file = try_open(dsos, path_in_container(pid));
	if (file)
		return file;

	/* perf too looks outside --symfs. The map there may be another process's. */
	file = try_open(dsos, g_strdup(usual));
	if (file && is_foreign)
		tmk_note(
			dsos->notes,
			"%s is used unchecked: the capture is from another host",
			usual);
	return file;
}

static struct tmk_jit_map *read_map(struct tmk_jit_maps *maps, u32 pid)
{
	struct tmk_jit_map *map = g_new0(struct tmk_jit_map, 1);
	struct tmk_file *file;

	map->name = g_strdup_printf("/tmp/perf-%u.map", pid);
	map->symbols = tmk_array_new(struct tmk_symbol);
	file = open_map(maps->dsos, pid, map->name);
	if (file)
		load(maps->dsos->notes, map, file);
	tmk_file_close(file);
	return map;
}

const struct tmk_jit_map *tmk_jit_map_of(struct tmk_jit_maps *maps, u32 pid)
{
	struct tmk_jit_map *map;

	pthread_mutex_lock(&maps->lock);
	map = g_hash_table_lookup(maps->by_pid, GUINT_TO_POINTER(pid));
	if (!map) {
		map = read_map(maps, pid);
		g_hash_table_insert(maps->by_pid, GUINT_TO_POINTER(pid), map);
	}
	pthread_mutex_unlock(&maps->lock);
	return map;
}
