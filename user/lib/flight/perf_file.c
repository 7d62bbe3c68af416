// SPDX-License-Identifier: GPL-2.0-only
#include "flight/perf_file.h"

#include "capture/perf_writer.h"
#include "util/file.h"

u64 tmk_pipe_record_size(struct tmk_cursor pipe,
			 struct perf_event_header *header)
{
	tmk_copy_padded(tmk_take(&pipe, sizeof(*header)), header,
			sizeof(*header));
	return MAX(header->size, sizeof(*header)) +
	       (header->type == TMK_PERF_AUXTRACE     ? tmk_take_u64(&pipe) :
		header->type == TMK_PERF_TRACING_DATA ? tmk_take_u32(&pipe) :
							0);
}

/* The attribute's size is its second word, and the event's ids follow it. */
static void add_event(GArray *events, struct tmk_cursor body)
{
	struct tmk_perf_writer_event event;
	struct tmk_cursor fields = body;

	tmk_take_u32(&fields);
	event.attr = tmk_take(&body, tmk_take_u32(&fields));
	event.ids = body;
	g_array_append_val(events, event);
}

/* An empty feature only marks the end of a pipe's features. */
static void add_feature(struct tmk_perf_writer *writer, u64 feature,
			struct tmk_cursor bytes)
{
	if (feature >= TMK_FEATURES || !bytes.left)
		return;
	writer->features[feature] = bytes;
	writer->present |= BIT(feature);
}

/* Gives the events and features of @pipe to @writer, and appends the rest to @records. */
static void sort_out(struct tmk_cursor pipe, struct tmk_perf_writer *writer,
		     GString *records)
{
	struct perf_event_header header;

	while (pipe.left) {
		struct tmk_cursor whole =
			tmk_take(&pipe, tmk_pipe_record_size(pipe, &header));
		struct tmk_cursor body = whole;
		u64 feature;

		tmk_take(&body, sizeof(header));
		switch (header.type) {
		case TMK_PERF_ATTR:
			add_event(writer->events, body);
			break;
		case TMK_PERF_FEATURE:
			feature = tmk_take_u64(&body);
			add_feature(writer, feature, body);
			break;
		case TMK_PERF_TRACING_DATA:
			tmk_take(&whole, header.size);
			add_feature(writer, TMK_FEATURE_TRACING_DATA, whole);
			break;
		default:
			tmk_put(records, whole.pos, whole.left);
		}
	}
}

int tmk_write_perf_file(int fd, const GString *first, GString *rest,
			struct tmk_error *err)
{
	g_autoptr(GArray) events = tmk_array_new(struct tmk_perf_writer_event);
	g_autoptr(GString) head = g_string_new(NULL), tail = g_string_new(NULL);
	g_autoptr(GString) records = g_string_new(NULL);
	struct tmk_perf_writer writer = { events, .events_first = true };
	int ret;

	sort_out(tmk_cursor(first->str, first->len), &writer, records);
	tmk_perf_writer_put(&writer, records->len + rest->len, head, tail);
	ret = tmk_write_text(fd, head, err) ?: tmk_write_text(fd, records, err);
	ret = ret ?: tmk_write_text(fd, rest, err);
	return ret ?: tmk_write_text(fd, tail, err);
}
