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
	else if (stack->syscall || stack->leaf != stack->symbol)
		g_string_append_printf(to, "ran %s, called from %s",
				       stack->syscall ?: stack->leaf,
				       stack->symbol);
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
		put_thread(to, part->other, part->hop->task, part->end);
	}
}

/* Where it slept. */
static void put_site(GString *to, const struct tmk_why_row *row,
		     const struct tmk_why_stack *stack)
{
	const char *call = stack && stack->is_fault ? "a page fault" :
						      row->syscall;

	if (call && stack && strcmp(call, stack->symbol) != 0)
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
		g_string_append(
			to,
			"had a virtual CPU that the hypervisor did not run");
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

void tmk_why_tell_row(struct tmk_stack_finder *finder,
		      const struct tmk_part *part,
		      const struct tmk_why_stack *stack,
		      struct tmk_why_row *row)
{
	g_autoptr(GString) text = g_string_new(NULL);
	size_t chain;

	put_chain(text, finder, part->hop, part->end);
	chain = text->len;
	put_deed(text, part, row, stack);
	row->story =
		g_string_chunk_insert_const(finder->stacks->strings, text->str);
	row->deed = row->story + chain;
}

/* As a person would say it: 126 ms, or 1.1 ms. */
static void put_rounded(GString *to, u64 ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	g_string_append_printf(to, "%.*f %s", unit && value < 9.95, value,
			       units[unit]);
}

/* All the rows of one thread and cause. */
struct finding {
	const struct tmk_task *task;
	u64 cause;
	u64 ns;
	u64 alike_ns; /* in rows with the function and the CPU's holder of the largest */
	const struct tmk_why_row *largest;
};

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return tmk_compare(b->ns, a->ns);
}

static GArray *list_findings(const GArray *rows)
{
	struct tmk_set *all = tmk_set_new(struct finding, ns);
	GArray *findings = tmk_array_new(struct finding);
	const struct tmk_why_row *row;
	struct finding *f;

	tmk_array_for_each(row, rows) {
		f = tmk_set_get(all, &(struct finding){ .task = row->task,
							.cause = row->cause });
		f->largest = f->largest ?: row;
		f->ns += row->duration;
		if (row->cause == TMK_WHY_CPU_WAIT ?
			    row->other.tid == f->largest->other.tid :
		    row->cause == TMK_WHY_THROTTLED ?
			    row->cgroup == f->largest->cgroup :
			    row->symbol == f->largest->symbol)
			f->alike_ns += row->duration;
	}
	tmk_set_for_each(f, all)
		g_array_append_vals(findings, f, 1);
	tmk_set_destroy(all);
	g_array_sort(findings, compare_findings);
	return findings;
}

static unsigned int percent_of(u64 part, u64 whole)
{
	return ((__uint128_t)part * 100 + whole / 2) / whole;
}

static void put_finding(GString *to, const struct finding *f, u64 whole)
{
	g_string_append(to, f->largest->story);
	if (percent_of(f->ns - f->alike_ns, f->ns) >= 10)
		g_string_append_printf(to, " (%u%%), among others",
				       percent_of(f->alike_ns, whole));
	g_string_append_c(to, '.');
}

const char *tmk_why_sentence(const struct tmk_why *why)
{
	g_autoptr(GArray) findings = list_findings(why->rows);
	const struct finding *f = (const void *)findings->data;
	u64 whole = why->period.until - why->period.from;
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%u%% of ", percent_of(f->ns, whole));
	put_rounded(text, whole);
	g_string_append(text, ": ");
	put_finding(text, f, whole);
	if (findings->len > 1 && percent_of(f[1].ns, whole) >= 20) {
		g_string_append_printf(
			text, " Another %u%%: ", percent_of(f[1].ns, whole));
		put_finding(text, &f[1], whole);
	}
	if (why->usual_calls) {
		g_string_append(text, " A usual call takes ");
		put_rounded(text, why->usual);
		g_string_append_c(text, '.');
	}
	return g_string_chunk_insert(why->strings, text->str);
}
