// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/fast_path.h"

/* One interval, with its times as an event's bounds are to be compared with them. */
struct run {
	const struct tmk_task *task;
	u32 tid;
	/* Only this interval is possible strictly between these. */
	u64 surely_after;
	u64 surely_before;
	/* It is impossible outside these. */
	u64 possibly_from;
	u64 possibly_until;
	bool ends_in_switch; /* so that flow would show its end */
};

static bool load_run(const struct tmk_cpu_evidence *cpu, u32 index,
		     struct run *run)
{
	struct tmk_run_interval interval = tmk_interval(cpu, index);
	struct tmk_run_interval next = tmk_interval(cpu, index + 1);
	u64 early = cpu->tick - 1 + cpu->error;

	if (!interval.task)
		return false;
	*run = (struct run){
		.task = interval.task,
		.tid = interval.task->ids.tid,
		.surely_after = tmk_plus(interval.end, early),
		.surely_before = tmk_minus(next.begin, cpu->error),
		.possibly_from = tmk_minus(interval.begin, cpu->error),
		.possibly_until = tmk_plus(next.end, cpu->error),
		.ends_in_switch = !(next.flags & TMK_RUN_NO_SWITCH),
	};

	return true;
}

static bool is_timed(const struct run *run, const struct tmk_event *event)
{
	return event->earliest > run->surely_after &&
	       event->latest < run->surely_before;
}

bool tmk_is_placed_by_time(const struct tmk_matcher *matcher,
			   const struct tmk_event *event)
{
	const struct tmk_cpu_evidence *cpu = &matcher->cpu;
	struct run run;

	return event->has & TMK_HAS_BOUNDS &&
	       load_run(cpu, tmk_cpu_last_begun(cpu, event->latest), &run) &&
	       is_timed(&run, event);
}

static bool is_tied(const struct run *run, const struct tmk_event *event)
{
	return event->link == TMK_LINK_SAME && run->ends_in_switch &&
	       event->latest >= run->possibly_from &&
	       event->earliest <= run->possibly_until;
}

/* Whether anything but its time could speak against @run as the owner of @event. */
static bool needs_more_steps(const struct run *run,
			     const struct tmk_event *event)
{
	return (event->has & (TMK_IS_ONLY_CYCLES | TMK_HAS_BOUNDS)) !=
		       TMK_HAS_BOUNDS ||
	       event->link == TMK_LINK_SWITCH ||
	       (event->has & TMK_HAS_CONTEXT && event->context != run->tid) ||
	       (run->tid == TMK_IDLE_TID && event->mode == TMK_MODE_USER);
}

static bool load_only_run(const struct tmk_matcher *matcher, struct run *run)
{
	return matcher->carried.first == matcher->carried.last &&
	       load_run(&matcher->cpu, matcher->carried.first, run);
}

bool tmk_is_tied_until(const struct tmk_matcher *matcher,
		       const struct tmk_event *last, u64 *until)
{
	struct tmk_event next = *last;
	struct run run;

	next.link = TMK_LINK_SAME;
	if (!load_only_run(matcher, &run) || needs_more_steps(&run, &next) ||
	    !is_tied(&run, &next))
		return false;
	*until = MIN(run.possibly_until,
		     tmk_task_same_until(run.task, tmk_event_moment(last)));
	return true;
}

bool tmk_sure_run_of(const struct tmk_matcher *matcher, u64 time,
		     struct tmk_sure_run *sure)
{
	struct run run;

	if (!load_only_run(matcher, &run) || run.tid == TMK_IDLE_TID)
		return false;
	*sure = (struct tmk_sure_run){
		MAX(run.surely_after,
		    tmk_task_owner(run.task, time).identity->since),
		MIN(run.surely_before, tmk_task_same_until(run.task, time)),
		run.tid,
	};
	return true;
}

size_t tmk_fast_path(const struct tmk_matcher *matcher,
		     const struct tmk_event *events, size_t count,
		     struct tmk_row *rows)
{
	enum tmk_evidence by_time =
		tmk_matcher_evidence(matcher, TMK_REASON_TIME);
	enum tmk_evidence by_flow =
		tmk_matcher_evidence(matcher, TMK_REASON_FLOW);
	enum tmk_evidence last_evidence = TMK_BY_NOTHING;
	struct tmk_owner owner, last_owner = TMK_NOBODY;
	size_t i, decided = 0;
	struct run run;
	bool renamed;

	if (!load_only_run(matcher, &run))
		return 0;
	owner = tmk_task_owner(run.task, 0);
	renamed = run.task->identity_count > 1;

	for (i = 0; i < count; i++) {
		const struct tmk_event *e = &events[i];
		bool timed = is_timed(&run, e);
		enum tmk_evidence evidence = timed ? by_time : by_flow;

		if (needs_more_steps(&run, e) || (!timed && !is_tied(&run, e)))
			break;
		if (e->has & TMK_HAS_CONTEXT)
			evidence = TMK_BY_CONTEXT;
		if (renamed)
			owner = tmk_task_owner(run.task, tmk_event_moment(e));
		/* Rows with the same owner and evidence are decided together. */
		if (evidence != last_evidence ||
		    owner.identity != last_owner.identity) {
			if (i)
				tmk_decide_only(last_owner, last_evidence,
						rows + decided, i - decided);
			decided = i;
			last_owner = owner;
			last_evidence = evidence;
		}
		rows[i].event = e;
	}
	tmk_decide_only(last_owner, last_evidence, rows + decided, i - decided);
	return i;
}
