// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_writer.h"

#define SECTION_SIZE 16

static void put_section(GString *to, u64 offset, u64 size)
{
	tmk_put_u64(to, offset);
	tmk_put_u64(to, size);
}

/* Appends a table of the features, which lies at @offset, and then their bytes. */
static void put_features(const struct tmk_perf_writer *writer, u64 offset,
			 GString *to)
{
	const struct tmk_cursor *features = writer->features;

	offset += (u64)__builtin_popcountll(writer->present) * SECTION_SIZE;
	for (int i = 0; i < TMK_FEATURES; offset += features[i++].left)
		if (writer->present & BIT(i))
			put_section(to, offset, features[i].left);
	for (int i = 0; i < TMK_FEATURES; i++)
		tmk_put(to, features[i].pos, features[i].left);
}

/* Appends the ids, which lie at @offset, and then the attributes. Returns where those lie. */
static u64 put_events(const GArray *events, u64 offset, GString *to)
{
	const struct tmk_perf_writer_event *event;

	tmk_array_for_each(event, events)
		tmk_put(to, event->ids.pos, event->ids.left);
	tmk_array_for_each(event, events) {
		tmk_put(to, event->attr.pos, event->attr.left);
		put_section(to, offset, event->ids.left);
		offset += event->ids.left;
	}
	return offset;
}

void tmk_perf_writer_put(const struct tmk_perf_writer *writer, u64 size,
			 GString *head, GString *tail)
{
	const struct tmk_perf_writer_event *last =
		tmk_array_last(writer->events, struct tmk_perf_writer_event);
	u64 entry_size = (last ? last->attr.left : 0) + SECTION_SIZE;
	g_autoptr(GString) front = g_string_new(NULL);
	u64 data = TMK_PERF_HEADER_SIZE, attrs = 0;
	size_t before = tail->len;

	if (writer->events_first)
		attrs = put_events(writer->events, data, front);
	data += front->len;
	put_features(writer, data + size, tail);
	if (!writer->events_first)
		attrs = put_events(writer->events,
				   data + size + tail->len - before, tail);

	g_string_append(head, TMK_PERF_MAGIC);
	tmk_put_u64(head, TMK_PERF_HEADER_SIZE);
	tmk_put_u64(head, entry_size);
	put_section(head, attrs, writer->events->len * entry_size);
	put_section(head, data, size);
	put_section(head, 0, 0); /* event types, which perf no longer reads */
	tmk_put_u64(head, writer->present);
	tmk_put_zeros(head, 3 * sizeof(u64)); /* the bits of further features */
	tmk_put(head, front->str, front->len);
}
