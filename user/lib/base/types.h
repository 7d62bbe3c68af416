/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_BASE_TYPES_H
#define TMK_BASE_TYPES_H

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

#define ARRAY_SIZE(array) G_N_ELEMENTS(array)
#define BIT(n) (1ULL << (n))
#define NSEC_PER_SEC 1000000000ULL

#define __printf(string, first) G_GNUC_PRINTF(string, first)

#define tmk_array_new(type) g_array_new(FALSE, TRUE, sizeof(type))
#define tmk_ptr_array_new(destroy) \
	g_ptr_array_new_with_free_func((GDestroyNotify)(destroy))
#define tmk_array_last(array, type) \
	((array)->len ? &g_array_index(array, type, (array)->len - 1) : NULL)

/* Walks a GArray whose elements have the type that @pos points to. */
#define tmk_array_for_each(pos, array)                                   \
	for ((pos) = (void *)(array)->data;                              \
	     (pos) && (pos) < (typeof(pos))(array)->data + (array)->len; \
	     (pos)++)

#define tmk_compare(a, b) (((a) > (b)) - ((a) < (b)))

/* Fibonacci hashing, for caches indexed by @bits bits. */
static inline size_t tmk_hash(u64 value, unsigned int bits)
{
	return value * 0x9e3779b97f4a7c15ULL >> (64 - bits);
}

/* Subtraction and addition that stop at the ends of the range. */
static inline u64 tmk_minus(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

static inline u64 tmk_plus(u64 a, u64 b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/*
 * How many elements have a key of at most @value. The key is the u64 at
 * @key_offset, and the array is sorted by it.
 */
static inline size_t tmk_count_upto(const void *array, size_t count,
				    size_t size, size_t key_offset, u64 value)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;
		const char *element = (const char *)array + middle * size;

		if (*(const u64 *)(element + key_offset) <= value)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

#define tmk_array_count_upto(array, type, key, value)             \
	tmk_count_upto((array)->data, (array)->len, sizeof(type), \
		       offsetof(type, key), value)

#endif /* TMK_BASE_TYPES_H */
