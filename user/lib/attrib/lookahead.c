// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/lookahead.h"

void tmk_lookahead_reset(struct tmk_lookahead *ahead,
			 const struct tmk_attributor *attributor,
			 struct tmk_row *rows)
{
	ahead->attributor = *attributor;
	ahead->rows = rows;
	ahead->seen = 0;
	ahead->sure_pid = TMK_NO_ID;
}

static void catch_up(struct tmk_lookahead *ahead,
		     const struct tmk_event *events, size_t count)
{
	tmk_attribute(&ahead->attributor, events + ahead->seen,
		      count - ahead->seen, ahead->rows + ahead->seen);
	ahead->seen = count;
}

static bool has_pid(const u32 *pids, size_t count, u32 pid)
{
	for (size_t i = 0; i < count; i++)
		if (pids[i] == pid)
			return true;
	return false;
}

/* A task that is not known, as where markers are lost, may run any program. */
static size_t list_pids(const struct tmk_candidates *set, u32 *pids)
{
	size_t count = 0;

	for (u32 i = 0; i < set->count; i++) {
		u32 pid = set->members[i].pid;

		if (has_pid(pids, count, pid))
			continue;
		if (pid == TMK_NO_ID || count == TMK_LOOKAHEAD_PIDS) {
			pids[0] = TMK_NO_ID;
			return 1;
		}
		pids[count++] = pid;
	}
	return count;
}

size_t tmk_lookahead_pids(struct tmk_lookahead *ahead,
			  const struct tmk_event *events, size_t count,
			  const struct tmk_event *next,
			  u32 pids[TMK_LOOKAHEAD_PIDS])
{
	bool same = ahead->sure_pid != TMK_NO_ID && next->link == TMK_LINK_SAME;
	struct tmk_candidates set;
	struct tmk_attribution who;
	struct tmk_event event;

	for (; same && ahead->checked < count; ahead->checked++)
		same = events[ahead->checked].link == TMK_LINK_SAME;
	pids[0] = ahead->sure_pid;
	if (same)
		return 1;

	catch_up(ahead, events, count);
	ahead->checked = count;
	event = *next;
	event.has |= TMK_HAS_IP;
	tmk_attributor_peek(&ahead->attributor, &event, &set);
	who = tmk_decide(&set);
	ahead->sure_pid = who.confidence == TMK_EXACT ? who.owner.pid :
							TMK_NO_ID;
	return list_pids(&set, pids);
}

/* Whether each timeline in use has come down to one interval. */
static bool is_settled(const struct tmk_attributor *attributor)
{
	for (int origin = 0; origin < TMK_ORIGINS; origin++) {
		const struct tmk_matcher *matcher =
			&attributor->matchers[origin];

		if (matcher->selected != TMK_NO_CPU &&
		    matcher->carried.first != matcher->carried.last)
			return false;
	}
	return true;
}

bool tmk_lookahead_awaits_stamp(struct tmk_lookahead *ahead,
				const struct tmk_event *events, size_t count)
{
	if (events[count - 1].link == TMK_LINK_NONE)
		return false;
	catch_up(ahead, events, count);
	if (ahead->rows[count - 1].who.evidence != TMK_BY_CONTEXT ||
	    is_settled(&ahead->attributor))
		return ahead->rows[count - 1].who.confidence == TMK_AMBIGUOUS;
	/* A context places its own event only, and a stamp those before it too. */
	for (size_t i = 0; i < count; i++)
		if (ahead->rows[i].who.confidence == TMK_AMBIGUOUS)
			return true;
	return false;
}
