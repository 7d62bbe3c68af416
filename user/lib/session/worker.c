// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/handler.h"
#include "session/naming.h"
#include "session/worker.h"

#include "attrib/lookahead.h"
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
	struct tmk_batch batch;
	struct tmk_job *job;
	size_t item;

	GByteArray *trace;
	struct tmk_row *rows; /* one for each event of the batch */
	struct tmk_attributor attributor;
	struct tmk_lookahead lookahead;
	struct tmk_handlers handlers;
	struct tmk_naming naming;
	GPtrArray *chains; /* of the samples in its piece of work */
	void *part;
	GString *bytes;

	struct tmk_summary summary;
	struct tmk_filter_stats filtered;
	struct tmk_troubles troubles;
	struct tmk_error err;
};

static void attribute(struct tmk_worker *worker, const struct tmk_event *events,
		      size_t count)
{
	tmk_attribute(&worker->attributor, events, count, worker->rows);
	tmk_lookahead_reset(&worker->lookahead, &worker->attributor,
			    worker->rows);
}

static const struct tmk_code *find_code(struct tmk_batch *batch,
					const struct tmk_event *next)
{
	struct tmk_worker *worker = (struct tmk_worker *)batch;
	u32 pids[TMK_LOOKAHEAD_PIDS];
	size_t count;

	if (next->mode != TMK_MODE_USER && next->mode != TMK_MODE_FIRMWARE)
		return tmk_locate(worker->naming.locator, next, TMK_NO_ID);
	count = tmk_lookahead_pids(&worker->lookahead, batch->events,
				   batch->count, next, pids);
	return tmk_locate_in_any(worker->naming.locator, next, pids, count);
}

static void anchor(struct tmk_batch *batch, const struct tmk_event *moment)
{
	attribute((struct tmk_worker *)batch, moment, 1);
}

static void count_rows(struct tmk_worker *worker, size_t count)
{
	struct tmk_troubles *troubles = &worker->troubles;
	u64 exact = count;

	for (const struct tmk_row *row = worker->rows; count--; row++) {
		const struct tmk_event *e = row->event;
		u32 joined = tmk_event_is_flow(e) ? e->block.joined : 0;

		exact += joined;
		if (tmk_event_is_flow(e) &&
		    (e->has & (TMK_HAS_IP | TMK_HAS_INSTRUCTIONS)) ==
			    TMK_HAS_IP)
			troubles->lacked_code |= BIT(e->mode);
		troubles->mistimed += e->has & TMK_IS_MISTIMED ? 1 + joined : 0;
		if (row->who.confidence == TMK_EXACT)
			continue;
		exact -= 1 + joined;
		worker->summary.rows[row->who.confidence] +=
			!(e->has & TMK_IS_ONLY_CYCLES) + joined;
		troubles->contested += row->who.contested ? 1 + joined : 0;
	}
	worker->summary.rows[TMK_EXACT] += exact;
}

static void add_row(void *data, const struct tmk_row *row)
{
	struct tmk_worker *worker = data;

	worker->job->output->ops->add(worker->part, row, 1, worker->bytes);
}

static void add_rows(struct tmk_worker *worker, size_t count)
{
	const struct tmk_output *output = worker->job->output;

	if (output->wants & TMK_WANTS_INSTRUCTIONS && count &&
	    tmk_event_is_flow(worker->rows->event))
		for (size_t i = 0; i < count; i++)
			tmk_split_block(&worker->naming, &worker->rows[i],
					add_row, worker);
	else if (output->ops->add)
		output->ops->add(worker->part, worker->rows, count,
				 worker->bytes);
}

static bool can_flush(struct tmk_batch *batch)
{
	struct tmk_worker *worker = (struct tmk_worker *)batch;

	if (tmk_attributor_may_pause(&worker->attributor,
				     &batch->events[batch->count - 1]) ||
	    (batch->count >= TMK_BATCH_SIZE &&
	     !tmk_lookahead_awaits_stamp(&worker->lookahead, batch->events,
					 batch->count)))
		return true;
	batch->due = MIN(batch->count + TMK_BATCH_STEP, TMK_BATCH_LIMIT);
	return false;
}

static int flush(struct tmk_batch *batch)
{
	struct tmk_worker *worker = (struct tmk_worker *)batch;
	struct tmk_job *job = worker->job;
	size_t count = batch->count;

	batch->count = 0;
	batch->due = TMK_BATCH_STEP;
	attribute(worker, batch->events, count);
	if (job->output->wants & TMK_WANTS_HANDLERS)
		tmk_handlers_find(&worker->handlers, worker->rows, count);
	count = tmk_filter_apply(&job->session->filter, worker->rows, count,
				 &worker->filtered);
	count_rows(worker, count);
	tmk_name_rows(&worker->naming, worker->rows, count);
	add_rows(worker, count);

	if (worker->bytes->len < MAX_PENDING_BYTES ||
	    (job->output->wants & TMK_WANTS_STREAMS &&
	     worker->bytes->len < MAX_PENDING_STREAMS / job->queue.threads))
		return 0;
	return tmk_queue_write(&job->queue, worker->item, worker->bytes);
}

static int add_sample(void *data, const struct tmk_event *event)
{
	struct tmk_batch *batch = data;

	batch->events[batch->count++] = *event;
	return batch->count == TMK_BATCH_SIZE ? flush(batch) : 0;
}

static int decode_samples(struct tmk_worker *worker,
			  const struct tmk_perf_segment *segment)
{
	const struct tmk_session *session = worker->job->session;
	bool by_member = !(worker->job->output->wants & TMK_WANTS_RECORDS) ||
			 session->filter.events;
	bool needs_chains = worker->job->output->wants & TMK_WANTS_CHAINS ||
			    session->capture->sideband.lost_maps->len;

	g_ptr_array_set_size(worker->chains, 0);
	tmk_attributor_restart(&worker->attributor, TMK_NO_ID);
	return tmk_perf_walk_samples(
		session->capture, segment, by_member,
		worker->job->output->wants & TMK_WANTS_FIELDS,
		needs_chains ? worker->chains : NULL, add_sample,
		&worker->batch, worker->job->notes, &worker->err);
}

struct tmk_chunk tmk_chunk_of(const struct tmk_session *session,
			      const struct tmk_work *work,
			      struct tmk_notes *notes)
{
	const struct tmk_sideband *sideband = &session->capture->sideband;
	const struct tmk_clock *clock = &sideband->clock;
	u32 khz = session->options->min_core_mhz ?
			  (u32)session->options->min_core_mhz * 1000 :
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
		.switch_ip = session->evidence.rule.switch_ip,
		.ignores_context = session->options->ignore &
				   TMK_IGNORE_CONTEXT,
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

void tmk_batch_deinit(struct tmk_batch *batch)
{
	for (int id = 0; id < TMK_SOURCES; id++)
		if (batch->cache[id])
			tmk_source(id)->free_cache(batch->cache[id]);
	g_free(batch->events);
}

static struct tmk_chunk describe_chunk(const struct tmk_job *job,
				       const struct tmk_work *work)
{
	struct tmk_chunk chunk = tmk_chunk_of(job->session, work, job->notes);
	u32 wants = job->output->wants;

	chunk.joins = wants & TMK_WANTS_SUMS;
	chunk.by_call = wants & (TMK_WANTS_CALLS | TMK_WANTS_BLOCKS);
	chunk.by_inlined = wants & TMK_WANTS_INLINED;
	chunk.by_block = wants & TMK_WANTS_BLOCKS;
	chunk.skips_details = !(wants & TMK_WANTS_DETAILS);
	return chunk;
}

static int decode_chunk(struct tmk_worker *worker, const struct tmk_work *work)
{
	const struct tmk_job *job = worker->job;
	struct tmk_chunk chunk = describe_chunk(job, work);
	int ret = tmk_chunk_read(&chunk, worker->trace, &worker->err);

	if (ret)
		return ret;
	worker->batch.is_interrupted &= work->continues;
	if (!work->continues)
		tmk_handlers_gap(&worker->handlers);
	if (!work->continues && job->output->ops->gap)
		job->output->ops->gap(worker->part);
	tmk_attributor_restart(&worker->attributor, work->stream->tid);
	tmk_lookahead_reset(&worker->lookahead, &worker->attributor,
			    worker->rows);
	return tmk_source(work->stream->unit->source)
		->decode(&chunk, &worker->batch);
}

static int run_item(struct tmk_worker *worker)
{
	struct tmk_job *job = worker->job;
	const u32 *bounds = &g_array_index(job->items, u32, worker->item);
	int ret = 0;

	worker->batch.is_interrupted = false;
	for (u32 i = bounds[0]; !ret && i < bounds[1]; i++) {
		const struct tmk_work *work =
			&g_array_index(job->plan, struct tmk_work, i);

		ret = work->samples ? decode_samples(worker, work->samples) :
				      decode_chunk(worker, work);
		ret = ret ?: flush(&worker->batch);
		ret = ret ?: tmk_notes_check(job->session->notes, &worker->err);
		tmk_queue_count(&job->queue);
	}
	if (job->output->ops->end_stream)
		job->output->ops->end_stream(worker->part, worker->bytes);
	return ret ?: tmk_queue_write(&job->queue, worker->item, worker->bytes);
}

void tmk_worker_run(struct tmk_worker *worker)
{
	struct tmk_queue *queue = &worker->job->queue;

	while (tmk_queue_take(queue, &worker->item)) {
		int ret = run_item(worker);

		if (ret)
			tmk_queue_fail(queue, ret, &worker->err);
		tmk_queue_done(queue, worker->item);
	}
}

struct tmk_worker *tmk_worker_create(struct tmk_job *job, size_t index)
{
	struct tmk_worker *worker = g_new(struct tmk_worker, 1);

	*worker = (struct tmk_worker){
		.batch.events = g_new0(struct tmk_event, TMK_BATCH_LIMIT),
		.batch.flush = flush,
		.batch.due = TMK_BATCH_STEP,
		.batch.can_flush = can_flush,
		.batch.find_code = find_code,
		.batch.anchor = anchor,
		.job = job,
		.trace = g_byte_array_new(),
		.rows = g_new0(struct tmk_row, TMK_BATCH_LIMIT),
		.naming = { job->output->wants, job->images, job->cores,
			    tmk_locator_create(job->images,
					       index >= LARGE_CACHES),
			    NULL },
		.chains = tmk_ptr_array_new(g_free),
		.bytes = g_string_new(NULL),
	};
	worker->naming.namer =
		tmk_namer_create(job->images, worker->naming.locator);
	worker->part = job->output->ops->create_part ?
			       job->output->ops->create_part(
				       job->output, worker->naming.namer) :
			       job->output;
	tmk_handlers_init(&worker->handlers, &job->session->evidence);
	tmk_attributor_init(&worker->attributor, &job->session->evidence,
			    job->output->wants & TMK_WANTS_METHODS);
	return worker;
}

void tmk_worker_finish(struct tmk_worker *worker)
{
	struct tmk_job *job = worker->job;
	struct tmk_troubles *troubles = &job->troubles;

	for (int i = 0; i < TMK_CONFIDENCES; i++)
		job->summary.rows[i] += worker->summary.rows[i];
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		troubles->resyncs +=
			worker->attributor.matchers[origin].resyncs;
	troubles->contested += worker->troubles.contested;
	troubles->mistimed += worker->troubles.mistimed;
	troubles->lacked_code |= worker->troubles.lacked_code;
	tmk_filter_stats_add(&job->session->filtered, &worker->filtered);
	if (job->output->ops->finish_part)
		job->output->ops->finish_part(job->output, worker->part);

	tmk_batch_deinit(&worker->batch);
	tmk_attributor_deinit(&worker->attributor);
	tmk_handlers_deinit(&worker->handlers);
	tmk_namer_destroy(worker->naming.namer);
	tmk_locator_destroy(worker->naming.locator);
	g_ptr_array_unref(worker->chains);
	g_byte_array_unref(worker->trace);
	g_string_free(worker->bytes, TRUE);
	g_free(worker->rows);
	g_free(worker);
}
