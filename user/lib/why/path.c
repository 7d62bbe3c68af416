// SPDX-License-Identifier: GPL-2.0-only
#include "why/path.h"

#include "why/moment.h"

/* A hop is on the path back to @since. It woke the hop before it at @woke. */
struct level {
	struct tmk_hop *hop;
	u64 since;
	u64 woke;
};

/* Follows one call. */
struct walker {
	const struct tmk_call *call;
	u64 time; /* it has explained all that comes after */
	GArray *levels;
	struct tmk_part pending; /* it may still grow; its hop is NULL at first */
};

struct sweep {
	struct tmk_moment moment;
	tmk_part_fn fn;
	void *data;
};

struct tmk_hop *tmk_hop_get(struct tmk_hop *hop)
{
	hop->references++;
	return hop;
}

void tmk_hop_put(struct tmk_hop *hop)
{
	while (hop && !--hop->references) {
		struct tmk_hop *sleeper = hop->sleeper;

		g_free(hop);
		hop = sleeper;
	}
}

static struct level *level_at(const struct walker *w, u32 depth)
{
	return &g_array_index(w->levels, struct level, depth);
}

static struct level *top(const struct walker *w)
{
	return level_at(w, w->levels->len - 1);
}

static struct tmk_hop *push(struct walker *w, const struct tmk_task *task,
			    u64 since, u64 woke)
{
	struct level level = { g_new(struct tmk_hop, 1), since, woke };
	u32 depth = w->levels->len;

	*level.hop = (struct tmk_hop){ .task = task,
				       .depth = depth,
				       .references = 1 };
	if (depth) {
		level.hop->sleeper = tmk_hop_get(
			level_at(w, depth > TMK_MAX_NAMED_HOPS ? 1 : depth - 1)
				->hop);
		level.since = MAX(since, top(w)->since);
	}
	g_array_append_val(w->levels, level);
	return level.hop;
}

static void pop_ended(struct walker *w)
{
	for (; w->levels->len && top(w)->since >= w->time; w->levels->len--)
		tmk_hop_put(top(w)->hop);
}

static struct tmk_departure_site site_of(const struct tmk_moment *moment,
					 const struct tmk_task *task,
					 const struct tmk_journal_entry *entry)
{
	return (struct tmk_departure_site){
		tmk_waits_find(moment->waits, task,
			       (struct tmk_period){ entry->begin, entry->end }),
		entry->address, entry->begin
	};
}

/* It serves any number of unrelated jobs, so its history says little of one of them. */
static bool is_kworker(const struct tmk_task *task)
{
	const char *comm = tmk_task_owner(task, TMK_TIME_MAX).identity->comm;

	return task->is_kthread && comm && g_str_has_prefix(comm, "kworker/");
}

static enum tmk_wake_source source_of(const struct tmk_moment *moment,
				      const struct tmk_journal_entry *sleep,
				      const struct tmk_wait *wait)
{
	const struct tmk_task *waker = tmk_moment_task(moment, sleep->waker);
	bool is_iowait = wait && wait->is_iowait;

	if (!sleep->name)
		return is_iowait && waker && is_kworker(waker) ?
			       TMK_WAKE_DISK :
			       TMK_WAKE_UNKNOWN;
	if (wait && wait->wake_source)
		return wait->wake_source;
	return sleep->wake_source ?:
		       is_iowait  ? TMK_WAKE_DISK :
				    TMK_WAKE_UNKNOWN;
}

/* A thread that an interrupt merely landed on is never the waker. */
static const struct tmk_task *waker_of(const struct tmk_moment *moment,
				       const struct tmk_journal_entry *sleep,
				       enum tmk_wake_source source)
{
	const struct tmk_task *waker = tmk_moment_task(moment, sleep->waker);

	if (source != (sleep->name ? TMK_WAKE_OWN_SEND : TMK_WAKE_UNKNOWN))
		return NULL;
	return waker && waker->ids.tid ? waker : NULL;
}

/* A kernel thread that completes I/O is a step on the way. The thread that needed it gets the part. */
static void pass_kthreads(const struct walker *w, struct tmk_part *part)
{
	if (part->hop->sleeper && is_kworker(part->hop->task))
		part->begin = top(w)->since;
	while (part->hop->sleeper && !part->hop->is_fork &&
	       part->hop->task->is_kthread) {
		part->site = part->hop->site;
		part->hop = level_at(w, part->hop->depth - 1)->hop;
	}
}

/* Returns false if it has gone on to the waker instead. */
static bool explain_sleep(const struct tmk_moment *moment, struct walker *w,
			  const struct tmk_journal_entry *sleep,
			  struct tmk_part *part)
{
	static const u8 causes[] = { [TMK_WAKE_TIMER] = TMK_WHY_TIMER,
				     [TMK_WAKE_DISK] = TMK_WHY_DISK,
				     [TMK_WAKE_NETWORK] = TMK_WHY_NETWORK,
				     [TMK_WAKE_OWN_SEND] = TMK_WHY_UNKNOWN };
	enum tmk_wake_source source = source_of(moment, sleep, part->site.wait);
	const struct tmk_task *waker = waker_of(moment, sleep, source);

	/* A thread cannot have woken another while it slept. This also ends any loop. */
	if (sleep->end >= top(w)->woke) {
		part->site = (struct tmk_departure_site){};
		return true;
	}
	if (waker) {
		push(w, waker, sleep->begin, sleep->end)->site = part->site;
		return false;
	}
	part->cause = source < ARRAY_SIZE(causes) ? causes[source] :
						    TMK_WHY_UNKNOWN;
	if (part->cause == TMK_WHY_DISK || part->cause == TMK_WHY_NETWORK)
		pass_kthreads(w, part);
	if (part->cause == TMK_WHY_UNKNOWN) {
		part->doubt = TMK_DOUBT_NO_WAKER;
		part->name = moment->journal->names->pdata[sleep->name];
	}
	return true;
}

/* Before a waker was born, the thread that started it is on the path. */
static bool follow_fork(struct walker *w)
{
	const struct level *level = top(w);
	const struct tmk_task *task = level->hop->task;

	if (!level->hop->sleeper || !task->forks_seen || !task->parent ||
	    w->time > task->born || task->born >= level->woke)
		return false;
	push(w, task->parent, 0, task->born)->is_fork = true;
	return true;
}

/* Finds the part that ends at the walker's time, or returns false after one more hop. */
static bool find_part(const struct tmk_moment *moment, struct walker *w,
		      struct tmk_part *part)
{
	const struct tmk_task *task = top(w)->hop->task;
	const struct tmk_journal_entry *entry =
		tmk_moment_entry(moment, task, w->time);

	*part = (struct tmk_part){
		.begin = MAX(top(w)->since,
			     entry ? entry->begin : moment->since),
		.end = w->time,
		.hop = top(w)->hop,
	};
	if (!entry) {
		if (task->forks_seen && task->born < w->time)
			part->begin = MAX(part->begin, task->born);
		return !follow_fork(w);
	}
	if (entry->kind <= TMK_ENTRY_BLURRED_RUN) {
		tmk_moment_explain_run(moment, entry, part);
		return true;
	}
	part->site = site_of(moment, task, entry);
	if (entry->kind == TMK_ENTRY_SLEEP)
		return explain_sleep(moment, w, entry, part);
	tmk_moment_explain_wait(moment, entry, part);
	return true;
}

static void flush(const struct sweep *s, struct walker *w)
{
	if (w->pending.hop)
		s->fn(s->data, w->call, &w->pending);
	g_clear_pointer(&w->pending.hop, tmk_hop_put);
}

static void add_part(const struct sweep *s, struct walker *w,
		     const struct tmk_part *part)
{
	struct tmk_part *last = &w->pending;

	if (last->hop == part->hop && last->cause == part->cause &&
	    last->doubt == part->doubt && last->other == part->other &&
	    last->name == part->name && last->site.time == part->site.time) {
		last->begin = part->begin;
		return;
	}
	tmk_hop_get(part->hop);
	flush(s, w);
	*last = *part;
}

/* Goes as far back as the moment reaches. Returns false once the call is explained. */
static bool walk(const struct sweep *s, struct walker *w)
{
	struct tmk_part part;

	while (w->levels->len && w->time > s->moment.since) {
		if (!find_part(&s->moment, w, &part))
			continue;
		add_part(s, w, &part);
		w->time = part.begin;
		pop_ended(w);
	}
	return w->levels->len;
}

static void start(GArray *walkers, const struct tmk_call *call)
{
	struct walker w = { .call = call,
			    .time = call->period.until,
			    .levels = tmk_array_new(struct level) };

	push(&w, call->task, call->period.from, TMK_TIME_MAX);
	pop_ended(&w);
	g_array_append_val(walkers, w);
}

/* Returns the latest time that some walker has still to explain, or 0. */
static u64 walk_all(const struct sweep *s, GArray *walkers)
{
	u64 latest = 0;

	for (size_t i = walkers->len; i--;) {
		struct walker *w = &g_array_index(walkers, struct walker, i);

		if (walk(s, w)) {
			latest = MAX(latest, w->time);
			continue;
		}
		flush(s, w);
		g_array_unref(w->levels);
		g_array_remove_index_fast(walkers, i);
	}
	return latest;
}

static int compare_ends(const void *a, const void *b)
{
	return tmk_compare((*(struct tmk_call *const *)b)->period.until,
			   (*(struct tmk_call *const *)a)->period.until);
}

int tmk_follow_paths(struct tmk_journal *journal, const struct tmk_query *query,
		     const struct tmk_waits *waits, const GArray *calls,
		     tmk_part_fn fn, void *data)
{
	g_autoptr(GArray) walkers = tmk_array_new(struct walker);
	g_autoptr(GPtrArray) order = NULL;
	struct sweep s = { .fn = fn, .data = data };
	const struct tmk_call *const *next;
	const struct tmk_call *call;
	u64 time = 0;

	order = g_ptr_array_new_null_terminated(calls->len, NULL, TRUE);
	tmk_array_for_each(call, calls)
		g_ptr_array_add(order, (void *)call);
	g_ptr_array_sort(order, compare_ends);
	tmk_moment_init(&s.moment, journal, query, waits);
	for (next = (const void *)order->pdata; *next || walkers->len;
	     time = walk_all(&s, walkers)) {
		tmk_moment_rewind(&s.moment,
				  *next ? MAX(time, (*next)->period.until) :
					  time);
		while (*next && (*next)->period.until >=
					s.moment.since + !!s.moment.since)
			start(walkers, *next++);
	}
	tmk_moment_deinit(&s.moment);
	return journal->status;
}
