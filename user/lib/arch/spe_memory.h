/* SPDX-License-Identifier: GPL-2.0-only */
/* From what SPE says of a load or store to what perf mem and perf c2c read. */
#ifndef TMK_ARCH_SPE_MEMORY_H
#define TMK_ARCH_SPE_MEMORY_H

#include "model/trace.h"

/* Each family of cores has codes of its own in the data source packet. */
struct tmk_spe_core {
	u8 family; /* 0 if it is not known */
	bool reports_snoops;
};

struct tmk_spe_cores {
	struct tmk_spe_core by_cpu[TMK_MAX_CPUS];
	struct tmk_spe_core any; /* for a buffer that is tied to no CPU */
};

/* @cores must be all zero, which also serves for a machine whose cores are unknown. */
void tmk_spe_cores_init(struct tmk_spe_cores *cores,
			const struct tmk_unit *unit);

/* An event as union perf_mem_data_src. */
u64 tmk_spe_data_source(const struct tmk_spe_cores *cores,
			const struct tmk_event *event);

#endif /* TMK_ARCH_SPE_MEMORY_H */
