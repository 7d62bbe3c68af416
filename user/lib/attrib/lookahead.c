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

static void add_rival(struct tmk_rivals *rivals, u32 pid)
{
	for (size_t i = 0; i < rivals->count; i++)
		if (rivals->pids[i] == pid)
			return;
	if (rivals->count < TMK_MAX_RIVALS)
		rivals->pids[rivals->count++] = pid;
	else
		rivals->too_many = true;
}

static void find_rivals(struct tmk_rivals *rivals,
			const struct tmk_cpu_evidence *cpu,
			struct tmk_candidate_range range)
{
	if (rivals->timeline == cpu->cursor.cpu &&
	    rivals->first == range.first && rivals->last == range.last)
		return;
	*rivals = (struct tmk_rivals){ .timeline = cpu->cursor.cpu,
				       .first = range.first,
				       .last = range.last };
	for (u32 i = range.first; i <= range.last && !rivals->too_many; i++) {
		const struct tmk_task *task = tmk_interval(cpu, i).task;

		if (task && !tmk_cpu_skips(cpu, i))
			add_rival(rivals, task->ids.pid);
	}
}

/* Adds the processes of the intervals that the last event may lie in. */
static size_t list_rivals(struct tmk_rivals *rivals,
			  const struct tmk_attributor *probe, u32 *pids)
{
	const struct tmk_matcher *matcher =
		&probe->matchers[tmk_fallback(probe->base)];
	size_t count = 1;

	if (matcher->selected == TMK_NO_CPU)
		matcher = &probe->matchers[probe->base->preferred];
	if (matcher->selected == TMK_NO_CPU)
		return 1;
	find_rivals(rivals, &matcher->cpu, matcher->carried);
	if (rivals->too_many) {
		pids[0] = TMK_NO_ID;
		return 1;
	}
	for (size_t i = 0; i < rivals->count; i++)
		if (rivals->pids[i] != pids[0])
			pids[count++] = rivals->pids[i];
	return count;
}

size_t tmk_lookahead_pids(struct tmk_lookahead *ahead,
			  const struct tmk_event *events, size_t count,
			  const struct tmk_event *next,
			  u32 pids[TMK_LOOKAHEAD_PIDS])
{
	bool same = ahead->sure_pid != TMK_NO_ID && next->link == TMK_LINK_SAME;
	struct tmk_attributor probe;
	struct tmk_event event;
	struct tmk_row row;

	for (; same && ahead->checked < count; ahead->checked++)
		same = events[ahead->checked].link == TMK_LINK_SAME;
	pids[0] = ahead->sure_pid;
	if (same)
		return 1;

	catch_up(ahead, events, count);
	ahead->checked = count;
	probe = ahead->attributor;
	event = *next;
	event.has |= TMK_HAS_IP;
	tmk_attribute(&probe, &event, 1, &row);
	ahead->sure_pid = row.who.confidence == TMK_EXACT ? row.who.owner.pid :
							    TMK_NO_ID;
	pids[0] = row.who.owner.pid;
	if (row.who.confidence != TMK_AMBIGUOUS)
		return 1;
	return list_rivals(&ahead->rivals, &probe, pids);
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
