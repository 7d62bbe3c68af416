/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hash table of entries that have one size and begin with their key. A key is
 * whole words with no padding. An entry never moves, and is never removed.
 */
#ifndef TMK_UTIL_SET_H
#define TMK_UTIL_SET_H

#include "util/types.h"

#define TMK_SET_CHUNK 64

struct tmk_set {
	size_t key_size;
	size_t entry_size;
	size_t count;
	size_t mask;
	u64 *slots; /* hash << 32 | the number of its entry, from 1 */
	GPtrArray *chunks;
};

struct tmk_set *tmk_set_create(size_t key_size, size_t entry_size);
struct tmk_set *tmk_set_copy(const struct tmk_set *set);
void tmk_set_destroy(struct tmk_set *set);

/* For entries of @type whose key ends where @member begins. */
#define tmk_set_new(type, member) \
	tmk_set_create(offsetof(type, member), sizeof(type))

/* The entry with @key, or NULL. */
void *tmk_set_find(const struct tmk_set *set, const void *key);
/* The same, but adds a missing one. That is zero after its key. */
__attribute__((returns_nonnull)) void *tmk_set_get(struct tmk_set *set,
						   const void *key);

/* Entries are numbered in the order in which they were added. */
static inline void *tmk_set_at(const struct tmk_set *set, size_t index)
{
	return (char *)set->chunks->pdata[index / TMK_SET_CHUNK] +
	       index % TMK_SET_CHUNK * set->entry_size;
}

/* Frees memory, after which entries can only be listed. */
static inline void tmk_set_drop_index(struct tmk_set *set)
{
	g_clear_pointer(&set->slots, g_free);
}

/* Two steps ahead of a look-up. @hash is tmk_hash_words() of the key. */
static inline void tmk_set_prefetch_slot(const struct tmk_set *set, u32 hash)
{
	__builtin_prefetch(&set->slots[hash & set->mask]);
}

static inline void tmk_set_prefetch_entry(const struct tmk_set *set, u32 hash)
{
	for (size_t i = hash; set->slots[i & set->mask]; i++) {
		u64 slot = set->slots[i & set->mask];

		if (slot >> 32 == hash) {
			const char *entry = tmk_set_at(set, (u32)slot - 1);

			__builtin_prefetch(entry);
			__builtin_prefetch(entry + set->entry_size - 1);
			return;
		}
	}
}

#define tmk_set_for_each(pos, set)                                           \
	for (size_t pos##_index = 0; pos##_index < (set)->count &&           \
				     ((pos) = tmk_set_at(set, pos##_index)); \
	     pos##_index++)

#endif
