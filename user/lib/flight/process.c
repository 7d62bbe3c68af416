// SPDX-License-Identifier: GPL-2.0-only
#include "flight/process.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "record/child.h"
#include "record/system.h"

static GArray *list_ids(const char *path)
{
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
	GArray *ids = tmk_array_new(u32);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		u32 id = strtoul(name, NULL, 10);

		if (id)
			g_array_append_val(ids, id);
	}
	return ids;
}

GArray *tmk_process_threads(u32 pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);

	return list_ids(path);
}

/* 0 if it has gone. */
static u32 parent_of(u32 pid)
{
	g_autofree char *directory = g_strdup_printf("/proc/%u", pid);
	g_autofree char *stat = tmk_system_read(directory, "stat");
	const char *name_end = stat ? strrchr(stat, ')') : NULL;

	return name_end ? strtoul(name_end + strlen(") S "), NULL, 10) : 0;
}

/* The recorder may itself descend from one of them. */
void tmk_process_add_descendants(GHashTable *pids)
{
	g_autoptr(GArray) all = list_ids("/proc");
	const u32 *pid;

	tmk_array_for_each(pid, all) {
		u32 above = *pid;

		while (above && above != (u32)getpid() &&
		       !g_hash_table_contains(pids, GUINT_TO_POINTER(above)))
			above = parent_of(above);
		if (above && above != (u32)getpid())
			g_hash_table_add(pids, GUINT_TO_POINTER(*pid));
	}
}

GArray *tmk_process_mapped_files(u32 tid)
{
	g_autofree char *directory = g_strdup_printf("/proc/%u", tid);
	g_autofree char *maps = tmk_system_read(directory, "maps");
	GArray *files = tmk_array_new(struct tmk_mapped_file);
	char *rest = maps, *line;

	while ((line = strsep(&rest, "\n"))) {
		struct tmk_mapped_file file;

		file.start = strtoull(line, &line, 16);
		file.end = *line ? strtoull(line + 1, &line, 16) : 0;
		if (!g_str_has_prefix(line, " r-xp ") || !strchr(line, '/'))
			continue;
		file.offset = strtoull(line + strlen(" r-xp "), NULL, 16);
		snprintf(file.path, sizeof(file.path),
			 "%s/map_files/%" PRIx64 "-%" PRIx64, directory,
			 file.start, file.end);
		g_array_append_val(files, file);
	}
	return files;
}

/* A thread that has exited, as the first one may have, shows no files. */
void tmk_process_list_files(u32 pid, GPtrArray *paths)
{
	g_autoptr(GArray) threads = tmk_process_threads(pid);
	const struct tmk_mapped_file *file;
	const u32 *tid;

	tmk_array_for_each(tid, threads) {
		g_autoptr(GArray) files = tmk_process_mapped_files(*tid);

		if (!files->len)
			continue;
		g_ptr_array_add(paths, g_strdup_printf("/proc/%u/exe", *tid));
		tmk_array_for_each(file, files)
			g_ptr_array_add(paths, g_strdup(file->path));
		return;
	}
}

/* As ldd does, but with our own linker. It would run no code but an audit library's. */
void tmk_process_list_libraries(const struct tmk_program *program,
				GPtrArray *paths)
{
	g_autofree char *path = g_canonicalize_filename(program->path, NULL);
	g_autofree char *output = NULL;
	char *rest, *line;
	Dl_info linker;

	if (!tmk_elf_has_tag(program->elf, DT_NEEDED) ||
	    tmk_elf_has_tag(program->elf, DT_AUDIT) ||
	    tmk_elf_has_tag(program->elf, DT_DEPAUDIT) ||
	    !dladdr((void *)getauxval(AT_BASE), &linker))
		return;
	output = tmk_child_output(
		(char *[]){ (char *)linker.dli_fname, "--list", path, NULL });
	for (rest = output; (line = strsep(&rest, "\n"));) {
		const char *from = strstr(line, " => "),
			   *to = g_strrstr(line, " (");

		if (from && to > from + strlen(" => "))
			g_ptr_array_add(paths,
					g_strndup(from + strlen(" => "),
						  to - from - strlen(" => ")));
	}
}
