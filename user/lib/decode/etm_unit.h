/* SPDX-License-Identifier: GPL-2.0-only */
/* How each CPU's ETMv4 or ETE was set up, and under which ID it traces. */
#ifndef TMK_DECODE_ETM_UNIT_H
#define TMK_DECODE_ETM_UNIT_H

#include "model/trace.h"

#define TMK_ETM_IDS 128
#define TMK_ETM_IS_SOURCE_ID(id) ((id) > 0 && (id) < 0x70)
#define TMK_ETM_ANY_SINK UINT64_MAX

/* Architecture versions: the major number above the minor one. */
#define TMK_ETM_V3 0x30
#define TMK_ETM_ETE 0x50

#define TRCCONFIGR_CCI BIT(4)
#define TRCCONFIGR_CID BIT(6)
#define TRCCONFIGR_VMIDOPT BIT(15)
#define TRCCONFIGR_VMID (BIT(7) | TRCCONFIGR_VMIDOPT)
#define TRCCONFIGR_TS BIT(11)
#define TRCCONFIGR_RS BIT(12)

struct tmk_etm_cpu {
	int cpu;
	u8 version;
	u8 trace_id; /* 0 if it has none */
	u64 sink;
	bool stamps_are_counter;
	bool config_is_guess; /* so the trace must show what it holds */
	u32 configr;
	u32 idr0;
	u32 idr2;
	u32 idr8;
};

/* One struct tmk_etm_cpu for each that perf describes. The caller frees it. */
GArray *tmk_etm_cpus(const struct tmk_unit *unit);

/* For a buffer with no CPU, any will do. NULL if @cpu is not described. */
const struct tmk_etm_cpu *tmk_etm_find_cpu(const GArray *cpus, int cpu);

/* Whether the unit is that of raw buffers, which only settings describe. */
bool tmk_etm_is_bare(const struct tmk_unit *unit);
struct tmk_etm_cpu tmk_etm_bare_cpu(const struct tmk_unit *unit, int cpu);
bool tmk_etm_configure(struct tmk_unit *unit, const char *name, u64 value);

bool tmk_etm_is_formatted(const struct tmk_stream *stream, u64 position);

#endif /* TMK_DECODE_ETM_UNIT_H */
