/* SPDX-License-Identifier: GPL-2.0-only */
/* The filters that go by a name: --comm and --cgroup. */
#ifndef TMK_MODEL_FILTER_NAMES_H
#define TMK_MODEL_FILTER_NAMES_H

#include "model/filter.h"
#include "model/tasks.h"

/* How the name of a cgroup begins if only its id was recorded. */
#define TMK_NAMELESS_CGROUP "id:"

/* A name of NULL matches nothing. A cgroup is admitted with those below it. */
bool tmk_comms_admit(char **patterns, const char *comm);
bool tmk_cgroups_admit(char **parents, const char *path);

/* What a user typed, as a capture spells it. The caller frees it. */
char *tmk_cgroup_path(const char *text);

/*
 * Notes each name that matches nothing, and fails if the capture cannot serve
 * --cgroup at all. @sample_cgroups has perf's paths by id, and may be NULL.
 */
int tmk_filter_check_names(const struct tmk_filter *filter,
			   const struct tmk_tasks *tasks,
			   GHashTable *sample_cgroups, struct tmk_notes *notes,
			   struct tmk_error *err);

#endif /* TMK_MODEL_FILTER_NAMES_H */
