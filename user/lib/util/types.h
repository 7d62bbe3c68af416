/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_UTIL_TYPES_H
#define TMK_UTIL_TYPES_H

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
/* A word with @byte in each of its bytes. */
#define TMK_BYTES(byte) (0x0101010101010101ULL * (byte))

#define __printf(string, first) G_GNUC_PRINTF(string, first)
#define __aligned(size) __attribute__((aligned(size)))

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

/* For sorting numbers, or structs that begin with one. */
static inline int tmk_compare_u64(const void *a, const void *b)
{
	return tmk_compare(*(const u64 *)a, *(const u64 *)b);
}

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

static inline u64 tmk_key_at(const void *array, size_t offset)
{
	u64 key;

	memcpy(&key, (const char *)array + offset, sizeof(key));
	return key;
}

/*
 * How many elements have a key of at most @value. The key is the u64 at
 * @key_offset, and the array is sorted by it.
 */
static inline size_t tmk_count_upto(const void *array, size_t count,
				    size_t size, size_t key_offset, u64 value)
{
	size_t low = 0;

	if (!count)
		return 0;
	/* With no branch on the key, which could not be predicted. */
	for (size_t half; (half = count / 2); count -= half)
		low += tmk_key_at(array, (low + half) * size + key_offset) <=
				       value ?
			       half :
			       0;
	return low + (tmk_key_at(array, low * size + key_offset) <= value);
}

#define tmk_array_count_upto(array, type, key, value)             \
	tmk_count_upto((array)->data, (array)->len, sizeof(type), \
		       offsetof(type, key), value)

/* For keys that have no padding. */
static inline unsigned int tmk_hash_words(const void *key, size_t size)
{
	u64 hash = 0;

	for (size_t at = 0; at < size; at += sizeof(u64))
		hash = (hash ^ hash >> 32 ^ tmk_key_at(key, at)) *
		       0xff51afd7ed558ccdULL;
	return tmk_hash(hash, 32);
}

/* A stable sort of elements that begin with a u64. */
void tmk_array_sort(GArray *array);

/* A hint for a large allocation that is about to be filled. */
void tmk_prefer_huge_pages(void *memory, size_t size);

#endif /* TMK_UTIL_TYPES_H */
