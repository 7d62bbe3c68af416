// SPDX-License-Identifier: GPL-2.0-only
#include "why/words.h"

static const char *comm_of(const struct tmk_task *task, u64 time)
{
	return tmk_task_owner(task, time).identity->comm;
}

/* The tid is added where the name would not tell it from @beside. */
static void put_thread(GString *to, const struct tmk_task *task,
		       const struct tmk_task *beside, u64 time)
{
	const char *comm = comm_of(task, time);

	if (!comm)
		g_string_append_printf(to, "thread %u", task->ids.tid);
	else if (!g_strcmp0(comm, comm_of(beside, time)))
		g_string_append_printf(to, "%s (%u)", comm, task->ids.tid);
	else
		g_string_append(to, comm);
}

static void put_hop(GString *to, struct tmk_stack_finder *finder,
		    const struct tmk_hop *hop, u64 time)
{
	const struct tmk_task *sleeper = hop->sleeper->task;
	const struct tmk_why_stack *stack =
		tmk_find_site(finder, sleeper, &hop->site, TMK_STACK_OF_SLEEP);
	enum tmk_object object = hop->site.wait ? hop->site.wait->object :
						  TMK_OBJECT_NONE;

	if (hop->is_fork)
		g_string_append(to, "was yet to be started by ");
	else if (stack && stack->takes_lock)
		g_string_append(to, "waited for a lock held by ");
	else if (object == TMK_OBJECT_PIPE)
		g_string_append(to, "waited on a pipe for ");
	else if (object == TMK_OBJECT_SOCKET)
		g_string_append(to, "waited on a socket for ");
	else
		g_string_append(to, "waited for ");
	put_thread(to, hop->task, sleeper, time);
	g_string_append(to, ", which ");
}

static void put_chain(GString *to, struct tmk_stack_finder *finder,
		      const struct tmk_hop *last, u64 time)
{
	const struct tmk_hop *hops[TMK_MAX_NAMED_HOPS];
	size_t count = 0;

	if (last->depth > TMK_MAX_NAMED_HOPS) {
		put_hop(to, finder, last->sleeper, time);
		g_string_append_printf(to,
				       "waited through %u more threads for ",
				       last->depth - 2);
		put_thread(to, last->task, last->sleeper->task, time);
		g_string_append(to, ", which ");
		return;
	}
	for (; last->sleeper; last = last->sleeper)
		hops[count++] = last;
	while (count--)
		put_hop(to, finder, hops[count], time);
}

static void put_run(GString *to, const struct tmk_why_row *row,
		    const struct tmk_why_stack *stack)
{
	if (!stack)
		g_string_append(to, "ran code that was not sampled");
	else if (stack->is_fault)
		g_string_append_printf(to, "took page faults in %s",
				       stack->symbol);
	else if (stack->is_own && (stack->callee || stack->syscall))
		g_string_append_printf(to, "ran %s, called from %s",
				       stack->callee ?: stack->syscall,
				       stack->symbol);
	else if (stack->syscall && strcmp(stack->syscall, stack->symbol) != 0)
		g_string_append_printf(to, "ran %s, in the system call %s",
				       stack->symbol, stack->syscall);
	else
		g_string_append_printf(to, "ran %s", stack->symbol);
	if (row->l1_misses)
		g_string_append_printf(to,
				       " (%" PRIu64 " of %" PRIu64
				       " samples missed L1, %" PRIu64
				       " the last cache)",
				       row->l1_misses, row->samples,
				       row->llc_misses);
}

static void put_cpu_wait(GString *to, const struct tmk_part *part)
{
	if (!part->other) {
		g_string_append(to, "waited for a CPU");
	} else if (!part->other->ids.tid) {
		g_string_append(to, "waited for an idle CPU to wake");
	} else {
		g_string_append(to, "waited for a CPU that ran ");
		put_thread(to, part->other, part->other, part->end);
	}
}

/* Where it slept. */
static void put_site(GString *to, const struct tmk_why_row *row,
		     const struct tmk_why_stack *stack)
{
	const char *call = stack && stack->is_fault ? "a page fault" :
						      row->syscall;

	/* Every lock, condition and semaphore waits in this one. */
	if (stack && stack->callee && !g_strcmp0(call, "futex"))
		call = stack->callee;
	if (call && stack && stack->is_own)
		g_string_append_printf(to, " in %s, %s %s", call,
				       stack->is_fault ? "taken in" :
							 "called from",
				       stack->symbol);
	else if (call || stack)
		g_string_append_printf(to, " in %s", call ?: stack->symbol);
}

static void put_doubt(GString *to, const struct tmk_part *part,
		      const struct tmk_why_row *row,
		      const struct tmk_why_stack *stack)
{
	static const char *const doubts[] = {
		[TMK_DOUBT_NO_RECORDS] =
			"did something that the records do not show",
		[TMK_DOUBT_NO_WAKER] = "slept",
		[TMK_DOUBT_INTERRUPTS] =
			"had a CPU whose records of interrupts are lost",
		[TMK_DOUBT_QUOTA] =
			"was runnable, and may have been held by a CPU quota",
	};

	g_string_append(to, doubts[part->doubt]);
	if (part->doubt != TMK_DOUBT_NO_WAKER)
		return;
	put_site(to, row, stack);
	if (!part->name)
		g_string_append(to, ", and the records show no waker");
	else
		g_string_append_printf(to, ", until %s%s woke it",
				       *part->name ? "the interrupt " :
						     "an interrupt",
				       part->name);
}

static void put_deed(GString *to, const struct tmk_part *part,
		     const struct tmk_why_row *row,
		     const struct tmk_why_stack *stack)
{
	static const char *const sleeps[TMK_WHY_CAUSES] = {
		[TMK_WHY_TIMER] = "slept on a timer",
		[TMK_WHY_DISK] = "waited for the disk",
		[TMK_WHY_NETWORK] = "waited for the network",
	};

	if (sleeps[part->cause]) {
		g_string_append(to, sleeps[part->cause]);
		put_site(to, row, stack);
	} else if (part->cause == TMK_WHY_RUNNING) {
		put_run(to, row, stack);
	} else if (part->cause == TMK_WHY_INTERRUPT) {
		g_string_append_printf(to, "was interrupted by %s", part->name);
	} else if (part->cause == TMK_WHY_STOLEN) {
		g_string_append(to, "lost its CPU to the hypervisor");
	} else if (part->cause == TMK_WHY_CPU_WAIT) {
		put_cpu_wait(to, part);
	} else if (part->cause == TMK_WHY_THROTTLED) {
		g_string_append_printf(to,
				       "was throttled by the CPU quota of %s",
				       part->name ?: "its cgroup");
	} else {
		put_doubt(to, part, row, stack);
	}
}

static void put_beside(GString *to, const struct tmk_part *part,
		       const struct tmk_why_stack *beside)
{
	if (part->cause == TMK_WHY_INTERRUPT || part->cause == TMK_WHY_CPU_WAIT)
		g_string_append_printf(to, ", mostly in %s", beside->symbol);
	else if (!part->is_runnable && part->cause != TMK_WHY_UNKNOWN)
		g_string_append_printf(to, ", which %s was seen to call",
				       beside->symbol);
}

void tmk_why_tell_row(struct tmk_stack_finder *finder,
		      const struct tmk_part *part,
		      const struct tmk_why_stack *stack,
		      const struct tmk_why_stack *beside,
		      struct tmk_why_row *row)
{
	g_autoptr(GString) text = g_string_new(NULL);
	size_t chain;

	put_chain(text, finder, part->hop, part->end);
	chain = text->len;
	put_deed(text, part, row, stack);
	if (beside)
		put_beside(text, part, beside);
	row->story =
		g_string_chunk_insert_const(finder->stacks->strings, text->str);
	row->deed = row->story + chain;
}
