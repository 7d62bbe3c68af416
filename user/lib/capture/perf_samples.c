// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_samples.h"

#include "capture/perf_formats.h"
#include "capture/perf_chain.h"
#include "capture/perf_reading.h"

struct walk {
	const struct tmk_capture *capture;
	const struct tmk_perf_segment *segment;
	struct tmk_notes *notes;
	struct tmk_set *values; /* NULL unless each member gets an event */
	bool with_fields;
	struct tmk_reading reading;
	tmk_event_fn fn;
	void *data;
	GPtrArray *chains;
	u64 number; /* of the next sample */
};

static int add_members(struct walk *walk, struct tmk_event *event)
{
	const struct tmk_perf_file *perf = walk->capture->perf;
	struct tmk_reading *reading = &walk->reading;
	int ret = 0;

	tmk_reading_subtract(reading, perf, event->sample.ids.tid, walk->values,
			     NULL);
	event->has |= TMK_HAS_PERIOD;
	for (size_t i = 0; !ret && i < reading->ids->len; i++) {
		const struct tmk_perf_event *member = tmk_perf_event_by_id(
			perf, g_array_index(reading->ids, u64, i));

		event->period = g_array_index(reading->values, u64, i);
		if (!member || !event->period)
			continue;
		event->sample.name = member->name;
		ret = walk->fn(walk->data, event);
	}
	return ret;
}

static int add_sample(struct walk *walk, const struct tmk_perf_record *record)
{
	const struct tmk_capture *capture = walk->capture;
	struct tmk_perf_sample sample;
	struct tmk_event event;
	u64 number = walk->number++;

	if (!tmk_perf_parse_sample(capture->perf, record, &sample)) {
		tmk_note_damage(walk->notes,
				"%s: the sample at byte %" PRIu64 " is damaged",
				walk->segment->file->name, record->offset);
		return 0;
	}
	tmk_perf_sample_to_event(record, &sample, &event);
	event.sample.number = number;
	if (walk->with_fields && sample.event->format) {
		char *fields = tmk_fields_text(sample.event->format->event,
					       sample.raw);

		g_ptr_array_add(walk->chains, fields);
		event.sample.fields = fields;
	}
	if (walk->chains)
		event.sample.chain = tmk_perf_keep_chain(
			capture->perf, &sample, walk->chains, walk->notes);
	event.has |= event.sample.chain ? TMK_HAS_CHAIN : 0;
	if (sample.cgroup)
		event.sample.cgroup =
			g_hash_table_lookup(capture->perf->cgroups,
					    GSIZE_TO_POINTER(sample.cgroup));
	if (capture->sideband.perf_times_unusable)
		event.has &= ~TMK_HAS_BOUNDS;
	if (!(event.has & TMK_HAS_BOUNDS))
		event.latest = TMK_TIME_MAX;
	if (walk->values && tmk_reading_parse(&walk->reading, &sample))
		return add_members(walk, &event);
	return walk->fn(walk->data, &event);
}

int tmk_perf_walk_samples(const struct tmk_capture *capture,
			  const struct tmk_perf_segment *segment,
			  bool by_member, bool with_fields, GPtrArray *chains,
			  tmk_event_fn fn, void *data, struct tmk_notes *notes,
			  struct tmk_error *err)
{
	struct walk walk = {
		.capture = capture,
		.segment = segment,
		.notes = notes,
		.with_fields = with_fields,
		.fn = fn,
		.data = data,
		.chains = chains,
		.number = segment->first_sample,
	};
	struct tmk_perf_reader reader;
	struct tmk_perf_record record;
	int ret;

	if (by_member && segment->values)
		walk.values = tmk_set_copy(segment->values);
	tmk_reading_init(&walk.reading);
	tmk_perf_reader_init(&reader, segment);
	while ((ret = tmk_perf_reader_next(&reader, &record, err)) > 0) {
		ret = record.type == PERF_RECORD_SAMPLE ?
			      add_sample(&walk, &record) :
			      0;
		if (ret)
			break;
	}
	tmk_perf_reader_deinit(&reader);
	g_clear_pointer(&walk.values, tmk_set_destroy);
	tmk_reading_deinit(&walk.reading);
	return ret;
}
