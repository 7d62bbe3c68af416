/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a list of symbols, which has no build id, is of the kernel that ran. */
#ifndef TMK_SYMBOLS_KERNEL_FIT_H
#define TMK_SYMBOLS_KERNEL_FIT_H

#include "model/sideband.h"
#include "model/symtab.h"

/* What the capture knows of the kernel that ran. */
struct tmk_witness {
	const char *symbol;
	u64 address; /* of @symbol, or 0 */
	u64 end; /* of perf's mapping, or 0 */
	const char *build_id;
};

/* Leaves what perf did not record as it is. */
void tmk_witness_ask_perf(const struct tmk_sideband *sideband,
			  struct tmk_witness *witness);

/* How far KASLR put the kernel that ran from the one that @symbols is of. */
u64 tmk_kernel_shift(const GArray *symbols, const struct tmk_witness *witness);

/* What shows that @symbols, not yet relocated, are of another build, or NULL. */
const char *tmk_kernel_misfit(const GArray *symbols,
			      const struct tmk_witness *witness);

/* The architecture of @symbols if it is not @machine, or NULL. */
const char *tmk_kernel_other_machine(const GArray *symbols, int machine);

/* A function that the two lists have at different addresses, or NULL. */
const char *tmk_kernel_moved_function(const GArray *a, const GArray *b);

#endif /* TMK_SYMBOLS_KERNEL_FIT_H */
