/* SPDX-License-Identifier: GPL-2.0-only */
/* What a capture keeps of the running kernel. A failure leaves no file. */
#ifndef TMK_RECORD_KERNEL_H
#define TMK_RECORD_KERNEL_H

#include "util/error.h"

struct tmk_text_range {
	u64 start;
	u64 end;
};

/*
 * Copies /proc/kallsyms into @dir, and appends to @ranges where it shows code:
 * that of the kernel proper first.
 */
int tmk_kernel_symbols_save(int dir, GArray *ranges, struct tmk_error *err);

/* Copies those ranges of /proc/kcore: the code as it is patched right now. */
int tmk_kernel_text_save(const GArray *ranges, int dir, struct tmk_error *err);

/* Copies this process's vdso, if it has one. All 64-bit tasks share it. */
int tmk_kernel_vdso_save(int dir, struct tmk_error *err);

#endif /* TMK_RECORD_KERNEL_H */
