// SPDX-License-Identifier: GPL-2.0-only
#include "sched/history.h"

#include "sched/losses.h"
#include "sched/merge.h"
#include "sched/slices.h"
#include "sched/unplaced.h"

/* A stretch is cut at so many losses within the filter's times. Further ones count as one. */
#define MAX_CUTS 64
#define STEPS_BETWEEN_CHECKS 4096

struct thread {
	struct tmk_stretch now; /* its task is NULL until the thread is met */
	int first_cpu; /* whose record named it first */
	bool is_new; /* no record has told of it since @now began */
	bool is_gone;
	/* A wake-up can come while it is still on its way to sleep. */
	bool is_woken_early;
};

struct history {
	const struct tmk_timeline *timeline;
	struct tmk_slicer slicer;
	struct tmk_period wanted; /* by the filter, at the most */
	struct thread *threads;
	struct tmk_losses losses;
	u64 start; /* of the evidence */
	u64 now;
	bool follows_hidden; /* a hidden task had the CPU up to this step */

	bool (*must_stop)(const void *context);
	const void *context;
	u32 steps;
	bool stops;
};

static void begin(struct thread *thread, enum tmk_state state, u64 time)
{
	/* A copy takes a few moves, where GCC would clear it with a slow rep stos. */
	static const struct tmk_stretch blank = { .queue_cpu = TMK_NO_CPU,
						  .waker_cpu = TMK_NO_CPU };
	struct tmk_stretch *now = &thread->now;
	const struct tmk_task *task = now->task;
	struct tmk_leave left = now->left;
	int cpu = now->cpu;

	memcpy(now, &blank, sizeof(blank));
	now->task = task;
	now->begin = time;
	now->cpu = cpu;
	now->state = state;
	if (state == TMK_WOKEN)
		now->left = left;
	thread->is_new = false;
	thread->is_gone = false;
}

/* Ends the present stretch at @time, and begins one in @state. */
static void change(struct history *h, struct thread *thread,
		   enum tmk_state state, u64 time)
{
	struct tmk_stretch *now = &thread->now;
	bool is_run = now->state == TMK_RUNNING;

	now->end = time;
	now->home_cpu = now->cpu == TMK_NO_CPU ? thread->first_cpu : now->cpu;
	if ((now->end > now->begin || is_run) && !thread->is_gone)
		tmk_slice_stretch(
			&h->slicer, now,
			is_run && h->timeline->has_irqs ?
				tmk_losses_of(&h->losses, now->cpu)->irqs :
				(struct tmk_period){});
	begin(thread, state, time);
}

static bool is_blocked(const struct thread *thread)
{
	return thread->now.state == TMK_SLEEPING ||
	       thread->now.state == TMK_UNINTERRUPTIBLE;
}

static bool has_all_wakeups(const struct history *h,
			    const struct thread *thread)
{
	return h->timeline->has_wakeups &&
	       !tmk_may_miss_wakeup(&h->losses, thread->now.begin);
}

static void doubt_sleep(struct thread *thread)
{
	if (!is_blocked(thread))
		return;
	thread->now.state = TMK_OFF_CPU;
	thread->now.has_slept = true;
}

/* The last of the losses, from @loss on, that are merged into one gap. */
static const struct tmk_period *
join_losses(const struct history *h, const struct tmk_period *loss, size_t cuts)
{
	const GArray *all = h->losses.periods;
	const struct tmk_period *first = (const void *)all->data;
	size_t before;

	if (cuts >= MAX_CUTS || loss->until >= h->wanted.until)
		return first + all->len - 1;
	before = tmk_array_count_upto(all, struct tmk_period, from,
				      h->wanted.from);
	return before ? MAX(loss, first + before - 1) : loss;
}

/*
 * A thread that is off its CPU may have run wherever switches are lost. Before a loss
 * its state holds, and after one it is as unknown as at the start.
 */
static void pass_losses(struct history *h, struct thread *thread, u64 until)
{
	const GArray *all = h->losses.periods;
	size_t index = tmk_array_count_upto(all, struct tmk_period, until,
					    thread->now.begin);

	for (size_t cuts = 0; index < all->len; cuts++) {
		const struct tmk_period *loss =
			&g_array_index(all, struct tmk_period, index);
		const struct tmk_period *last = join_losses(h, loss, cuts);

		if (loss->from >= until)
			return;
		if (!has_all_wakeups(h, thread) || thread->is_woken_early)
			doubt_sleep(thread);
		change(h, thread, TMK_UNSEEN,
		       MAX(loss->from, thread->now.begin));
		change(h, thread, TMK_OFF_CPU, MIN(last->until, until));
		thread->is_new = true;
		thread->is_woken_early = false;
		index += last - loss + 1;
	}
}

static void meet(struct history *h, struct thread *thread,
		 const struct tmk_step *step)
{
	const struct tmk_task *task = step->task;
	bool is_born = task->forks_seen && task->born >= h->start;
	u64 since = is_born || task->took_over ? MAX(task->born, h->start) :
						 h->start;

	thread->now.task = task;
	thread->now.cpu = TMK_NO_CPU;
	thread->first_cpu = step->cpu;
	begin(thread, is_born ? TMK_WOKEN : TMK_OFF_CPU, MIN(since, h->now));
	thread->is_new = !is_born;
}

/* NULL for the idle task, which is on many CPUs at once. */
static struct thread *thread_of(struct history *h, const struct tmk_step *step)
{
	struct thread *thread;

	if (!step->task || !step->task->ids.tid)
		return NULL;
	thread = &h->threads[tmk_task_index(step->task)];
	if (!thread->now.task)
		meet(h, thread, step);
	if (h->losses.until > thread->now.begin &&
	    thread->now.state != TMK_RUNNING && !thread->is_gone)
		pass_losses(h, thread, h->now);
	return thread;
}

/* The thread is about to run, and no wake-up has been recorded since it left. */
static void settle_wait(const struct history *h, struct thread *thread, int cpu)
{
	struct tmk_stretch *now = &thread->now;

	if (has_all_wakeups(h, thread) &&
	    (thread->is_new || (is_blocked(thread) && thread->is_woken_early)))
		now->state = TMK_WOKEN;
	doubt_sleep(thread);
	/* A preempted thread stays in its queue until another CPU pulls it. */
	if (now->state == TMK_WOKEN)
		now->queue_cpu = cpu;
	if (now->state == TMK_WOKEN || now->state == TMK_PREEMPTED)
		now->cpu = cpu;
}

static void arrive(struct history *h, struct thread *thread,
		   const struct tmk_step *step)
{
	/* It may have been running already when the evidence of this CPU began. */
	if (!step->is_switch && thread->is_new && !h->follows_hidden)
		thread->now.begin = h->now;
	else if (!step->is_switch || thread->now.state == TMK_RUNNING)
		thread->now.state = TMK_UNSEEN;
	settle_wait(h, thread, step->cpu);
	change(h, thread, TMK_RUNNING, h->now);
	thread->now.cpu = step->cpu;
	thread->is_woken_early = false;
}

static void leave(struct history *h, struct thread *thread,
		  const struct tmk_step *step)
{
	static const u8 states[] = {
		[TMK_LEFT_SOMEHOW] = TMK_OFF_CPU,
		[TMK_LEFT_RUNNABLE] = TMK_PREEMPTED,
		[TMK_LEFT_SLEEPING] = TMK_SLEEPING,
		[TMK_LEFT_UNINTERRUPTIBLE] = TMK_UNINTERRUPTIBLE,
		[TMK_LEFT_DEAD] = TMK_OFF_CPU,
		[TMK_LEFT_UNSEEN] = TMK_UNSEEN,
		[TMK_LEFT_RECORDING] = TMK_UNSEEN,
	};
	enum tmk_departure departure = step->leave.departure;
	struct tmk_stretch *now = &thread->now;

	if (thread->is_new && step->cpu == TMK_NO_CPU)
		now->state = TMK_RUNNING;
	/* Its arrival here is missing, or another CPU's records contradict this. */
	if (now->state != TMK_RUNNING || now->cpu != step->cpu)
		now->state = TMK_UNSEEN;
	now->is_last = departure == TMK_LEFT_DEAD;
	change(h, thread, states[departure], h->now);
	thread->is_gone = departure == TMK_LEFT_DEAD ||
			  departure == TMK_LEFT_RECORDING;
	if (departure == TMK_LEFT_RUNNABLE)
		now->queue_cpu = step->cpu;
	if (is_blocked(thread))
		now->address = step->leave.address;
	now->left = (struct tmk_leave){ h->now, now->address };
}

/* The kernel wakes only a thread that is not runnable, so an earlier wake-up cannot be missing. */
static void wake(struct history *h, struct thread *thread,
		 const struct tmk_step *step)
{
	struct tmk_stretch *now = &thread->now;

	thread->is_woken_early = now->state == TMK_RUNNING;
	if (!is_blocked(thread) && !thread->is_new)
		return;
	if (thread->is_new)
		now->state = TMK_SLEEPING;
	now->waker = step->wakeup.waker;
	now->irq = step->wakeup.irq;
	now->interrupted = step->wakeup.interrupted;
	now->earlier_irq = step->wakeup.earlier_irq;
	now->waker_cpu = step->cpu;
	change(h, thread, TMK_WOKEN, h->now);
}

static void end_interrupt(const struct history *h, const struct tmk_step *step)
{
	if (step->irq.name)
		tmk_slice_interrupt(&h->slicer,
				    (struct tmk_interrupt){
					    .task = step->task,
					    .name = step->irq.name,
					    .begin = step->irq.begin,
					    .end = step->time,
					    .cpu = step->cpu,
					    .is_nested = step->irq.is_nested });
}

static void follow_idle(struct history *h, const struct tmk_step *step)
{
	const struct tmk_listener *listener = h->slicer.listener;
	u64 *since = &tmk_losses_of(&h->losses, step->cpu)->idle_since;

	if (step->kind == TMK_STEP_ARRIVE)
		*since = step->time;
	else if (step->kind == TMK_STEP_LEAVE && listener->idle)
		listener->idle(listener->data, step->cpu,
			       (struct tmk_period){ *since, step->time });
}

static void hand_over(const struct history *h, const struct tmk_step *step)
{
	const struct tmk_listener *listener = h->slicer.listener;
	bool is_gap = step->kind == TMK_STEP_GAP;

	if (!listener->handover || !(is_gap || step->kind == TMK_STEP_ARRIVE))
		return;
	listener->handover(
		listener->data,
		&(struct tmk_handover){
			.time = step->time,
			.task = step->task,
			.cpu = step->cpu,
			.is_lost = is_gap && step->gap == TMK_GAP_LOST,
			.is_hidden = is_gap && step->gap == TMK_GAP_HIDDEN });
}

static void take_step(void *data, const struct tmk_step *step)
{
	static void (*const actions[])(struct history *, struct thread *,
				       const struct tmk_step *) = {
		[TMK_STEP_ARRIVE] = arrive,
		[TMK_STEP_LEAVE] = leave,
		[TMK_STEP_WAKEUP] = wake,
		[TMK_STEP_ACTIVITY_LOST] = NULL,
	};
	struct history *h = data;
	struct thread *thread;

	if (!(++h->steps % STEPS_BETWEEN_CHECKS))
		h->stops = h->must_stop(h->context);
	h->now = step->time;
	h->start = h->start ?: step->time;
	h->follows_hidden = tmk_losses_of(&h->losses, step->cpu)->is_hidden;
	tmk_losses_follow(&h->losses, step);
	hand_over(h, step);
	thread = actions[step->kind] ? thread_of(h, step) : NULL;
	if (thread)
		actions[step->kind](h, thread, step);
	else if (step->kind == TMK_STEP_IRQ_EXIT)
		end_interrupt(h, step);
	else if (step->task)
		follow_idle(h, step);
}

/*
 * A thread runs when it exits, so if that was not seen, its records are missing. After
 * its exit it waits for nothing, though only markers tell of its last switch.
 */
static void finish_exited(struct history *h, struct thread *thread)
{
	u64 end = MIN(thread->now.task->exit_time, h->now);

	if (end <= thread->now.begin)
		return;
	pass_losses(h, thread, end);
	thread->now.state = TMK_UNSEEN;
	change(h, thread, TMK_UNSEEN, end);
}

static void finish(struct history *h, struct thread *thread, bool has_drained)
{
	struct tmk_stretch *now = &thread->now;

	if (now->state != TMK_RUNNING && now->task->exited &&
	    now->task->exit_time <= h->now) {
		finish_exited(h, thread);
		return;
	}
	/* Only records with no CPU leave a run open. Its end may be missing. */
	if (now->state != TMK_RUNNING)
		pass_losses(h, thread, h->now);
	else if (h->losses.lost_cpus)
		now->state = TMK_UNSEEN;
	if (!h->timeline->has_wakeups ||
	    (!has_drained &&
	     (thread->is_woken_early || !has_all_wakeups(h, thread))))
		doubt_sleep(thread);
	now->is_open = true;
	change(h, thread, TMK_UNSEEN, h->now);
}

struct tmk_history_reach tmk_history_reach(const struct tmk_timeline *timeline)
{
	return (struct tmk_history_reach){
		.has_switches = timeline->cpus->len ||
				tmk_has_unplaced_steps(timeline->sideband),
		.has_all_tasks = !timeline->follows_tasks,
		.has_states = timeline->tells_states,
		.has_wakeups = timeline->has_wakeups,
		.has_irqs = timeline->has_irqs,
	};
}

void tmk_tell_history(const struct tmk_timeline *timeline,
		      const struct tmk_filter *filter,
		      const struct tmk_listener *listener,
		      bool (*must_stop)(const void *context),
		      const void *context)
{
	size_t count = timeline->tasks->all->len;
	g_autofree struct thread *threads = g_new0(struct thread, count);
	struct history h = {
		.timeline = timeline,
		.slicer = { filter, listener },
		.wanted = tmk_filter_period(filter),
		.threads = threads,
		.must_stop = must_stop,
		.context = context,
	};
	bool has_drained;

	tmk_losses_init(&h.losses, tmk_timeline_cpu_limit(timeline),
			timeline->misses_cpus);
	if (timeline->origin == TMK_FROM_PERF)
		tmk_losses_delay_activity(
			&h.losses, timeline->sideband->perf_activity_from);
	if (timeline->cpus->len)
		tmk_merge_steps(timeline, take_step, &h, &h.stops);
	else if (tmk_has_unplaced_steps(timeline->sideband))
		tmk_walk_unplaced_steps(timeline, take_step, &h, &h.stops);
	has_drained = tmk_losses_have_drained(&h.losses);
	for (size_t i = 0; i < count && !h.stops; i++)
		if (threads[i].now.task && !threads[i].is_gone)
			finish(&h, &threads[i], has_drained);
	tmk_losses_deinit(&h.losses);
}
