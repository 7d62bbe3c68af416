// SPDX-License-Identifier: GPL-2.0-only
#include "flight/perf_file.h"

#include "model/perf_data.h"
#include "util/file.h"

#define HEADER_SIZE 104

struct parts {
	GString *ids;
	GString *attrs;
	u32 attr_size;
	GString *records;
	struct tmk_cursor features[TMK_FEATURES];
};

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
static void add_event(struct parts *parts, struct tmk_cursor body)
{
	struct tmk_cursor attr = body;

	tmk_take_u32(&attr);
	parts->attr_size = tmk_take_u32(&attr);
	attr = tmk_take(&body, parts->attr_size);
	tmk_put(parts->attrs, attr.pos, attr.left);
	tmk_put_section(parts->attrs, HEADER_SIZE + parts->ids->len, body.left);
	tmk_put(parts->ids, body.pos, body.left);
}

static void sort_out(struct parts *parts, struct tmk_cursor pipe)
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
			add_event(parts, body);
			break;
		case TMK_PERF_FEATURE:
			feature = tmk_take_u64(&body);
			if (feature < TMK_FEATURES)
				parts->features[feature] = body;
			break;
		case TMK_PERF_TRACING_DATA:
			tmk_take(&whole, header.size);
			parts->features[TMK_FEATURE_TRACING_DATA] = whole;
			break;
		default:
			tmk_put(parts->records, whole.pos, whole.left);
		}
	}
}

/* The table lies at @offset. An empty feature only marks the end of a pipe's. */
static u64 put_features(const struct parts *parts, u64 offset, GString *to)
{
	u64 present = 0;

	for (int i = 0; i < TMK_FEATURES; i++)
		present |= parts->features[i].left ? BIT(i) : 0;
	offset += (u64)__builtin_popcountll(present) * TMK_PERF_SECTION_SIZE;
	for (int i = 0; i < TMK_FEATURES; offset += parts->features[i++].left)
		if (present & BIT(i))
			tmk_put_section(to, offset, parts->features[i].left);
	for (int i = 0; i < TMK_FEATURES; i++)
		if (present & BIT(i))
			tmk_put(to, parts->features[i].pos,
				parts->features[i].left);
	return present;
}

int tmk_write_perf_file(int fd, const GString *first, GString *rest,
			struct tmk_error *err)
{
	g_autoptr(GString) ids = g_string_new(NULL), attrs = g_string_new(NULL);
	g_autoptr(GString) records = g_string_new(NULL),
			   tail = g_string_new(NULL);
	g_autoptr(GString) head = g_string_new(TMK_PERF_MAGIC);
	struct parts parts = { .ids = ids, .attrs = attrs, .records = records };
	u64 data, size;

	sort_out(&parts, tmk_cursor(first->str, first->len));
	data = HEADER_SIZE + ids->len + attrs->len;
	size = records->len + rest->len;

	tmk_put_u64(head, HEADER_SIZE);
	tmk_put_u64(head, parts.attr_size + TMK_PERF_SECTION_SIZE);
	tmk_put_section(head, HEADER_SIZE + ids->len, attrs->len);
	tmk_put_section(head, data, size);
	tmk_put_section(head, 0, 0);
	tmk_put_u64(head, put_features(&parts, data + size, tail));
	tmk_put_zeros(head, HEADER_SIZE - head->len);
	tmk_put(head, ids->str, ids->len);
	tmk_put(head, attrs->str, attrs->len);
	tmk_put(head, records->str, records->len);
	return tmk_write_text(fd, head, err)	     ?:
		       tmk_write_text(fd, rest, err) ?:
		       tmk_write_text(fd, tail, err);
}
