// SPDX-License-Identifier: GPL-2.0-only
#include "sched/runs.h"

#include "sched/states.h"

struct walk {
	struct tmk_run run;
	bool is_open;
	tmk_run_fn fn;
	void *data;
};

static void take_step(void *data, const struct tmk_step *step)
{
	struct walk *walk = data;

	if (step->kind > TMK_STEP_GAP)
		return;
	walk->run.end = step->time;
	walk->run.was_preempted = step->kind == TMK_STEP_LEAVE &&
				  step->leave.departure == TMK_LEFT_RUNNABLE;
	if (walk->is_open)
		walk->fn(walk->data, &walk->run);
	walk->is_open =
		step->kind == TMK_STEP_ARRIVE ||
		(step->kind == TMK_STEP_GAP && step->gap != TMK_GAP_UNRECORDED);
	walk->run = (struct tmk_run){
		.task = step->task,
		.cpu = step->cpu,
		.begin = step->time,
		.begins_with_switch = step->kind == TMK_STEP_ARRIVE &&
				      step->is_switch,
	};
}

void tmk_walk_runs(const struct tmk_timeline *timeline, int cpu, tmk_run_fn fn,
		   void *data)
{
	struct walk walk = { .fn = fn, .data = data };

	if (tmk_timeline_of(timeline, cpu))
		tmk_states_walk(timeline, cpu, take_step, &walk);
}
