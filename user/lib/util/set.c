// SPDX-License-Identifier: GPL-2.0-only
#include "util/set.h"

struct tmk_set *tmk_set_create(size_t key_size, size_t entry_size)
{
	struct tmk_set set = {
		key_size, entry_size,	  0,
		1,	  g_new0(u64, 2), tmk_ptr_array_new(g_free)
	};

	return g_memdup2(&set, sizeof(set));
}

struct tmk_set *tmk_set_copy(const struct tmk_set *set)
{
	struct tmk_set *copy = tmk_set_create(set->key_size, set->entry_size);
	const void *entry;

	tmk_set_for_each(entry, set)
		memcpy(tmk_set_get(copy, entry), entry, set->entry_size);
	return copy;
}

void tmk_set_destroy(struct tmk_set *set)
{
	g_ptr_array_unref(set->chunks);
	g_free(set->slots);
	g_free(set);
}

static inline bool is_equal(const void *a, const void *b, size_t size)
{
	u64 difference = 0;

	for (size_t at = 0; at < size; at += sizeof(u64))
		difference |= tmk_key_at(a, at) ^ tmk_key_at(b, at);
	return !difference;
}

/* The slot of @key, or else the free one where it belongs. */
static u64 *find_slot(const struct tmk_set *set, const void *key, u32 hash)
{
	for (size_t i = hash;; i++) {
		u64 *slot = &set->slots[i & set->mask];

		if (!*slot || (*slot >> 32 == hash && key &&
			       is_equal(tmk_set_at(set, (u32)*slot - 1), key,
					set->key_size)))
			return slot;
	}
}

void *tmk_set_find(const struct tmk_set *set, const void *key)
{
	u32 number = *find_slot(set, key, tmk_hash_words(key, set->key_size));

	return number ? tmk_set_at(set, number - 1) : NULL;
}

static void grow(struct tmk_set *set)
{
	g_autofree u64 *old = set->slots;
	size_t size = set->mask + 1;

	set->slots = g_new0(u64, 2 * size);
	set->mask = 2 * size - 1;
	for (size_t i = 0; i < size; i++)
		if (old[i])
			*find_slot(set, NULL, old[i] >> 32) = old[i];
}

void *tmk_set_get(struct tmk_set *set, const void *key)
{
	u32 hash = tmk_hash_words(key, set->key_size);
	u64 *slot = find_slot(set, key, hash);

	if (*slot)
		return tmk_set_at(set, (u32)*slot - 1);
	if (!(set->count % TMK_SET_CHUNK))
		g_ptr_array_add(set->chunks,
				g_malloc0_n(TMK_SET_CHUNK, set->entry_size));
	*slot = (u64)hash << 32 | ++set->count;
	if (4 * set->count > 3 * set->mask)
		grow(set);
	return memcpy(tmk_set_at(set, set->count - 1), key, set->key_size);
}
