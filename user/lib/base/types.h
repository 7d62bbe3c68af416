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

/* Walks a GArray whose elements have the type that @pos points to. */
#define tmk_array_for_each(pos, array)      \
	for ((pos) = (void *)(array)->data; \
	     (pos) && (pos) < (typeof(pos))(array)->data + (array)->len; (pos)++)

#define tmk_compare(a, b) (((a) > (b)) - ((a) < (b)))

#endif /* TMK_BASE_TYPES_H */
