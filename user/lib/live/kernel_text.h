/* SPDX-License-Identifier: GPL-2.0-only */
/* The capture's extract of /proc/kcore: the code as it is patched right now. */
#ifndef TMK_LIVE_KERNEL_TEXT_H
#define TMK_LIVE_KERNEL_TEXT_H

#include "live/kernel_symbols.h"

/* @ranges is from tmk_kernel_symbols_save(). On failure there is no file. */
int tmk_kernel_text_save(const GArray *ranges, int dir, struct tmk_error *err);

#endif /* TMK_LIVE_KERNEL_TEXT_H */
