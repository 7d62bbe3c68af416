// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_reader.h"

#define HEADER_SIZE sizeof(struct perf_event_header)
/* The largest record fits. */
#define BUFFER_SIZE (1 << 16)
#define PEEK_SIZE 256

void tmk_perf_reader_init(struct tmk_perf_reader *reader,
			  const struct tmk_perf_segment *segment)
{
	*reader = (struct tmk_perf_reader){
		.rest = *segment,
		.buffer = g_malloc(BUFFER_SIZE),
	};
}

void tmk_perf_reader_deinit(struct tmk_perf_reader *reader)
{
	g_free(reader->buffer);
}

static int cut_short(const struct tmk_perf_reader *reader,
		     struct tmk_error *err)
{
	return tmk_fail(
		err, EBADMSG,
		"%s: cut short or damaged in the record at byte %" PRIu64,
		reader->rest.file->name, reader->rest.begin);
}

static int refill(struct tmk_perf_reader *reader, size_t size,
		  struct tmk_error *err)
{
	const struct tmk_perf_segment *rest = &reader->rest;
	/* Trace is skipped, and more may follow at once. So reads begin small after it. */
	bool has_skipped = rest->begin >
			   reader->buffer_offset + reader->buffered;
	size_t wanted = CLAMP(has_skipped ? 0 : 8 * reader->buffered,
			      MAX(size, PEEK_SIZE), BUFFER_SIZE);

	if (size > rest->end - rest->begin)
		return cut_short(reader, err);
	reader->buffer_offset = rest->begin;
	reader->buffered = MIN(wanted, rest->end - rest->begin);
	return tmk_file_read(rest->file, rest->begin, reader->buffer,
			     reader->buffered, err);
}

/* The next @size bytes, without consuming them. */
static inline int peek(struct tmk_perf_reader *reader, size_t size,
		       struct tmk_cursor *bytes, struct tmk_error *err)
{
	u64 begin = reader->rest.begin;

	if (begin + size > reader->buffer_offset + reader->buffered) {
		int ret = refill(reader, size, err);

		if (ret)
			return ret;
	}
	*bytes = tmk_cursor(reader->buffer + (begin - reader->buffer_offset),
			    size);
	return 0;
}

static u64 payload_size(const struct tmk_perf_record *record)
{
	struct tmk_cursor body = record->body;

	if (record->type == TMK_PERF_AUXTRACE)
		return tmk_take_u64(&body);
	if (record->type == TMK_PERF_TRACING_DATA)
		return tmk_perf_holds_tracing_data(record) ?
			       0 :
			       tmk_take_u32(&body);
	/* simpleperf's own records keep the top of their size in @misc. */
	if (record->type >= TMK_PERF_FIRST_SIMPLEPERF_RECORD)
		return (u64)record->misc << 16;
	return 0;
}

int tmk_perf_reader_next(struct tmk_perf_reader *reader,
			 struct tmk_perf_record *record, struct tmk_error *err)
{
	struct tmk_perf_segment *rest = &reader->rest;
	struct tmk_cursor header = {}, body = {};
	u16 size;
	int ret;

	if (reader->payload_cut)
		return cut_short(reader, err);
	if (rest->begin >= rest->end)
		return 0;
	ret = peek(reader, HEADER_SIZE, &header, err);
	if (ret)
		return ret;
	record->type = tmk_take_u32(&header);
	record->misc = tmk_take_u16(&header);
	size = tmk_take_u16(&header);
	if (size < HEADER_SIZE || !record->type || record->type > UINT16_MAX)
		return tmk_fail(
			err, EBADMSG,
			"%s: damaged at byte %" PRIu64
			", where no record begins; the rest is left out",
			rest->file->name, rest->begin);
	ret = peek(reader, size, &body, err);
	if (ret)
		return ret;

	tmk_take(&body, HEADER_SIZE);
	record->body = body;
	record->offset = rest->begin;
	record->body_offset = rest->begin + HEADER_SIZE;
	record->payload_offset = rest->begin + size;
	record->payload_size = payload_size(record);
	if (record->payload_size > rest->end - record->payload_offset) {
		record->payload_size = rest->end - record->payload_offset;
		reader->payload_cut = true;
	} else {
		rest->begin = record->payload_offset + record->payload_size;
	}
	return 1;
}
