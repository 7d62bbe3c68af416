// SPDX-License-Identifier: GPL-2.0-only
#include "model/symtab.h"

#define PAGE 4096

/* The linker's names for the ends of sections share a function's address. */
static bool is_boundary(const char *name)
{
	return name[0] == '_' && (g_str_has_suffix(name, "text") ||
				  g_str_has_suffix(name, "text_start") ||
				  g_str_has_suffix(name, "text_end"));
}

/* Above zero if @a is the better name for the address that they share. */
static int compare_aliases(const struct tmk_symbol *a,
			   const struct tmk_symbol *b)
{
	return tmk_compare(a->is_code, b->is_code)		   ?:
		       tmk_compare(a->is_variable, b->is_variable) ?:
		       tmk_compare(is_boundary(b->name), is_boundary(a->name)) ?:
		       tmk_compare(strspn(b->name, "_"), strspn(a->name, "_")) ?:
		       tmk_compare(a->is_global, b->is_global) ?:
		       strcmp(b->name, a->name);
}

static void put_best_last(struct tmk_symbol *first, struct tmk_symbol *last)
{
	for (struct tmk_symbol *alias = first; alias < last; alias++) {
		struct tmk_symbol best = *last;

		if (compare_aliases(alias, last) > 0) {
			*last = *alias;
			*alias = best;
		}
	}
}

static u64 implied_end(const struct tmk_symbol *symbol,
		       const struct tmk_symbol *next)
{
	u64 page_end = tmk_plus(symbol->start | (PAGE - 1), 1);

	if (next && next->module == symbol->module)
		return next->start;
	return next ? MIN(next->start, page_end) : page_end;
}

/* A label inside a function of known size would hide the rest of it. */
static void drop_labels(GArray *symbols)
{
	struct tmk_symbol *all = (struct tmk_symbol *)symbols->data;
	struct tmk_symbol function = {};
	unsigned int kept = 0;

	for (size_t i = 0; i < symbols->len; i++) {
		if (all[i].end)
			function = all[i];
		else if (all[i].start > function.start &&
			 all[i].start < function.end)
			continue;
		all[kept++] = all[i];
	}
	g_array_set_size(symbols, kept);
}

void tmk_symtab_finish(GArray *symbols)
{
	struct tmk_symbol *all = (struct tmk_symbol *)symbols->data;

	tmk_array_sort(symbols);
	drop_labels(symbols);
	for (size_t first = 0, next = 0; first < symbols->len; first = next) {
		while (next < symbols->len &&
		       all[next].start == all[first].start)
			next++;
		put_best_last(&all[first], &all[next - 1]);
		for (size_t i = first; i < next; i++)
			all[i].end = all[i].end ?:
						  implied_end(&all[i],
							      next < symbols->len ?
								      &all[next] :
								      NULL);
	}
}

/* A large table outgrows the caches, so both of the next probes are fetched ahead. */
static size_t count_upto(const struct tmk_symbol *all, size_t count,
			 u64 address)
{
	size_t low = 0;

	for (size_t half; (half = count / 2); count -= half) {
		__builtin_prefetch(&all[low + half / 2]);
		__builtin_prefetch(&all[low + half + half / 2]);
		low += all[low + half].start <= address ? half : 0;
	}
	return count ? low + (all[low].start <= address) : 0;
}

const struct tmk_symbol *tmk_symtab_around(const GArray *symbols, u64 address,
					   u64 *start, u64 *end)
{
	const struct tmk_symbol *all = (const struct tmk_symbol *)symbols->data;
	size_t count = count_upto(all, symbols->len, address);
	const struct tmk_symbol *symbol;

	if (count < symbols->len)
		*end = MIN(*end, all[count].start);
	if (!count)
		return NULL;
	symbol = &all[count - 1];
	if (address >= symbol->end) {
		*start = MAX(*start, symbol->end);
		return NULL;
	}
	*start = MAX(*start, symbol->start);
	*end = MIN(*end, symbol->end);
	return symbol->is_code ? symbol : NULL;
}

const struct tmk_symbol *tmk_symtab_at(const GArray *symbols, u64 address)
{
	u64 start = 0, end = UINT64_MAX;

	return tmk_symtab_around(symbols, address, &start, &end);
}

const struct tmk_symbol *tmk_symtab_variable(const GArray *symbols, u64 address)
{
	size_t count = tmk_array_count_upto(symbols, struct tmk_symbol, start,
					    address);
	const struct tmk_symbol *symbol =
		count ? &g_array_index(symbols, struct tmk_symbol, count - 1) :
			NULL;

	return symbol && symbol->is_variable && address < symbol->end ? symbol :
									NULL;
}

const struct tmk_symbol *tmk_symtab_named(const GArray *symbols,
					  const char *name)
{
	const struct tmk_symbol *symbol;

	tmk_array_for_each(symbol, symbols)
		if (!symbol->module && *symbol->name == *name &&
		    !strcmp(symbol->name, name))
			return symbol;
	return NULL;
}
