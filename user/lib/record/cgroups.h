/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names the cgroups of a recording. A container may be gone by the time its
 * records leave a ring, so each cgroup is named when it is made.
 */
#ifndef TMK_RECORD_CGROUPS_H
#define TMK_RECORD_CGROUPS_H

#include "util/error.h"

struct tmk_cgroups;

struct tmk_cgroups *tmk_cgroups_create(void);
void tmk_cgroups_destroy(struct tmk_cgroups *cgroups);

/* Readable when a cgroup was made, or -1 if that cannot be watched. */
int tmk_cgroups_fd(const struct tmk_cgroups *cgroups);

/* Appends the cgroups that it does not have yet to the marker file @fd. */
int tmk_cgroups_update(struct tmk_cgroups *cgroups, int fd,
		       struct tmk_error *err);

#endif /* TMK_RECORD_CGROUPS_H */
