// SPDX-License-Identifier: GPL-2.0-only
/* Sums up the rows of a report, group by group. */
#include "analysis/latency.h"
#include "analysis/sharing.h"
#include "analysis/stack.h"
#include "tables/report.h"
#include "tables/tables.h"

struct part {
	const struct tmk_report *report;
	struct tmk_group_adder *adder;
	struct tmk_set *latencies; /* as in the report */
	struct tmk_set *touches;
	struct tmk_children *children; /* NULL without --children */
};

static void *start(void *report, struct tmk_namer *namer)
{
	struct part *part = g_new(struct part, 1);

	part->report = report;
	part->adder = tmk_group_adder_create(part->report->groups);
	part->latencies = part->report->latencies ? tmk_latencies_create() :
						    NULL;
	part->touches = part->report->touches ? tmk_touches_create() : NULL;
	part->children = part->report->has_children ?
				 tmk_children_create(report, namer) :
				 NULL;
	return part;
}

static void make_key(const struct tmk_report *report, const struct tmk_row *row,
		     struct tmk_group_key *key)
{
	const struct tmk_identity *identity = row->who.owner.identity;

	key->ids.pid = report->by_task ? row->who.owner.pid : 0;
	key->ids.tid = report->by_task == TMK_BY_THREAD ? row->who.owner.tid :
							  0;
	key->lifetime =
		row->event->has & TMK_IS_UNTRACED ? TMK_UNTRACED_LIFETIME : 0;
	if (identity && report->by_task)
		key->lifetime = report->by_task == TMK_BY_THREAD ?
					identity->lifetime :
					identity->process_lifetime;
	if (report->by_address && !report->by_task) {
		key->ids.pid = TMK_NO_ID;
		if (row->event->has & TMK_HAS_ADDRESS(TMK_ADDRESS_DATA)) {
			key->ids.pid = tmk_line_of(row).pid;
			key->lifetime = tmk_line_of(row).lifetime;
		}
	}
	key->event = 0;
	if (report->by_event)
		g_ptr_array_find(report->query->events,
				 tmk_event_name(row->event), &key->event);
	for (size_t i = 0; i < report->key_count; i++)
		key->values[i] = tmk_pack_key(report->keys[i], row);
}

/* Most rows are of the group before them, and this is cheaper than a look-up. */
static bool is_alike(const struct tmk_report *report,
		     const struct tmk_group_key *key, const struct tmk_row *a,
		     const struct tmk_row *b)
{
	if (a->event->source == TMK_SOURCE_SAMPLE || !a->who.owner.identity ||
	    a->who.owner.identity != b->who.owner.identity ||
	    tmk_row_confidence(a) != tmk_row_confidence(b))
		return false;
	for (size_t i = 0; i < report->key_count; i++)
		if (key->values[i] != tmk_pack_key(report->keys[i], b))
			return false;
	return true;
}

static void add(void *data, const struct tmk_rows *rows)
{
	const struct tmk_row *end = rows->row + rows->count;
	const struct part *part = data;
	const struct tmk_report *report = part->report;
	struct tmk_group_key key;

	if (part->children)
		tmk_children_begin(part->children, rows);
	for (const struct tmk_row *row = rows->row, *next; row < end;
	     row = next) {
		u32 has = row->event->has;
		struct tmk_total *total;

		make_key(report, row, &key);
		for (next = row + 1;
		     next < end && is_alike(report, &key, row, next); next++)
			has |= next->event->has;
		tmk_group_add(part->adder, &key, row, next - row);
		if (part->children)
			tmk_children_add(part->children, &key, row, next - row);
		if (part->latencies)
			tmk_latencies_add(part->latencies,
					  tmk_group_table_intern(report->groups,
								 &key),
					  row, next - row);

		total = &report->totals[key.event];
		if (has & ~__atomic_load_n(&total->has, __ATOMIC_RELAXED)) {
			__atomic_or_fetch(&total->has, has, __ATOMIC_RELAXED);
			__atomic_store_n(&total->source, row->event->source,
					 __ATOMIC_RELAXED);
		}
	}
	if (part->touches)
		tmk_touches_add(part->touches, rows->row, rows->count);
}

static void finish(void *report, void *data)
{
	struct part *part = data;

	tmk_group_adder_finish(part->adder);
	g_clear_pointer(&part->children, tmk_children_finish);
	if (part->latencies)
		tmk_latencies_merge(part->report->latencies, part->latencies);
	if (part->touches)
		tmk_touches_merge(part->report->touches, part->touches);
	g_clear_pointer(&part->latencies, tmk_set_destroy);
	g_clear_pointer(&part->touches, tmk_set_destroy);
	g_free(part);
}

/* The caller frees the order. */
static int configure(struct tmk_report *report,
		     const struct tidemark_request *request,
		     struct tmk_error *err)
{
	*report = (struct tmk_report){
		.request = request,
		.order = g_strsplit(request->sort ?: "", ",", 0),
		.ranks_loads = request->flags & TIDEMARK_LOAD_LATENCY,
		.has_children = request->flags & TIDEMARK_CHILDREN,
	};
	if (!(request->percent_limit >= 0 && request->percent_limit <= 100))
		return tmk_fail(err, TMK_EUSAGE,
				"--percent-limit takes 0 to 100");
	return tmk_report_choose_keys(report, request->by, err);
}

int tmk_report_describe(const struct tidemark_request *request,
			struct tmk_schema *schema, struct tmk_error *err)
{
	struct tmk_report report;
	int ret = configure(&report, request, err);

	ret = ret ?: tmk_report_list_columns(&report, schema, err);
	g_strfreev(report.order);
	return ret;
}

static void create_sums(struct tmk_report *report, struct tmk_query *query)
{
	report->query = query;
	report->by_event |= query->events->len > 1;
	report->groups = tmk_group_table_create(report->key_count);
	report->totals = g_new0(struct tmk_total, query->events->len + 1);
	report->latencies = report->ranks_loads ? tmk_latencies_create() : NULL;
	report->touches = report->cacheline >= 0 ? tmk_touches_create() : NULL;
	if (report->has_children) {
		report->inclusive = tmk_group_table_create(report->key_count);
		report->visits = tmk_visits_create(query);
	}
}

int tmk_report_run(struct tmk_query *query, struct tmk_error *err)
{
	struct tmk_report report;
	struct tmk_pass pass = {
		.data = &report, .start = start, .add = add, .finish = finish
	};
	int ret = configure(&report, &query->request, err);

	create_sums(&report, query);
	pass.needs = report.needs;
	if (!(pass.needs.parts & ~TMK_ROW_LOCATION) && !pass.needs.grain)
		pass.needs.grain = pass.needs.parts ? TMK_GRAIN_FUNCTION_SUMS :
						      TMK_GRAIN_TASK_SUMS;
	pass.needs.sums_samples = pass.needs.grain == TMK_GRAIN_TASK_SUMS &&
				  !report.ranks_loads && !report.by_mode;
	ret = ret ?: tmk_decode(query, &pass, err);
	ret = ret ?: tmk_report_write(&report, err);

	tmk_group_table_destroy(report.groups);
	g_clear_pointer(&report.inclusive, tmk_group_table_destroy);
	g_clear_pointer(&report.visits, g_hash_table_unref);
	g_clear_pointer(&report.latencies, tmk_set_destroy);
	g_clear_pointer(&report.touches, tmk_set_destroy);
	g_free(report.totals);
	g_strfreev(report.order);
	return ret ?: tmk_decode_explain(query, err);
}
