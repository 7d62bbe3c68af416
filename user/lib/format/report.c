// SPDX-License-Identifier: GPL-2.0-only
/* One row for each group of events, the largest first. */
#include "format/measures.h"
#include "format/table.h"

struct report {
	struct tmk_output output;
	enum tmk_format format;
	u32 by;
	struct tmk_tally *tally;
	GStrv order; /* names of columns */
};

static const char *const key_names[] = {
	"thread", "process", "cpu", "symbol", "dso", "cgroup", "event", NULL,
};

static void report_begin(struct tmk_output *output, GString *bytes)
{
	if (output->recording.events->len > 1)
		((struct report *)output)->by |= TMK_KEY_EVENT;
}

static void *report_create_part(struct tmk_output *output)
{
	return tmk_tally_create(((struct report *)output)->by);
}

static void report_add(void *part, const struct tmk_row *rows, size_t count,
		       GString *bytes)
{
	tmk_tally_add(part, rows, count);
}

static void report_finish_part(struct tmk_output *output, void *part)
{
	tmk_tally_merge(((struct report *)output)->tally, part);
	tmk_tally_destroy(part);
}

static int compare_keys(const struct tmk_group_key *a,
			const struct tmk_group_key *b)
{
	int order = tmk_compare(a->pid, b->pid);

	order = order ?: tmk_compare(a->tid, b->tid);
	order = order ?: tmk_compare(a->lifetime, b->lifetime);
	order = order ?: tmk_compare(a->cpu, b->cpu);
	order = order ?: g_strcmp0(a->location.dso, b->location.dso);
	order = order ?: g_strcmp0(a->location.symbol, b->location.symbol);
	return order ?: g_strcmp0(a->cgroup, b->cgroup);
}

static int compare_groups(const void *left, const void *right)
{
	static const enum tmk_sum weights[] = {
		TMK_SUM_CYCLES,
		TMK_SUM_INSTRUCTIONS,
		TMK_SUM_PERIOD,
		TMK_SUM_SAMPLES,
	};
	const struct tmk_group *a = *(void *const *)left;
	const struct tmk_group *b = *(void *const *)right;

	for (size_t i = 0; i < ARRAY_SIZE(weights); i++)
		if (a->sums[weights[i]] != b->sums[weights[i]])
			return tmk_compare(b->sums[weights[i]],
					   a->sums[weights[i]]);
	return compare_keys(&a->key, &b->key);
}

static void add_task_columns(struct tmk_table *table, u32 by,
			     const struct tmk_group *group)
{
	static const struct tmk_identity nameless;
	const struct tmk_identity *identity = group->owner.identity ?:
								      &nameless;

	tmk_table_add(table, "pid", tmk_cell_id(group->key.pid));
	if (by & TMK_KEY_THREAD)
		tmk_table_add(table, "tid", tmk_cell_id(group->key.tid));
	tmk_table_add(table, "comm", tmk_cell_text(identity->comm));
}

static struct tmk_cell kind_of(u32 by, const struct tmk_group_key *key)
{
	if (key->lifetime == TMK_UNTRACED_LIFETIME)
		return tmk_cell_text("untraced");
	if (!(by & (TMK_KEY_THREAD | TMK_KEY_PROCESS)))
		return tmk_cell_text(NULL);
	if (key->pid == TMK_NO_ID &&
	    (key->tid == TMK_NO_ID || !(by & TMK_KEY_THREAD)))
		return tmk_cell_text("unknown");
	return tmk_cell_text(key->pid ? "thread" : "idle");
}

static void add_key_columns(struct tmk_table *table, u32 by,
			    const struct tmk_group *group)
{
	const struct tmk_group_key *key = &group->key;

	if (by & (TMK_KEY_THREAD | TMK_KEY_PROCESS))
		add_task_columns(table, by, group);
	tmk_table_add(table, "kind", kind_of(by, key));
	if (by & TMK_KEY_CPU)
		tmk_table_add(table, "cpu", tmk_cell_id(key->cpu));
	if (by & TMK_KEY_CGROUP)
		tmk_table_add(table, "cgroup", tmk_cell_text(key->cgroup));
	if (by & TMK_KEY_LOCATION)
		tmk_table_add(table, "dso", tmk_cell_text(key->location.dso));
	if (by & TMK_KEY_SYMBOL)
		tmk_table_add(table, "symbol",
			      tmk_cell_text(key->location.symbol));
}

static void add_measures(struct tmk_table *table, const struct tmk_group *group,
			 const struct tmk_group *total)
{
	for (size_t i = 0; i < tmk_measure_count; i++)
		tmk_table_add(table, tmk_measures[i].name,
			      tmk_measures[i].get(group, total));
}

static void add_row(struct tmk_table *table, const struct report *report,
		    const struct tmk_group *group,
		    const struct tmk_group *total)
{
	const struct tmk_sideband *sideband = report->output.recording.sideband;

	if (report->format == TMK_FORMAT_TEXT)
		tmk_table_add(table, "event",
			      tmk_cell_text(report->by & TMK_KEY_EVENT ?
						    group->key.event :
						    NULL));
	/* On a terminal, long names are best at the end of the line. */
	if (report->format == TMK_FORMAT_TEXT)
		add_measures(table, group, total);
	add_key_columns(table, report->by, group);
	if (report->format != TMK_FORMAT_TEXT) {
		add_measures(table, group, total);
		tmk_table_add(table, "event", tmk_cell_text(group->key.event));
	}
	if (report->output.shows_origin) {
		tmk_table_add(table, "host",
			      tmk_cell_text(sideband ? sideband->host : NULL));
		tmk_table_add(table, "capture",
			      tmk_cell_text(report->output.recording.path));
	}
	tmk_table_end_row(table);
}

static bool is_measure(const char *name)
{
	for (size_t i = 0; i < tmk_measure_count; i++)
		if (!strcmp(name, tmk_measures[i].name))
			return true;
	return false;
}

/* The sort is stable, so the last column to decide goes first. */
static int sort_table(struct tmk_table *table, GStrv order,
		      struct tmk_error *err)
{
	for (size_t i = g_strv_length(order); i--;)
		if (!tmk_table_sort(table, order[i], is_measure(order[i])))
			return tmk_fail(
				err, TMK_EUSAGE,
				"cannot sort by '%s': the report has no such column",
				order[i]);
	return 0;
}

static void add_rows(struct tmk_table *table, const struct report *report,
		     const GPtrArray *groups, const char *event)
{
	struct tmk_group total = {};

	for (unsigned int i = 0; i < groups->len; i++) {
		const struct tmk_group *group = groups->pdata[i];

		if (group->key.event == event)
			tmk_group_add(&total, group);
	}
	for (unsigned int i = 0; i < groups->len; i++) {
		const struct tmk_group *group = groups->pdata[i];

		if (group->key.event == event)
			add_row(table, report, group, &total);
	}
}

static int report_end(struct tmk_output *output, GString *bytes,
		      struct tmk_error *err)
{
	const struct report *report = (struct report *)output;
	GPtrArray *groups = tmk_tally_groups(report->tally);
	const struct tmk_group nothing = {};
	struct tmk_table table;
	int ret;

	g_ptr_array_sort(groups, compare_groups);
	tmk_table_init(&table);
	add_row(&table, report, &nothing, &nothing);
	for (unsigned int i = 0;
	     output->recording.events && i < output->recording.events->len; i++)
		add_rows(&table, report, groups,
			 output->recording.events->pdata[i]);
	ret = sort_table(&table, report->order, err);
	tmk_table_print(&table, report->format, bytes);
	return ret;
}

static void report_deinit(struct tmk_output *output)
{
	tmk_tally_destroy(((struct report *)output)->tally);
	g_strfreev(((struct report *)output)->order);
}

static const struct tmk_output_ops report_ops = {
	.begin = report_begin,
	.create_part = report_create_part,
	.add = report_add,
	.finish_part = report_finish_part,
	.end = report_end,
	.deinit = report_deinit,
};

static u32 parse_keys(const char *list, struct tmk_error *err)
{
	g_auto(GStrv) names = g_strsplit(*list ? list : ",", ",", 0);
	g_autofree char *known = g_strjoinv(", ", (char **)key_names);
	u32 by = 0;

	for (char **name = names; *name; name++) {
		size_t i = 0;

		while (key_names[i] && strcmp(key_names[i], *name) != 0)
			i++;
		if (!key_names[i]) {
			tmk_fail(err, EINVAL,
				 "cannot group by '%s'; the keys are %s", *name,
				 known);
			return 0;
		}
		by |= BIT(i);
	}
	return by;
}

struct tmk_output *tmk_report_create(enum tmk_format format, const char *keys,
				     const char *order, struct tmk_error *err)
{
	g_autoptr(GString) unused = g_string_new(NULL);
	u32 by = parse_keys(keys ?: "thread", err);
	struct report *report;

	if (!by)
		return NULL;
	report = g_new(struct report, 1);
	*report = (struct report){
		.output.ops = &report_ops,
		.output.wants_locations = by & TMK_KEY_LOCATION,
		.output.skips_details = true,
		.format = format,
		.by = by,
		.tally = tmk_tally_create(by),
		.order = g_strsplit(order ?: "", ",", 0),
	};
	/* An empty report has the same columns, so fail before the decode. */
	if (report_end(&report->output, unused, err)) {
		tmk_output_destroy(&report->output);
		return NULL;
	}
	return &report->output;
}
