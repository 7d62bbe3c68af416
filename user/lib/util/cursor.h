/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Bounded reads of untrusted little-endian bytes. A read past the end gives
 * zeros and sets @overrun for good, so a parser checks once, at its end.
 */
#ifndef TMK_UTIL_CURSOR_H
#define TMK_UTIL_CURSOR_H

#include <endian.h>

#include "util/types.h"

struct tmk_cursor {
	const u8 *pos;
	size_t left;
	bool overrun;
};

static inline struct tmk_cursor tmk_cursor(const void *data, size_t size)
{
	return (struct tmk_cursor){ .pos = data, .left = size };
}

/* The next @size bytes, as a cursor of their own. */
static inline struct tmk_cursor tmk_take(struct tmk_cursor *c, u64 size)
{
	struct tmk_cursor part = { .pos = c->pos, .left = size };

	if (size > c->left) {
		c->left = 0;
		c->overrun = true;
		return *c;
	}
	/* An empty cursor may hold NULL, to which C does not let us add even 0. */
	if (size)
		c->pos += size;
	c->left -= size;
	return part;
}

static inline struct tmk_cursor tmk_take_array(struct tmk_cursor *c, u64 count,
					       u64 size)
{
	u64 bytes;

	return tmk_take(c, __builtin_mul_overflow(count, size, &bytes) ?
				   UINT64_MAX :
				   bytes);
}

static inline u64 tmk_take_uint(struct tmk_cursor *c, size_t size)
{
	struct tmk_cursor part = tmk_take(c, size);
	u64 value = 0;

	if (part.left && part.left == size)
		memcpy(&value, part.pos, size);
	return le64toh(value);
}

static inline u16 tmk_take_u16(struct tmk_cursor *c)
{
	return tmk_take_uint(c, sizeof(u16));
}

static inline u32 tmk_take_u32(struct tmk_cursor *c)
{
	return tmk_take_uint(c, sizeof(u32));
}

static inline u64 tmk_take_u64(struct tmk_cursor *c)
{
	return tmk_take_uint(c, sizeof(u64));
}

/* Fills a struct that may have grown or shrunk since the bytes were written. */
static inline void tmk_copy_padded(struct tmk_cursor c, void *to, size_t size)
{
	if (c.left >= size) {
		memcpy(to, c.pos, size);
		return;
	}
	memset(to, 0, size);
	if (c.left)
		memcpy(to, c.pos, c.left);
}

/* The text up to the first NUL, stored once in @strings. */
static inline const char *tmk_intern(struct tmk_cursor c, GStringChunk *strings)
{
	g_autofree char *text =
		g_strndup(c.left ? (const char *)c.pos : "", c.left);

	return g_string_chunk_insert_const(strings, text);
}

#endif /* TMK_UTIL_CURSOR_H */
