// SPDX-License-Identifier: GPL-2.0-only
#include "image/jit.h"

#include "base/file.h"
#include "base/text.h"

static void destroy_map(void *data)
{
	struct tmk_jit_map *map = data;

	g_array_unref(map->symbols);
	g_free(map->text);
	g_free(map->name);
	g_free(map);
}

void tmk_jit_maps_init(struct tmk_jit_maps *maps,
		       const struct tmk_dso_paths *paths,
		       struct tmk_notes *notes)
{
	*maps = (struct tmk_jit_maps){
		.paths = paths,
		.notes = notes,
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

static void load(struct tmk_jit_maps *maps, struct tmk_jit_map *map,
		 const struct tmk_file *file)
{
	struct tmk_lines lines;
	struct tmk_error err;
	char *line;

	map->text = tmk_file_load(file, 0, file->size, &err);
	if (!map->text ||
	    tmk_lines_init(&lines, map->text, file->size, file->name, &err)) {
		tmk_note_damage(maps->notes, "%s", err.message);
		return;
	}
	while ((line = tmk_lines_next(&lines)))
		if (!parse_line(line, map->symbols))
			tmk_note_damage(
				maps->notes,
				"%s: line %u is not \"START SIZE NAME\"",
				file->name, lines.number);
	tmk_symtab_finish(map->symbols);
	if (map->symbols->len &&
	    !tmk_array_last(map->symbols, struct tmk_symbol)->start)
		tmk_note_damage(maps->notes, "%s: every address is zero",
				file->name);
}

static struct tmk_jit_map *read_map(struct tmk_jit_maps *maps, u32 pid)
{
	g_autofree char *name = g_strdup_printf("perf-%u.map", pid);
	g_autofree char *saved = NULL, *usual = NULL;
	struct tmk_jit_map *map = g_new0(struct tmk_jit_map, 1);
	struct tmk_file *file = NULL;
	struct tmk_error err;

	map->name = g_build_filename("/tmp", name, NULL);
	map->symbols = tmk_array_new(struct tmk_symbol);
	if (maps->paths->capture) {
		saved = g_build_filename(maps->paths->capture, name, NULL);
		file = tmk_file_open(saved, &err);
	}
	usual = g_build_filename(maps->paths->symfs ?: "/", map->name, NULL);
	file = file ?: tmk_file_open(usual, &err);
	/* perf looks for this one file outside --symfs. */
	file = file ?: tmk_file_open(map->name, &err);
	if (file)
		load(maps, map, file);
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
