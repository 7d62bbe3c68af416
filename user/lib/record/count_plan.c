// SPDX-License-Identifier: GPL-2.0-only
/*
 * 'perf record' puts a timer in the place of a missing event, and records
 * nothing of a group that never gets the PMU. 'perf stat' tells of both.
 */
#include "record/count.h"

#include "record/child.h"

#define LEADER "context-switches/period=1/"
#define TRIAL_LEADER "context-switches"
#define PMUS "/sys/bus/event_source/devices"

/* Commas between slashes part the terms of one event. */
static void split_events(const char *list, GPtrArray *events)
{
	const char *start = list;
	bool in_terms = false;

	for (const char *at = list;; at++) {
		if (!*at || (*at == ',' && !in_terms)) {
			g_ptr_array_add(events, g_strndup(start, at - start));
			start = at + 1;
		}
		if (!*at)
			return;
		/* The slash of a breakpoint gives its length. */
		if (*at == '/' && !g_str_has_prefix(start, "mem:"))
			in_terms = !in_terms;
	}
}

/* perf's line for each counter of @event, or NULL unless all of them count. */
static char *try_event(const char *perf, const char *event)
{
	g_autoptr(GStrvBuilder) args = g_strv_builder_new();
	g_autofree char *lines = NULL;
	g_auto(GStrv) argv = NULL;

	g_strv_builder_add_many(args, perf, "stat", "-a", "--no-merge", "-x",
				"\t", "--log-fd", "1", "-e", event, "true",
				NULL);
	argv = g_strv_builder_end(args);
	lines = tmk_child_output(argv);
	if (!lines || !*lines || strstr(lines, "<not "))
		return NULL;
	return g_steal_pointer(&lines);
}

/* Only a PMU that is read from one CPU of each domain has a cpumask. */
static bool is_uncore(const char *lines)
{
	/* The third field is "PMU/TERMS/" or "NAME [PMU]". */
	g_auto(GStrv) parts = g_regex_split_simple(
		"(?m)^[^\t\n]*\t[^\t\n]*\t(?:[^\t/]* \\[)?([^\t/\\]]+)[/\\]]",
		lines, 0, 0);
	g_autofree char *mask = NULL;

	if (g_strv_length(parts) < 2)
		return false;
	mask = g_build_filename(PMUS, parts[1], "cpumask", NULL);
	return g_file_test(mask, G_FILE_TEST_EXISTS);
}

static int refuse_event(const char *perf, const char *event,
			struct tmk_error *err)
{
	g_autofree char *leader = try_event(perf, TRIAL_LEADER);

	if (!leader)
		return tmk_fail(
			err, EACCES,
			"cannot count '%s': '%s stat -a' cannot even count context switches",
			event, perf);
	return tmk_fail(
		err, ENOENT,
		"cannot count '%s': this machine has no such event, or no free counter for it (see 'perf list')",
		event);
}

static int sort_event(const char *perf, char *event, GPtrArray *members,
		      GPtrArray *beside, struct tmk_error *err)
{
	g_autofree char *lines = NULL;

	if (!*event || strpbrk(event, "{}"))
		return tmk_fail(
			err, EINVAL,
			"--count takes events with commas between and no braces, not '%s'",
			event);
	lines = try_event(perf, event);
	if (!lines)
		return refuse_event(perf, event, err);
	g_ptr_array_add(is_uncore(lines) ? beside : members, event);
	return 0;
}

static char *join(const char *first, const GPtrArray *events, size_t count)
{
	GString *list = g_string_new(first);

	for (size_t i = 0; i < count; i++)
		g_string_append_printf(list, "%s%s", list->len ? "," : "",
				       (char *)events->pdata[i]);
	return g_string_free(list, false);
}

static bool fit(const char *perf, const GPtrArray *members, size_t count)
{
	g_autofree char *list = join(TRIAL_LEADER, members, count);
	g_autofree char *group = g_strdup_printf("{%s}", list);
	g_autofree char *lines = try_event(perf, group);

	return lines;
}

static int check_fit(const char *perf, const GPtrArray *members,
		     struct tmk_error *err)
{
	size_t count = 1;

	if (!members->len || fit(perf, members, members->len))
		return 0;
	while (count < members->len && fit(perf, members, count))
		count++;
	return tmk_fail(
		err, ENOSPC,
		"cannot count '%s': it does not fit in one group with the %zu events before it",
		(char *)members->pdata[count - 1], count - 1);
}

int tmk_count_plan_init(struct tmk_count_plan *plan, const char *perf,
			char **lists, struct tmk_error *err)
{
	g_autoptr(GPtrArray) events = tmk_ptr_array_new(g_free);
	g_autoptr(GPtrArray) members = g_ptr_array_new();
	g_autoptr(GPtrArray) beside = g_ptr_array_new();
	g_autofree char *list = NULL;
	int ret = 0;

	*plan = (struct tmk_count_plan){};
	if (!lists)
		return 0;
	for (; *lists; lists++)
		split_events(*lists, events);
	for (unsigned int i = 0; !ret && i < events->len; i++)
		ret = sort_event(perf, events->pdata[i], members, beside, err);
	ret = ret ?: check_fit(perf, members, err);
	if (ret)
		return ret;

	list = join(LEADER, members, members->len);
	plan->group = g_strdup_printf("{%s}:S", list);
	if (beside->len)
		plan->beside = join("", beside, beside->len);
	return 0;
}

void tmk_count_plan_deinit(struct tmk_count_plan *plan)
{
	g_free(plan->group);
	g_free(plan->beside);
}
