// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's records bracket each handler. The code that enters and leaves
 * an interrupt runs outside them, so near a bracket only the address can tell.
 */

#include "attrib/handler.h"

/* That code is taken to run for no longer. */
#define MARGIN_NS 20000
#define PAGES 3

/* From this time on, by the records. */
struct mark {
	u64 time;
	u8 handler; /* TMK_HANDLER_TASK outside all brackets */
	bool follows_nmi;
	bool is_entry;
	bool is_soft;
	bool is_hard;
};

/* A hard interrupt may nest in a softirq, and nothing else nests. */
static void add_mark(GArray *marks, const struct tmk_sched_event *event,
		     u8 *outer)
{
	bool is_entry = event->kind == TMK_SCHED_IRQ_ENTRY;
	struct mark mark = { event->begin,
			     TMK_HANDLER_UNKNOWN,
			     event->flags & TMK_SCHED_AFTER_NMI,
			     is_entry,
			     event->flags & TMK_SCHED_SOFT,
			     event->flags & TMK_SCHED_HARD };

	if (event->kind == TMK_SCHED_WAKEUP || event->kind == TMK_SCHED_SLEEP) {
		if (!*outer && !(event->flags & TMK_SCHED_HARD))
			*outer = event->flags & TMK_SCHED_SOFT ?
					 TMK_HANDLER_SOFTIRQ :
					 TMK_HANDLER_TASK;
		return;
	}
	if (event->kind == TMK_SCHED_LOST)
		*outer = TMK_HANDLER_UNKNOWN;
	else if (event->flags & TMK_SCHED_SOFT)
		*outer = is_entry ? TMK_HANDLER_SOFTIRQ : TMK_HANDLER_TASK;
	mark.handler = is_entry && event->flags & TMK_SCHED_HARD ?
			       TMK_HANDLER_IRQ :
			       *outer;
	g_array_append_val(marks, mark);
}

/* The page and those on either side, so that the answer does not depend on what was read before. */
static void load(struct tmk_irq_window *window,
		 const struct tmk_timeline *timeline, int cpu, u32 page)
{
	const struct tmk_cpu_log *log =
		tmk_switch_log_of(&timeline->sideband->activity, cpu);
	g_autoptr(GArray) events = tmk_array_new(struct tmk_sched_event);
	u32 first = tmk_minus(page, 1),
	    end = MIN(first + PAGES, log->pages->len);
	u8 outer = first ? TMK_HANDLER_UNKNOWN : TMK_HANDLER_TASK;
	const struct tmk_sched_event *event;
	struct tmk_error err;

	window->cpu = cpu;
	window->page = page;
	window->marks = g_array_set_size(
		window->marks ?: tmk_array_new(struct mark), 0);
	g_array_append_vals(window->marks, &(struct mark){ .handler = outer },
			    1);
	for (u32 i = first; i < end; i++) {
		if (tmk_switch_log_read(&timeline->sideband->activity, cpu, i,
					events, &err))
			tmk_note_failure(timeline->notes, "%s", err.message);
		tmk_array_for_each(event, events)
			add_mark(window->marks, event, &outer);
	}
	g_array_append_vals(
		window->marks,
		&(struct mark){
			.time = end < log->pages->len ?
					g_array_index(log->pages,
						      struct tmk_log_page, end)
						.first :
					TMK_TIME_MAX },
		1);
}

static const struct mark *find_mark(struct tmk_handlers *handlers, int cpu,
				    u64 time)
{
	const struct tmk_timeline *timeline =
		&handlers->base->timelines[TMK_FROM_MARKERS];
	const struct tmk_cpu_log *log =
		tmk_switch_log_of(&timeline->sideband->activity, cpu);
	struct tmk_irq_window *window = &handlers->window;
	size_t count;
	u32 page;

	if (!log || !timeline->sideband->hook.has_irqs)
		return NULL;
	page = tmk_array_count_upto(log->pages, struct tmk_log_page, first,
				    time);
	page = tmk_minus(page, 1);
	if (window->cpu != cpu || window->page != page)
		load(window, timeline, cpu, page);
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
	const struct tmk_timeline *markers =
		&handlers->base->timelines[TMK_FROM_MARKERS];
	u64 from = tmk_minus(e->earliest, markers->tick + markers->error);
	u64 until = tmk_plus(e->latest, markers->error);
	/* The widened bounds are this near a record only if the true ones are near it. */
	u64 sure_margin = tmk_minus(MARGIN_NS, 2 * markers->error);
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
	if (!mark || mark[1].time <= until || mark[1].follows_nmi)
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
