// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/chain.h"

#include <linux/perf_event.h>

#include "analysis/stack.h"

struct listing {
	struct tmk_namer *namer;
	const struct tmk_row *row;
	GArray *callers;
	size_t user; /* where the user's frames begin, or SIZE_MAX */
};

static enum tmk_mode mode_of(u64 context)
{
	switch (context) {
	case PERF_CONTEXT_KERNEL:
		return TMK_MODE_KERNEL;
	case PERF_CONTEXT_USER:
		return TMK_MODE_USER;
	case PERF_CONTEXT_HV:
		return TMK_MODE_FIRMWARE;
	default:
		return TMK_MODE_GUEST;
	}
}

static struct tmk_caller *caller_at(const struct listing *l, size_t index)
{
	return &g_array_index(l->callers, struct tmk_caller, index);
}

static struct tmk_caller name(const struct listing *l, u64 ip,
			      enum tmk_mode mode)
{
	return (struct tmk_caller){
		tmk_namer_place(l->namer, l->row, ip, mode, true), mode
	};
}

static void add(const struct listing *l, u64 ip, enum tmk_mode mode)
{
	struct tmk_caller caller = name(l, ip, mode);

	g_array_append_val(l->callers, caller);
}

/* A return address may lie in the function or line after that of its call. */
static void add_ips(struct listing *l, struct tmk_cursor ips,
		    enum tmk_mode mode)
{
	bool is_return = false;

	while (ips.left) {
		u64 ip = tmk_take_u64(&ips);

		if (ip >= PERF_CONTEXT_MAX) {
			mode = mode_of(ip);
			is_return = false;
			continue;
		}
		if (mode == TMK_MODE_USER)
			l->user = MIN(l->user, l->callers->len);
		if (ip)
			add(l, ip - is_return, mode);
		is_return = true;
	}
}

/* They take the place of the frame pointers, all but the innermost address. */
static void add_calls(struct listing *l, struct tmk_cursor branches)
{
	l->callers->len = MIN(l->callers->len, l->user + 1);
	while (branches.left) {
		struct tmk_cursor entry =
			tmk_take(&branches, sizeof(struct perf_branch_entry));
		u64 from = tmk_take_u64(&entry);

		if (from)
			add(l, from, TMK_MODE_USER);
	}
}

static bool add_unwound(struct listing *l, const struct tmk_stack_copy *copy)
{
	bool is_whole;
	const GArray *ips = tmk_namer_unwind(l->namer, l->row, copy, &is_whole);
	const u64 *ip;

	l->user = MIN(l->user, l->callers->len);
	l->callers->len = l->user;
	tmk_array_for_each(ip, ips)
		add(l, *ip, TMK_MODE_USER);
	return is_whole;
}

/* Returns whether no outer frames are known to be missing. */
static bool add_chain(struct listing *l, const struct tmk_chain *chain)
{
	add_ips(l, chain->ips, l->row->event->mode);
	add_ips(l, chain->deferred, TMK_MODE_USER);
	if (chain->copy.abi &&
	    (chain->copy.bytes.left || l->user == SIZE_MAX) &&
	    l->row->event->mode != TMK_MODE_GUEST)
		return add_unwound(l, &chain->copy);
	if (!chain->branches_are_calls || l->user == SIZE_MAX)
		return !chain->ips_are_cut;
	add_calls(l, chain->branches);
	return !chain->branches_are_cut;
}

/*
 * A precise sample has the address of its event, but the chain of the later
 * moment at which its interrupt came. If the thread was in another function by
 * then, the chain stands as it is: the sampled one may have had other callers.
 */
static void add_sampled(const struct listing *l)
{
	const struct tmk_event *e = l->row->event;
	struct tmk_caller sampled = name(l, e->ip, e->mode), *first;

	if (e->mode == TMK_MODE_USER && l->callers->len)
		g_array_remove_range(l->callers, 0,
				     MIN(l->user, l->callers->len));
	first = l->callers->len ? caller_at(l, 0) : NULL;
	if (!first || first->mode != e->mode)
		g_array_prepend_val(l->callers, sampled);
	else if (tmk_same_function(first->place.location,
				   sampled.place.location))
		*first = sampled;
}

void tmk_list_callers(struct tmk_namer *namer, const struct tmk_row *row,
		      GArray *callers)
{
	static const struct tmk_caller truncated = {
		.place.location.symbol = "[truncated]",
	};
	struct listing l = { namer, row, callers, SIZE_MAX };
	const struct tmk_event *e = row->event;
	bool is_whole = true;

	callers->len = 0;
	if (e->has & TMK_HAS_CHAIN)
		is_whole = add_chain(&l, e->sample.chain);
	if (e->has & TMK_HAS_IP)
		add_sampled(&l);
	if (!is_whole)
		g_array_append_val(callers, truncated);
}

static void list_chain(struct tmk_namer *namer, struct tmk_owner owner,
		       u64 time, const struct tmk_chain *chain, GArray *callers)
{
	struct tmk_event event = { .has = TMK_HAS_CHAIN,
				   .earliest = time,
				   .latest = time,
				   .sample.chain = chain };

	tmk_list_callers(
		namer, &(struct tmk_row){ .event = &event, .who.owner = owner },
		callers);
}

void tmk_list_ips(struct tmk_namer *namer, struct tmk_owner owner, u64 time,
		  const struct tmk_ips *ips, GArray *callers)
{
	struct tmk_chain chain = { .ips = tmk_cursor(ips->ip,
						     ips->count * sizeof(u64)),
				   .ips_are_cut = ips->is_cut };

	list_chain(namer, owner, time, &chain, callers);
}

void tmk_list_address(struct tmk_namer *namer, struct tmk_owner owner, u64 time,
		      u64 address, GArray *callers)
{
	struct tmk_chain chain = { .ips = tmk_cursor(&address,
						     sizeof(address)) };

	list_chain(namer, owner, time, &chain, callers);
}
