// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_copy.h"
#include "capture/perf_reading.h"

#define WRITE_SIZE (1 << 20)
#define MAX_RECORD_SIZE UINT16_MAX

/* perf takes a sample's period from the growth of a counter, so those that are left out must not add to it. */
struct kept_count {
	u64 id;
	u64 tid;
	u64 value;
};

struct copy {
	const struct tmk_perf_file *perf;
	const struct tmk_copier *copier;
	GString *bytes;
	u64 samples;
	struct tmk_reading reading;
	struct tmk_set *last_values;
	struct tmk_set *kept_counts;
};

static void put(struct copy *copy, struct tmk_cursor part)
{
	g_string_append_len(copy->bytes, (const char *)part.pos,
			    (gssize)part.left);
}

static void put_word(struct copy *copy, u64 word)
{
	word = htole64(word);
	put(copy, tmk_cursor(&word, sizeof(word)));
}

static void put_header(struct copy *copy, const struct tmk_perf_record *record,
		       size_t size)
{
	size += sizeof(struct perf_event_header);
	if (size > MAX_RECORD_SIZE)
		tmk_note_failure(copy->copier->notes,
				 "%s: the record at byte %" PRIu64
				 " is too long to be given an id",
				 copy->perf->name, record->offset);
	put_word(copy,
		 record->type | (u64)record->misc << 32 | (u64)size << 48);
}

static bool needs_id(const struct copy *copy, u64 type)
{
	return copy->copier->adds_ids && !(type & PERF_SAMPLE_IDENTIFIER);
}

/* perf gives a record with no id to the first event. */
static u64 id_of(const struct tmk_perf_sample *sample)
{
	return sample->id ?: g_array_index(sample->event->original.ids, u64, 0);
}

/* @read is the copy of the sample's values. Each stands before its id, in a group. */
static void rewrite_counts(struct copy *copy,
			   const struct tmk_perf_sample *sample, char *read)
{
	const GPtrArray *members = copy->copier->members;
	const struct tmk_reading *reading = &copy->reading;
	u64 format = sample->event->attr.read_format;
	size_t each = format & PERF_FORMAT_LOST ? 3 : 2;
	size_t at = format & PERF_FORMAT_GROUP ?
			    sample->read.left / sizeof(u64) -
				    each * reading->ids->len :
			    0;

	for (size_t i = 0; i < reading->ids->len; i++, at += each) {
		u64 id = g_array_index(reading->ids, u64, i);
		const struct tmk_perf_event *member =
			tmk_perf_event_by_id(copy->perf, id);
		struct kept_count *count =
			tmk_set_get(copy->kept_counts,
				    (u64[]){ id, sample->event->attr.inherit ?
							 sample->ids.tid :
							 0 });

		if (!members ||
		    (member && g_ptr_array_find((GPtrArray *)members,
						member->name, NULL)))
			count->value += g_array_index(reading->values, u64, i);
		memcpy(read + at * sizeof(u64), &(u64){ htole64(count->value) },
		       sizeof(u64));
	}
}

static void copy_sample(struct copy *copy, const struct tmk_perf_record *record)
{
	const u8 *kept = copy->copier->samples;
	u64 number = copy->samples++;
	struct tmk_cursor body = record->body;
	struct tmk_perf_sample sample;
	bool has_counts, adds_id;
	char *start;

	if (!tmk_perf_parse_sample(copy->perf, record, &sample))
		return;
	has_counts = kept && tmk_reading_parse(&copy->reading, &sample);
	if (has_counts)
		tmk_reading_subtract(&copy->reading, copy->perf, sample.ids.tid,
				     copy->last_values, NULL);
	if (kept && (number >= copy->perf->samples || !kept[number]))
		return;

	/* Trace inside a sample comes last, after its size. */
	body.left = sample.aux.left ? (size_t)(sample.aux.pos - body.pos) :
				      body.left;
	adds_id = needs_id(copy, sample.event->attr.sample_type);
	put_header(copy, record, body.left + (adds_id ? sizeof(u64) : 0));
	if (adds_id)
		put_word(copy, id_of(&sample));
	put(copy, body);
	start = copy->bytes->str + copy->bytes->len - body.left;
	if (sample.aux.left)
		memset(start + body.left - sizeof(u64), 0, sizeof(u64));
	if (has_counts)
		rewrite_counts(copy, &sample,
			       start + (sample.read.pos - body.pos));
}

/* The words that sample_id_all would have added to the event's records. */
static size_t count_missing_words(const struct tmk_perf_event *event)
{
	u64 fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
		     PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	return __builtin_popcountll(event->attr.sample_type & fields &
				    ~event->trailer_type);
}

static void copy_other(struct copy *copy, struct tmk_perf_record *record)
{
	struct tmk_perf_sample trailer = { .ids = { TMK_NO_ID, TMK_NO_ID },
					   .cpu = TMK_NO_CPU };
	struct tmk_cursor rest = record->body;
	struct tmk_original_record original;
	size_t added = 0;

	if (record->type < TMK_PERF_FIRST_TOOL_RECORD &&
	    !tmk_perf_parse_trailer(copy->perf, record, &trailer))
		return;
	tmk_take(&rest, record->body.left);
	original = (struct tmk_original_record){ record->type, record->misc,
						 record->body, trailer.ids,
						 trailer.cpu,  trailer.time };
	if (!copy->copier->keeps(copy->copier->data, &original))
		return;

	if (trailer.event && needs_id(copy, trailer.event->trailer_type))
		added = count_missing_words(trailer.event) + 1;
	put_header(copy, record,
		   original.body.left + rest.left + added * sizeof(u64));
	put(copy, original.body);
	put(copy, rest);
	while (added--)
		put_word(copy, added ? 0 : id_of(&trailer));
}

static bool is_passed_on(u32 type)
{
	switch (type) {
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
	case TMK_PERF_AUXTRACE_INFO ... TMK_PERF_AUXTRACE_ERROR:
	/* These go into the header. */
	case TMK_PERF_ATTR ... TMK_PERF_BUILD_ID:
	case TMK_PERF_FEATURE:
	case TMK_PERF_COMPRESSED:
	case TMK_PERF_COMPRESSED2:
		return false;
	default:
		return type < TMK_PERF_FIRST_SIMPLEPERF_RECORD;
	}
}

static int copy_segment(struct copy *copy,
			const struct tmk_perf_segment *segment,
			struct tmk_error *err)
{
	struct tmk_perf_reader reader;
	struct tmk_perf_record record;
	int ret;

	tmk_perf_reader_init(&reader, segment);
	while ((ret = tmk_perf_reader_next(&reader, &record, err)) > 0) {
		if (record.type == PERF_RECORD_SAMPLE)
			copy_sample(copy, &record);
		/* Rounds promise an order that holds only within one file. */
		else if (is_passed_on(record.type) &&
			 (record.type != TMK_PERF_FINISHED_ROUND ||
			  copy->perf->files->len == 1))
			copy_other(copy, &record);
		ret = copy->bytes->len < WRITE_SIZE ?
			      0 :
			      tmk_write_text(copy->copier->fd, copy->bytes,
					     err);
		if (ret)
			break;
	}
	tmk_perf_reader_deinit(&reader);
	/* The scan has told of any damage. */
	return ret == -EBADMSG ? 0 : ret;
}

int tmk_perf_copy(const struct tmk_perf_file *perf,
		  const struct tmk_copier *copier, struct tmk_error *err)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	struct copy copy = {
		.perf = perf,
		.copier = copier,
		.bytes = bytes,
		.last_values = tmk_last_values_create(),
		.kept_counts = tmk_set_new(struct kept_count, value),
	};
	int ret = 0;

	tmk_reading_init(&copy.reading);
	for (size_t i = 0; !ret && i < perf->segments->len; i++) {
		const struct tmk_file *plain = perf->inflated->pdata[i];

		ret = copy_segment(&copy,
				   &g_array_index(perf->segments,
						  struct tmk_perf_segment, i),
				   err);
		if (!ret && plain)
			ret = copy_segment(&copy,
					   &(struct tmk_perf_segment){
						   .file = plain,
						   .end = plain->size },
					   err);
	}
	tmk_reading_deinit(&copy.reading);
	tmk_set_destroy(copy.last_values);
	tmk_set_destroy(copy.kept_counts);
	return ret ?: tmk_write_text(copier->fd, bytes, err);
}

int tmk_perf_copy_feature(const struct tmk_perf_file *perf, int number,
			  GString *to, struct tmk_error *err)
{
	const struct tmk_perf_feature *feature;
	int parts = 0;

	tmk_array_for_each(feature, perf->features) {
		const struct tmk_log_range *range = &feature->range;
		g_autofree char *part = NULL;

		if (feature->number != (u64)number)
			continue;
		part = tmk_file_load(range->file, range->offset, range->size,
				     err);
		if (!part)
			return -EIO;
		g_string_append_len(to, part, (gssize)range->size);
		parts++;
	}
	return parts;
}
