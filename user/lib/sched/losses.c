// SPDX-License-Identifier: GPL-2.0-only
#include "sched/losses.h"

static void count_lost(struct tmk_losses *losses, bool is_lost, u64 time)
{
	struct tmk_period *last =
		tmk_array_last(losses->periods, struct tmk_period);

	losses->lost_cpus += is_lost ? 1 : -1;
	if (losses->lost_cpus > is_lost)
		return;
	if (is_lost && !(last && last->until == time))
		g_array_append_vals(losses->periods,
				    &(struct tmk_period){ .from = time }, 1);
	last = tmk_array_last(losses->periods, struct tmk_period);
	last->until = is_lost ? TMK_TIME_MAX : time;
	losses->until = last->until;
}

void tmk_losses_init(struct tmk_losses *losses, size_t cpus, bool misses_cpus)
{
	*losses = (struct tmk_losses){
		.cpus = g_new0(struct tmk_cpu_losses, cpus + 1),
		.cpu_count = cpus + 1,
		.periods = tmk_array_new(struct tmk_period),
	};
	if (misses_cpus)
		count_lost(losses, true, 0);
}

void tmk_losses_deinit(struct tmk_losses *losses)
{
	g_free(losses->cpus);
	g_array_unref(losses->periods);
}

void tmk_losses_delay_activity(struct tmk_losses *losses, u64 time)
{
	losses->wakeups_until = time;
	for (size_t i = 0; time && i < losses->cpu_count; i++)
		losses->cpus[i].irqs = (struct tmk_period){ 1, time };
}

static void lose_activity(struct tmk_losses *losses,
			  const struct tmk_step *step)
{
	struct tmk_period *irqs = &tmk_losses_of(losses, step->cpu)->irqs;

	tmk_period_add(irqs, MAX(step->lost.period.from, 1));
	tmk_period_add(irqs, step->lost.period.until);
	if (step->lost.has_wakeups)
		losses->wakeups_until =
			MAX(losses->wakeups_until, step->lost.period.until);
}

static void change_task(struct tmk_losses *losses, const struct tmk_step *step)
{
	struct tmk_cpu_losses *cpu = tmk_losses_of(losses, step->cpu);
	bool is_gap = step->kind == TMK_STEP_GAP;
	bool is_lost = is_gap && step->gap == TMK_GAP_LOST;
	bool is_hidden = is_gap && step->gap == TMK_GAP_HIDDEN;

	if (is_lost != cpu->is_lost)
		count_lost(losses, is_lost, step->time);
	if (cpu->is_hidden)
		losses->wakeups_until = MAX(losses->wakeups_until, step->time);
	losses->hidden_cpus += is_hidden - cpu->is_hidden;
	cpu->is_lost = is_lost;
	cpu->is_hidden = is_hidden;
	if (cpu->irqs.until <= step->time)
		cpu->irqs = (struct tmk_period){};
	if (is_gap && step->gap == TMK_GAP_UNRECORDED)
		return;
	if (!cpu->is_busy)
		cpu->busy_since = step->time;
	cpu->is_busy = is_gap || step->task->ids.tid;
}

void tmk_losses_follow(struct tmk_losses *losses, const struct tmk_step *step)
{
	if (step->kind == TMK_STEP_ARRIVE || step->kind == TMK_STEP_GAP)
		change_task(losses, step);
	else if (step->kind == TMK_STEP_ACTIVITY_LOST)
		lose_activity(losses, step);
}

bool tmk_losses_have_drained(const struct tmk_losses *losses)
{
	for (size_t i = 0; i < losses->cpu_count; i++)
		if (losses->cpus[i].is_busy &&
		    losses->cpus[i].busy_since <= losses->wakeups_until)
			return false;
	return true;
}
