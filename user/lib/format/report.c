// SPDX-License-Identifier: GPL-2.0-only
/* Sums up the rows of a report, group by group. */
#include "analysis/latency.h"
#include "analysis/sharing.h"
#include "analysis/stack.h"
#include "format/report.h"

struct part {
	const struct tmk_report *report;
	struct tmk_group_adder *adder;
	struct tmk_set *latencies; /* as in the report */
	struct tmk_set *touches;
	struct tmk_children *children; /* NULL without --children */
};

static void report_begin(struct tmk_output *output, GString *bytes)
{
	struct tmk_report *report = (struct tmk_report *)output;

	report->by_event |= output->recording.events->len > 1;
	report->totals =
		g_new0(struct tmk_total, output->recording.events->len + 1);
	report->latencies = report->ranks_loads ? tmk_latencies_create() : NULL;
	report->touches = report->cacheline >= 0 ? tmk_touches_create() : NULL;
	if (report->has_children) {
		report->inclusive = tmk_group_table_create(report->key_count);
		report->visits = tmk_visits_create(&output->recording);
	}
}

static void *report_create_part(struct tmk_output *output,
				struct tmk_namer *namer)
{
	struct part *part = g_new(struct part, 1);

	part->report = (struct tmk_report *)output;
	part->adder = tmk_group_adder_create(part->report->groups);
	part->latencies = part->report->latencies ? tmk_latencies_create() :
						    NULL;
	part->touches = part->report->touches ? tmk_touches_create() : NULL;
	part->children = part->report->has_children ?
				 tmk_children_create(
					 (struct tmk_report *)output, namer) :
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
		g_ptr_array_find((GPtrArray *)report->output.recording.events,
				 tmk_event_name(row->event), &key->event);
	for (size_t i = 0; i < report->key_count; i++)
		key->values[i] = tmk_pack_cell(report->keys[i]->get(row));
}

/* Most rows are of the group before them, and this is cheaper than a look-up. */
static bool is_alike(const struct tmk_report *report,
		     const struct tmk_group_key *key, const struct tmk_row *a,
		     const struct tmk_row *b)
{
	if (a->event->source == TMK_SOURCE_SAMPLE || !a->who.owner.identity ||
	    a->who.owner.identity != b->who.owner.identity ||
	    a->who.confidence != b->who.confidence)
		return false;
	for (size_t i = 0; i < report->key_count; i++)
		if (key->values[i] != tmk_pack_cell(report->keys[i]->get(b)))
			return false;
	return true;
}

static void report_add(void *data, const struct tmk_row *rows, size_t count,
		       GString *bytes)
{
	const struct part *part = data;
	const struct tmk_report *report = part->report;
	struct tmk_group_key key;

	for (const struct tmk_row *row = rows, *next; row < rows + count;
	     row = next) {
		u32 has = row->event->has;
		struct tmk_total *total;

		make_key(report, row, &key);
		for (next = row + 1;
		     next < rows + count && is_alike(report, &key, row, next);
		     next++)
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
		tmk_touches_add(part->touches, rows, count);
}

static void report_gap(void *data)
{
	const struct part *part = data;

	if (part->children)
		tmk_children_gap(part->children);
}

static void report_end_stream(void *data, GString *bytes)
{
	const struct part *part = data;

	if (part->children)
		tmk_children_end_stream(part->children);
}

static void report_finish_part(struct tmk_output *output, void *data)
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

static int report_end(struct tmk_output *output, GString *bytes,
		      struct tmk_error *err)
{
	return tmk_report_print((struct tmk_report *)output, err);
}

static void report_deinit(struct tmk_output *output)
{
	struct tmk_report *report = (struct tmk_report *)output;

	tmk_group_table_destroy(report->groups);
	g_clear_pointer(&report->inclusive, tmk_group_table_destroy);
	g_clear_pointer(&report->visits, g_hash_table_unref);
	g_clear_pointer(&report->latencies, tmk_set_destroy);
	g_clear_pointer(&report->touches, tmk_set_destroy);
	g_free(report->totals);
	g_strfreev(report->order);
}

static const struct tmk_output_ops report_ops = {
	.begin = report_begin,
	.create_part = report_create_part,
	.add = report_add,
	.gap = report_gap,
	.end_stream = report_end_stream,
	.finish_part = report_finish_part,
	.end = report_end,
	.deinit = report_deinit,
};

struct tmk_output *tmk_report_create(enum tmk_format format,
				     const struct tmk_report_options *options,
				     struct tmk_error *err)
{
	struct tmk_report *report = g_new(struct tmk_report, 1);
	int ret;

	*report = (struct tmk_report){
		.output.ops = &report_ops,
		.format = format,
		.order = g_strsplit(options->order ?: "", ",", 0),
		.percent_limit = options->percent_limit,
		.ranks_loads = options->latency,
		.has_children = options->children,
	};
	ret = tmk_report_choose_keys(report, options->keys, err);
	report->output.wants = report->output.wants ?: TMK_WANTS_SUMS;
	report->groups = tmk_group_table_create(report->key_count);
	if (!ret && !tmk_report_check_order(report, err))
		return &report->output;
	tmk_output_destroy(&report->output);
	return NULL;
}
