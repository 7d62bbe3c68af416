// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/handler.h"
#include "session/naming.h"
#include "session/worker.h"

#include "capture/perf_samples.h"
#include "decode/source.h"
#include "symbols/locator.h"

/* A thread that is ahead of the others waits once it has this much to write. */
#define MAX_PENDING_BYTES (4 << 20)
/* The same where it has a whole CPU's trace, shared among all threads. */
#define MAX_PENDING_STREAMS (64 << 20)

/* Threads after so many get small caches. */
#define LARGE_CACHES 16
/* For a capture that does not say: slower than the SPE servers' cores can go. */
#define DEFAULT_MIN_CORE_KHZ 500000

struct tmk_worker {
	struct tmk_owner_cursor cursor;
	struct tmk_job *job;
	size_t item;
	struct tmk_batch
		*batch; /* gets its rows, while it decodes for another thread */

	GByteArray *trace;
	struct tmk_handlers handlers;
	struct tmk_naming naming;
	GPtrArray *chains; /* of the samples in its piece of work */
	void *part;
	GString *bytes;
	bool after_gap;

	struct tmk_tally tally;
	struct tmk_error err;
};

static void pass_on(struct tmk_worker *worker, struct tmk_rows rows)
{
	rows.after_gap = worker->after_gap;
	rows.bytes = worker->bytes;
	worker->after_gap = false;
	if (worker->job->pass->add)
		worker->job->pass->add(worker->part, &rows);
}

static void add_row(void *worker, const struct tmk_row *row)
{
	pass_on(worker, (struct tmk_rows){ .row = row, .count = 1 });
}

static void add_rows(struct tmk_worker *worker, const struct tmk_row *rows,
		     size_t count)
{
	if (worker->job->pass->needs.grain == TMK_GRAIN_INSTRUCTION && count &&
	    tmk_event_is_flow(rows->event))
		for (size_t i = 0; i < count; i++)
			tmk_split_block(&worker->naming, &rows[i], add_row,
					worker);
	else
		pass_on(worker,
			(struct tmk_rows){ .row = rows, .count = count });
}

static bool needs_handlers(const struct tmk_worker *worker)
{
	return worker->job->pass->needs.parts & TMK_ROW_HANDLER;
}

/* Returns how many pass the filter. */
static size_t complete_rows(struct tmk_worker *worker, struct tmk_row *rows,
			    size_t count)
{
	if (needs_handlers(worker))
		tmk_handlers_find(&worker->handlers, rows, count);
	count = tmk_tally_rows(&worker->tally, &worker->job->query->filter,
			       rows, count);
	tmk_name_rows(&worker->naming, rows, count);
	return count;
}

static int deliver_rows(struct tmk_worker *worker, const struct tmk_row *rows,
			size_t count)
{
	struct tmk_job *job = worker->job;

	add_rows(worker, rows, count);
	if (worker->bytes->len < MAX_PENDING_BYTES ||
	    (job->by_cpu &&
	     worker->bytes->len < MAX_PENDING_STREAMS / job->queue.threads))
		return 0;
	return tmk_queue_write(&job->queue, worker->item, worker->bytes);
}

/* A handler follows from all earlier rows, so only their taker can find it. */
static int take_relayed_rows(void *data, struct tmk_row *rows, size_t count)
{
	if (needs_handlers(data))
		count = complete_rows(data, rows, count);
	return deliver_rows(data, rows, count);
}

static int take_rows(void *data, struct tmk_row *rows, size_t count)
{
	struct tmk_worker *worker = data;

	if (!worker->batch || !needs_handlers(worker))
		count = complete_rows(worker, rows, count);
	return worker->batch ? tmk_relay_put(worker->batch, rows, count) :
			       deliver_rows(worker, rows, count);
}

static int add_sample(void *data, const struct tmk_event *event)
{
	struct tmk_owner_cursor *cursor = data;

	cursor->events[cursor->count++] = *event;
	return cursor->count == TMK_FLUSH_USUAL ?
		       tmk_owner_cursor_flush(cursor) :
		       0;
}

static int decode_samples(struct tmk_worker *worker,
			  const struct tmk_perf_segment *segment)
{
	const struct tmk_query *query = worker->job->query;
	bool by_member = !worker->job->pass->needs.joins_members ||
			 query->filter.events;
	bool needs_chains = worker->job->pass->needs.parts &
				    (TMK_ROW_CHAIN | TMK_ROW_TRACEPOINT) ||
			    query->sideband->lost_maps->len;

	g_ptr_array_set_size(worker->chains, 0);
	tmk_owner_cursor_restart(&worker->cursor, TMK_NO_ID);
	return tmk_perf_walk_samples(
		query->capture, segment, by_member,
		worker->job->pass->needs.parts & TMK_ROW_TRACEPOINT,
		needs_chains ? worker->chains : NULL, add_sample,
		&worker->cursor, worker->job->notes, &worker->err);
}

struct tmk_chunk tmk_chunk_of(const struct tmk_query *query,
			      const struct tmk_work *work,
			      struct tmk_notes *notes)
{
	const struct tmk_sideband *sideband = query->sideband;
	const struct tmk_clock *clock = &sideband->clock;
	u32 khz = query->session->options.min_core_mhz ?
			  (u32)query->session->options.min_core_mhz * 1000 :
			  sideband->min_core_khz;

	return (struct tmk_chunk){
		.stream = work->stream,
		.position = work->position,
		.size = work->size,
		.overlap = work->overlap,
		.before = work->before,
		.after = work->after,
		.continues = work->continues,
		.clock = clock->known && work->stamps_are_usable ? clock : NULL,
		.min_core_khz = khz ?: DEFAULT_MIN_CORE_KHZ,
		.switch_ip = query->evidence.rule.switch_ip,
		.ignores_context = query->session->ignore & TMK_IGNORE_CONTEXT,
		.notes = notes,
	};
}

int tmk_chunk_read(struct tmk_chunk *chunk, GByteArray *buffer,
		   struct tmk_error *err)
{
	size_t size = chunk->size + chunk->overlap;

	g_byte_array_set_size(buffer, size + TMK_CHUNK_SLACK);
	memset(buffer->data + size, 0, TMK_CHUNK_SLACK);
	chunk->data = buffer->data;
	return tmk_stream_read(chunk->stream, chunk->position, buffer->data,
			       size, err);
}

static struct tmk_chunk describe_chunk(const struct tmk_job *job,
				       const struct tmk_work *work)
{
	struct tmk_chunk chunk = tmk_chunk_of(job->query, work, job->notes);
	const struct tmk_needs *needs = &job->pass->needs;

	if (needs->grain < TMK_GRAIN_FUNCTION)
		chunk.sums = needs->grain == TMK_GRAIN_TASK_SUMS ?
				     TMK_SUMS_BY_TASK :
				     TMK_SUMS_BY_FUNCTION;
	chunk.sums_samples = needs->sums_samples;
	chunk.filter = &job->query->filter;
	chunk.by_call = needs->grain >= TMK_GRAIN_CALL;
	chunk.by_inlined = needs->grain == TMK_GRAIN_INLINED;
	chunk.by_block = needs->grain >= TMK_GRAIN_BLOCK;
	return chunk;
}

static int decode_chunk(struct tmk_worker *worker, const struct tmk_work *work)
{
	struct tmk_chunk chunk = describe_chunk(worker->job, work);
	int ret = tmk_chunk_read(&chunk, worker->trace, &worker->err);

	if (ret)
		return ret;
	tmk_owner_cursor_restart(&worker->cursor, work->stream->tid);
	return tmk_source(work->stream->unit->source)
		->decode(&chunk, &worker->cursor);
}

static const struct tmk_work *work_at(const struct tmk_job *job, u32 index)
{
	return &g_array_index(job->query->plan, struct tmk_work, index);
}

static int decode(struct tmk_worker *worker, const struct tmk_work *work)
{
	int ret = work->samples ? decode_samples(worker, work->samples) :
				  decode_chunk(worker, work);

	return ret ?: tmk_owner_cursor_flush(&worker->cursor);
}

static int run_work(struct tmk_worker *worker, u32 index)
{
	struct tmk_relay *relay = worker->job->relay;
	const struct tmk_work *work = work_at(worker->job, index);
	struct tmk_batch *batch =
		relay ? tmk_relay_reach(relay, worker->item, index) : NULL;

	if (!work->samples) {
		if (!work->continues)
			tmk_handlers_gap(&worker->handlers);
		worker->after_gap |= !work->continues;
	}
	return batch ? tmk_relay_take(batch, take_relayed_rows, worker,
				      &worker->err) :
		       decode(worker, work);
}

static int run_item(struct tmk_worker *worker)
{
	struct tmk_job *job = worker->job;
	const u32 *bounds = &g_array_index(job->items, u32, worker->item);
	int ret = 0;

	for (u32 i = bounds[0]; !ret && i < bounds[1]; i++) {
		ret = run_work(worker, i) ?:
			      tmk_query_check(job->query, &worker->err);
		tmk_queue_count(&job->queue);
	}
	pass_on(worker, (struct tmk_rows){ .row = worker->cursor.rows,
					   .is_end = true });
	return ret ?: tmk_queue_write(&job->queue, worker->item, worker->bytes);
}

static void help(struct tmk_worker *worker)
{
	u32 index;

	while ((worker->batch = tmk_relay_claim(worker->job->relay, &index)))
		tmk_relay_end(worker->batch,
			      decode(worker, work_at(worker->job, index)),
			      &worker->err);
}

void tmk_worker_run(struct tmk_worker *worker)
{
	struct tmk_queue *queue = &worker->job->queue;
	struct tmk_relay *relay = worker->job->relay;

	while (tmk_queue_take(queue, &worker->item)) {
		int ret = run_item(worker);

		if (ret)
			tmk_queue_fail(queue, ret, &worker->err);
		if (ret && relay)
			tmk_relay_stop(relay);
		tmk_queue_done(queue, worker->item);
	}
	if (relay)
		help(worker);
}

struct tmk_worker *tmk_worker_create(struct tmk_job *job, size_t index)
{
	struct tmk_worker *worker = g_new(struct tmk_worker, 1);
	struct tmk_images *images = &job->query->images;
	const struct tmk_pass *pass = job->pass;

	*worker = (struct tmk_worker){
		.job = job,
		.trace = g_byte_array_new(),
		.naming = { job->pass->needs.parts, images, job->cores,
			    tmk_locator_create(images, index >= LARGE_CACHES),
			    NULL },
		.chains = tmk_ptr_array_new(g_free),
		.bytes = g_string_new(NULL),
	};
	worker->naming.namer = tmk_namer_create(images, worker->naming.locator);
	worker->part = pass->start ?
			       pass->start(pass->data, worker->naming.namer) :
			       pass->data;
	tmk_handlers_init(&worker->handlers, &job->query->evidence);
	tmk_owner_cursor_init(&worker->cursor, &job->query->evidence,
			      worker->naming.locator, take_rows, worker);
	worker->cursor.attributor.wants_methods = job->pass->needs.parts &
						  TMK_ROW_METHODS;
	return worker;
}

static void add_tally(struct tmk_tally *sum, const struct tmk_tally *part)
{
	for (int i = 0; i < TMK_CONFIDENCES; i++)
		sum->rows[i] += part->rows[i];
	sum->contested += part->contested;
	sum->mistimed += part->mistimed;
	sum->resyncs += part->resyncs;
	sum->lacked_code |= part->lacked_code;
	tmk_filter_stats_add(&sum->filtered, &part->filtered);
}

void tmk_worker_finish(struct tmk_worker *worker)
{
	const struct tmk_pass *pass = worker->job->pass;

	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		worker->tally.resyncs +=
			worker->cursor.attributor.matchers[origin].resyncs;
	if (!pass->is_preview)
		add_tally(&worker->job->query->tally, &worker->tally);
	if (pass->finish)
		pass->finish(pass->data, worker->part);

	tmk_owner_cursor_deinit(&worker->cursor);
	tmk_handlers_deinit(&worker->handlers);
	tmk_namer_destroy(worker->naming.namer);
	tmk_locator_destroy(worker->naming.locator);
	g_ptr_array_unref(worker->chains);
	g_byte_array_unref(worker->trace);
	g_string_free(worker->bytes, TRUE);
	g_free(worker);
}
