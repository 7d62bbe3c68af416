// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/worker.h"

#include "attrib/attribute.h"
#include "capture/perf_reading.h"
#include "capture/perf_sample.h"
#include "image/locator.h"
#include "source/source.h"

/* A thread that is ahead of its turn waits once it has this much to write. */
#define MAX_PENDING_BYTES (4 << 20)

struct tmk_worker {
	struct tmk_batch batch;
	struct tmk_job *job;
	size_t item;
	GByteArray *trace;
	struct tmk_reading reading;
	struct tmk_attributor attributor;
	/* Runs ahead of the attributor, to find whose code to read. */
	struct tmk_attributor scout;
	size_t scouted;
	u32 sure_pid; /* its last answer, if that was exact */
	size_t checked; /* no switch lies between that and this event */
	u32 lacked_code;
	struct tmk_locator *locator;
	void *part;
	GString *bytes;
	struct tmk_summary summary;
	struct tmk_filter_tally filtered;
	u64 contested;
	u64 mistimed;
	struct tmk_error err;
};

static void reset_scout(struct tmk_worker *worker)
{
	worker->scout = worker->attributor;
	worker->scouted = 0;
	worker->sure_pid = TMK_NO_ID;
}

static void catch_up(struct tmk_worker *worker)
{
	const struct tmk_batch *batch = &worker->batch;

	tmk_attribute(&worker->scout, batch->events + worker->scouted,
		      batch->count - worker->scouted);
	worker->scouted = batch->count;
}

/* The process that runs @next, as far as the events before it tell. */
static u32 scout_pid(struct tmk_worker *worker, const struct tmk_event *next)
{
	const struct tmk_batch *batch = &worker->batch;
	bool same = worker->sure_pid != TMK_NO_ID &&
		    next->link == TMK_LINK_SAME;
	struct tmk_attributor probe;
	struct tmk_event event;

	for (; same && worker->checked < batch->count; worker->checked++)
		same = batch->events[worker->checked].link == TMK_LINK_SAME;
	if (same)
		return worker->sure_pid;

	catch_up(worker);
	worker->checked = batch->count;
	probe = worker->scout;
	event = *next;
	event.has |= TMK_HAS_IP;
	tmk_attribute(&probe, &event, 1);
	worker->sure_pid = event.confidence == TMK_EXACT ? event.owner.pid :
							   TMK_NO_ID;
	return event.owner.pid;
}

static const struct tmk_code *find_code(struct tmk_batch *batch,
					const struct tmk_event *next)
{
	struct tmk_worker *worker = (struct tmk_worker *)batch;
	struct tmk_event event;

	if (next->mode == TMK_MODE_USER || next->mode == TMK_MODE_FIRMWARE) {
		event = *next;
		event.owner.pid = scout_pid(worker, next);
		return tmk_locate(worker->locator, &event);
	}
	return tmk_locate(worker->locator, next);
}

static void anchor(struct tmk_batch *batch, struct tmk_event *moment)
{
	struct tmk_worker *worker = (struct tmk_worker *)batch;

	tmk_attribute(&worker->attributor, moment, 1);
	reset_scout(worker);
}

static void count_rows(struct tmk_worker *worker,
		       const struct tmk_event *events, size_t count)
{
	u64 exact = count;

	for (const struct tmk_event *e = events; e < events + count; e++) {
		if (e->source != TMK_SOURCE_SPE &&
		    e->source != TMK_SOURCE_SAMPLE &&
		    (e->has & (TMK_HAS_IP | TMK_HAS_INSTRUCTIONS)) ==
			    TMK_HAS_IP)
			worker->lacked_code |= BIT(e->mode);
		worker->mistimed += !!(e->has & TMK_IS_MISTIMED);
		if (e->confidence == TMK_EXACT)
			continue;
		exact--;
		worker->summary.rows[e->confidence] +=
			!(e->has & TMK_IS_ONLY_CYCLES);
		worker->contested += !!(e->has & TMK_IS_CONTESTED);
	}
	worker->summary.rows[TMK_EXACT] += exact;
}

static void locate(struct tmk_worker *worker, struct tmk_event *e)
{
	bool has_ip = e->has & TMK_HAS_IP;

	e->location = has_ip ? tmk_locate(worker->locator, e)->location :
			       (struct tmk_location){};
	e->line = has_ip && worker->job->output->wants_lines ?
			  tmk_locate_line(worker->locator, e) :
			  NULL;
}

/* Sorted by mode, so that the CPU can foresee the path and overlap the misses. */
static void locate_all(struct tmk_worker *worker, struct tmk_event *events,
		       size_t count)
{
	struct tmk_event *sorted[TMK_BATCH_STEP];

	for (size_t done = 0, size; done < count; done += size) {
		size_t front = 0;

		size = MIN(count - done, ARRAY_SIZE(sorted));
		for (size_t i = 0; i < size; i++) {
			struct tmk_event *e = &events[done + i];

			sorted[front] = e;
			sorted[size - 1 - (i - front)] = e;
			front += e->mode == TMK_MODE_KERNEL;
		}
		for (size_t i = 0; i < size; i++)
			if (sorted[i]->has & TMK_HAS_IP)
				tmk_locator_prefetch(worker->locator,
						     sorted[i]);
		for (size_t i = 0; i < size; i++)
			locate(worker, sorted[i]);
	}
}

/* One later stamp can settle all the unbroken flow before it. */
static bool awaits_stamp(struct tmk_worker *worker,
			 const struct tmk_event *last)
{
	if (last->link == TMK_LINK_NONE)
		return false;
	catch_up(worker);
	return last->confidence == TMK_AMBIGUOUS;
}

static bool is_ripe(struct tmk_batch *batch)
{
	struct tmk_worker *worker = (struct tmk_worker *)batch;
	const struct tmk_event *last = &batch->events[batch->count - 1];

	if (tmk_attributor_may_pause(&worker->attributor, last) ||
	    (batch->count >= TMK_BATCH_SIZE && !awaits_stamp(worker, last)))
		return true;
	batch->due = MIN(batch->count + TMK_BATCH_STEP, TMK_BATCH_LIMIT);
	return false;
}

static int flush(struct tmk_batch *batch)
{
	struct tmk_worker *worker = (struct tmk_worker *)batch;
	struct tmk_event *events = batch->events;
	struct tmk_job *job = worker->job;
	size_t count = batch->count;

	batch->count = 0;
	batch->due = TMK_BATCH_STEP;
	tmk_attribute(&worker->attributor, events, count);
	reset_scout(worker);
	count = tmk_filter_apply(&job->filter, events, count,
				 &worker->filtered);
	count_rows(worker, events, count);
	if (job->output->wants_locations)
		locate_all(worker, events, count);
	job->output->ops->add(worker->part, events, count, worker->bytes);
	if (worker->bytes->len < MAX_PENDING_BYTES)
		return 0;
	return tmk_queue_write(&job->queue, worker->item, worker->bytes);
}

static int add_event(struct tmk_batch *batch, const struct tmk_event *event)
{
	batch->events[batch->count++] = *event;
	return batch->count == TMK_BATCH_SIZE ? flush(batch) : 0;
}

/* As in perf, each member of a group weighs what it counted since the last read. */
static int add_members(struct tmk_worker *worker, GHashTable *values,
		       struct tmk_event *event)
{
	const struct tmk_perf_file *perf = worker->job->capture->perf;
	struct tmk_reading *reading = &worker->reading;
	int ret = 0;

	tmk_reading_subtract(reading, perf, event->owner.tid, values, NULL);
	event->has |= TMK_HAS_PERIOD;
	for (size_t i = 0; !ret && i < reading->ids->len; i++) {
		const struct tmk_perf_event *member = tmk_perf_event_by_id(
			perf, g_array_index(reading->ids, u64, i));

		event->period = g_array_index(reading->values, u64, i);
		if (!member || !event->period)
			continue;
		event->name = member->name;
		ret = add_event(&worker->batch, event);
	}
	return ret;
}

static int add_sample(struct tmk_worker *worker,
		      const struct tmk_perf_segment *segment,
		      const struct tmk_perf_record *record)
{
	const struct tmk_job *job = worker->job;
	const struct tmk_capture *capture = job->capture;
	struct tmk_perf_sample sample;
	struct tmk_event event;

	if (!tmk_perf_parse_sample(capture->perf, record, &sample)) {
		tmk_note_damage(capture->notes,
				"%s: the sample at byte %" PRIu64 " is damaged",
				segment->file->name, record->offset);
		return 0;
	}
	tmk_perf_sample_to_event(record, &sample, &event);
	if (sample.cgroup)
		event.cgroup =
			g_hash_table_lookup(capture->perf->cgroups,
					    GSIZE_TO_POINTER(sample.cgroup));
	if (capture->sideband.perf_times_unusable)
		event.has &= ~TMK_HAS_BOUNDS;
	if (!(event.has & TMK_HAS_BOUNDS))
		event.latest = TMK_TIME_MAX;
	if (segment->values &&
	    (!job->output->wants_records || job->filter.events) &&
	    tmk_reading_parse(&worker->reading, &sample))
		return add_members(worker, segment->values, &event);
	return add_event(&worker->batch, &event);
}

static int decode_samples(struct tmk_worker *worker,
			  const struct tmk_perf_segment *segment)
{
	struct tmk_perf_reader reader;
	struct tmk_perf_record record;
	int ret;

	tmk_attributor_restart(&worker->attributor, TMK_NO_ID);
	tmk_perf_reader_init(&reader, segment);
	while ((ret = tmk_perf_reader_next(&reader, &record, &worker->err)) >
	       0) {
		ret = record.type == PERF_RECORD_SAMPLE ?
			      add_sample(worker, segment, &record) :
			      0;
		if (ret)
			break;
	}
	tmk_perf_reader_deinit(&reader);
	return ret;
}

static int decode_chunk(struct tmk_worker *worker, const struct tmk_work *work)
{
	const struct tmk_job *job = worker->job;
	const struct tmk_clock *clock = &job->capture->sideband.clock;
	size_t size = work->size + work->overlap;
	struct tmk_chunk chunk = {
		.stream = work->stream,
		.position = work->position,
		.size = work->size,
		.overlap = work->overlap,
		.before = work->before,
		.after = work->after,
		.continues = work->continues,
		.clock = clock->known && work->stamps_are_usable ? clock : NULL,
		.min_core_khz = job->min_core_khz,
		.switch_ip = job->evidence.rule.switch_ip,
		.by_block = job->output->wants_blocks,
		.skips_details = job->output->skips_details,
		.notes = job->capture->notes,
	};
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
	reset_scout(worker);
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
			      tmk_notes_check(worker->job->capture->notes,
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
		.batch.is_ripe = is_ripe,
		.batch.find_code = find_code,
		.batch.anchor = anchor,
		.job = job,
		.trace = g_byte_array_new(),
		.locator = tmk_locator_create(&job->images),
		.part = job->output->ops->create_part(job->output),
		.bytes = g_string_new(NULL),
	};
	tmk_reading_init(&worker->reading);
	tmk_attributor_init(&worker->attributor, &job->evidence,
			    job->output->wants_opinions);
	worker->attributor.ignores_context = job->options->ignore &
					     TMK_IGNORE_CONTEXT;
	return worker;
}

void tmk_worker_finish(struct tmk_worker *worker)
{
	struct tmk_job *job = worker->job;

	for (int i = 0; i < TMK_CONFIDENCES; i++)
		job->summary.rows[i] += worker->summary.rows[i];
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		job->slips += worker->attributor.judges[origin].slips;
	tmk_filter_tally_add(&job->filtered, &worker->filtered);
	job->contested += worker->contested;
	job->mistimed += worker->mistimed;
	job->lacked_code |= worker->lacked_code;
	for (int id = 0; id < TMK_SOURCES; id++)
		if (worker->batch.cache[id])
			tmk_source(id)->free_cache(worker->batch.cache[id]);
	job->output->ops->finish_part(job->output, worker->part);

	tmk_attributor_deinit(&worker->attributor);
	tmk_locator_destroy(worker->locator);
	tmk_reading_deinit(&worker->reading);
	g_byte_array_unref(worker->trace);
	g_string_free(worker->bytes, TRUE);
	g_free(worker->batch.events);
	g_free(worker);
}
