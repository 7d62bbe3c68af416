// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "format/report.h"

#define FIELD BIT(0) /* the field of that name gives its value */
#define CODE BIT(1) /* it tells apart the instructions of a function */
#define LOADS BIT(2) /* it brings the percentiles of loads */
#define ADDRESS BIT(3)

/* In the order of their columns. */
static const struct key {
	const char *name;
	u32 flags;
	const char *implies;
} keys[] = {
	{ "thread", 0, NULL },
	{ "process", 0, NULL },
	{ "event", 0, NULL },
	{ "comm", FIELD, NULL },
	{ "cpu", FIELD, NULL },
	{ "cgroup", FIELD, NULL },
	{ "mode", FIELD, NULL },
	{ "handler", FIELD, NULL },
	{ "dso", FIELD, NULL },
	{ "symbol", FIELD, "dso" },
	{ "ip", FIELD | CODE | LOADS, "symbol" },
	{ "srcline", FIELD | CODE | LOADS, NULL },
	{ "operation", FIELD | LOADS, NULL },
	{ "level", FIELD | LOADS, NULL },
	{ "data", FIELD | LOADS, NULL },
	{ "page", FIELD | LOADS | ADDRESS, NULL },
	{ "cacheline", FIELD | LOADS | ADDRESS, NULL },
};

/* A bit for the key and for each that it implies; 0 if there is no such key. */
static u32 bits_of(const char *name)
{
	u32 bits = 0;

	for (size_t i = ARRAY_SIZE(keys); i-- && name;) {
		if (!strcmp(name, keys[i].name)) {
			bits |= BIT(i);
			name = keys[i].implies;
		}
	}
	return bits;
}

static int refuse(const char *name, struct tmk_error *err)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		g_string_append_printf(known, "%s%s", i ? ", " : "",
				       keys[i].name);
	return tmk_fail(err, EINVAL, "cannot group by '%s'; the keys are %s",
			name, known->str);
}

static void add_key(struct tmk_report *report, const struct key *key)
{
	const struct tmk_field *field = tmk_field_named(key->name);

	if (!strcmp(key->name, "cacheline"))
		report->cacheline = (int)report->key_count;
	report->keys[report->key_count++] = field;
	report->output.wants |= field->wants;
	report->output.wants |=
		key->flags & CODE ? TMK_WANTS_BLOCKS | TMK_WANTS_INSTRUCTIONS :
				    0;
	report->ranks_loads |= !!(key->flags & LOADS);
	report->by_address |= !!(key->flags & ADDRESS);
}

static bool names_only_keys(char **names)
{
	while (*names && bits_of(*names))
		names++;
	return !*names;
}

/* As in perf, to sort by a key is to group by it. A report by thread has the rest. */
static u32 keys_to_sort_by(struct tmk_report *report, u32 chosen)
{
	bool has_tasks = chosen & (bits_of("thread") | bits_of("process"));
	u32 bits = 0;

	for (char **name = report->order; *name; name++) {
		if (!has_tasks || strcmp(*name, "comm") != 0)
			bits |= bits_of(*name);
		report->ranks_loads |= g_str_has_prefix(*name, "load");
	}
	return bits;
}

int tmk_report_choose_keys(struct tmk_report *report, const char *list,
			   struct tmk_error *err)
{
	g_auto(GStrv) names = g_strsplit(!list ? "thread" :
					 *list ? list :
						 ",",
					 ",", 0);
	u32 chosen = 0, sorted;

	for (char **name = names; *name; name++) {
		if (!bits_of(*name))
			return refuse(*name, err);
		chosen |= bits_of(*name);
	}
	sorted = keys_to_sort_by(report, chosen);
	/* Without --by, a sort by keys that a report by thread lacks takes its place. */
	if (!list && sorted & ~bits_of("event") &&
	    !g_strv_contains((const char *const *)report->order, "tid") &&
	    !g_strv_contains((const char *const *)report->order, "pid")) {
		chosen = keys_to_sort_by(report, 0);
		report->order_is_keys = names_only_keys(report->order);
	}
	chosen |= sorted;

	report->by_task = chosen & bits_of("thread")  ? TMK_BY_THREAD :
			  chosen & bits_of("process") ? TMK_BY_PROCESS :
							TMK_BY_NO_TASK;
	report->by_event = chosen & bits_of("event");
	report->by_comm = chosen & bits_of("comm");
	report->cacheline = -1;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (chosen & BIT(i) && keys[i].flags & FIELD)
			add_key(report, &keys[i]);
	report->output.wants |= report->ranks_loads ? TMK_WANTS_DETAILS : 0;
	return 0;
}
