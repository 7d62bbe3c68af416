// SPDX-License-Identifier: GPL-2.0-only
#include "export/perfetto_tracks.h"

/* Perfetto has no state for one that is not known, and only a state ends a run. */
static const enum tmk_perfetto_state states[TMK_STATES] = {
	[TMK_RUNNING] = TMK_PERFETTO_RUNNING,
	[TMK_PREEMPTED] = TMK_PERFETTO_RUNNABLE,
	[TMK_WOKEN] = TMK_PERFETTO_RUNNABLE,
	[TMK_SLEEPING] = TMK_PERFETTO_SLEEPING,
	[TMK_UNINTERRUPTIBLE] = TMK_PERFETTO_UNINTERRUPTIBLE,
	[TMK_OFF_CPU] = TMK_PERFETTO_SLEEPING,
	[TMK_UNSEEN] = TMK_PERFETTO_STOPPED,
};

struct thread {
	struct tmk_stretch last; /* that was shown */
	u64 free_from; /* Perfetto refuses two states of a thread at one time */
	u64 death; /* 0 while it lives */
	u64 arrow; /* that points at its next run, or 0 */
};

struct painter {
	struct tmk_perfetto_tracks *tracks;
	struct thread *threads;
	u64 arrows;
};

struct process {
	u64 pid;
	u64 lifetime;
	u64 end; /* of its last thread, or TMK_TIME_MAX */
	const struct tmk_task *leader; /* the last that had that tid */
};

static void put(struct tmk_perfetto_tracks *tracks,
		struct tmk_perfetto_event event, const char *name)
{
	event.name = name ? tmk_perfetto_name_of(
				    tracks,
				    (struct tmk_location){ .symbol = name }) :
			    0;
	tmk_perfetto_event(&tracks->writer, &event);
}

static void put_slice(struct tmk_perfetto_tracks *tracks, u64 track,
		      struct tmk_period period, const char *name)
{
	put(tracks,
	    (struct tmk_perfetto_event){ .type = TMK_PERFETTO_BEGIN,
					 .time = period.from,
					 .track = track },
	    name);
	put(tracks,
	    (struct tmk_perfetto_event){ .type = TMK_PERFETTO_END,
					 .time = period.until,
					 .track = track },
	    NULL);
}

static u64 interrupt_track(struct tmk_perfetto_tracks *tracks, int cpu)
{
	static const char title[] = "interrupts";

	return tmk_perfetto_titled_track(tracks, 0, title, cpu);
}

static struct thread *thread_of(const struct painter *p,
				const struct tmk_task *task)
{
	return &p->threads[tmk_task_index(task)];
}

/* To Perfetto, the tid of a thread that has died would be that of a new one. */
static bool shows_wakeup(const struct painter *p,
			 const struct tmk_stretch *sleep)
{
	u64 death = sleep->waker ? thread_of(p, sleep->waker)->death : 0;

	if (sleep->waker_cpu == TMK_NO_CPU || !sleep->has_end)
		return false;
	return sleep->irq ||
	       (sleep->waker && (!death || death > sleep->end) &&
		tmk_perfetto_shows(p->tracks,
				   tmk_task_owner(sleep->waker, sleep->end)));
}

static void begin_arrow(struct painter *p, struct thread *thread,
			const struct tmk_stretch *sleep)
{
	struct tmk_owner waker =
		sleep->waker ? tmk_task_owner(sleep->waker, sleep->end) :
			       TMK_NOBODY;
	struct tmk_perfetto_event event = {
		.type = TMK_PERFETTO_INSTANT,
		.time = sleep->end,
		.arguments[0] = { "tid", sleep->task->ids.tid }
	};

	thread->arrow = ++p->arrows;
	event.flow = thread->arrow;
	event.track =
		sleep->irq ?
			interrupt_track(p->tracks, sleep->waker_cpu) :
			tmk_perfetto_thread_track(p->tracks, waker, sleep->end);
	put(p->tracks, event, "wakes");
}

static void end_arrow(struct painter *p, struct thread *thread, u64 track,
		      u64 time)
{
	put(p->tracks,
	    (struct tmk_perfetto_event){ .type = TMK_PERFETTO_INSTANT,
					 .time = time,
					 .track = track,
					 .flow_end = thread->arrow },
	    "woken");
	thread->arrow = 0;
}

static bool is_running(const struct thread *thread)
{
	return thread->last.task && thread->last.state == TMK_RUNNING;
}

/* A run ends only with a state that names its CPU. */
static void put_state(struct painter *p, struct thread *thread,
		      const struct tmk_task *task, u64 time,
		      enum tmk_perfetto_state state)
{
	time = MAX(time, thread->free_from);
	tmk_perfetto_state(&p->tracks->writer, time, thread->last.cpu,
			   tmk_task_owner(task, time), state);
	thread->free_from = time + 1;
}

/* What follows the last stretch is not shown. */
static void stop(struct painter *p, struct thread *thread)
{
	if (thread->last.task)
		put_state(p, thread, thread->last.task, thread->last.end,
			  TMK_PERFETTO_STOPPED);
	thread->last.task = NULL;
}

static void put_death(struct painter *p, const struct tmk_task *task, u64 time)
{
	struct thread *thread = thread_of(p, task);

	put_state(p, thread, task, time, TMK_PERFETTO_DEAD);
	put_state(p, thread, task, time, TMK_PERFETTO_DESTROYED);
	thread->last.task = NULL;
}

/* In Perfetto a process ends with its leader, so that one waits for end_processes(). */
static void end_thread(struct painter *p, const struct tmk_stretch *stretch)
{
	struct thread *thread = thread_of(p, stretch->task);

	thread->death = stretch->end;
	if (stretch->task->ids.tid != stretch->task->ids.pid)
		put_death(p, stretch->task, stretch->end);
}

static void begin_stretch(struct painter *p, struct thread *thread,
			  const struct tmk_stretch *stretch)
{
	const struct tmk_stretch *last = &thread->last;
	bool runs = stretch->state == TMK_RUNNING;

	if (last->end != stretch->begin ||
	    (runs && is_running(thread) && last->cpu != stretch->cpu))
		stop(p, thread);
	if (MAX(stretch->begin, thread->free_from) >= stretch->end)
		return;
	if (last->task && stretch->state == TMK_WOKEN &&
	    shows_wakeup(p, last)) {
		tmk_perfetto_waking(&p->tracks->writer, last, stretch->cpu);
		thread->free_from = stretch->begin + 1;
	} else if (!runs || !is_running(thread)) {
		thread->last.cpu = is_running(thread) ? last->cpu :
							stretch->cpu;
		put_state(p, thread, stretch->task, stretch->begin,
			  states[stretch->state]);
	}
	thread->last = *stretch;
}

static void paint_stretch(void *data, const struct tmk_stretch *stretch)
{
	struct painter *p = data;
	struct thread *thread = thread_of(p, stretch->task);
	u64 track;

	if (!tmk_perfetto_shows(p->tracks, stretch->owner))
		return;
	track = tmk_perfetto_thread_track(p->tracks, stretch->owner,
					  stretch->begin);
	begin_stretch(p, thread, stretch);
	if (thread->arrow && stretch->state == TMK_RUNNING)
		end_arrow(p, thread, track, stretch->begin);
	if (shows_wakeup(p, stretch))
		begin_arrow(p, thread, stretch);
	if (stretch->is_last)
		end_thread(p, stretch);
}

static void add_to_process(const struct painter *p, struct tmk_set *processes,
			   const struct tmk_task *task)
{
	const struct thread *thread = thread_of(p, task);
	struct process *process = tmk_set_get(
		processes,
		(u64[]){ task->ids.pid, task->identities->process_lifetime });

	if (task->ids.tid == task->ids.pid)
		process->leader = task;
	if (!thread->death)
		process->end = TMK_TIME_MAX;
	else if (task->ids.tid == task->ids.pid)
		process->end = MAX(process->end, thread->death);
	else
		process->end = MAX(process->end, thread->free_from);
}

/* A leader that has exited is stopped until the other threads have ended too. */
static void end_processes(struct painter *p)
{
	const GPtrArray *tasks = p->tracks->query->tasks->all;
	struct tmk_set *processes = tmk_set_new(struct process, end);
	const struct process *process;

	for (unsigned int i = 0; i < tasks->len; i++)
		if (p->threads[i].free_from ||
		    g_hash_table_contains(p->tracks->with_rows,
					  GUINT_TO_POINTER(i + 1)))
			add_to_process(p, processes, tasks->pdata[i]);
	tmk_set_for_each(process, processes) {
		if (!process->leader || process->end == TMK_TIME_MAX)
			continue;
		if (process->end > thread_of(p, process->leader)->death)
			stop(p, thread_of(p, process->leader));
		put_death(p, process->leader, process->end);
	}
	tmk_set_destroy(processes);
}

static void paint_interrupt(void *data, const struct tmk_interrupt *interrupt)
{
	struct tmk_perfetto_tracks *tracks = ((struct painter *)data)->tracks;

	if (tmk_perfetto_shows(tracks, interrupt->owner))
		put_slice(tracks, interrupt_track(tracks, interrupt->cpu),
			  (struct tmk_period){ interrupt->begin,
					       interrupt->end },
			  interrupt->name);
}

static void paint_trigger(struct tmk_perfetto_tracks *tracks,
			  const struct tmk_trigger *trigger)
{
	u64 track = tmk_perfetto_titled_track(tracks, 0, "trigger", TMK_NO_CPU);

	if (trigger->period.from < trigger->period.until)
		put_slice(tracks, track, trigger->period, trigger->text);
	put(tracks,
	    (struct tmk_perfetto_event){
		    .type = TMK_PERFETTO_INSTANT,
		    .time = trigger->period.until,
		    .track = track,
		    .arguments[0] = { trigger->ids.tid ? "tid" : NULL,
				      trigger->ids.tid } },
	    "trigger");
}

void tmk_perfetto_history(struct tmk_perfetto_tracks *tracks)
{
	const struct tmk_query *query = tracks->query;
	const struct tmk_trigger *trigger = &query->sideband->trigger;
	g_autofree struct thread *threads =
		g_new0(struct thread, query->tasks->all->len);
	struct painter p = { tracks, threads, 0 };

	tmk_query_history(query,
			  &(struct tmk_listener){ .stretch = paint_stretch,
						  .interrupt = paint_interrupt,
						  .data = &p });
	end_processes(&p);
	for (unsigned int i = 0; i < query->tasks->all->len; i++)
		if (is_running(&threads[i]) || threads[i].death)
			stop(&p, &threads[i]);
	if (trigger->text &&
	    tmk_filter_wants_period(&query->filter, trigger->period.from,
				    trigger->period.until))
		paint_trigger(tracks, trigger);
}
