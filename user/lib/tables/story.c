// SPDX-License-Identifier: GPL-2.0-only
/* What happened to some threads, in order, with the functions that they ran. */
#include <errno.h>
#include <inttypes.h>

#include "analysis/stack.h"
#include "analysis/stretches.h"
#include "session/waits.h"
#include "tables/story.h"
#include "format/table.h"
#include "tables/tables.h"
#include "util/text.h"

struct thread {
	GArray *entries;
	GArray *interrupts; /* those of the stretches that are to come */
};

struct story {
	struct tmk_query *query;
	bool has_irqs;
	struct tmk_waits waits;
	GTree *threads; /* by tmk_task_index() */
	GPtrArray *rows; /* struct tmk_entry */
	struct tmk_namer *namer;
	struct tmk_set *names; /* struct name */
	struct tmk_set *shares; /* an index of all interrupts and functions */
};

struct name {
	struct tmk_location location;
	const char *text;
	/* The last run that it was seen in, and what is not yet among that run's shares. */
	struct tmk_entry *entry;
	u64 weight;
};

static const char *const state_names[TMK_STATES] = {
	"running",	   "preempted", "woken", "sleeping",
	"uninterruptible", "off-cpu",	"unseen"
};

/* Unless told otherwise, it is the story of the call or the thread that set off a flight recorder. */
static int choose_rows(const struct tmk_sideband *sideband,
		       struct tmk_filter *filter, struct tmk_error *err)
{
	const struct tmk_trigger *trigger = &sideband->trigger;

	if (filter->tids || filter->pids || filter->comms || filter->cgroups)
		return 0;
	if (!trigger->ids.tid)
		return tmk_fail(
			err, TMK_EUSAGE,
			"--timeline needs --tid, --pid, --comm or --cgroup");
	tmk_filter_only_tid(filter, trigger->ids.tid);
	if (!filter->times && trigger->period.from < trigger->period.until)
		tmk_filter_only_period(filter, trigger->period);
	return 0;
}

static void clear_entry(void *data)
{
	struct tmk_entry *entry = data;

	g_clear_pointer(&entry->irqs, g_array_unref);
	g_clear_pointer(&entry->functions, g_array_unref);
	g_clear_pointer(&entry->holders, g_array_unref);
	g_free(entry->sentence);
}

static void free_thread(void *data)
{
	struct thread *thread = data;

	g_array_unref(thread->interrupts);
	g_array_unref(thread->entries);
	g_free(thread);
}

static struct thread *thread_of(struct story *story,
				const struct tmk_task *task)
{
	void *key = GUINT_TO_POINTER(tmk_task_index(task));
	struct thread *thread = g_tree_lookup(story->threads, key);

	if (!thread) {
		thread = g_new(struct thread, 1);
		thread->entries = tmk_array_new(struct tmk_entry);
		thread->interrupts = tmk_array_new(struct tmk_interrupt);
		g_array_set_clear_func(thread->entries, clear_entry);
		g_tree_insert(story->threads, key, thread);
	}
	return thread;
}

static void add_interrupt(void *data, const struct tmk_interrupt *interrupt)
{
	if (interrupt->task && interrupt->task->ids.tid &&
	    !interrupt->is_nested)
		g_array_append_vals(
			thread_of(data, interrupt->task)->interrupts, interrupt,
			1);
}

static void add_entry(struct story *story, const struct tmk_stretch *stretch,
		      const struct tmk_throttle *throttle)
{
	struct thread *thread = thread_of(story, stretch->task);
	struct tmk_entry entry = { .stretch = *stretch,
				   .throttle = throttle,
				   .may_be_throttled = tmk_may_hide_throttle(
					   &story->waits, stretch) };
	const struct tmk_interrupt *interrupt;
	size_t taken = 0;

	tmk_array_for_each(interrupt, thread->interrupts) {
		if (interrupt->end > stretch->end)
			break;
		taken++;
		entry.irq_ns += interrupt->end - interrupt->begin;
		entry.irq_count++;
		tmk_share_add(story->shares, &entry.irqs, interrupt->name,
			      interrupt->end - interrupt->begin);
	}
	g_array_remove_range(thread->interrupts, 0, taken);
	g_array_append_val(thread->entries, entry);
}

static void add_stretch(void *data, const struct tmk_stretch *stretch)
{
	struct tmk_stretch part = { .end = stretch->begin };
	const struct tmk_throttle *throttle;
	struct story *story = data;

	do {
		part = tmk_quota_part(&story->waits, stretch, part.end,
				      &throttle);
		add_entry(story, &part, throttle);
	} while (part.end < stretch->end);
}

static void *start(void *story, struct tmk_namer *namer)
{
	((struct story *)story)->namer = namer;
	return story;
}

static struct name *name_of(struct story *story, struct tmk_location location)
{
	struct name *name = tmk_set_get(story->names, &location);
	g_autofree char *text = name->text ? NULL : tmk_frame_name(location);

	name->text =
		name->text ?:
			tmk_names_intern(story->query->sideband->names, text);
	return name;
}

static void add_share(struct story *story, struct name *name)
{
	if (name->entry)
		tmk_share_add(story->shares, &name->entry->functions,
			      name->text, name->weight);
	name->weight = 0;
}

static void add_weight(struct story *story, struct tmk_entry *entry,
		       const struct tmk_row *row)
{
	struct name *name = name_of(story, row->location);
	const struct tmk_event *e = row->event;

	if (name->entry != entry)
		add_share(story, name);
	name->entry = entry;
	name->weight += e->has & TMK_HAS_CYCLES ? e->flow.cycles :
						  tmk_event_weight(e);
}

/* The run that holds a row. A stamp may lie a little before it, or after. */
static struct tmk_entry *find_run(const struct story *story,
				  const struct tmk_row *row)
{
	const struct thread *thread = g_tree_lookup(
		story->threads,
		GUINT_TO_POINTER(tmk_owner_lifetime(&row->who.owner) - 1));
	const struct tmk_event *e = row->event;
	size_t count = thread ? tmk_array_count_upto(thread->entries,
						     struct tmk_entry,
						     stretch.begin, e->latest) :
				0;

	while (count--) {
		struct tmk_entry *entry = &g_array_index(
			thread->entries, struct tmk_entry, count);

		if (entry->stretch.end < e->earliest)
			break;
		if (entry->stretch.state == TMK_RUNNING &&
		    (entry->stretch.cpu == e->cpu || e->cpu == TMK_NO_CPU))
			return entry;
	}
	return NULL;
}

static void add(void *part, const struct tmk_rows *rows)
{
	struct story *story = part;

	tmk_for_each_row(row, rows) {
		const struct tmk_event *e = row->event;
		struct tmk_entry *entry =
			e->has & TMK_HAS_IP && e->has & TMK_HAS_BOUNDS &&
					row->handler <= TMK_HANDLER_TASK ?
				find_run(story, row) :
				NULL;

		if (!entry)
			continue;
		entry->samples += !tmk_event_is_flow(e);
		add_weight(story, entry, row);
	}
}

/* The address is that of a fault, or follows a system call, which never ends a function. */
static const char *find_call(struct story *story,
			     const struct tmk_stretch *stretch)
{
	struct tmk_event event = { .earliest = stretch->begin,
				   .latest = stretch->begin };
	struct tmk_row row = { .event = &event,
			       .who.owner = tmk_task_owner(stretch->task,
							   stretch->begin) };
	struct tmk_place place = tmk_namer_place(
		story->namer, &row, stretch->address, TMK_MODE_USER, false);

	return place.location.dso || place.location.symbol ?
		       name_of(story, place.location)->text :
		       NULL;
}

static int compare_shares(const void *left, const void *right)
{
	const struct tmk_share *a = left, *b = right;

	return tmk_compare(b->weight, a->weight) ?: strcmp(a->name, b->name);
}

static gboolean list_entries(void *key, void *value, void *data)
{
	struct story *story = data;
	struct tmk_entry *entry;

	tmk_array_for_each(entry, ((struct thread *)value)->entries) {
		if (entry->irqs)
			g_array_sort(entry->irqs, compare_shares);
		if (entry->functions)
			g_array_sort(entry->functions, compare_shares);
		entry->call = entry->stretch.address ?
				      find_call(story, &entry->stretch) :
				      NULL;
		g_ptr_array_add(story->rows, entry);
	}
	return FALSE;
}

static void finish(void *data, void *part)
{
	struct story *story = data;
	struct name *name;

	tmk_set_for_each(name, story->names)
		add_share(story, name);
	g_tree_foreach(story->threads, list_entries, story);
	tmk_story_find_holders(story->query, story->rows);
	for (unsigned int i = 0; i < story->rows->len; i++) {
		struct tmk_entry *entry = story->rows->pdata[i];

		entry->sentence = tmk_story_sentence(entry);
	}
}

static void fill_row(const void *data, const void *item,
		     struct tmk_table_row *row)
{
	const struct story *story = data;
	const struct tmk_entry *entry = item ? *(void *const *)item :
					       &(struct tmk_entry){};
	const struct tmk_stretch *s = &entry->stretch;
	const struct tmk_task *task = tmk_entry_other(entry);
	struct tmk_owner owner = s->task ? s->owner : TMK_NOBODY;
	struct tmk_owner other = task ? tmk_task_owner(task, s->end) :
					TMK_NOBODY;

	tmk_table_id(row, "pid", owner.pid);
	tmk_table_id(row, "tid", owner.tid);
	tmk_table_text(row, "comm", tmk_owner_comm(&owner));
	tmk_table_number(row, "time_ns", s->begin);
	tmk_table_number(row, "duration_ns", s->end - s->begin);
	tmk_table_text(row, "state",
		       entry->throttle ? "throttled" : state_names[s->state]);
	tmk_table_id(row, "cpu", s->cpu);
	tmk_table_id(row, "other_tid", other.tid);
	tmk_table_text(row, "other_comm", tmk_owner_comm(&other));
	tmk_table_text(row, "symbol",
		       entry->functions ? g_array_index(entry->functions,
							struct tmk_share, 0)
						  .name :
					  entry->call);
	tmk_table_text(
		row, "irq",
		entry->irqs ?
			g_array_index(entry->irqs, struct tmk_share, 0).name :
			s->irq);
	tmk_table_add(row, "irq_ns", TMK_NUMBER,
		      tmk_cell_if(s->state == TMK_RUNNING && !s->misses_irqs &&
					  story->has_irqs,
				  entry->irq_ns));
	tmk_table_text(row, "story", entry->sentence);
	tmk_table_add(row, "samples", TMK_NUMBER,
		      tmk_cell_if(entry->samples, entry->samples));
	tmk_table_text(row, "cgroup",
		       entry->throttle ? entry->throttle->cgroup : NULL);
}

static void __printf(2, 3) put_line(GString *to, const char *format, ...)
{
	g_autofree char *line = NULL, *safe = NULL;
	va_list args;

	va_start(args, format);
	line = g_strdup_vprintf(format, args);
	va_end(args);
	safe = tmk_text_for_terminal(line);
	g_string_append_printf(to, "%s\n", safe);
}

static void put_trigger(GString *to, const struct tmk_trigger *trigger)
{
	g_autofree char *time = tmk_format_duration(trigger->period.until -
						    trigger->period.from);

	if (trigger->text && trigger->period.from < trigger->period.until)
		put_line(to, "trigger %s: the call took %s", trigger->text,
			 time);
	else if (trigger->text)
		put_line(to, "trigger %s at %.6f", trigger->text,
			 (double)trigger->period.until / 1e9);
}

/* A slow call means little without the usual ones beside it. */
static void put_usual_call(GString *to, const struct tmk_sideband *sideband)
{
	g_autoptr(GArray) times = tmk_array_new(u64);
	const struct tmk_timed_call *call;
	g_autofree char *median = NULL;

	tmk_array_for_each(call, sideband->calls) {
		u64 ns = tmk_minus(call->period.until, call->period.from);

		if (!g_strcmp0(call->trigger, sideband->trigger.text))
			g_array_append_val(times, ns);
	}
	if (times->len < 2)
		return;
	g_array_sort(times, tmk_compare_u64);
	median = tmk_format_duration(
		g_array_index(times, u64, (times->len - 1) / 2));
	put_line(to, "the median of %u timed calls is %s", times->len, median);
}

static void put_text(const struct story *story, GString *to)
{
	const struct tmk_task *task = NULL;

	put_trigger(to, &story->query->sideband->trigger);
	put_usual_call(to, story->query->sideband);
	for (unsigned int i = 0; i < story->rows->len; i++) {
		const struct tmk_entry *entry = story->rows->pdata[i];
		const struct tmk_stretch *s = &entry->stretch;
		g_autofree char *time = tmk_format_duration(s->end - s->begin);
		g_autofree char *name = tmk_story_task(s->task, TMK_TIME_MAX);

		if (s->task != task)
			put_line(to, "%s:", name);
		task = s->task;
		put_line(to, "%6llu.%06llu %9s  %s", s->begin / NSEC_PER_SEC,
			 s->begin % NSEC_PER_SEC / 1000, time, entry->sentence);
	}
}

static int write_story(const struct story *story, struct tmk_error *err)
{
	const struct tmk_query *query = story->query;
	g_autoptr(GArray) items = tmk_array_new(struct tmk_entry *);
	g_autoptr(GString) text = g_string_new(NULL);

	if (!query->reach.has_switches)
		return tmk_fail(err, ENODATA, TMK_NO_HISTORY);
	if (!story->rows->len)
		tmk_note(query->notes,
			 "no such thread was seen at such a time");
	if (query->request.format == TIDEMARK_TEXT) {
		put_text(story, text);
		return tmk_query_put(query, text, err);
	}
	g_array_append_vals(items, story->rows->pdata, story->rows->len);
	return tmk_table_write(&(struct tmk_table){ .fill = fill_row,
						    .data = story,
						    .items = items },
			       query, err);
}

static int compare_keys(const void *a, const void *b, void *unused)
{
	return tmk_compare(a, b);
}

int tmk_story_describe(const struct tidemark_request *request,
		       struct tmk_schema *schema, struct tmk_error *err)
{
	tmk_table_describe(&(struct tmk_table){ .fill = fill_row,
						.data = &(struct story){} },
			   schema);
	return 0;
}

int tmk_story_run(struct tmk_query *query, struct tmk_error *err)
{
	g_autoptr(GTree) threads =
		g_tree_new_full(compare_keys, NULL, NULL, free_thread);
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	struct story story = {
		.query = query,
		.has_irqs = query->reach.has_irqs,
		.threads = threads,
		.rows = rows,
		.names = tmk_set_new(struct name, text),
		.shares = tmk_share_index_create(),
	};
	struct tmk_pass pass = {
		.needs = { .parts = TMK_ROW_LOCATION | TMK_ROW_HANDLER,
			   .order = TMK_ORDER_ALL },
		.data = &story,
		.start = start,
		.add = add,
		.finish = finish,
	};
	int ret;

	tmk_query_take_one_event(query, true);
	tmk_waits_init(&story.waits);
	ret = choose_rows(query->sideband, &query->filter, err);
	ret = ret   ?:
		      tmk_query_waits(query,
				      (struct tmk_period){ 0, TMK_TIME_MAX },
				      true, &story.waits, err);
	if (!ret)
		tmk_query_history(query, &(struct tmk_listener){
						 .stretch = add_stretch,
						 .interrupt = add_interrupt,
						 .data = &story });
	ret = ret ?: tmk_decode(query, &pass, err);
	ret = ret ?: write_story(&story, err);
	tmk_waits_deinit(&story.waits);
	tmk_set_destroy(story.names);
	tmk_set_destroy(story.shares);
	return ret;
}
