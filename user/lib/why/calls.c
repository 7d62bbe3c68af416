// SPDX-License-Identifier: GPL-2.0-only
#include "why/calls.h"

/* Of more, this many are taken, evenly spread. */
#define MAX_USUAL_CALLS 1000

static bool lives_in(const struct tmk_task *task, struct tmk_period period)
{
	return task->born < period.until &&
	       !(task->is_dead && task->last_switch <= period.from);
}

static int choose_thread(struct tmk_why *why, const struct tmk_query *query,
			 struct tmk_error *err)
{
	for (unsigned int i = 0; i < query->tasks->all->len; i++) {
		const struct tmk_task *task = query->tasks->all->pdata[i];

		if (!task->ids.tid || !lives_in(task, why->period) ||
		    !tmk_filter_wants_owner(&query->filter,
					    tmk_task_owner(task,
							   why->period.until)))
			continue;
		if (why->task)
			return tmk_fail(
				err, TMK_EUSAGE,
				"why follows one thread, and both %u and %u match: choose with --tid and --time",
				why->task->ids.tid, task->ids.tid);
		why->task = task;
	}
	return why->task ?
		       0 :
		       tmk_fail(
			       err, ESRCH,
			       "the capture has no such thread at such a time");
}

static struct tmk_call call_of(const struct tmk_query *query,
			       struct tmk_period period, struct tmk_ids ids)
{
	return (struct tmk_call){
		period,
		ids.tid ? tmk_tasks_find(query->tasks, ids, period.until) : NULL
	};
}

/* The text of a capture's trigger may go on to say what is missing. */
static void add_usual_calls(struct tmk_why *why, const struct tmk_query *query,
			    GArray *calls)
{
	g_autoptr(GArray) usual = tmk_array_new(struct tmk_call);
	const struct tmk_timed_call *timed;
	u64 sum = 0;

	tmk_array_for_each(timed, query->sideband->calls) {
		struct tmk_call call =
			call_of(query, timed->period, timed->ids);
		u64 ns = tmk_minus(call.period.until, call.period.from);

		if (!timed->trigger ||
		    !g_str_has_prefix(why->trigger, timed->trigger))
			continue;
		why->limit = timed->limit;
		g_array_append_val(why->calls, ns);
		if (ns && ns < timed->limit && call.task &&
		    call.period.from >= query->sideband->trigger.since)
			g_array_append_val(usual, call);
	}
	g_array_sort(why->calls, tmk_compare_u64);
	why->usual_calls = MIN(usual->len, MAX_USUAL_CALLS);
	for (size_t i = 0; i < why->usual_calls; i++) {
		const struct tmk_call *call =
			&g_array_index(usual, struct tmk_call,
				       i * usual->len / why->usual_calls);

		g_array_append_vals(calls, call, 1);
		sum += call->period.until - call->period.from;
	}
	why->usual = sum / MAX(why->usual_calls, 1);
}

int tmk_why_choose_calls(struct tmk_why *why, const struct tmk_query *query,
			 GArray *calls, struct tmk_error *err)
{
	const struct tmk_trigger *trigger = &query->sideband->trigger;
	struct tmk_call slow = call_of(query, trigger->period, trigger->ids);
	const struct tmk_filter *filter = &query->filter;
	int ret = 0;

	if (filter->cpus || (filter->times && filter->times->len > 1))
		return tmk_fail(err, TMK_EUSAGE,
				"why takes no --cpu, and one range for --time");
	why->period = tmk_filter_period(filter);
	if (filter->tids || filter->pids || filter->comms || filter->cgroups)
		ret = choose_thread(why, query, err);
	else
		why->task = slow.task;
	if (ret)
		return ret;
	if (!why->task)
		return tmk_fail(
			err, TMK_EUSAGE,
			"no trigger timed a call in this capture: give --tid and --time");
	if (why->task == slow.task && !filter->times &&
	    slow.period.from < slow.period.until) {
		why->period = slow.period;
		why->trigger = trigger->text;
	}
	g_array_append_vals(calls, &(struct tmk_call){ why->period, why->task },
			    1);
	if (why->trigger)
		add_usual_calls(why, query, calls);
	return 0;
}
