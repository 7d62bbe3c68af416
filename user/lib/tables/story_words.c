// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "tables/story.h"

#define MAX_FUNCTIONS 3
#define MAX_HOLDERS 3

char *tmk_story_task(const struct tmk_task *task, u64 time)
{
	struct tmk_owner owner = tmk_task_owner(task, time);

	return g_strdup_printf("%s (%u)", tmk_owner_comm(&owner) ?: "thread",
			       owner.tid);
}

static void put_functions(GString *to, const GArray *functions)
{
	const struct tmk_share *share;
	u64 total = 0;

	tmk_array_for_each(share, functions)
		total += share->weight;
	for (size_t i = 0; total && i < MIN(functions->len, MAX_FUNCTIONS);
	     i++) {
		share = &g_array_index(functions, struct tmk_share, i);
		g_string_append_printf(
			to, "%s %s %.0f%%", i ? "," : " in", share->name,
			100 * (double)share->weight / (double)total);
	}
}

static void put_run(GString *to, const struct tmk_entry *entry)
{
	g_autofree char *time = tmk_format_duration(entry->irq_ns);

	g_string_append(to, "ran");
	if (entry->stretch.cpu != TMK_NO_CPU)
		g_string_append_printf(to, " on CPU %d", entry->stretch.cpu);
	if (entry->functions)
		put_functions(to, entry->functions);
	if (entry->samples)
		g_string_append_printf(to, " (%" PRIu64 " sample%s)",
				       entry->samples,
				       entry->samples == 1 ? "" : "s");
	if (entry->irqs)
		g_string_append_printf(
			to, "; %" PRIu64 " interrupt%s took %s of that%s %s",
			entry->irq_count, entry->irq_count == 1 ? "" : "s",
			time, entry->irqs->len > 1 ? ", mostly" : ":",
			g_array_index(entry->irqs, struct tmk_share, 0).name);
	if (entry->stretch.misses_irqs)
		g_string_append(to, "; records of interrupts were lost");
	if (entry->stretch.is_last)
		g_string_append(to, "; then it ended");
}

static void put_sleep(GString *to, const struct tmk_entry *entry)
{
	const struct tmk_stretch *stretch = &entry->stretch;
	g_autofree char *other =
		stretch->waker ? tmk_story_task(stretch->waker, stretch->end) :
				 NULL;

	g_string_append(to, stretch->state == TMK_UNINTERRUPTIBLE ?
				    "waited uninterruptibly" :
				    "slept");
	if (entry->call)
		g_string_append_printf(to, " in %s", entry->call);
	if (other)
		g_string_append_printf(to, ", until %s woke it", other);
	else if (stretch->irq)
		g_string_append_printf(to, ", until %s%s woke it",
				       *stretch->irq ? "the interrupt " :
						       "an interrupt",
				       stretch->irq);
	else if (stretch->state == TMK_OFF_CPU)
		g_string_append(to, ", and may then have waited for a CPU");
}

static void put_holder(GString *to, const struct tmk_task *task, u64 time)
{
	g_autofree char *name = task ? tmk_story_task(task, time) : NULL;

	if (task && !task->ids.tid)
		g_string_append(to, "was idle");
	else
		g_string_append_printf(to, "ran %s",
				       name ?: "tasks that were not recorded");
}

static void put_holders(GString *to, const struct tmk_entry *entry)
{
	const GArray *holders = entry->holders;
	const struct tmk_share *share;
	u64 total = 0;

	tmk_array_for_each(share, holders)
		total += share->weight;
	for (size_t i = 0; i < MIN(holders->len, MAX_HOLDERS); i++) {
		share = &g_array_index(holders, struct tmk_share, i);
		if (i && 200 * share->weight < total)
			break;
		g_string_append(to, i ? ", " : ", which ");
		put_holder(to, share->task, entry->stretch.end);
		if (holders->len > 1)
			g_string_append_printf(to, " %.0f%%",
					       100 * (double)share->weight /
						       (double)total);
	}
}

/* The task that took the CPU is blamed by name only if it also had it longest. */
static void put_wait(GString *to, const struct tmk_entry *entry)
{
	const struct tmk_stretch *stretch = &entry->stretch;
	const struct tmk_task *other = tmk_entry_other(entry);
	bool is_blamed = stretch->state == TMK_PREEMPTED &&
			 stretch->has_begin && other && other->ids.tid &&
			 other == entry->first_holder;
	g_autofree char *name =
		is_blamed ? tmk_story_task(other, stretch->end) : NULL;

	if (is_blamed)
		g_string_append_printf(to, "was preempted by %s, and ", name);
	else if (stretch->state == TMK_PREEMPTED)
		g_string_append(to, "stayed runnable, and ");
	if (stretch->queue_cpu == TMK_NO_CPU) {
		g_string_append(to, "waited for a CPU");
		return;
	}
	g_string_append_printf(to, "waited for CPU %d", stretch->queue_cpu);
	if (entry->holders && (!is_blamed || entry->holders->len > 1))
		put_holders(to, entry);
	if (stretch->cpu != stretch->queue_cpu && stretch->has_end)
		g_string_append_printf(to, "; then it moved to CPU %d",
				       stretch->cpu);
}

char *tmk_story_sentence(const struct tmk_entry *entry)
{
	const struct tmk_stretch *stretch = &entry->stretch;
	GString *text = g_string_new(NULL);

	if (stretch->state == TMK_RUNNING)
		put_run(text, entry);
	else if (entry->throttle)
		g_string_append_printf(text,
				       "was throttled by the CPU quota of %s",
				       entry->throttle->cgroup ?: "a cgroup");
	else if (entry->may_be_throttled)
		g_string_append(text, "waited for a CPU, or for its quota");
	else if (stretch->state == TMK_PREEMPTED || stretch->state == TMK_WOKEN)
		put_wait(text, entry);
	else if (stretch->state == TMK_UNSEEN)
		g_string_append(
			text,
			"may have run unseen: switches were lost, or not recorded");
	else if (stretch->state == TMK_OFF_CPU && !stretch->has_slept)
		g_string_append(text, "was off the CPU");
	else
		put_sleep(text, entry);
	return g_string_free(text, FALSE);
}
