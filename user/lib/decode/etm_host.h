/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the kernel runs, and so whose code each exception level holds. */
#ifndef TMK_DECODE_ETM_HOST_H
#define TMK_DECODE_ETM_HOST_H

#include "decode/etm_elements.h"
#include "decode/etm_unit.h"

struct tmk_etm_host {
	u8 level; /* of the kernel */
	bool is_secure; /* the trace shows no other world */
	bool has_kernel_addresses;
	enum tmk_etm_kind names_task; /* the element that holds the tid */
	bool counts_cycles;
};

/* Takes from the trace what the registers do not tell. */
struct tmk_etm_host tmk_etm_survey(const struct tmk_etm_cpu *cpu,
				   const struct tmk_etm_elements *elements);

#endif /* TMK_DECODE_ETM_HOST_H */
