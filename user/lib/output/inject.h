/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a perf.data that holds samples and no trace. */
#ifndef TMK_OUTPUT_INJECT_H
#define TMK_OUTPUT_INJECT_H

#include <endian.h>

#include "capture/capture.h"
#include "output/output.h"

#define TMK_INJECT_HEADER_SIZE 104

/* The ids of perf events. Those of the capture's own follow. */
enum {
	TMK_INJECT_SPE = 1,
	TMK_INJECT_INSTRUCTIONS,
	TMK_INJECT_ADDRESSES, /* traced, where the code is missing */
	TMK_INJECT_SAMPLES,
};

struct tmk_inject_kinds {
	size_t count; /* every id is less */
	bool *used;
	const char **names;
	s32 last_cpu;
};

static inline void tmk_put(GString *to, const void *data, size_t size)
{
	g_string_append_len(to, data, (gssize)size);
}

static inline void tmk_put_u32(GString *to, u32 value)
{
	value = htole32(value);
	tmk_put(to, &value, sizeof(value));
}

static inline void tmk_put_u64(GString *to, u64 value)
{
	value = htole64(value);
	tmk_put(to, &value, sizeof(value));
}

static inline void tmk_put_zeros(GString *to, size_t count)
{
	g_string_set_size(to, to->len + count);
	memset(to->str + to->len - count, 0, count);
}

static inline u64 tmk_record_header(u32 type, u16 misc, size_t size)
{
	return type | (u64)misc << 32 | (u64)size << 48;
}

/* The records that give perf the tasks, their names and their mappings. */
void tmk_inject_sideband(const struct tmk_backdrop *backdrop, GString *to);
/* The body of the BUILD_ID feature. */
void tmk_inject_build_ids(const struct tmk_sideband *sideband, GString *to);

/* Writes the file's header, and leaves in @tail what follows the records. */
int tmk_inject_header(const struct tmk_backdrop *backdrop,
		      const struct tmk_inject_kinds *kinds, GString *tail,
		      struct tmk_error *err);

/* Whether the CPU's data source packets have the meaning that Arm gives them. */
bool tmk_inject_knows_sources(const struct tmk_capture *capture);
/* An SPE record as union perf_mem_data_src. */
u64 tmk_inject_data_source(const struct tmk_event *event, bool knows_sources);

#endif /* TMK_OUTPUT_INJECT_H */
