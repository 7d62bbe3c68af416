// SPDX-License-Identifier: GPL-2.0-only
#include "format/perfetto_tracks.h"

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
	u64 arrow; /* that points at its next run, or 0 */
};

struct painter {
	struct tmk_perfetto_tracks *tracks;
	struct thread *threads;
	u64 arrows;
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

	if (!sleep->irq &&
	    !(sleep->waker && tmk_perfetto_shows(p->tracks, waker)))
		return;
	thread->arrow = ++p->arrows;
	event.flow = thread->arrow;
	event.track =
		sleep->irq ?
			interrupt_track(p->tracks, sleep->waker_cpu) :
			tmk_perfetto_thread_track(p->tracks, waker, sleep->end);
	put(p->tracks, event, "wakes");
}

/* Where the next stretch is not shown, or there is none, a run still has to end. */
static void close_run(struct painter *p, struct thread *thread)
{
	const struct tmk_stretch *last = &thread->last;

	if (last->task && last->state == TMK_RUNNING)
		tmk_perfetto_state(&p->tracks->writer, last->end, last->cpu,
				   tmk_task_owner(last->task, last->end),
				   last->is_last ? TMK_PERFETTO_DEAD :
						   TMK_PERFETTO_STOPPED);
	if (last->task && last->is_last)
		tmk_perfetto_state(&p->tracks->writer, last->end + 1, last->cpu,
				   tmk_task_owner(last->task, last->end),
				   TMK_PERFETTO_DESTROYED);
	thread->last.task = NULL;
}

static void paint_stretch(void *data, const struct tmk_stretch *stretch)
{
	struct tmk_period period = { stretch->begin, stretch->end };
	struct tmk_owner owner = stretch->owner;
	struct painter *p = data;
	struct thread *thread = &p->threads[tmk_task_index(stretch->task)];
	u64 track;

	if (!tmk_perfetto_shows(p->tracks, owner))
		return;
	if (thread->last.end != period.from || stretch->state == TMK_RUNNING)
		close_run(p, thread);
	track = tmk_perfetto_thread_track(p->tracks, owner, period.from);
	tmk_perfetto_state(&p->tracks->writer, period.from,
			   thread->last.task && stretch->state != TMK_RUNNING ?
				   thread->last.cpu :
				   stretch->cpu,
			   owner, states[stretch->state]);
	if (thread->arrow && stretch->state == TMK_RUNNING) {
		put(p->tracks,
		    (struct tmk_perfetto_event){ .type = TMK_PERFETTO_INSTANT,
						 .time = period.from,
						 .track = track,
						 .flow_end = thread->arrow },
		    "woken");
		thread->arrow = 0;
	}
	if (stretch->waker_cpu != TMK_NO_CPU && stretch->has_end)
		begin_arrow(p, thread, stretch);
	thread->last = *stretch;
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
	const struct tmk_recording *recording = tracks->recording;
	const struct tmk_trigger *trigger = &recording->sideband->trigger;
	g_autofree struct thread *threads =
		g_new0(struct thread, recording->tasks->all->len);
	struct painter p = { tracks, threads, 0 };

	recording->tell_history(recording,
				&(struct tmk_listener){ paint_stretch,
							paint_interrupt, &p });
	for (unsigned int i = 0; i < recording->tasks->all->len; i++)
		close_run(&p, &threads[i]);
	if (trigger->text &&
	    tmk_filter_wants_period(recording->filter, trigger->period.from,
				    trigger->period.until))
		paint_trigger(tracks, trigger);
}
