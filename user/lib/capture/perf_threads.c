// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_threads.h"

struct thread {
	u64 time; /* at which it had the name @comm */
	const char *comm;
	u32 perf_tid; /* TMK_NO_ID until a sample tells it; 0 outside the namespace */
	bool has_arrived;
};

void tmk_perf_threads_init(struct tmk_perf_threads *threads)
{
	*threads = (struct tmk_perf_threads){
		.by_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
}

void tmk_perf_threads_deinit(struct tmk_perf_threads *threads)
{
	g_hash_table_unref(threads->by_tid);
}

static struct thread *find(const struct tmk_perf_threads *threads, u32 tid)
{
	return g_hash_table_lookup(threads->by_tid, GUINT_TO_POINTER(tid));
}

/* NULL for the idle task, and for one that has had no name so far. */
static struct thread *get(struct tmk_perf_threads *threads,
			  struct tmk_sideband *sideband, u32 tid, u64 time,
			  struct tmk_cursor comm)
{
	struct thread *thread = tid ? find(threads, tid) : NULL;

	if (thread || !tid || !comm.left)
		return thread;
	thread = g_new(struct thread, 1);
	*thread = (struct thread){ time, tmk_intern(comm, sideband->strings),
				   TMK_NO_ID, false };
	g_hash_table_insert(threads->by_tid, GUINT_TO_POINTER(tid), thread);
	sideband->events++;
	return thread;
}

void tmk_perf_threads_see(struct tmk_perf_threads *threads,
			  struct tmk_sideband *sideband,
			  const struct tmk_perf_sample *sample,
			  const struct tmk_tracepoint_sample *seen)
{
	struct thread *next = get(threads, sideband, seen->event.next.tid,
				  sample->time, seen->name);
	struct thread *current = get(threads, sideband, seen->current,
				     sample->time, seen->current_name);
	u32 tid = sample->ids.tid;

	if (next && seen->event.kind == TMK_SCHED_SWITCH)
		next->has_arrived = true;
	if (tid == TMK_NO_ID)
		return;
	/* The task is outside perf's namespace or, on an old kernel, has been reaped. */
	if (!tid) {
		if (current && current->perf_tid == TMK_NO_ID)
			current->perf_tid = 0;
		return;
	}
	threads->is_in_namespace |= tid != seen->current;
	if (current) {
		threads->reuses_tids |= current->perf_tid != TMK_NO_ID &&
					current->perf_tid != tid;
		current->perf_tid = tid;
	}
	tmk_sideband_see_switcher(sideband, tid);
	if (sample->ids.pid != TMK_NO_ID)
		tmk_sideband_see(sideband, TMK_FROM_PERF, sample->ids,
				 sample->time);
}

struct tmk_ids
tmk_perf_threads_translate(const struct tmk_perf_threads *threads,
			   struct tmk_ids ids)
{
	const struct thread *thread;

	if (!threads->is_in_namespace || !ids.tid)
		return ids;
	thread = find(threads, ids.tid);
	ids.tid = thread && thread->perf_tid ? thread->perf_tid : TMK_NO_ID;
	return ids;
}

const char *tmk_perf_threads_comm(const struct tmk_perf_threads *threads,
				  u32 tid)
{
	const struct thread *thread = find(threads, tid);

	return thread ? thread->comm : NULL;
}

static gboolean may_hide(void *tid, void *value, void *data)
{
	const struct thread *thread = value;

	return thread->has_arrived && thread->perf_tid == TMK_NO_ID;
}

bool tmk_perf_threads_may_hide(const struct tmk_perf_threads *threads)
{
	return g_hash_table_find(threads->by_tid, may_hide, NULL);
}

static GHashTable *find_first_events(const GArray *events)
{
	GHashTable *by_tid = g_hash_table_new(NULL, NULL);
	struct tmk_task_event *event, *first;

	tmk_array_for_each(event, events) {
		first = g_hash_table_lookup(by_tid,
					    GUINT_TO_POINTER(event->ids.tid));
		if (!first || event->time < first->time)
			g_hash_table_insert(by_tid,
					    GUINT_TO_POINTER(event->ids.tid),
					    event);
	}
	return by_tid;
}

/* @first is the earliest that perf's records say of the tid, or NULL. */
static void name_thread(struct tmk_sideband *sideband, struct tmk_ids ids,
			const struct thread *thread,
			const struct tmk_task_event *first)
{
	struct tmk_task_news news = { .origin = TMK_FROM_PERF,
				      .comm = thread->comm };

	/* What perf found in /proc has no time. */
	if (first && !first->time)
		return;
	/* The first event of a task has to bring its pid. */
	if (first && first->time > thread->time &&
	    first->news->kind != TMK_TASK_FORK)
		ids.pid = first->ids.pid;
	tmk_sideband_add_task(sideband, thread->time, ids, &news);
}

void tmk_perf_threads_name(struct tmk_perf_threads *threads,
			   struct tmk_sideband *sideband)
{
	g_autoptr(GArray) events = g_array_copy(sideband->tasks);
	g_autoptr(GHashTable) firsts = find_first_events(events);
	GHashTableIter iter;
	void *tid, *thread;

	g_hash_table_iter_init(&iter, threads->by_tid);
	while (g_hash_table_iter_next(&iter, &tid, &thread)) {
		struct tmk_ids ids = tmk_perf_threads_translate(
			threads,
			(struct tmk_ids){ TMK_NO_ID, GPOINTER_TO_UINT(tid) });

		name_thread(sideband, ids, thread,
			    g_hash_table_lookup(firsts,
						GUINT_TO_POINTER(ids.tid)));
	}
}
