// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_scan.h"

#include "capture/perf_aux.h"
#include "capture/perf_chain.h"
#include "capture/perf_events.h"
#include "capture/perf_losses.h"
#include "capture/perf_reading.h"
#include "capture/perf_sideband.h"
#include "capture/perf_switches.h"
#include "capture/perf_tracing.h"
#include "capture/perf_zstd.h"

#define SAMPLE_SEGMENT_SIZE (256 << 10)
/*
 * The records kept in memory may exceed the file's bytes by this many. Only a
 * decompression bomb has more, as a real record takes some bytes even compressed.
 */
#define EVENT_ALLOWANCE (1 << 20)
/* The idle task runs no user code, but a late interrupt can make it seem so. */
#define MAX_IDLE_USER_SAMPLES 8

struct scan {
	struct tmk_capture *capture;
	struct tmk_perf_file *perf;
	struct tmk_perf_aux aux;
	struct tmk_perf_losses losses;
	struct tmk_perf_inflater inflater;
	const struct tmk_file *file;
	bool inside_compressed;
	u64 max_events;
	u64 first_time;
	struct tmk_reading reading;
	struct tmk_set *values;
	u64 idle_user_samples;
};

static bool read_time_conv(struct scan *scan, struct tmk_cursor body)
{
	struct tmk_clock *clock = &scan->perf->sideband->clock;
	u64 shift = tmk_take_u64(&body);
	u64 mult = tmk_take_u64(&body);
	u64 zero = tmk_take_u64(&body);
	u64 cycles, mask;
	bool has_zero, is_short;

	if (body.overrun)
		return false;
	cycles = tmk_take_u64(&body);
	mask = tmk_take_u64(&body);
	has_zero = tmk_take_uint(&body, 1);
	is_short = tmk_take_uint(&body, 1);
	if (has_zero || body.overrun)
		tmk_clock_set_perf(clock, shift, mult, zero);
	if (is_short)
		tmk_clock_set_short(clock, cycles, mask);
	return true;
}

static bool read_id_index(struct scan *scan, struct tmk_cursor body)
{
	struct tmk_perf_file *perf = scan->perf;
	u64 count = tmk_take_u64(&body);
	struct tmk_cursor entries =
		tmk_take_array(&body, count, 4 * sizeof(u64));
	/* Only a file with guests has a second table, of their pids and vCPUs. */
	struct tmk_cursor guests = body;

	while (entries.left) {
		u64 id = tmk_take_u64(&entries);
		struct tmk_perf_event *event = tmk_perf_event_by_id(perf, id);
		int cpu;

		tmk_take_u64(&entries); /* index */
		cpu = tmk_check_cpu(perf->notes, perf->name,
				    tmk_take_u64(&entries));
		if ((s32)tmk_take_u64(&entries) > 0) /* tid */
			g_hash_table_add(perf->task_bound_ids,
					 GSIZE_TO_POINTER(id));
		g_hash_table_insert(perf->cpus_by_id, GSIZE_TO_POINTER(id),
				    GINT_TO_POINTER(cpu));
		if (tmk_take_u64(&guests) && event)
			event->is_guest = true;
		tmk_take_u64(&guests);
		perf->sideband->events++;
	}
	return !body.overrun;
}

static int read_attr(struct scan *scan, struct tmk_cursor body,
		     struct tmk_error *err)
{
	struct perf_event_attr start;
	struct tmk_cursor attr;

	tmk_copy_padded(body, &start, sizeof(start));
	attr = tmk_take(&body, start.size ?: PERF_ATTR_SIZE_VER0);
	if (body.overrun)
		return tmk_fail(err, EBADMSG,
				"%s: the description of an event is damaged",
				scan->perf->name);
	return tmk_perf_add_event(scan->perf, attr, body, err);
}

static void locate_feature(struct scan *scan, u64 feature, u64 offset, u64 size)
{
	tmk_perf_locate_feature(scan->perf, feature,
				(struct tmk_log_range){ scan->file, offset,
							size });
}

static bool read_tracing_data(struct scan *scan,
			      const struct tmk_perf_record *record)
{
	u64 offset = record->payload_offset, size = record->payload_size;
	struct tmk_cursor body = record->body;
	g_autofree void *data = NULL;
	struct tmk_error err;

	if (tmk_perf_holds_tracing_data(record)) {
		offset = record->body_offset + sizeof(u32);
		size = tmk_take(&body, tmk_take_u32(&body)).left;
	}
	locate_feature(scan, TMK_FEATURE_TRACING_DATA, offset, size);
	data = tmk_file_load(scan->file, offset, size, &err);
	if (data)
		tmk_perf_add_tracing_data(scan->perf, tmk_cursor(data, size));
	return data;
}

static bool read_tool_record(struct scan *scan, struct tmk_perf_record *record)
{
	struct tmk_cursor body = record->body;
	u64 feature;

	switch (record->type) {
	case TMK_PERF_TRACING_DATA:
		return read_tracing_data(scan, record);
	case TMK_PERF_BUILD_ID:
		locate_feature(scan, TMK_FEATURE_BUILD_ID, record->offset,
			       record->payload_offset - record->offset);
		tmk_perf_add_build_id(scan->perf, record->misc, body);
		return true;
	case TMK_PERF_FEATURE:
		feature = tmk_take_u64(&body);
		locate_feature(scan, feature,
			       record->payload_offset - body.left, body.left);
		tmk_perf_add_feature(scan->perf, feature, body);
		return true;
	case TMK_PERF_ID_INDEX:
		return read_id_index(scan, body);
	case TMK_PERF_TIME_CONV:
		return read_time_conv(scan, body);
	case TMK_PERF_AUXTRACE_INFO:
		return tmk_perf_aux_add_info(&scan->aux, body);
	case TMK_PERF_AUXTRACE:
		return tmk_perf_aux_add_data(&scan->aux, scan->file, record);
	case TMK_PERF_AUXTRACE_ERROR:
		return tmk_perf_aux_add_error(&scan->aux, body);
	default:
		return true;
	}
}

static struct tmk_log_range range_of(const struct scan *scan,
				     const struct tmk_perf_record *record)
{
	return (struct tmk_log_range){ scan->file, record->offset,
				       record->payload_offset -
					       record->offset };
}

static void locate_switch(struct scan *scan,
			  const struct tmk_perf_record *record,
			  const struct tmk_perf_sample *trailer)
{
	struct tmk_log_range range = range_of(scan, record);
	struct tmk_sideband *sideband = scan->perf->sideband;
	struct tmk_sched_event event;

	if (!trailer->time || !tmk_perf_sched_event(record, trailer, &event))
		return;
	tmk_period_add(&sideband->perf_recorded, trailer->time);
	if (trailer->cpu == TMK_NO_CPU)
		tmk_switch_log_add(&sideband->unplaced_switches, 0, &event,
				   range);
	else
		tmk_switch_log_add(&sideband->switches[TMK_FROM_PERF],
				   trailer->cpu, &event, range);
	if (event.kind == TMK_SCHED_LOST && scan->perf->tracing)
		tmk_perf_locate_loss(scan->perf, trailer->cpu, &event, range);
}

static bool read_kernel_record(struct scan *scan,
			       struct tmk_perf_record *record)
{
	struct tmk_perf_sample trailer;
	bool is_sound;

	if (tmk_perf_is_from_guest(record))
		return true;
	if (!tmk_perf_parse_trailer(scan->perf, record, &trailer))
		return false;
	if (trailer.time)
		tmk_period_add(&scan->perf->sideband->recorded, trailer.time);
	/* simpleperf gives a false time to the names and mappings that it makes up. */
	if (trailer.time && record->type == PERF_RECORD_COMM &&
	    record->misc & PERF_RECORD_MISC_COMM_EXEC)
		tmk_period_add(&scan->perf->sideband->perf_recorded,
			       trailer.time);
	tmk_perf_losses_see(&scan->losses, record->type, &trailer);
	if (!scan->first_time)
		scan->first_time = trailer.time;
	if (record->type == PERF_RECORD_AUX &&
	    !tmk_perf_aux_add_span(&scan->aux, record->body, &trailer))
		return false;
	if (record->type == PERF_RECORD_AUX_OUTPUT_HW_ID)
		return tmk_perf_aux_add_id(&scan->aux, record->body, &trailer);
	if (record->type == TMK_PERF_CALLCHAIN_DEFERRED)
		return tmk_perf_add_deferred(scan->perf, scan->file, record,
					     &trailer);
	/* A loss is dated from the record before it, so it is logged last. */
	is_sound = tmk_perf_add_sideband(scan->perf, record, &trailer);
	locate_switch(scan, record, &trailer);
	return is_sound;
}

static void locate_sample(struct scan *scan,
			  const struct tmk_perf_record *record)
{
	GArray *segments = scan->capture->samples;
	struct tmk_perf_segment *last =
		tmk_array_last(segments, struct tmk_perf_segment);
	struct tmk_perf_segment next = { scan->file, record->offset,
					 record->payload_offset, NULL,
					 scan->perf->samples };

	if (last && last->file == next.file &&
	    next.end - last->begin <= SAMPLE_SEGMENT_SIZE)
		last->end = next.end;
	else
		g_array_append_val(segments, next);
}

/* Segments are decoded in any order, so each needs the values before it. */
static void follow_counters(struct scan *scan,
			    const struct tmk_perf_sample *sample)
{
	struct tmk_perf_segment *segment =
		tmk_array_last(scan->capture->samples, struct tmk_perf_segment);
	const u64 *id;

	if (!tmk_reading_parse(&scan->reading, sample))
		return;
	tmk_sideband_see(scan->perf->sideband, TMK_FROM_PERF, sample->ids,
			 sample->time);
	segment->values = segment->values ?: tmk_last_values_create();
	tmk_reading_subtract(&scan->reading, scan->perf, sample->ids.tid,
			     scan->values, segment->values);
	tmk_array_for_each(id, scan->reading.ids) {
		struct tmk_perf_event *member =
			tmk_perf_event_by_id(scan->perf, *id);

		if (member)
			member->has_samples = true;
	}
}

static void read_sample(struct scan *scan, const struct tmk_perf_record *record)
{
	struct tmk_perf_sample sample;

	locate_sample(scan, record);
	scan->perf->samples++;
	if (!tmk_perf_parse_sample(scan->perf, record, &sample))
		return;
	sample.event->has_samples = true;
	tmk_perf_losses_see(&scan->losses, record->type, &sample);
	sample.event->most_branch_bytes =
		MAX(sample.event->most_branch_bytes, sample.branches.left);
	if (sample.time)
		tmk_period_add(&scan->perf->sideband->perf_recorded,
			       sample.time);
	if (!sample.ids.tid && (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
				       PERF_RECORD_MISC_USER)
		scan->idle_user_samples++;
	if (sample.event->tracepoint)
		tmk_perf_locate_tracepoint(scan->perf, &sample,
					   range_of(scan, record));
	if (scan->perf->has_reads)
		follow_counters(scan, &sample);
	if (scan->perf->has_aux_samples)
		tmk_perf_aux_add_sample(&scan->aux, scan->file, record,
					&sample);
}

static int read_record(struct scan *scan, struct tmk_perf_record *record,
		       struct tmk_error *err)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		read_sample(scan, record);
		return 0;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
	case PERF_RECORD_LOST:
		/* Counters need these in order with the samples after them. */
		if (scan->perf->has_reads)
			locate_sample(scan, record);
		break;
	case TMK_PERF_ATTR:
		return read_attr(scan, record->body, err);
	case TMK_PERF_COMPRESSED:
	case TMK_PERF_COMPRESSED2:
		if (scan->inside_compressed)
			return tmk_fail(err, EBADMSG,
					"%s: a compressed record holds another",
					scan->perf->name);
		return tmk_perf_inflate(&scan->inflater, scan->perf, record,
					err);
	default:
		break;
	}

	if (!(record->type < TMK_PERF_FIRST_TOOL_RECORD ?
		      read_kernel_record(scan, record) :
		      read_tool_record(scan, record)))
		tmk_note_damage(scan->perf->notes,
				"%s: the record of type %u at byte %" PRIu64
				" is damaged",
				scan->file->name, record->type, record->offset);
	if (scan->perf->sideband->events > scan->max_events)
		return tmk_fail(err, E2BIG,
				"%s: over the limit of %" PRIu64
				" records for a file of its size",
				scan->perf->name, scan->max_events);
	return 0;
}

static int read_records(struct scan *scan,
			const struct tmk_perf_segment *segment,
			struct tmk_error *err)
{
	struct tmk_perf_reader reader;
	struct tmk_perf_record record;
	int ret;

	scan->file = segment->file;
	tmk_perf_reader_init(&reader, segment);
	while ((ret = tmk_perf_reader_next(&reader, &record, err)) > 0) {
		ret = read_record(scan, &record, err);
		if (ret)
			break;
	}
	tmk_perf_reader_deinit(&reader);
	if (ret != -EBADMSG)
		return ret;
	tmk_note_damage(scan->perf->notes, "%s", err->message);
	scan->perf->cut_short = true;
	return 0;
}

static int read_segment(struct scan *scan,
			const struct tmk_perf_segment *segment,
			struct tmk_error *err)
{
	const struct tmk_file *plain;
	int ret;

	scan->max_events += segment->end - segment->begin;
	scan->inflater = (struct tmk_perf_inflater){};
	scan->inside_compressed = false;
	ret = read_records(scan, segment, err);
	plain = scan->inflater.plain;
	g_ptr_array_add(scan->perf->inflated, (void *)plain);
	tmk_perf_inflater_deinit(&scan->inflater);
	if (ret || !plain)
		return ret;
	scan->inside_compressed = true;
	return read_records(scan,
			    &(struct tmk_perf_segment){ .file = plain,
							.end = plain->size },
			    err);
}

static int finish(struct scan *scan, struct tmk_error *err)
{
	struct tmk_perf_file *perf = scan->perf;
	struct tmk_sideband *sideband = perf->sideband;
	const struct tmk_perf_event *first;
	int ret;

	if (!perf->events->len)
		return tmk_fail(
			err, ENODATA,
			"%s: cut short or damaged: it describes no event",
			perf->name);
	tmk_perf_describe_switches(perf);
	perf->is_in_namespace |= scan->idle_user_samples >
				 MAX_IDLE_USER_SAMPLES;
	if (perf->is_in_namespace)
		tmk_note(
			perf->notes,
			"perf ran in a pid namespace, so the idle task and all tasks outside it are unknown");
	tmk_perf_name_events(perf);
	tmk_perf_losses_finish(&scan->losses);
	ret = tmk_perf_aux_finish(&scan->aux, err);
	if (ret)
		return ret;

	if (perf->tracing)
		tmk_perf_choose_tracepoints(perf, scan->capture->streams->len);
	if (perf->cut_short)
		tmk_perf_add_cut(sideband);
	first = perf->events->pdata[0];
	scan->capture->other_clock = first->attr.use_clockid;
	if (scan->capture->other_clock) {
		sideband->perf_clockid = first->attr.clockid;
		sideband->clock = (struct tmk_clock){};
	}
	if (!sideband->clock.reference)
		tmk_clock_anchor(&sideband->clock, scan->first_time);
	return 0;
}

int tmk_perf_scan(struct tmk_capture *capture, struct tmk_error *err)
{
	struct scan scan = {
		.capture = capture,
		.perf = capture->perf,
		.max_events = EVENT_ALLOWANCE,
		.values = tmk_last_values_create(),
	};
	const struct tmk_perf_segment *segment;
	int ret = 0;

	tmk_reading_init(&scan.reading);
	tmk_perf_losses_init(&scan.losses, scan.perf);
	tmk_perf_aux_init(&scan.aux, scan.perf,
			  tmk_capture_add_unit(capture, TMK_SOURCES),
			  capture->streams);
	tmk_array_for_each(segment, scan.perf->segments) {
		ret = read_segment(&scan, segment, err);
		if (ret)
			break;
	}
	ret = ret ?: finish(&scan, err);
	tmk_perf_aux_deinit(&scan.aux);
	tmk_reading_deinit(&scan.reading);
	tmk_perf_losses_deinit(&scan.losses);
	tmk_set_destroy(scan.values);
	return ret;
}
