// SPDX-License-Identifier: GPL-2.0-only
/*
 * The records of interrupts bracket each handler. The code that enters and leaves
 * an interrupt runs outside them, so near a bracket only the address can tell.
 */

#include "attrib/handler.h"
#include "sched/states.h"

/* Entering or leaving an interrupt is taken to last no longer than this. */
#define MARGIN_NS 20000
#define PARTS 3

/* The handler that runs from @time on, according to the records of interrupts. */
struct mark {
	u64 time;
	u8 handler; /* TMK_HANDLER_TASK outside all brackets */
	bool follows_unknown; /* an NMI, or a handler whose entry is missing */
	bool is_entry;
	bool is_soft;
	bool is_hard;
};

static void add_mark(GArray *marks, const struct tmk_step *step)
{
	struct mark mark = { .time = step->time, .handler = step->handler };

	if (step->kind == TMK_STEP_IRQ_ENTRY ||
	    step->kind == TMK_STEP_IRQ_EXIT) {
		mark.follows_unknown = step->irq.follows_nmi || !step->irq.name;
		mark.is_entry = step->kind == TMK_STEP_IRQ_ENTRY;
		mark.is_soft = step->irq.is_soft;
		mark.is_hard = !step->irq.is_soft;
	} else if (mark.handler ==
		   g_array_index(marks, struct mark, marks->len - 1).handler) {
		return;
	}
	g_array_append_val(marks, mark);
}

/*
 * Loads the part with both its neighbours, so that a sample near its edge gets the
 * same answer whatever was loaded before.
 */
static void load(struct tmk_irq_window *window,
		 const struct tmk_timeline *timeline, const GArray *places)
{
	const struct tmk_state_place *all = (const void *)places->data;
	u32 first = tmk_minus(window->part, 1), last = first + PARTS;
	struct mark end = { .time = last < places->len ? all[last].time :
							 TMK_TIME_MAX };
	struct mark start = { .handler = tmk_nesting_handler(
				      &all[first].nesting) };
	struct tmk_state_reader reader;

	window->marks = g_array_set_size(
		window->marks ?: tmk_array_new(struct mark), 0);
	g_array_append_val(window->marks, start);
	tmk_states_open(&reader, timeline, window->cpu, &all[first]);
	while (reader.place.time <= end.time && tmk_states_read(&reader))
		for (size_t i = 0; i < reader.count; i++)
			if (reader.steps[i].time <= end.time)
				add_mark(window->marks, &reader.steps[i]);
	tmk_states_close(&reader);
	g_array_append_val(window->marks, end);
}

static const struct mark *find_mark(struct tmk_handlers *handlers, int cpu,
				    u64 time)
{
	const GPtrArray *by_cpu = handlers->base->state_places;
	struct tmk_irq_window *window = &handlers->window;
	const GArray *places;
	size_t count;
	u32 part;

	if (!by_cpu || (u32)cpu >= by_cpu->len)
		return NULL;
	places = by_cpu->pdata[cpu];
	part = tmk_array_count_upto(places, struct tmk_state_place, time,
				    time) -
	       1;
	if (window->cpu != cpu || window->part != part) {
		window->cpu = cpu;
		window->part = part;
		load(window, tmk_history_timeline(handlers->base), places);
	}
	count = tmk_array_count_upto(window->marks, struct mark, time, time);
	return count && count < window->marks->len ?
		       &g_array_index(window->marks, struct mark, count - 1) :
		       NULL;
}

static bool is_near_interrupt(const struct mark *mark, u64 from, u64 until,
			      u64 margin)
{
	return (mark->handler && mark->time && mark->time + margin > from) ||
	       (mark[1].is_hard && mark[1].time < until + margin);
}

enum tmk_handler tmk_handler_of_sample(struct tmk_handlers *handlers,
				       const struct tmk_event *e,
				       enum tmk_irq_role role)
{
	const struct tmk_timeline *timeline =
		tmk_history_timeline(handlers->base);
	u64 from = tmk_minus(e->earliest, timeline->tick + timeline->error);
	u64 until = tmk_plus(e->latest, timeline->error);
	/* The bounds were widened by the stamps' error, so the margin shrinks by as much. */
	u64 sure_margin = tmk_minus(MARGIN_NS, 2 * timeline->error);
	const struct mark *mark;
	bool is_after, is_before;

	if (role == TMK_IN_IRQ_VECTOR)
		return TMK_HANDLER_IRQ;
	mark = e->has & TMK_HAS_BOUNDS && until != TMK_TIME_MAX ?
		       find_mark(handlers, e->cpu, from) :
		       NULL;

	if (mark && role == TMK_IN_IRQ_EDGE)
		return sure_margin && is_near_interrupt(mark, from, until,
							sure_margin) ?
			       TMK_HANDLER_IRQ :
			       TMK_HANDLER_UNKNOWN;
	if (!mark || mark[1].time <= until || mark[1].follows_unknown)
		return TMK_HANDLER_UNKNOWN;
	if (mark->handler == TMK_HANDLER_IRQ)
		return TMK_HANDLER_IRQ;

	/* Whether it may be the end of the last interrupt, or the start of the next. */
	is_after = mark->time && from - mark->time < MARGIN_NS &&
		   !(mark->handler == TMK_HANDLER_SOFTIRQ && mark->is_entry);
	is_before = mark[1].time - until < MARGIN_NS &&
		    !(mark->handler == TMK_HANDLER_SOFTIRQ && mark[1].is_soft);
	if (role == TMK_IN_IRQ_FRAME)
		return is_before && !is_after ? TMK_HANDLER_IRQ :
						TMK_HANDLER_UNKNOWN;
	return is_after || is_before ? TMK_HANDLER_UNKNOWN : mark->handler;
}
