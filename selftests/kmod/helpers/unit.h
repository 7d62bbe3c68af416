/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between the trace units that tidemark_unit.ko stands in for. */
#ifndef TMK_HELPERS_UNIT_H
#define TMK_HELPERS_UNIT_H

#include <linux/perf_event.h>

#define UNIT_MAX_RECORD 64

/* What the unit saw when its timer fired. */
struct unit_sample {
	u64 pc;
	u64 stamp;
	u32 tid;
	bool in_kernel;
};

struct unit_kind {
	const char *name;
	const struct attribute_group **groups;
	u64 aux_flags;
	bool head_wraps; /* in snapshot mode, it is an offset in the buffer */
	/* Returns how many bytes it wrote. */
	size_t (*encode)(const struct unit_sample *sample, u8 *to);
};

/* NULL if there is none. */
const struct unit_kind *unit_kind_named(const char *name);
/* perf reads the registers of each CPU's ETM from directories under the PMU. */
int unit_add_etm_cpus(struct kobject *pmu);
void unit_remove_etm_cpus(void);

#endif
