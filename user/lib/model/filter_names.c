// SPDX-License-Identifier: GPL-2.0-only
/* The filters that go by a name: --comm and --cgroup. */
#include "model/filter_names.h"

#include <fnmatch.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"
#define COMM_LENGTH 15

static bool matches_comm(const char *pattern, const char *comm)
{
	return !strcmp(pattern, comm) ||
	       (strpbrk(pattern, "*?") &&
		!fnmatch(pattern, comm, FNM_NOESCAPE));
}

static bool holds_cgroup(const char *parent, const char *path)
{
	size_t length = strlen(parent);

	return !strcmp(parent, "/") || (!strncmp(path, parent, length) &&
					(!path[length] || path[length] == '/'));
}

bool tmk_comms_admit(char **patterns, const char *comm)
{
	for (; comm && *patterns; patterns++)
		if (matches_comm(*patterns, comm))
			return true;
	return false;
}

bool tmk_cgroups_admit(char **parents, const char *path)
{
	for (; path && *parents; parents++)
		if (holds_cgroup(*parents, path))
			return true;
	return false;
}

char *tmk_cgroup_path(const char *text)
{
	g_autofree char *path = g_canonicalize_filename(text, "/");

	if (g_str_has_prefix(text, TMK_NAMELESS_CGROUP))
		return g_strdup(text);
	if (!holds_cgroup(CGROUP_MOUNT, path))
		return g_steal_pointer(&path);
	return g_canonicalize_filename(path + strlen(CGROUP_MOUNT), "/");
}

static bool any_matches(GHashTable *names, const char *wanted,
			bool (*matches)(const char *wanted, const char *name))
{
	GHashTableIter iter;
	void *name;

	g_hash_table_iter_init(&iter, names);
	while (g_hash_table_iter_next(&iter, &name, NULL))
		if (matches(wanted, name))
			return true;
	return false;
}

static void list_names(const struct tmk_tasks *tasks, GHashTable *comms,
		       GHashTable *cgroups)
{
	for (unsigned int i = 0; i < tasks->all->len; i++) {
		const struct tmk_task *task = tasks->all->pdata[i];

		for (u32 n = 0; n < task->identity_count; n++) {
			const struct tmk_identity *each = &task->identities[n];

			if (each->comm)
				g_hash_table_add(comms, (char *)each->comm);
			if (each->cgroup)
				g_hash_table_add(cgroups, (char *)each->cgroup);
		}
	}
}

static void check_comms(char **patterns, GHashTable *comms,
			struct tmk_notes *notes)
{
	for (; patterns && *patterns; patterns++)
		if (!any_matches(comms, *patterns, matches_comm))
			tmk_note(
				notes, "no thread's name matches --comm '%s'%s",
				*patterns,
				strlen(*patterns) > COMM_LENGTH ?
					": the kernel keeps only 15 bytes of it" :
					"");
}

static void add_path(void *id, void *path, void *cgroups)
{
	g_hash_table_add(cgroups, path);
}

static int check_cgroups(char **paths, GHashTable *cgroups,
			 GHashTable *of_samples, struct tmk_notes *notes,
			 struct tmk_error *err)
{
	bool tasks_have_them = g_hash_table_size(cgroups);

	if (of_samples)
		g_hash_table_foreach(of_samples, add_path, cgroups);
	if (!g_hash_table_size(cgroups))
		return tmk_fail(
			err, ENODATA,
			"--cgroup: the capture names no cgroups; record with the module or BPF, or with perf's --all-cgroups");
	if (!tasks_have_them)
		tmk_note(
			notes,
			"only the samples of this capture name a cgroup, so --cgroup keeps no trace, switches or counters");
	for (; *paths; paths++)
		if (!any_matches(cgroups, *paths, holds_cgroup))
			tmk_note(
				notes,
				"nothing was recorded in or below the cgroup '%s': 'report --by cgroup' lists the paths",
				*paths);
	return 0;
}

int tmk_filter_check_names(const struct tmk_filter *filter,
			   const struct tmk_tasks *tasks,
			   GHashTable *sample_cgroups, struct tmk_notes *notes,
			   struct tmk_error *err)
{
	g_autoptr(GHashTable) comms = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) cgroups = g_hash_table_new(NULL, NULL);

	if (filter->comms || filter->cgroups)
		list_names(tasks, comms, cgroups);
	check_comms(filter->comms, comms, notes);
	if (!filter->cgroups)
		return 0;
	return check_cgroups(filter->cgroups, cgroups, sample_cgroups, notes,
			     err);
}
