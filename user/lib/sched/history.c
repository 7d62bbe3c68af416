// SPDX-License-Identifier: GPL-2.0-only
#include "sched/history.h"
#include "sched/merge.h"

#define MAX_NESTING 4

struct thread {
	struct tmk_stretch now; /* its task is NULL until the thread is met */
	bool is_new; /* its state is not known, though @now has begun */
	bool is_gone;
	/* A wake-up can come while it is still on its way to sleep. */
	bool is_woken_early;
};

struct cpu {
	const struct tmk_task *task; /* NULL if none is known to run */
	const struct tmk_task *before;
	bool is_lost;
	u64 sleep_address;
	size_t depth;
	struct tmk_interrupt interrupts[MAX_NESTING];
};

struct history {
	const struct tmk_timeline *timeline;
	const struct tmk_listener *listener;
	struct thread *threads;
	struct cpu *cpus;
	bool tells_states;
	u64 start; /* of the evidence */
	u64 now;

	/* A thread that is not seen running may run on a CPU whose records are lost. */
	u32 lost_cpus;
	u64 lost_until;
};

/* NULL for the idle task, which is on many CPUs at once. */
static inline struct thread *thread_of(struct history *h,
				       const struct tmk_task *task)
{
	struct thread *thread = task && task->ids.tid ?
					&h->threads[tmk_task_index(task)] :
					NULL;

	if (thread && !thread->now.task) {
		bool is_born = task->forks_seen && task->born >= h->start;

		thread->now = (struct tmk_stretch){
			.task = task,
			.begin = MIN(is_born || task->took_over ?
					     MAX(task->born, h->start) :
					     h->start,
				     h->now),
			.cpu = TMK_NO_CPU,
			.state = is_born ? TMK_WOKEN : TMK_OFF_CPU,
			.waker_cpu = TMK_NO_CPU,
		};
		thread->is_new = !is_born;
	}
	return thread;
}

static inline void change(struct history *h, struct thread *thread,
			  enum tmk_state state)
{
	struct tmk_stretch *now = &thread->now;

	now->end = h->now;
	if (now->state != TMK_RUNNING &&
	    (h->lost_cpus || h->lost_until > now->begin))
		now->state = TMK_UNSEEN;
	if ((now->end > now->begin || now->state == TMK_RUNNING) &&
	    !thread->is_gone)
		h->listener->stretch(h->listener->data, now);
	*now = (struct tmk_stretch){ .task = now->task,
				     .begin = h->now,
				     .cpu = now->cpu,
				     .state = state,
				     .waker_cpu = TMK_NO_CPU };
	thread->is_new = false;
	thread->is_gone = false;
}

static bool is_blocked(const struct thread *thread)
{
	return thread->now.state == TMK_SLEEPING ||
	       thread->now.state == TMK_UNINTERRUPTIBLE;
}

static bool has_wakeups(const struct history *h)
{
	return h->timeline->origin == TMK_FROM_MARKERS &&
	       h->timeline->sideband->hook.has_wakeups;
}

static void end_interrupt(struct history *h, struct cpu *cpu)
{
	struct tmk_interrupt *interrupt = &cpu->interrupts[--cpu->depth];

	interrupt->end = h->now;
	h->listener->interrupt(h->listener->data, interrupt);
}

static enum tmk_state state_after(const struct history *h,
				  struct tmk_run_interval next)
{
	u32 flags = next.flags >> TMK_RUN_STATE_SHIFT;

	if (!(next.flags & TMK_RUN_HAS_STATE))
		return next.flags & TMK_RUN_NO_SWITCH &&
				       !(next.flags & TMK_RUN_UNTRACED) ?
			       TMK_UNSEEN :
			       TMK_OFF_CPU;
	if (!h->tells_states)
		return TMK_OFF_CPU;
	if (flags & TMK_SCHED_PREV_UNINTERRUPTIBLE)
		return TMK_UNINTERRUPTIBLE;
	return flags ? TMK_SLEEPING : TMK_PREEMPTED;
}

static void stop(struct history *h, const struct tmk_step *step)
{
	struct cpu *cpu = &h->cpus[step->cpu];
	struct tmk_run_interval next = step->interval;
	struct thread *thread = thread_of(h, cpu->task);
	/* An exec may have given it another tid. */
	bool is_last = (next.task && next.flags & TMK_RUN_NO_SWITCH) ||
		       next.flags >> TMK_RUN_STATE_SHIFT & TMK_SCHED_PREV_DEAD;

	while (cpu->depth)
		end_interrupt(h, cpu);
	cpu->before = cpu->task;
	cpu->task = NULL;
	if (thread && thread->now.state == TMK_RUNNING &&
	    thread->now.cpu == step->cpu) {
		thread->now.is_last = is_last;
		change(h, thread, state_after(h, next));
		thread->is_gone = is_last || step->is_edge;
		thread->now.other =
			thread->now.state == TMK_PREEMPTED ? next.task : NULL;
		thread->now.address = is_blocked(thread) ? cpu->sleep_address :
							   0;
	}
	cpu->sleep_address = 0;
}

/* It is about to run, or the evidence ends, and no wake-up has come since it left. */
static void settle(const struct history *h, struct thread *thread, bool runs)
{
	struct tmk_stretch *now = &thread->now;

	if ((thread->is_new && has_wakeups(h)) ||
	    (is_blocked(thread) && runs && thread->is_woken_early)) {
		now->state = TMK_WOKEN;
	} else if (is_blocked(thread) && (runs || !has_wakeups(h))) {
		now->state = TMK_OFF_CPU;
		now->has_slept = true;
	}
}

static void count_loss(struct history *h, struct cpu *cpu, bool is_lost)
{
	if (cpu->is_lost)
		h->lost_until = h->now;
	h->lost_cpus += is_lost - cpu->is_lost;
	cpu->is_lost = is_lost;
}

static void start(struct history *h, const struct tmk_step *step)
{
	const struct tmk_task *task = step->interval.task;
	struct cpu *cpu = &h->cpus[step->cpu];
	struct thread *thread;

	count_loss(h, cpu,
		   !task && !step->is_edge &&
			   !(step->interval.flags &
			     (TMK_RUN_UNTRACED | TMK_RUN_HIDDEN)));
	cpu->task = task;
	thread = thread_of(h, task);
	if (!thread)
		return;
	/* It was running already when the evidence of this CPU began. */
	if (thread->is_new && step->interval.flags & TMK_RUN_NO_SWITCH)
		thread->now.begin = h->now;
	settle(h, thread, true);
	if (thread->now.state == TMK_WOKEN)
		thread->now.other = cpu->before;
	if (thread->now.state == TMK_WOKEN ||
	    thread->now.state == TMK_PREEMPTED)
		thread->now.cpu = step->cpu;
	change(h, thread, TMK_RUNNING);
	thread->now.cpu = step->cpu;
	thread->is_woken_early = false;
}

static void wake(struct history *h, int number,
		 const struct tmk_sched_event *event)
{
	const struct tmk_tasks *tasks = h->timeline->tasks;
	struct thread *thread =
		thread_of(h, tmk_tasks_find(tasks, event->next, h->now));
	const struct cpu *cpu = &h->cpus[number];

	if (!thread)
		return;
	thread->is_woken_early = thread->now.state == TMK_RUNNING;
	if (!is_blocked(thread) && !thread->is_new)
		return;
	if (!(event->flags & (TMK_SCHED_HARD | TMK_SCHED_SOFT)))
		thread->now.other = tmk_tasks_find(tasks, event->prev, h->now);
	else
		thread->now.irq =
			cpu->depth ? cpu->interrupts[cpu->depth - 1].name : "";
	if (thread->is_new)
		thread->now.state = TMK_SLEEPING;
	thread->now.waker_cpu = number;
	change(h, thread, TMK_WOKEN);
}

static void follow_activity(struct history *h, int number,
			    const struct tmk_sched_event *event)
{
	struct cpu *cpu = &h->cpus[number];

	if (event->kind == TMK_SCHED_WAKEUP) {
		wake(h, number, event);
	} else if (event->kind == TMK_SCHED_SLEEP) {
		cpu->sleep_address = event->address;
	} else if (event->kind == TMK_SCHED_IRQ_EXIT && cpu->depth) {
		end_interrupt(h, cpu);
	} else if (event->kind == TMK_SCHED_IRQ_ENTRY &&
		   cpu->depth < MAX_NESTING) {
		cpu->interrupts[cpu->depth] = (struct tmk_interrupt){
			cpu->task, event->name, h->now, 0, number, cpu->depth
		};
		cpu->depth++;
	}
}

static void take_step(void *data, const struct tmk_step *step)
{
	struct history *h = data;

	h->now = step->time;
	h->start = h->start ?: step->time;
	if (step->kind == TMK_STEP_STOP)
		stop(h, step);
	else if (step->kind == TMK_STEP_START)
		start(h, step);
	else
		follow_activity(h, step->cpu, step->activity);
}

/* A thread that has exited waits for nothing, though only the markers tell of its last switch. */
static void finish(struct history *h)
{
	for (unsigned int i = 0; i < h->timeline->tasks->all->len; i++) {
		struct thread *thread = &h->threads[i];
		const struct tmk_task *task = thread->now.task;

		if (!task ||
		    (task->exited && thread->now.state != TMK_RUNNING &&
		     thread->now.state != TMK_PREEMPTED))
			continue;
		settle(h, thread, false);
		change(h, thread, TMK_UNSEEN);
	}
}

void tmk_tell_history(const struct tmk_timeline *timeline,
		      const struct tmk_listener *listener)
{
	const struct tmk_sideband *sideband = timeline->sideband;
	g_autofree struct thread *threads =
		g_new0(struct thread, timeline->tasks->all->len);
	g_autofree struct cpu *cpus = g_new0(struct cpu, timeline->cpus->len);
	bool by_markers = timeline->origin == TMK_FROM_MARKERS;
	struct history h = {
		.timeline = timeline,
		.listener = listener,
		.threads = threads,
		.cpus = cpus,
		.tells_states = by_markers ? sideband->hook.tells_states :
					     sideband->records_tell_states,
		.lost_cpus = !by_markers && sideband->records_miss_cpus,
	};

	tmk_merge_steps(timeline, take_step, &h);
	finish(&h);
}
