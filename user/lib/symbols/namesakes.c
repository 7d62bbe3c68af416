// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/namesakes.h"

#include "symbols/demangle.h"

#define FILTER_BITS 21

/* Of aliases only the last is shown. A function may have several PLT entries. */
static bool is_shown_function(const struct tmk_symbol *symbol,
			      const struct tmk_symbol *end)
{
	return symbol->is_code &&
	       (symbol + 1 == end || symbol[1].start != symbol->start) &&
	       !(strchr(symbol->name, '@') &&
		 g_str_has_suffix(symbol->name, "@plt"));
}

static u32 hash_name(const char *name)
{
	size_t length = strlen(name);
	u64 last = 0;

	if (length < sizeof(last))
		return g_str_hash(name) % BIT(FILTER_BITS);
	last = tmk_key_at(name, length - sizeof(last));
	return tmk_hash(tmk_hash_words(name, length & -sizeof(last)) + last,
			FILTER_BITS);
}

/* Sets bit @index, and returns whether it was set before. */
static bool mark(u8 *bits, u32 index)
{
	bool was_set = bits[index / 8] >> index % 8 & 1;

	bits[index / 8] |= BIT(index % 8);
	return was_set;
}

/* Lists the functions that share a hash with another. A kernel has few among many. */
static GPtrArray *list_suspects(GArray *symbols)
{
	struct tmk_symbol *all = (struct tmk_symbol *)symbols->data;
	g_autofree u32 *hashes = g_new(u32, symbols->len);
	g_autofree u8 *once = g_malloc0(BIT(FILTER_BITS) / 8);
	g_autofree u8 *twice = g_malloc0(BIT(FILTER_BITS) / 8);
	GPtrArray *suspects = g_ptr_array_new();

	for (size_t i = 0; i < symbols->len; i++) {
		hashes[i] = UINT32_MAX;
		if (!is_shown_function(&all[i], all + symbols->len))
			continue;
		hashes[i] = hash_name(all[i].name);
		if (mark(once, hashes[i]))
			mark(twice, hashes[i]);
	}
	for (size_t i = 0; i < symbols->len; i++)
		if (hashes[i] != UINT32_MAX &&
		    twice[hashes[i] / 8] >> hashes[i] % 8 & 1)
			g_ptr_array_add(suspects, &all[i]);
	return suspects;
}

/* The copies are made in the order of their functions, as ties are sorted by pointer. */
char *tmk_separate_namesakes(GArray *symbols, struct tmk_names *names)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) later = g_ptr_array_new();
	g_autoptr(GPtrArray) suspects = list_suspects(symbols);
	struct tmk_symbol *symbol;
	size_t size = 0;
	char *copies, *at;

	for (unsigned int i = 0; i < suspects->len; i++) {
		symbol = suspects->pdata[i];
		if (g_hash_table_add(seen, (void *)symbol->name))
			continue;
		g_ptr_array_add(later, symbol);
		size += strlen(tmk_symbol_name(names, symbol)) + 1;
	}
	copies = g_malloc(size);
	at = copies;
	for (unsigned int i = 0; i < later->len; i++) {
		const char *name;

		symbol = later->pdata[i];
		name = symbol->shown;
		symbol->shown = at;
		at = g_stpcpy(at, name) + 1;
	}
	return copies;
}
