/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A file that appears whole or not at all. It has no name while it is written,
 * so nothing is left behind however the process ends.
 */
#ifndef TMK_UTIL_DRAFT_H
#define TMK_UTIL_DRAFT_H

#include "util/error.h"

/* Returns a descriptor for reading and writing, or a negative errno. */
int tmk_draft_open(const char *path, struct tmk_error *err);
/* Puts the draft in the place of @path. The caller still closes @fd. */
int tmk_draft_publish(int fd, const char *path, struct tmk_error *err);

#endif /* TMK_UTIL_DRAFT_H */
