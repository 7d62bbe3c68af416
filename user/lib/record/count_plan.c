// SPDX-License-Identifier: GPL-2.0-only
/*
 * 'perf record' puts a timer in the place of a missing event, and records
 * nothing of a group that never gets the PMU. 'perf stat' tells of both.
 */
#include <linux/perf_event.h>

#include "record/count.h"

#include "record/child.h"
#include "record/system.h"

#define LEADER "context-switches/period=1/"
#define TRIAL_LEADER "context-switches"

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

/*
 * What perf says as it opens and counts @event, or NULL unless all of it counts.
 * The attributes that it prints are the same in every version; its names are not.
 */
static char *try_event(const char *perf, const char *event)
{
	const char *const argv[] = {
		"sh", "-c",  "exec \"$0\" stat -a -vv -x, -e \"$1\" true 2>&1",
		perf, event, NULL
	};
	g_autofree char *lines = tmk_child_output((char **)argv);

	if (!lines ||
	    !g_regex_match_simple("^[0-9.]+,", lines,
				  G_REGEX_MULTILINE | G_REGEX_RAW, 0) ||
	    strstr(lines, "\n<not "))
		return NULL;
	return g_steal_pointer(&lines);
}

/* Only a PMU that is read from one CPU of each domain has a cpumask. */
static bool is_uncore(const char *lines)
{
	g_auto(GStrv) masks = tmk_system_glob(TMK_PMU_DIR "/*/cpumask");
	bool found = false;

	for (char **mask = masks; !found && *mask; mask++) {
		g_autofree char *pmu = g_path_get_dirname(*mask);
		g_autofree char *pattern =
			g_strdup_printf("^  type +%" PRIu64 "\\b",
					tmk_system_number(pmu, "type"));

		found = g_regex_match_simple(pattern, lines,
					     G_REGEX_MULTILINE | G_REGEX_RAW,
					     0) &&
			!(tmk_system_number(pmu, "type") < PERF_TYPE_MAX &&
			  !strstr(lines, strrchr(pmu, '/') + 1));
	}
	return found;
}

static bool is_split(const char *lines)
{
	return strstr(lines, "events were regrouped");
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

/*
 * Since 6.4 perf splits a group that has no hardware event by PMU, though the kernel
 * can count it whole.
 */
static char *make_group(const char *perf, const GPtrArray *members,
			size_t count)
{
	g_autofree char *list = join(TRIAL_LEADER, members, count);
	g_autofree char *group = g_strdup_printf("{%s}", list);
	g_autofree char *lines = try_event(perf, group);
	g_autofree char *real = join(LEADER, members, count);

	return lines && !is_split(lines) ? g_strdup_printf("{%s}:S", real) :
					   NULL;
}

static int add_group(const char *perf, const GPtrArray *members,
		     GString *groups, struct tmk_error *err)
{
	g_autofree char *group = make_group(perf, members, members->len);
	size_t count = 0;

	if (!group && !members->len)
		return refuse_event(perf, TRIAL_LEADER, err);
	if (group) {
		g_string_append_printf(groups, "%s%s", groups->len ? "," : "",
				       group);
		return 0;
	}
	do {
		g_free(group);
		group = make_group(perf, members, ++count);
	} while (group && count < members->len);
	return tmk_fail(
		err, ENOSPC,
		"cannot count '%s': it does not fit in one group with the %zu events before it, or this perf splits that group by PMU (add cycles to it, or use another perf)",
		(char *)members->pdata[count - 1], count - 1);
}

/* @event as one kind of core counts it, or NULL if that does not. */
static char *on_core(const char *perf, const char *pmu, const char *event)
{
	size_t length = strcspn(event, ":");
	g_autofree char *own =
		g_strdup_printf("%s/%.*s,name='%s'/%s", pmu, (int)length, event,
				event, event + length + !!event[length]);
	g_autofree char *lines = strchr(event, '/') ? NULL :
						      try_event(perf, own);
	g_autofree char *named = g_strndup(event, strcspn(event, "/"));
	g_autofree char *cpus =
		g_build_filename(TMK_PMU_DIR, named, "cpus", NULL);

	if (lines)
		return g_steal_pointer(&own);
	return strcmp(named, pmu) != 0 &&
			       g_file_test(cpus, G_FILE_TEST_EXISTS) ?
		       NULL :
		       g_strdup(event);
}

/* A group holds the events of one core PMU, so a hybrid machine needs one for each. */
static int add_groups(const char *perf, const GPtrArray *members,
		      GString *groups, struct tmk_error *err)
{
	g_auto(GStrv) cores = tmk_system_glob(TMK_PMU_DIR "/*/cpus");
	bool is_hybrid = false;
	int ret = 0;

	for (char **core = cores; !ret && g_strv_length(cores) > 1 && *core;
	     core++) {
		g_autofree char *directory = g_path_get_dirname(*core);
		g_autofree char *pmu = g_path_get_basename(directory);
		g_autoptr(GPtrArray) own = tmk_ptr_array_new(g_free);
		bool counts = false;

		for (unsigned int i = 0; i < members->len; i++) {
			char *event = on_core(perf, pmu, members->pdata[i]);

			counts |= event && g_str_has_prefix(event, pmu);
			if (event)
				g_ptr_array_add(own, event);
		}
		ret = counts ? add_group(perf, own, groups, err) : 0;
		is_hybrid |= counts;
	}
	return ret || is_hybrid ? ret : add_group(perf, members, groups, err);
}

int tmk_count_plan_init(struct tmk_count_plan *plan, const char *perf,
			char **lists, struct tmk_error *err)
{
	g_autoptr(GPtrArray) events = tmk_ptr_array_new(g_free);
	g_autoptr(GPtrArray) members = g_ptr_array_new();
	g_autoptr(GPtrArray) beside = g_ptr_array_new();
	g_autoptr(GString) groups = g_string_new(NULL);
	int ret = 0;

	*plan = (struct tmk_count_plan){};
	if (!lists)
		return 0;
	for (; *lists; lists++)
		split_events(*lists, events);
	for (unsigned int i = 0; !ret && i < events->len; i++)
		ret = sort_event(perf, events->pdata[i], members, beside, err);
	ret = ret ?: add_groups(perf, members, groups, err);
	if (ret)
		return ret;

	plan->groups = g_strdup(groups->str);
	if (beside->len)
		plan->beside = join("", beside, beside->len);
	return 0;
}

void tmk_count_plan_deinit(struct tmk_count_plan *plan)
{
	g_free(plan->groups);
	g_free(plan->beside);
}
