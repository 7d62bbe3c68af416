// SPDX-License-Identifier: GPL-2.0-only
#include "sched/states.h"

#include "capture/log_reader.h"

#define READS_BETWEEN_PLACES 32
/* A softirq that begins later than this after an interrupt was not raised by it. */
#define SOFTIRQ_DELAY_NS 50000

void tmk_states_open(struct tmk_state_reader *reader,
		     const struct tmk_timeline *timeline, int cpu,
		     const struct tmk_state_place *place)
{
	reader->timeline = timeline;
	reader->cpu = cpu;
	reader->place = place ? *place : (struct tmk_state_place){};
	reader->intervals = tmk_array_new(struct tmk_run_interval);
	reader->activity = tmk_array_new(struct tmk_sched_event);
	reader->count = 0;
}

void tmk_states_close(struct tmk_state_reader *reader)
{
	g_array_unref(reader->intervals);
	g_array_unref(reader->activity);
}

static void turn_page(struct tmk_page_place *place, GArray *page)
{
	*place = (struct tmk_page_place){ .page = place->page + 1 };
	g_array_set_size(page, 0);
}

/* These two return NULL at the end. */
static const struct tmk_run_interval *peek_interval(struct tmk_state_reader *r)
{
	struct tmk_page_place *place = &r->place.interval;
	const struct tmk_cpu_timeline *cpu;

	while (place->at >= r->intervals->len) {
		cpu = tmk_timeline_of(r->timeline, r->cpu);
		if (r->intervals->len)
			turn_page(place, r->intervals);
		if (!cpu || place->page == cpu->pages->len)
			return NULL;
		tmk_timeline_build(r->timeline, cpu, place->page, r->intervals);
	}
	return &g_array_index(r->intervals, struct tmk_run_interval, place->at);
}

static const struct tmk_sched_event *peek_activity(struct tmk_state_reader *r)
{
	const struct tmk_switch_log *log = r->timeline->activity;
	struct tmk_page_place *place = &r->place.activity;
	const struct tmk_cpu_log *cpu;
	struct tmk_error err;

	while (place->at >= r->activity->len) {
		cpu = tmk_switch_log_of(log, r->cpu);
		if (r->activity->len)
			turn_page(place, r->activity);
		if (!cpu || place->page == cpu->pages->len)
			return NULL;
		if (tmk_switch_log_read(log, r->cpu, place->page, r->activity,
					&err))
			tmk_note_failure(r->timeline->notes, "%s", err.message);
		if (!r->activity->len)
			turn_page(place, r->activity);
	}
	return &g_array_index(r->activity, struct tmk_sched_event, place->at);
}

/* The caller fills in the part that belongs to @kind. */
static struct tmk_step *add_step(struct tmk_state_reader *r,
				 enum tmk_step_kind kind)
{
	struct tmk_step *step = &r->steps[r->count++];

	step->time = r->place.time;
	step->task = r->place.task;
	step->cpu = r->cpu;
	step->kind = kind;
	step->handler = tmk_nesting_handler(&r->place.nesting);
	return step;
}

/* Interrupts */

static void add_irq(struct tmk_state_reader *r, enum tmk_step_kind kind,
		    struct tmk_open_irq irq, u32 flags)
{
	const struct tmk_irq_nesting *nesting = &r->place.nesting;
	struct tmk_step *step = add_step(r, kind);

	step->irq.name = irq.name;
	step->irq.begin = irq.begin;
	step->irq.is_soft = flags & TMK_SCHED_SOFT;
	step->irq.follows_nmi = flags & TMK_SCHED_AFTER_NMI;
	step->irq.is_nested = nesting->hard_count + !!nesting->soft.name >
			      (kind == TMK_STEP_IRQ_ENTRY);
}

/* A record is missing, at some time in the present run. */
static void doubt_interrupts(struct tmk_state_reader *r)
{
	struct tmk_step *step = add_step(r, TMK_STEP_ACTIVITY_LOST);

	step->lost.period = (struct tmk_period){ r->place.arrival, step->time };
	step->lost.has_wakeups = false;
}

static void enter_irq(struct tmk_state_reader *r,
		      const struct tmk_sched_event *event)
{
	struct tmk_open_irq irq = { event->name, r->place.time };

	if (!tmk_nesting_enter(&r->place.nesting, event->flags & TMK_SCHED_SOFT,
			       irq))
		doubt_interrupts(r);
	add_irq(r, TMK_STEP_IRQ_ENTRY, irq, event->flags);
}

/* The hard interrupt that came just before or during a softirq that began at @begin. */
static const char *earlier_irq(const struct tmk_state_place *place, u64 begin)
{
	return begin <= place->last_irq_end + SOFTIRQ_DELAY_NS ?
		       place->last_irq :
		       NULL;
}

/* Markers begin inside an interrupt, whose entry they cannot have. */
static void exit_irq(struct tmk_state_reader *r,
		     const struct tmk_sched_event *event)
{
	struct tmk_open_irq irq = tmk_nesting_exit(
		&r->place.nesting, event->flags & TMK_SCHED_SOFT);

	if (!(event->flags & TMK_SCHED_SOFT))
		r->place.last_irq = irq.name ?: "";
	if (!(event->flags & TMK_SCHED_SOFT) ||
	    earlier_irq(&r->place, irq.begin))
		r->place.last_irq_end = r->place.time;
	if (!irq.name && r->place.has_switched)
		doubt_interrupts(r);
	add_irq(r, TMK_STEP_IRQ_EXIT, irq, event->flags);
}

/* Some interrupts have no tracepoint, so the open handler may be of another kind. */
static const char *waking_irq(const struct tmk_irq_nesting *nesting, u32 flags)
{
	if (flags & TMK_SCHED_HARD)
		return nesting->hard_count ?
			       nesting->hard[nesting->hard_count - 1].name :
			       "";
	return flags & TMK_SCHED_SOFT ? nesting->soft.name ?: "" : NULL;
}

static void wake(struct tmk_state_reader *r,
		 const struct tmk_sched_event *event)
{
	const struct tmk_tasks *tasks = r->timeline->tasks;
	struct tmk_irq_nesting *nesting = &r->place.nesting;
	const char *irq = waking_irq(nesting, event->flags);
	struct tmk_step *step;

	nesting->knows_softirq |= !irq && event->prev.tid != TMK_NO_ID;
	step = add_step(r, TMK_STEP_WAKEUP);
	step->task = tmk_tasks_find(tasks, event->next, step->time);
	step->wakeup.irq = irq;
	step->wakeup.interrupted = irq ? r->place.task : NULL;
	step->wakeup.earlier_irq =
		irq ? earlier_irq(&r->place, nesting->soft.begin) : NULL;
	step->wakeup.waker =
		irq ? NULL : tmk_tasks_find(tasks, event->prev, step->time);
}

/* Where switches are lost too, their gap already marks the wake-ups as missing. */
static void lose_activity(struct tmk_state_reader *r,
			  const struct tmk_sched_event *event)
{
	struct tmk_step *step;

	r->place.nesting = (struct tmk_irq_nesting){};
	step = add_step(r, TMK_STEP_ACTIVITY_LOST);
	step->lost.period = (struct tmk_period){ event->begin, event->end };
	step->lost.has_wakeups = event->flags & TMK_SCHED_KEEPS_SWITCHES;
}

static void take_activity(struct tmk_state_reader *r,
			  const struct tmk_sched_event *event)
{
	r->place.time = MAX(r->place.time, event->begin);
	r->place.activity.at++;
	if (event->kind == TMK_SCHED_WAKEUP)
		wake(r, event);
	else if (event->kind == TMK_SCHED_SLEEP)
		r->place.sleep_address = event->address;
	else if (event->kind == TMK_SCHED_IRQ_ENTRY)
		enter_irq(r, event);
	else if (event->kind == TMK_SCHED_IRQ_EXIT)
		exit_irq(r, event);
	else if (!(event->flags & TMK_SCHED_HIDDEN))
		lose_activity(r, event);
}

/* Tasks */

/* The records of a traced task end with its exit, and have no switch after that. */
static bool exits_before(const struct tmk_state_reader *r,
			 const struct tmk_run_interval *next)
{
	const struct tmk_task *task = r->place.task;

	return r->timeline->follows_tasks && task && task->exited &&
	       task->exit_time >= r->place.arrival &&
	       task->exit_time <= tmk_start_time(*next) &&
	       next->departure == TMK_LEFT_SOMEHOW;
}

static u64 time_of(const struct tmk_state_reader *r,
		   const struct tmk_run_interval *next)
{
	const struct tmk_period *evidence = &r->timeline->evidence;
	u64 time = r->place.has_left	 ? tmk_start_time(*next) :
		   exits_before(r, next) ? r->place.task->exit_time :
					   tmk_stop_time(*next);

	return CLAMP(time, evidence->from, evidence->until);
}

static enum tmk_departure departure_of(const struct tmk_state_reader *r,
				       const struct tmk_run_interval *next)
{
	if (exits_before(r, next))
		return TMK_LEFT_DEAD;
	if (r->timeline->origin == TMK_FROM_PERF &&
	    tmk_is_hidden(r->timeline->sideband, r->place.task))
		return TMK_LEFT_UNSEEN;
	if (!(next->flags & (TMK_RUN_NO_SWITCH | TMK_RUN_UNSEEN_END)))
		return r->timeline->tells_states ||
				       next->departure == TMK_LEFT_DEAD ?
			       next->departure :
			       TMK_LEFT_SOMEHOW;
	if (next->task)
		return next->flags & TMK_RUN_UNSEEN_END ? TMK_LEFT_UNSEEN :
							  TMK_LEFT_DEAD;
	return next->gap == TMK_GAP_UNRECORDED ? TMK_LEFT_RECORDING :
						 TMK_LEFT_UNSEEN;
}

/* Only a softirq can be preempted. A hard interrupt that is open has lost its exit. */
static void close_irqs(struct tmk_state_reader *r, bool is_switch)
{
	struct tmk_irq_nesting *nesting = &r->place.nesting;

	if (is_switch && nesting->hard_count)
		doubt_interrupts(r);
	while (nesting->hard_count)
		add_irq(r, TMK_STEP_IRQ_EXIT, tmk_nesting_exit(nesting, false),
			TMK_SCHED_HARD);
	if (nesting->soft.name)
		add_irq(r, TMK_STEP_IRQ_EXIT,
			is_switch ?
				tmk_nesting_preempt(nesting, r->place.task) :
				tmk_nesting_exit(nesting, true),
			TMK_SCHED_SOFT);
}

static void add_gap(struct tmk_state_reader *r, enum tmk_gap gap)
{
	if (gap == TMK_GAP_LOST)
		r->place.nesting = (struct tmk_irq_nesting){};
	add_step(r, TMK_STEP_GAP)->gap = gap;
}

static void leave(struct tmk_state_reader *r,
		  const struct tmk_run_interval *next)
{
	struct tmk_state_place *place = &r->place;
	enum tmk_departure departure;
	struct tmk_step *step;

	close_irqs(r, !(next->flags & TMK_RUN_NO_SWITCH));
	place->has_left = true;
	if (!place->task)
		return;
	departure = departure_of(r, next);
	step = add_step(r, TMK_STEP_LEAVE);
	step->leave.departure = departure;
	step->leave.address = place->sleep_address;
	place->task = NULL;
	if (next->flags & TMK_RUN_UNSEEN_END && departure != TMK_LEFT_DEAD)
		add_gap(r, TMK_GAP_LOST);
}

/* perf's first record names the task before it, unless the one that it followed is missing. */
static bool is_born_later(const struct tmk_state_reader *r,
			  const struct tmk_run_interval *interval)
{
	return !interval->end && interval->task->forks_seen &&
	       interval->task->born > r->timeline->evidence.from;
}

static void arrive(struct tmk_state_reader *r,
		   const struct tmk_run_interval *interval)
{
	struct tmk_state_place *place = &r->place;
	bool is_switch = interval->end &&
			 (!(interval->flags & TMK_RUN_NO_SWITCH) ||
			  interval->flags & TMK_RUN_ARRIVED);

	place->interval.at++;
	place->has_left = false;
	place->arrival = place->time;
	place->sleep_address = 0;
	place->has_switched |= is_switch;
	place->nesting.knows_softirq |= is_switch;
	if (!interval->task || is_born_later(r, interval)) {
		add_gap(r, interval->task ? TMK_GAP_LOST : interval->gap);
		/* The interrupt that starts the markers is taken to find no softirq open. */
		place->nesting.knows_softirq |= interval->gap ==
						TMK_GAP_UNRECORDED;
		return;
	}
	place->task = interval->task;
	add_step(r, TMK_STEP_ARRIVE)->is_switch = is_switch;
	if (place->nesting.preempted_count &&
	    tmk_nesting_resume(&place->nesting, place->task, place->time))
		add_irq(r, TMK_STEP_IRQ_ENTRY, place->nesting.soft,
			TMK_SCHED_SOFT);
}

/* At the same time a record of activity goes first, since a sleep precedes its switch. */
size_t tmk_states_read(struct tmk_state_reader *r)
{
	for (r->count = 0; r->count < TMK_STEPS_AT_ONCE;) {
		const struct tmk_run_interval *next = peek_interval(r);
		const struct tmk_sched_event *event = peek_activity(r);
		u64 time = next ? time_of(r, next) : TMK_TIME_MAX;

		if (event && event->begin <= time) {
			take_activity(r, event);
			continue;
		}
		if (time == TMK_TIME_MAX)
			break;
		r->place.time = MAX(r->place.time, time);
		if (r->place.has_left)
			arrive(r, next);
		else
			leave(r, next);
	}
	return r->count;
}

void tmk_states_walk(const struct tmk_timeline *timeline, int cpu,
		     tmk_step_fn fn, void *data)
{
	struct tmk_state_reader reader;

	tmk_states_open(&reader, timeline, cpu, NULL);
	while (tmk_states_read(&reader))
		for (size_t i = 0; i < reader.count; i++)
			fn(data, &reader.steps[i]);
	tmk_states_close(&reader);
}

GArray *tmk_states_index(const struct tmk_timeline *timeline, int cpu)
{
	GArray *places = tmk_array_new(struct tmk_state_place);
	struct tmk_state_reader reader;
	size_t reads = 0;

	tmk_states_open(&reader, timeline, cpu, NULL);
	do {
		if (!(reads++ % READS_BETWEEN_PLACES))
			g_array_append_val(places, reader.place);
	} while (tmk_states_read(&reader));
	tmk_states_close(&reader);
	return places;
}
