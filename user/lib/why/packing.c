// SPDX-License-Identifier: GPL-2.0-only
#include "why/packing.h"

#define SOURCE_SHIFT 4

/* As LEB128. */
static inline void put(u8 **to, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		*(*to)++ = value | 0x80;
	*(*to)++ = value;
}

static inline u64 take(const u8 **from)
{
	u64 value = 0;

	for (unsigned int shift = 0;; shift += 7) {
		u8 byte = *(*from)++;

		value |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
}

size_t tmk_pack_entries(const struct tmk_journal_entry *entries, size_t count,
			u8 *to)
{
	u8 *at = to;
	u64 end = 0;

	for (const struct tmk_journal_entry *e = entries; count--; e++) {
		*at++ = e->kind | e->wake_source << SOURCE_SHIFT;
		put(&at, e->end - end);
		put(&at, e->end - e->begin);
		put(&at, e->address);
		put(&at, e->task);
		put(&at, e->waker);
		put(&at, e->name);
		put(&at, e->cpu - TMK_NO_CPU);
		end = e->end;
	}
	return at - to;
}

void tmk_unpack_entries(const u8 *from, size_t count,
			struct tmk_journal_entry *entries)
{
	u64 end = 0;

	for (struct tmk_journal_entry *e = entries; count--; e++) {
		e->kind = *from % (1 << SOURCE_SHIFT);
		e->wake_source = *from++ >> SOURCE_SHIFT;
		end += take(&from);
		e->end = end;
		e->begin = end - take(&from);
		e->address = take(&from);
		e->task = take(&from);
		e->waker = take(&from);
		e->name = take(&from);
		e->cpu = (int16_t)(take(&from) + TMK_NO_CPU);
	}
}
