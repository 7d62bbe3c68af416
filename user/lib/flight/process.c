// SPDX-License-Identifier: GPL-2.0-only
#include "flight/process.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "record/child.h"
#include "record/system.h"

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
