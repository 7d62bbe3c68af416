// SPDX-License-Identifier: GPL-2.0-only
/* For each thread or group, the time that it ran, waited, was blocked and was interrupted. */
#include "tables/sched.h"

#include "tables/tables.h"

/* Narrower text has no room for who had the CPU. */
#define WIDTH_FOR_OTHER 160

static const struct {
	const char *name;
	u32 bit;
} keys[] = {
	{ "thread", TMK_TIMES_THREAD },	  { "tid", TMK_TIMES_THREAD },
	{ "process", TMK_TIMES_PROCESS }, { "pid", TMK_TIMES_PROCESS },
	{ "comm", TMK_TIMES_COMM },	  { "cgroup", TMK_TIMES_CGROUP },
	{ "cpu", TMK_TIMES_CPU },	  { "other", TMK_TIMES_OTHER },
};

static u32 key_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcmp(name, keys[i].name))
			return keys[i].bit;
	return 0;
}

static int choose_keys(const char *list, u32 *bits, struct tmk_error *err)
{
	g_auto(GStrv) names = g_strsplit(*list ? list : ",", ",", 0);

	for (char **name = names; *name; name++) {
		if (!key_named(*name))
			return tmk_fail(
				err, TMK_EUSAGE,
				"cannot group by '%s'; the keys are thread, process, comm, cgroup, cpu, other",
				*name);
		*bits |= key_named(*name);
	}
	if (*bits == TMK_TIMES_OTHER)
		*bits |= TMK_TIMES_THREAD;
	return 0;
}

static struct tmk_table table_of(const struct tmk_sched *sched,
				 const GArray *items)
{
	return (struct tmk_table){ tmk_sched_fill, sched, items, sched->order };
}

/* A time may be named as text shows it, without _ns. */
static char *column_for(const struct tmk_schema *schema, const char *name)
{
	if (!strcmp(name, "thread") || !strcmp(name, "process"))
		return g_strdup(*name == 't' ? "tid" : "pid");
	return g_strconcat(name, tmk_schema_find(schema, name) < 0 ? "_ns" : "",
			   NULL);
}

static int choose_order(struct tmk_sched *sched,
			const struct tmk_schema *schema, struct tmk_error *err)
{
	for (char **name = sched->order; *name; name++) {
		g_autofree char *given = *name;

		*name = column_for(schema, given);
		if (tmk_schema_find(schema, *name) < 0)
			return tmk_fail(
				err, TMK_EUSAGE,
				"cannot sort by '%s': the table has no such column",
				given);
	}
	return 0;
}

/* The caller frees the order, also if this fails. */
static int read_request(struct tmk_sched *sched, struct tmk_schema *schema,
			struct tmk_error *err)
{
	const struct tidemark_request *request = sched->request;
	struct tmk_table table = table_of(sched, NULL);
	int ret = choose_keys(request->by ?: "thread", &sched->times.keys, err);

	if (ret)
		return ret;
	if (request->percent_limit)
		return tmk_fail(err, TMK_EUSAGE,
				"sched has no percentages to set a limit on");
	sched->order = g_strsplit(request->sort ?: "", ",", 0);
	tmk_table_describe(&table, schema);
	return choose_order(sched, schema, err);
}

static u64 weight_of(const struct tmk_sched_item *item)
{
	return item->pair ? item->pair->ns : item->row->ns[TMK_RUNNING];
}

static int compare_items(const void *left, const void *right)
{
	const struct tmk_sched_item *a = left, *b = right;

	return tmk_compare(weight_of(b), weight_of(a))			 ?:
		       tmk_compare(a->row->owner.tid, b->row->owner.tid) ?:
		       tmk_compare(tmk_owner_lifetime(&a->row->owner),
				   tmk_owner_lifetime(&b->row->owner));
}

static void list_items(const struct tmk_times *times, GArray *items)
{
	const struct tmk_times_row *row;
	const struct tmk_pair *pair;

	if (times->keys & TMK_TIMES_OTHER) {
		tmk_set_for_each(pair, times->pairs)
			g_array_append_vals(
				items,
				&(struct tmk_sched_item){ pair->row, pair }, 1);
		return;
	}
	tmk_set_for_each(row, times->rows)
		if (row->owner.identity)
			g_array_append_vals(
				items, &(struct tmk_sched_item){ row, NULL },
				1);
}

/* Figures run from the largest. */
static void sort_items(const struct tmk_table *table,
		       const struct tmk_schema *schema, GArray *items)
{
	g_array_sort(items, compare_items);
	for (size_t i = g_strv_length(table->shown); i--;) {
		const char *name = table->shown[i];
		int column = tmk_schema_find(schema, name);
		bool is_figure = schema->columns[column].type == TMK_DURATION ||
				 !strcmp(name, "switches");

		tmk_table_sort(table, items, column, is_figure ? -1 : 1);
	}
}

static void explain_row(const struct tmk_query *query,
			const struct tmk_times_row *row)
{
	if (!tmk_knows_runs(row))
		tmk_note(
			query->notes,
			"some threads may have run where switches were lost or not recorded: seen_run_ns has the rest, and --time can leave a loss out");
	else if (!tmk_knows_waits(row) && !query->reach.has_wakeups)
		tmk_note(
			query->notes,
			"without wake-ups, the time that a thread was blocked cannot be told from its wait for a CPU (record with --wakeups)");
	else if (!tmk_knows_waits(row))
		tmk_note(
			query->notes,
			"some wake-ups were not seen, so some threads' blocked time cannot be told from their wait for a CPU");
	else if (row->misses_holders)
		tmk_note(
			query->notes,
			"some waits outlasted too many switches to tell who had the CPU: --timeline can");
}

static void explain(const struct tmk_sched *sched)
{
	const struct tmk_query *query = sched->query;
	const struct tmk_times_row *row;
	bool has_cgroup = false;

	tmk_set_for_each(row, sched->times.rows) {
		explain_row(query, row);
		has_cgroup |= !!row->party.cgroup;
	}
	if (sched->times.keys & TMK_TIMES_CGROUP && sched->times.rows->count &&
	    !has_cgroup)
		tmk_note(
			query->notes,
			"no thread has a cgroup: record with the module or BPF");
	if (sched->times.may_miss_throttles)
		tmk_note(
			query->notes,
			"a thread with a quota waited as the recording began or ended: that wait is blamed on nobody, and throttled_ns lacks its part of it");
	if (!sched->times.pairs && !sched->hides_other)
		tmk_note(
			query->notes,
			"too many threads kept each other waiting to name one in other_tid: add the key other, or a filter");
}

static void explain_tracepoints(const struct tmk_query *query)
{
	const struct tmk_sideband *sideband = query->sideband;

	if (sideband->tracepoint_flaw && !sideband->hook.present)
		tmk_note(query->notes,
			 "sched_switch is no whole account, since it %s",
			 sideband->tracepoint_flaw);
	if (sideband->records_have_some_irqs && !query->reach.has_irqs)
		tmk_note(
			query->notes,
			"irq_ns needs the entry and exit of irq_handler and softirq, and on x86 of local_timer, reschedule, call_function and call_function_single");
}

static int write_table(struct tmk_sched *sched, const struct tmk_schema *schema,
		       struct tmk_error *err)
{
	const struct tidemark_request *request = sched->request;
	g_autoptr(GArray) items = tmk_array_new(struct tmk_sched_item);
	struct tmk_table table = table_of(sched, items);

	list_items(&sched->times, items);
	sort_items(&table, schema, items);
	sched->is_text = request->format == TIDEMARK_TEXT;
	sched->hides_other = sched->is_text && request->width &&
			     request->width < WIDTH_FOR_OTHER &&
			     !strstr(request->sort ?: "", "other");
	explain(sched);
	return tmk_table_write(&table, sched->query, err);
}

int tmk_sched_describe(const struct tidemark_request *request,
		       struct tmk_schema *schema, struct tmk_error *err)
{
	struct tmk_sched sched = { .request = request };
	int ret = read_request(&sched, schema, err);

	g_strfreev(sched.order);
	return ret;
}

int tmk_sched_run(struct tmk_query *query, struct tmk_error *err)
{
	struct tmk_sched sched = { .request = &query->request, .query = query };
	struct tmk_schema schema = {};
	int ret;

	explain_tracepoints(query);
	if (!query->reach.has_switches)
		return tmk_fail(err, ENODATA, TMK_NO_HISTORY);
	ret = read_request(&sched, &schema, err);
	ret = ret ?: tmk_times_sum(&sched.times, query, err);
	ret = ret ?: write_table(&sched, &schema, err);
	tmk_times_deinit(&sched.times);
	g_strfreev(sched.order);
	return ret;
}
