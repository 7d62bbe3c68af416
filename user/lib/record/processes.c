// SPDX-License-Identifier: GPL-2.0-only
#include "record/processes.h"

#include <unistd.h>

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

GArray *tmk_process_list(void)
{
	return list_ids("/proc");
}

GArray *tmk_process_parse_pids(const char *list)
{
	g_auto(GStrv) words = g_strsplit(list, ",", 0);
	GArray *pids = tmk_array_new(u32);

	for (char **word = words; *word; word++) {
		u32 pid = strtoul(*word, NULL, 10);

		if (pid)
			g_array_append_val(pids, pid);
	}
	return pids;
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
	g_autoptr(GArray) all = tmk_process_list();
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
