// SPDX-License-Identifier: GPL-2.0-only
/*
 * dwarf_getscopes() walks the unit anew for each address, and does not look
 * into namespaces or across units. So each unit is walked here, once.
 */
#include "symbols/scopes.h"

#include <dwarf.h>

/* It only guards our own stack from a damaged file. */
#define MAX_DEPTH 1024

struct range {
	u64 start;
	u64 end;
	u32 scope;
	u32 outer; /* the number of the last range that is still open at @start */
};

/* Both are numbered from 1. */
struct tmk_scopes {
	GArray *scopes; /* each before those that were inlined into it */
	GArray *ranges; /* sorted */
};

static struct tmk_scope *scope_at(const struct tmk_scopes *scopes, u32 number)
{
	return number ? &g_array_index(scopes->scopes, struct tmk_scope,
				       number - 1) :
			NULL;
}

static struct range *range_at(const struct tmk_scopes *scopes, size_t number)
{
	return &g_array_index(scopes->ranges, struct range, number - 1);
}

/* Returns its number, or 0 if it has no code. */
static u32 add_scope(struct tmk_scopes *scopes, Dwarf_Die *die, u32 caller)
{
	struct range range = { .scope = scopes->scopes->len + 1 };
	struct tmk_scope scope = { *die, caller, NULL };
	size_t before = scopes->ranges->len;
	Dwarf_Addr base;

	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
		if (tmk_range_is_kept(range.start, range.end))
			g_array_append_val(scopes->ranges, range);
	/* What was inlined into an inlined function may have code where that has none. */
	if (!caller && scopes->ranges->len == before)
		return 0;
	g_array_append_val(scopes->scopes, scope);
	return range.scope;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_children(struct tmk_scopes *scopes, Dwarf_Die *parent,
			 u32 outer, int depth)
{
	Dwarf_Die die;

	if (depth == MAX_DEPTH || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);
		u32 scope = outer;

		if (tag == DW_TAG_subprogram)
			scope = add_scope(scopes, &die, 0);
		else if (tag == DW_TAG_inlined_subroutine && outer)
			scope = add_scope(scopes, &die, outer);
		add_children(scopes, &die, scope, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static void link_ranges(struct tmk_scopes *scopes)
{
	for (u32 number = 1; number <= scopes->ranges->len; number++) {
		struct range *range = range_at(scopes, number);
		u32 outer = number - 1;

		while (outer && range_at(scopes, outer)->end <= range->start)
			outer = range_at(scopes, outer)->outer;
		range->outer = outer;
	}
}

struct tmk_scopes *tmk_scopes_create(Dwarf_Die *unit)
{
	struct tmk_scopes *scopes = g_new(struct tmk_scopes, 1);

	scopes->scopes = tmk_array_new(struct tmk_scope);
	scopes->ranges = tmk_array_new(struct range);
	add_children(scopes, unit, 0, 0);
	tmk_array_sort(scopes->ranges);
	link_ranges(scopes);
	return scopes;
}

void tmk_scopes_destroy(struct tmk_scopes *scopes)
{
	g_array_unref(scopes->scopes);
	g_array_unref(scopes->ranges);
	g_free(scopes);
}

struct tmk_scope *tmk_scopes_find(const struct tmk_scopes *scopes, u64 address)
{
	size_t number = tmk_array_count_upto(scopes->ranges, struct range,
					     start, address);
	u32 innermost = 0;

	for (; number; number = range_at(scopes, number)->outer)
		if (address < range_at(scopes, number)->end)
			innermost =
				MAX(innermost, range_at(scopes, number)->scope);
	return scope_at(scopes, innermost);
}

struct tmk_scope *tmk_scope_caller(const struct tmk_scopes *scopes,
				   const struct tmk_scope *scope)
{
	return scope_at(scopes, scope->caller);
}
