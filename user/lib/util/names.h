/* SPDX-License-Identifier: GPL-2.0-only */
/* One copy of each name, so that equal names have equal pointers. Thread safe. */
#ifndef TMK_UTIL_NAMES_H
#define TMK_UTIL_NAMES_H

struct tmk_names;

struct tmk_names *tmk_names_create(void);
void tmk_names_destroy(struct tmk_names *names);

/* The result lasts as long as @names. */
const char *tmk_names_intern(struct tmk_names *names, const char *name);

#endif
