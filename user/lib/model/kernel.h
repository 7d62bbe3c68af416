/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known of the kernel that ran, at the addresses where it ran. */
#ifndef TMK_MODEL_KERNEL_H
#define TMK_MODEL_KERNEL_H

#include "model/symtab.h"
#include "util/cursor.h"

#define TMK_KERNEL_DSO "[kernel.kallsyms]"

/* Bytes of a program, as they lay in memory. */
struct tmk_region {
	u64 address;
	u64 size;
	u64 file_offset;
	const u8 *bytes;
};

struct tmk_kernel {
	GArray *symbols; /* either may be empty */
	GArray *text; /* struct tmk_region, sorted */
};

/* The code from @address to the end of its region; empty if there is none. */
static inline struct tmk_cursor tmk_kernel_code(const struct tmk_kernel *kernel,
						u64 address)
{
	size_t count = tmk_array_count_upto(kernel->text, struct tmk_region,
					    address, address);
	const struct tmk_region *region;
	u64 skip;

	if (!count)
		return tmk_cursor(NULL, 0);
	region = &g_array_index(kernel->text, struct tmk_region, count - 1);
	skip = MIN(address - region->address, region->size);
	return tmk_cursor(region->bytes + skip, region->size - skip);
}

#endif /* TMK_MODEL_KERNEL_H */
