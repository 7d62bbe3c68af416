/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a perf.data that holds samples and no trace. */
#ifndef TMK_FORMAT_INJECT_H
#define TMK_FORMAT_INJECT_H

#include <endian.h>
#include <linux/perf_event.h>

#include "format/output.h"
#include "model/perf_data.h"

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

/* Whose rows the file has. It names nobody else, as it may be sent to others. */
struct tmk_inject_users {
	GHashTable *periods; /* by identity: from its first row to its last */
	bool kernel;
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
void tmk_inject_sideband(const struct tmk_recording *recording,
			 const struct tmk_inject_users *users, GString *records,
			 GString *build_ids);
/* About the most that those records take. */
u64 tmk_inject_sideband_size(const struct tmk_recording *recording);

/*
 * The samples lie from @offset on. Writes the file's header and the sideband
 * before them, and leaves in @tail what follows them.
 */
int tmk_inject_finish(const struct tmk_recording *recording,
		      const struct tmk_inject_kinds *kinds,
		      const struct tmk_inject_users *users, int fd, u64 offset,
		      GString *tail, struct tmk_error *err);

#endif /* TMK_FORMAT_INJECT_H */
