// SPDX-License-Identifier: GPL-2.0-only
#include "tables/report.h"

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

/* perf's names. In --sort, pid and tid are columns, and stay so. */
static const struct alias {
	const char *name;
	const char *meaning;
	bool is_column;
} aliases[] = {
	{ "pid", "process", true },
	{ "tid", "thread", true },
	{ "sym", "symbol", false },
	{ "overhead", "percent", false },
	{ "overhead_children", "children_percent", false },
	{ "sample", "samples", false },
};

#define NEEDS_MEMORY "that takes SPE, or the samples of 'perf mem record'"
#define NEEDS_ADDRESS \
	"that takes SPE, or the samples of 'perf mem record' or 'perf record -d'"

/* What a capture needs for a key to have values. */
static const struct need {
	const char *key;
	const char *what;
	const char *remedy;
	bool is_fatal;
} needs[] = {
	{ "cgroup", "a cgroup",
	  "record with the module or BPF, or with perf's --all-cgroups",
	  false },
	{ "operation", "an operation", NEEDS_MEMORY, false },
	{ "level", "a memory level", NEEDS_MEMORY, false },
	{ "data", "a data address with a name", NEEDS_ADDRESS, false },
	{ "page", "a data address", NEEDS_ADDRESS, true },
	{ "cacheline", "a data address", NEEDS_ADDRESS, true },
};

static void translate(char **names, bool are_columns)
{
	for (; *names; names++) {
		for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
			if (strcmp(*names, aliases[i].name) != 0 ||
			    (are_columns && aliases[i].is_column))
				continue;
			g_free(*names);
			*names = g_strdup(aliases[i].meaning);
		}
	}
}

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
	return tmk_fail(err, TMK_EUSAGE,
			"cannot group by '%s'; the keys are %s", name,
			known->str);
}

static void add_key(struct tmk_report *report, const struct key *key)
{
	const struct tmk_field *field = tmk_field_named(key->name);

	if (!strcmp(key->name, "cacheline"))
		report->cacheline = (int)report->key_count;
	report->keys[report->key_count++] = field;
	tmk_needs_add(&report->needs, field->needs);
	if (key->flags & CODE)
		report->needs.grain = TMK_GRAIN_INSTRUCTION;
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
		if (!has_tasks && !strcmp(*name, "pid"))
			bits |= bits_of("process");
		if (!strcmp(*name, "tid"))
			bits |= bits_of("thread");
		report->ranks_loads |= g_str_has_prefix(*name, "load");
	}
	return bits;
}

static int want_stacks(struct tmk_report *report, struct tmk_error *err)
{
	if (report->needs.grain == TMK_GRAIN_INSTRUCTION)
		return tmk_fail(
			err, TMK_EUSAGE,
			"--children sums up whole functions, so it cannot group by ip or srcline");
	tmk_needs_add(&report->needs, (struct tmk_needs)TMK_NEEDS_STACKS);
	return 0;
}

int tmk_report_choose_keys(struct tmk_report *report, const char *list,
			   struct tmk_error *err)
{
	const char *usual = report->has_children ? "symbol" : "thread";
	g_auto(GStrv) names = g_strsplit(!list ? usual :
					 *list ? list :
						 ",",
					 ",", 0);
	u32 chosen = 0, sorted;

	translate(names, false);
	translate(report->order, true);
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
	report->by_mode = chosen & bits_of("mode");
	report->cacheline = -1;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (chosen & BIT(i) && keys[i].flags & FIELD)
			add_key(report, &keys[i]);
	return report->has_children ? want_stacks(report, err) : 0;
}

static bool lacks_values(const struct tmk_report *report,
			 const GPtrArray *groups, const char *name)
{
	size_t index = 0;

	while (index < report->key_count &&
	       strcmp(report->keys[index]->column.name, name) != 0)
		index++;
	if (index == report->key_count)
		return false;
	for (unsigned int i = 0; i < groups->len; i++)
		if (((struct tmk_group_key *)groups->pdata[i])->values[index])
			return false;
	return groups->len;
}

int tmk_report_check_keys(const struct tmk_report *report,
			  const GPtrArray *groups, struct tmk_error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(needs); i++) {
		const struct need *need = &needs[i];

		if (!lacks_values(report, groups, need->key))
			continue;
		if (need->is_fatal)
			return tmk_fail(
				err, ENODATA,
				"cannot group by %s, since no row has %s: %s",
				need->key, need->what, need->remedy);
		tmk_note(report->query->notes, "no row has %s: %s", need->what,
			 need->remedy);
	}
	return 0;
}
