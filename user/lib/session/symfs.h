/* SPDX-License-Identifier: GPL-2.0-only */
/* Lays the packed files out as well where perf's --symfs looks for them. */
#ifndef TMK_SESSION_SYMFS_H
#define TMK_SESSION_SYMFS_H

#include "symbols/dso.h"

/* @file and @debug are the copies of @dso in @capture. @debug may be NULL. */
int tmk_symfs_link(const char *capture, const struct tmk_dso *dso,
		   const char *file, const char *debug, struct tmk_error *err);

#endif
