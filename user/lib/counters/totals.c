// SPDX-License-Identifier: GPL-2.0-only
#include "counters/totals.h"

struct key {
	u32 cause;
	u32 pid;
	u32 tid;
	u32 lifetime;
	u64 counter;
};

struct row {
	struct key key;
	const char *comm;
	bool named_by_leader;
	bool is_joined; /* to the row of another counter */
	u64 named_at;
	u64 count;
	u64 ambiguous;
	u64 weight; /* its owner's count of the event that orders the rows */
};

struct tmk_totals {
	const struct tmk_counter_set *set;
	bool by_process;
	struct tmk_set *rows;
	GArray *by_counter; /* u64 */
};

static const char *const cause_names[TMK_CAUSES] = {
	[TMK_CAUSE_THROTTLED] = "throttled", [TMK_CAUSE_LOST] = "lost",
	[TMK_CAUSE_OFF_PMU] = "off-pmu",     [TMK_CAUSE_RESET] = "reset",
	[TMK_CAUSE_SHARED] = "shared",	     [TMK_CAUSE_NAMELESS] = "nameless",
	[TMK_CAUSE_SAMPLED] = "sampled",
};

struct tmk_totals *tmk_totals_create(const struct tmk_counter_set *set,
				     bool by_process)
{
	struct tmk_totals *totals = g_new(struct tmk_totals, 1);

	totals->set = set;
	totals->by_process = by_process;
	totals->rows = tmk_set_new(struct row, comm);
	totals->by_counter = tmk_array_new(u64);
	return totals;
}

void tmk_totals_destroy(struct tmk_totals *totals)
{
	tmk_set_destroy(totals->rows);
	g_array_unref(totals->by_counter);
	g_free(totals);
}

static struct key key_of(const struct tmk_totals *totals,
			 const struct tmk_row *read)
{
	const struct tmk_owner *owner = &read->who.owner;
	struct key key = { read->cause, owner->pid, owner->tid,
			   tmk_owner_lifetime(owner), 0 };

	if (totals->by_process && owner->identity) {
		key.tid = TMK_NO_ID;
		key.lifetime = owner->identity->process_lifetime;
	}
	return key;
}

/* The last name counts. A process has its leader's, if that ran. */
static void name_row(struct row *row, const struct tmk_owner *owner, u64 time)
{
	bool is_leader = owner->pid == owner->tid;

	if (is_leader == row->named_by_leader ? time < row->named_at :
						!is_leader)
		return;
	row->comm = tmk_owner_comm(owner);
	row->named_by_leader = is_leader;
	row->named_at = time;
}

void tmk_totals_add(struct tmk_totals *totals, const struct tmk_row *read)
{
	const struct tmk_difference *difference = &read->event->difference;
	bool ambiguous = tmk_row_confidence(read) == TMK_AMBIGUOUS;
	struct key key = key_of(totals, read);
	u32 cpu = MAX(read->event->cpu, 0);

	g_array_set_size(totals->by_counter, totals->set->all->len);
	for (size_t i = 0; i < difference->size; i++) {
		u64 count = difference->counts[i];
		struct row *row;

		key.counter = difference->members[i]->index;
		difference->members[i]->cpus[cpu / 8] |= BIT(cpu % 8);
		row = tmk_set_get(totals->rows, &key);
		row->count += count;
		row->ambiguous += ambiguous ? count : 0;
		g_array_index(totals->by_counter, u64, key.counter) += count;
		if (!read->cause)
			name_row(row, &read->who.owner, read->event->time);
	}
}

/* What the owner of @row has of another counter. */
static u64 count_beside(const struct tmk_totals *totals, const struct row *row,
			u32 counter)
{
	struct key key = row->key;

	key.counter = counter;
	row = tmk_set_find(totals->rows, &key);
	return row ? row->count : 0;
}

/* The number of switches says least about where the work went. */
static u32 weighing_counter(const GPtrArray *counters)
{
	const struct tmk_counter *first;

	if (counters->len < 2)
		return 0;
	first = counters->pdata[0];
	return first->attr->type == PERF_TYPE_SOFTWARE &&
	       first->attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = *(void *const *)left, *b = *(void *const *)right;
	int order = tmk_compare(a->key.cause, b->key.cause);

	order = order ?: tmk_compare(b->weight, a->weight);
	order = order ?: tmk_compare(a->key.pid, b->key.pid);
	order = order ?: tmk_compare(a->key.tid, b->key.tid);
	order = order ?: tmk_compare(a->key.lifetime, b->key.lifetime);
	return order ?: tmk_compare(a->key.counter, b->key.counter);
}

static void add_owner_columns(struct tmk_table_row *table,
			      const struct tmk_totals *totals,
			      const struct row *row)
{
	const char *kind = row->key.pid ? "thread" : "idle";

	tmk_table_id(table, "pid", row->key.pid);
	if (!totals->by_process)
		tmk_table_id(table, "tid", row->key.tid);
	tmk_table_text(table, "comm", row->comm);
	tmk_table_text(table, "kind", row->key.cause ? "unattributed" : kind);
	tmk_table_text(table, "cause", cause_names[row->key.cause]);
}

static void fill_row(const void *data, const void *item,
		     struct tmk_table_row *table)
{
	const struct tmk_totals *totals = data;
	const struct row *row = item ? *(void *const *)item : &(struct row){};
	const struct tmk_counter *counter =
		item ? totals->set->all->pdata[row->key.counter] : NULL;
	const struct tmk_counter *divisor =
		counter ? tmk_counter_divisor(totals->set, counter) : NULL;
	u64 whole = divisor ? count_beside(totals, row, divisor->index) : 0;
	u64 total = counter ? g_array_index(totals->by_counter, u64,
					    counter->index) :
			      0;

	/* Before Linux 6.16 a throttled leader stops and its siblings go on. */
	if (row->key.cause)
		whole = 0;
	add_owner_columns(table, totals, row);
	tmk_table_text(table, "event", counter ? counter->name : NULL);
	tmk_table_number(table, "count", row->count);
	tmk_table_number(table, "ambiguous", row->ambiguous);
	tmk_table_add(table, "percent", TMK_RATIO,
		      tmk_cell_ratio(100, row->count, total));
	tmk_table_add(table, "ratio", TMK_RATIO,
		      tmk_cell_ratio(1, row->count, whole));
	tmk_table_text(table, "per", whole ? divisor->name : NULL);
}

static void join_cores(const struct tmk_totals *totals)
{
	u64 *sums = (u64 *)totals->by_counter->data;
	struct row *row, *to;

	for (u32 i = 0; i < totals->by_counter->len; i++) {
		u32 first = tmk_counter_first_of_name(
				    totals->set, totals->set->all->pdata[i])
				    ->index;

		if (first == i || first >= totals->by_counter->len)
			continue;
		sums[first] += sums[i];
		tmk_set_for_each(row, totals->rows) {
			struct key key = row->key;

			if (key.counter != i)
				continue;
			key.counter = first;
			to = tmk_set_get(totals->rows, &key);
			to->comm = to->named_at > row->named_at ? to->comm :
								  row->comm;
			to->count += row->count;
			to->ambiguous += row->ambiguous;
			row->is_joined = true;
		}
	}
}

void tmk_totals_describe(bool by_process, struct tmk_schema *schema)
{
	struct tmk_totals totals = { .by_process = by_process };

	tmk_table_describe(&(struct tmk_table){ .fill = fill_row,
						.data = &totals },
			   schema);
}

int tmk_totals_print(const struct tmk_totals *totals,
		     const struct tmk_query *query, struct tmk_error *err)
{
	g_autoptr(GArray) sorted = tmk_array_new(struct row *);
	struct tmk_table table = { .fill = fill_row,
				   .data = totals,
				   .items = sorted };
	u32 weighing = weighing_counter(totals->set->all);
	struct row *row;

	join_cores(totals);
	tmk_set_for_each(row, totals->rows) {
		if (row->is_joined)
			continue;
		row->weight = count_beside(totals, row, weighing);
		g_array_append_val(sorted, row);
	}
	g_array_sort(sorted, compare_rows);
	return tmk_table_write(&table, query, err);
}
