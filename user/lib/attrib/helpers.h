/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which of the functions that an arm64 kernel's __switch_to() calls have no
 * other caller. The kernel's text is large, so it is read only as far as a
 * question needs.
 */
#ifndef TMK_ATTRIB_HELPERS_H
#define TMK_ATTRIB_HELPERS_H

#include "base/kernel.h"

struct tmk_helpers;

/* The keys of @callees are symbols of @kernel. */
struct tmk_helpers *tmk_helpers_create(const struct tmk_kernel *kernel,
				       const struct tmk_symbol *root,
				       GHashTable *callees);
void tmk_helpers_destroy(struct tmk_helpers *helpers);

/* Whether only the root and its private helpers call it. For any thread. */
bool tmk_helper_is_private(struct tmk_helpers *helpers, u64 start);

#endif /* TMK_ATTRIB_HELPERS_H */
