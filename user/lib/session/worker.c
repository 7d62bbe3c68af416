// SPDX-License-Identifier: GPL-2.0-only
#include "session/worker.h"

#include "attrib/lookahead.h"
#include "capture/perf_samples.h"
#include "decode/source.h"
#include "symbols/locator.h"

/* A thread that is ahead of the others waits once it has this much to write. */
#define MAX_PENDING_BYTES (4 << 20)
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
	struct tmk_locator *locator;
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
	u32 pid = TMK_NO_ID;

	if (next->mode == TMK_MODE_USER || next->mode == TMK_MODE_FIRMWARE)
		pid = tmk_lookahead_pid(&worker->lookahead, batch->events,
					batch->count, next);
	return tmk_locate(worker->locator, next, pid);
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

		if (tmk_event_is_flow(e) &&
		    (e->has & (TMK_HAS_IP | TMK_HAS_INSTRUCTIONS)) ==
			    TMK_HAS_IP)
			troubles->lacked_code |= BIT(e->mode);
		troubles->mistimed += !!(e->has & TMK_IS_MISTIMED);
		if (row->who.confidence == TMK_EXACT)
			continue;
		exact--;
		worker->summary.rows[row->who.confidence] +=
			!(e->has & TMK_IS_ONLY_CYCLES);
		troubles->contested += row->who.contested;
	}
	worker->summary.rows[TMK_EXACT] += exact;
}

static void locate(struct tmk_worker *worker, struct tmk_row *row)
{
	const struct tmk_event *e = row->event;
	u32 pid = row->who.owner.pid;

	row->location = (struct tmk_location){};
	row->line = NULL;
	if (!(e->has & TMK_HAS_IP))
		return;
	row->location = tmk_locate(worker->locator, e, pid)->location;
	if (worker->job->output->wants & TMK_WANTS_LINES)
		row->line = tmk_locate_line(worker->locator, e, pid);
}

/* Sorted by mode, so that the CPU can predict the path and overlap the misses. */
static void locate_all(struct tmk_worker *worker, size_t count)
{
	struct tmk_row *sorted[TMK_BATCH_STEP];

	for (size_t done = 0, size; done < count; done += size) {
		size_t front = 0;

		size = MIN(count - done, ARRAY_SIZE(sorted));
		for (size_t i = 0; i < size; i++) {
			struct tmk_row *row = &worker->rows[done + i];

			sorted[front] = row;
			sorted[size - 1 - (i - front)] = row;
			front += row->event->mode == TMK_MODE_KERNEL;
		}
		for (size_t i = 0; i < size; i++)
			if (sorted[i]->event->has & TMK_HAS_IP)
				tmk_locator_prefetch(worker->locator,
						     sorted[i]->event,
						     sorted[i]->who.owner.pid);
		for (size_t i = 0; i < size; i++)
			locate(worker, sorted[i]);
	}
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
	count = tmk_filter_apply(&job->session->filter, worker->rows, count,
				 &worker->filtered);
	count_rows(worker, count);
	if (job->output->wants & TMK_WANTS_LOCATIONS)
		locate_all(worker, count);
	if (job->output->ops->add)
		job->output->ops->add(worker->part, worker->rows, count,
				      worker->bytes);

	if (worker->bytes->len < MAX_PENDING_BYTES)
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

	tmk_attributor_restart(&worker->attributor, TMK_NO_ID);
	return tmk_perf_for_each_sample(session->capture, segment, by_member,
					add_sample, &worker->batch,
					&worker->err);
}

static struct tmk_chunk describe_chunk(const struct tmk_job *job,
				       const struct tmk_work *work)
{
	const struct tmk_session *session = job->session;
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
		.by_block = job->output->wants & TMK_WANTS_BLOCKS,
		.skips_details = !(job->output->wants & TMK_WANTS_DETAILS),
		.ignores_context = session->options->ignore &
				   TMK_IGNORE_CONTEXT,
		.notes = session->notes,
	};
}

static int decode_chunk(struct tmk_worker *worker, const struct tmk_work *work)
{
	const struct tmk_job *job = worker->job;
	struct tmk_chunk chunk = describe_chunk(job, work);
	size_t size = work->size + work->overlap;
	int ret;

	g_byte_array_set_size(worker->trace, size + TMK_CHUNK_SLACK);
	memset(worker->trace->data + size, 0, TMK_CHUNK_SLACK);
	chunk.data = worker->trace->data;
	ret = tmk_stream_read(work->stream, work->position, worker->trace->data,
			      size, &worker->err);
	if (ret)
		return ret;
	if (!work->continues && job->output->ops->gap)
		job->output->ops->gap(worker->part);
	tmk_attributor_restart(&worker->attributor, work->stream->tid);
	tmk_lookahead_reset(&worker->lookahead, &worker->attributor,
			    worker->rows);
	return tmk_source(work->stream->unit->source)
		->decode(&chunk, &worker->batch);
}

void tmk_worker_run(struct tmk_worker *worker)
{
	struct tmk_queue *queue = &worker->job->queue;

	while (tmk_queue_take(queue, &worker->item)) {
		const struct tmk_work *work = &g_array_index(
			worker->job->plan, struct tmk_work, worker->item);
		int ret = work->samples ?
				  decode_samples(worker, work->samples) :
				  decode_chunk(worker, work);

		ret = ret ?: flush(&worker->batch);
		ret = ret   ?:
			      tmk_notes_check(worker->job->session->notes,
					      &worker->err);
		ret = ret   ?:
			      tmk_queue_write(queue, worker->item,
					      worker->bytes);
		if (ret)
			tmk_queue_fail(queue, ret, &worker->err);
		tmk_queue_done(queue, worker->item);
	}
}

struct tmk_worker *tmk_worker_create(struct tmk_job *job)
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
		.locator = tmk_locator_create(job->images),
		.part = job->output->ops->create_part ?
				job->output->ops->create_part(job->output) :
				job->output,
		.bytes = g_string_new(NULL),
	};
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

	for (int id = 0; id < TMK_SOURCES; id++)
		if (worker->batch.cache[id])
			tmk_source(id)->free_cache(worker->batch.cache[id]);
	tmk_attributor_deinit(&worker->attributor);
	tmk_locator_destroy(worker->locator);
	g_byte_array_unref(worker->trace);
	g_string_free(worker->bytes, TRUE);
	g_free(worker->batch.events);
	g_free(worker->rows);
	g_free(worker);
}
