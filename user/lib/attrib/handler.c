// SPDX-License-Identifier: GPL-2.0-only
/*
 * An interrupt lasts from its exception to the return from that, or until it
 * turns to the scheduler or to the work that is due before user space. A softirq
 * lasts while the loop over its handlers runs. On PREEMPT_RT a thread may come back
 * from the scheduler into a softirq, so its handler is unknown until the code shows it.
 */
#include "attrib/handler.h"

/* x86 returns to the very next instruction to serialize the CPU. */
#define IRET_SIZE 2

void tmk_handlers_init(struct tmk_handlers *handlers,
		       const struct tmk_evidence_base *base)
{
	*handlers =
		(struct tmk_handlers){ .base = base, .window.cpu = TMK_NO_CPU };
}

void tmk_handlers_deinit(struct tmk_handlers *handlers)
{
	g_clear_pointer(&handlers->window.marks, g_array_unref);
}

static void reset(struct tmk_nesting *n, enum tmk_handler handler)
{
	n->top = 0;
	n->levels[0] = (struct tmk_level){ .handler = handler };
	n->resumed_at = 0;
	n->has_trapped = false;
}

void tmk_handlers_gap(struct tmk_handlers *handlers)
{
	reset(&handlers->nesting, TMK_HANDLER_UNKNOWN);
}

static void push(struct tmk_nesting *n, enum tmk_handler handler,
		 bool is_exception)
{
	if (n->top + 1 == TMK_MAX_LEVELS)
		reset(n, TMK_HANDLER_UNKNOWN);
	n->levels[++n->top] = (struct tmk_level){ handler, is_exception, 0 };
}

/* A fault belongs to what it interrupted. */
static enum tmk_handler handler_of_vector(const struct tmk_nesting *n,
					  enum tmk_irq_role role)
{
	if (role == TMK_IN_FAULT_VECTOR)
		return n->levels[n->top].handler;
	if (role == TMK_IN_NMI_VECTOR)
		return TMK_HANDLER_NMI;
	return role == TMK_IN_IRQ_VECTOR ? TMK_HANDLER_IRQ :
					   TMK_HANDLER_UNKNOWN;
}

/* Enters or leaves a handler, by how the last event ended and this one begins. */
static void enter(struct tmk_nesting *n, const struct tmk_event *e,
		  enum tmk_irq_role role)
{
	if (n->resumed_at && e->ip - n->resumed_at - 1 >= IRET_SIZE &&
	    n->levels[n->top].is_exception)
		n->top--;
	if (e->flow.is_handler ||
	    (role == TMK_IN_IRQ_VECTOR && e->flow.is_entry &&
	     !n->levels[n->top].handler))
		push(n, handler_of_vector(n, role), true);
	else if (n->has_trapped)
		push(n, n->levels[n->top].handler, true);

	if (role == TMK_IN_TASK)
		reset(n, TMK_HANDLER_TASK);
	else if (role == TMK_IN_RT_SCHEDULER)
		reset(n, TMK_HANDLER_UNKNOWN);
	else if (role == TMK_IN_SOFTIRQS && e->flow.is_entry)
		push(n, TMK_HANDLER_SOFTIRQ, false);
}

static enum tmk_handler follow(struct tmk_nesting *n, const struct tmk_event *e,
			       enum tmk_irq_role role)
{
	struct tmk_level *level;

	if (e->link == TMK_LINK_LATER || e->cpu != n->cpu ||
	    !(e->has & TMK_HAS_INSTRUCTIONS))
		reset(n, TMK_HANDLER_UNKNOWN);
	n->cpu = e->cpu;
	enter(n, e, role);

	level = &n->levels[n->top];
	level->calls += e->flow.calls;
	if (n->top && !level->is_exception && level->calls < 0)
		n->top--;
	n->resumed_at = e->flow.branch == TMK_BRANCH_RESUME ? e->flow.last_ip :
							      0;
	n->has_trapped = e->flow.branch == TMK_BRANCH_SYSCALL;
	return level->handler;
}

static enum tmk_handler handler_of_role(enum tmk_irq_role role)
{
	static const u8 by_role[TMK_IN_FAULT_VECTOR + 1] = {
		[TMK_IN_TASK] = TMK_HANDLER_TASK,
		[TMK_IN_RT_SCHEDULER] = TMK_HANDLER_TASK,
		[TMK_IN_IRQ] = TMK_HANDLER_IRQ,
		[TMK_IN_SOFTIRQ] = TMK_HANDLER_SOFTIRQ,
		[TMK_IN_SOFTIRQS] = TMK_HANDLER_SOFTIRQ,
		[TMK_IN_NMI_VECTOR] = TMK_HANDLER_NMI,
	};

	return by_role[role];
}

static enum tmk_handler find(struct tmk_handlers *handlers,
			     const struct tmk_event *e)
{
	const struct tmk_roles *roles = handlers->base->roles;
	enum tmk_handler handler;
	enum tmk_irq_role role;

	if (e->has & TMK_IS_ONLY_CYCLES)
		return TMK_HANDLER_UNKNOWN;
	/* A guest runs as its thread. */
	if (e->has & TMK_HAS_IP &&
	    (e->mode == TMK_MODE_USER || e->mode == TMK_MODE_GUEST)) {
		reset(&handlers->nesting, TMK_HANDLER_TASK);
		handlers->nesting.cpu = e->cpu;
		return TMK_HANDLER_TASK;
	}
	role = e->has & TMK_HAS_IP && !(e->has & TMK_IS_SPECULATIVE) ?
		       tmk_role_at(roles, e->ip) :
		       TMK_IN_NONE;
	if (tmk_event_is_flow(e))
		handler = tmk_roles_know_softirqs(roles) ?
				  follow(&handlers->nesting, e, role) :
				  TMK_HANDLER_UNKNOWN;
	else
		/* A SAMPLE record has the time of the interrupt that took it. */
		handler = e->source == TMK_SOURCE_SPE &&
					  !handler_of_role(role) ?
				  tmk_handler_of_sample(handlers, e, role) :
				  TMK_HANDLER_UNKNOWN;
	return handler ?: handler_of_role(role);
}

void tmk_handlers_find(struct tmk_handlers *handlers, struct tmk_row *rows,
		       size_t count)
{
	for (size_t i = 0; i < count; i++)
		rows[i].handler = find(handlers, rows[i].event);
}
