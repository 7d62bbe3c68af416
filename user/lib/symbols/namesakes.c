// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/namesakes.h"

#include "symbols/demangle.h"

/* Of aliases only the last is shown. A function may have several PLT entries. */
static bool is_shown_function(const struct tmk_symbol *symbol,
			      const struct tmk_symbol *end)
{
	return symbol->is_code &&
	       (symbol + 1 == end || symbol[1].start != symbol->start) &&
	       !g_str_has_suffix(symbol->name, "@plt");
}

/* The copies are made in the order of their functions, as ties are sorted by pointer. */
char *tmk_separate_namesakes(GArray *symbols, struct tmk_names *names)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) later = g_ptr_array_new();
	struct tmk_symbol *symbol, *end = (struct tmk_symbol *)symbols->data;
	size_t size = 0;
	char *copies, *at;

	if (!symbols->len)
		return NULL;
	end += symbols->len;
	tmk_array_for_each(symbol, symbols) {
		if (!is_shown_function(symbol, end) ||
		    g_hash_table_add(seen, (void *)symbol->name))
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
