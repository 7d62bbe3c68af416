// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "format/story.h"

#define MAX_FUNCTIONS 3

char *tmk_story_duration(u64 ns)
{
	if (ns < 1000)
		return g_strdup_printf("%" PRIu64 " ns", ns);
	if (ns < 1000000)
		return g_strdup_printf("%.1f us", (double)ns / 1e3);
	if (ns < NSEC_PER_SEC)
		return g_strdup_printf("%.2f ms", (double)ns / 1e6);
	return g_strdup_printf("%.3f s", (double)ns / 1e9);
}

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
	g_autofree char *time = tmk_story_duration(entry->irq_ns);

	g_string_append_printf(to, "ran on CPU %d", entry->stretch.cpu);
	if (entry->functions)
		put_functions(to, entry->functions);
	if (entry->irqs)
		g_string_append_printf(
			to, "; %" PRIu64 " interrupt%s took %s of that%s %s",
			entry->irq_count, entry->irq_count == 1 ? "" : "s",
			time, entry->irqs->len > 1 ? ", mostly" : ":",
			g_array_index(entry->irqs, struct tmk_share, 0).name);
	if (entry->stretch.is_last)
		g_string_append(to, "; then it ended");
}

static void put_sleep(GString *to, const struct tmk_entry *entry,
		      const char *other)
{
	const struct tmk_stretch *stretch = &entry->stretch;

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

static void put_wait(GString *to, const struct tmk_stretch *stretch,
		     const char *other)
{
	bool was_idle = stretch->other && !stretch->other->ids.tid;

	if (stretch->state == TMK_PREEMPTED && other && !was_idle)
		g_string_append_printf(to, "was preempted by %s, and ", other);
	if (stretch->cpu == TMK_NO_CPU)
		g_string_append(to, "waited for a CPU");
	else
		g_string_append_printf(to, "waited for CPU %d", stretch->cpu);
	if (stretch->state == TMK_WOKEN && other)
		g_string_append_printf(to, ", which %s%s",
				       was_idle ? "was idle" : "ran ",
				       was_idle ? "" : other);
}

char *tmk_story_sentence(const struct tmk_entry *entry)
{
	const struct tmk_stretch *stretch = &entry->stretch;
	g_autofree char *other =
		stretch->other ? tmk_story_task(stretch->other, stretch->end) :
				 NULL;
	GString *text = g_string_new(NULL);

	if (stretch->state == TMK_RUNNING)
		put_run(text, entry);
	else if (stretch->state == TMK_PREEMPTED || stretch->state == TMK_WOKEN)
		put_wait(text, stretch, other);
	else if (stretch->state == TMK_UNSEEN)
		g_string_append(
			text,
			"may have run unseen: switches were lost, or not recorded");
	else if (stretch->state == TMK_OFF_CPU && !stretch->has_slept)
		g_string_append(text, "was off the CPU");
	else
		put_sleep(text, entry, other);
	return g_string_free(text, FALSE);
}
