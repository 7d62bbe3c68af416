// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/candidates.h"

static u32 index_of(const struct tmk_candidates *set, u32 tid)
{
	u32 index = 0;

	while (index < set->count && set->members[index].tid != tid)
		index++;
	return index;
}

bool tmk_candidates_lists(const struct tmk_candidates *set, u32 tid)
{
	return index_of(set, tid) < set->count;
}

/* Two lifetimes of one tid are two tasks. */
static bool has_member(const struct tmk_candidates *set, struct tmk_owner owner)
{
	for (u32 i = 0; i < set->count; i++)
		if (set->members[i].tid == owner.tid &&
		    tmk_owner_lifetime(&set->members[i]) ==
			    tmk_owner_lifetime(&owner))
			return true;
	return false;
}

void tmk_candidates_add(struct tmk_candidates *set, struct tmk_owner owner)
{
	if (has_member(set, owner))
		return;
	if (owner.tid != TMK_NO_ID && set->count < TMK_MAX_CANDIDATES) {
		set->members[set->count++] = owner;
	} else if (!set->is_open) {
		set->members[set->count++] = TMK_ANY_TASK;
		set->is_open = true;
	}
}

bool tmk_candidates_meet(const struct tmk_candidates *a,
			 const struct tmk_candidates *b)
{
	if (a->is_open || b->is_open)
		return true;
	for (u32 i = 0; i < b->count; i++)
		if (tmk_candidates_lists(a, b->members[i].tid))
			return true;
	return false;
}

/* Adds to @both the members of @set that @wanted, a member of @by, stands for. */
static void add_matches(struct tmk_candidates *both,
			const struct tmk_candidates *set,
			const struct tmk_candidates *by,
			struct tmk_owner wanted)
{
	bool is_any = wanted.tid == TMK_NO_ID;

	if (set->is_open && !tmk_candidates_lists(set, wanted.tid))
		tmk_candidates_add(both, wanted);
	for (u32 i = 0; i < set->count; i++) {
		u32 tid = set->members[i].tid;

		if (tid == wanted.tid ||
		    (is_any && !tmk_candidates_lists(by, tid)))
			tmk_candidates_add(both, set->members[i]);
	}
}

/* The likeliest of each side come first, so that a row names them both. */
static void contest(struct tmk_candidates *set, const struct tmk_candidates *by)
{
	u32 likeliest = tmk_likeliest_tid(set);

	for (u32 i = 0; i < by->count; i++)
		tmk_candidates_add(set, by->members[i]);
	tmk_candidates_prefer(set, tmk_likeliest_tid(by));
	tmk_candidates_prefer(set, likeliest);
	set->contested = true;
}

void tmk_candidates_intersect(struct tmk_candidates *set,
			      const struct tmk_candidates *by)
{
	struct tmk_candidates both;

	tmk_candidates_init(&both, by->evidence);
	for (u32 i = 0; i < by->count; i++)
		add_matches(&both, set, by, by->members[i]);
	if (!both.count) {
		contest(set, by);
		return;
	}
	memcpy(set->members, both.members, both.count * sizeof(*both.members));
	set->count = both.count;
	set->is_open = both.is_open;
	set->evidence = by->evidence;
	set->context_ahead |= by->context_ahead;
	set->contested |= by->contested;
}

void tmk_candidates_exclude(struct tmk_candidates *set, u32 tid)
{
	u32 kept = 0;

	for (u32 i = 0; i < set->count; i++)
		if (set->members[i].tid != tid)
			set->members[kept++] = set->members[i];
	set->count = kept ?: set->count;
	set->contested |= !kept;
	if (!kept)
		tmk_candidates_add(set, TMK_ANY_TASK);
}

void tmk_candidates_prefer(struct tmk_candidates *set, u32 tid)
{
	u32 index = index_of(set, tid);
	struct tmk_owner owner;

	if (index == set->count)
		return;
	owner = set->members[index];
	memmove(set->members + 1, set->members, index * sizeof(owner));
	set->members[0] = owner;
}
