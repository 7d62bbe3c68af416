/* SPDX-License-Identifier: GPL-2.0-only */
/* The capture's copy of /proc/kallsyms. */
#ifndef TMK_LIVE_KERNEL_SYMBOLS_H
#define TMK_LIVE_KERNEL_SYMBOLS_H

#include "base/error.h"

struct tmk_text_range {
	u64 start;
	u64 end;
};

/*
 * Copies the file into @dir, and appends to @ranges where it shows code: that
 * of the kernel proper first. On failure there is no copy.
 */
int tmk_kernel_symbols_save(int dir, GArray *ranges, struct tmk_error *err);

#endif /* TMK_LIVE_KERNEL_SYMBOLS_H */
