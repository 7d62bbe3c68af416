// SPDX-License-Identifier: GPL-2.0-only
#include "session/events.h"

struct choice {
	const char *name;
	const char *alias; /* perf's name for a trace; otherwise the same */
	bool measures_time;
	bool is_selected;
};

/* "cycles" is a part of "cycles:u" and "cpu_core/cycles/", and "arm_spe" of "arm_spe_0//". */
static bool has_part(const char *name, const char *part)
{
	g_auto(GStrv) parts = g_strsplit_set(name, "/:,", 0);
	size_t length = strlen(part);

	return length &&
	       (g_strv_contains((const char *const *)parts, part) ||
		(g_str_has_prefix(name, part) &&
		 (strchr("/:", name[length]) ||
		  (name[length] == '_' && g_ascii_isdigit(name[length + 1])))));
}

/* A PMU of its own has its own numbers, so there only the name tells. */
static bool measures_time(const struct tmk_perf_event *event)
{
	u32 config = event->attr.config;

	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return config == PERF_COUNT_SW_CPU_CLOCK ||
		       config == PERF_COUNT_SW_TASK_CLOCK;
	if (event->attr.type == PERF_TYPE_HARDWARE)
		return config == PERF_COUNT_HW_CPU_CYCLES ||
		       config == PERF_COUNT_HW_REF_CPU_CYCLES;
	return event->attr.type != PERF_TYPE_TRACEPOINT &&
	       (has_part(event->name, "cycles") ||
		has_part(event->name, "cpu-cycles") ||
		has_part(event->name, "cpu_cycles"));
}

static GArray *list_events(const struct tmk_capture *capture)
{
	GArray *choices = tmk_array_new(struct choice);
	bool listed[TMK_SOURCES] = {};

	for (unsigned int i = 0; i < capture->streams->len; i++) {
		const struct tmk_stream *stream = capture->streams->pdata[i];
		const struct tmk_unit *unit = stream->unit;
		const char *name = tmk_source_names[unit->source];
		struct choice choice = { name, unit->name ?: name, true,
					 false };

		if (!listed[unit->source])
			g_array_append_val(choices, choice);
		listed[unit->source] = true;
	}
	for (unsigned int i = 0;
	     capture->perf && i < capture->perf->events->len; i++) {
		const struct tmk_perf_event *event =
			capture->perf->events->pdata[i];
		struct choice choice = { event->name, event->name,
					 measures_time(event), false };

		if (event->has_samples)
			g_array_append_val(choices, choice);
	}
	return choices;
}

static bool select_matches(GArray *choices, const char *wanted, bool in_part)
{
	struct choice *choice;
	bool found = false;

	tmk_array_for_each(choice, choices) {
		if (in_part ? has_part(choice->alias, wanted) :
			      !strcmp(choice->name, wanted) ||
				      !strcmp(choice->alias, wanted)) {
			choice->is_selected = true;
			found = true;
		}
	}
	return found;
}

/* A name may have commas of its own, so it is a list only if nothing matches. */
static bool select_list(GArray *choices, const char *wanted)
{
	g_auto(GStrv) items = g_strsplit(wanted, ",", 0);
	bool found = *items;

	if (select_matches(choices, wanted, false))
		return true;
	for (char **item = items; found && *item; item++)
		found = select_matches(choices, *item, false) ||
			select_matches(choices, *item, true);
	return found;
}

char *tmk_join_events(const GPtrArray *names)
{
	GString *text = g_string_new(names->len ? "" : "none");

	for (unsigned int i = 0; i < names->len; i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "",
				       (char *)names->pdata[i]);
	return g_string_free(text, FALSE);
}

int tmk_select_events(const struct tmk_capture *capture,
		      const char *const *wanted, GPtrArray *names,
		      struct tmk_error *err)
{
	g_autoptr(GArray) choices = list_events(capture);
	const char *missing = NULL;
	g_autofree char *all = NULL;
	const struct choice *choice;

	for (const char *const *each = wanted; each && *each; each++)
		if (!select_list(choices, *each))
			missing = *each;
	tmk_array_for_each(choice, choices)
		if (missing || !wanted || choice->is_selected)
			g_ptr_array_add(names, (void *)choice->name);
	if (!missing)
		return 0;
	all = tmk_join_events(names);
	return tmk_fail(err, TMK_EUSAGE,
			"no event is called '%s'; the capture has %s", missing,
			all);
}

void tmk_keep_time_events(const struct tmk_capture *capture, GPtrArray *names)
{
	g_autoptr(GArray) choices = list_events(capture);
	const struct choice *choice;

	tmk_array_for_each(choice, choices)
		if (!choice->measures_time)
			g_ptr_array_remove(names, (void *)choice->name);
}
