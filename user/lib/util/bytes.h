/* SPDX-License-Identifier: GPL-2.0-only */
/* Appends little-endian data to a buffer. */
#ifndef TMK_UTIL_BYTES_H
#define TMK_UTIL_BYTES_H

#include <endian.h>

#include "util/types.h"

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

#endif
