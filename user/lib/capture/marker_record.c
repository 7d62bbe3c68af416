// SPDX-License-Identifier: GPL-2.0-only
#include "capture/marker_record.h"

static size_t least_size(u16 type)
{
	if (type == TMK_RECORD_SWITCH)
		return sizeof(struct tmk_record_switch);
	if (type == TMK_RECORD_LOST)
		return sizeof(struct tmk_record_lost);
	return tmk_record_is_of_task(type) ? sizeof(struct tmk_record_task) :
					     sizeof(struct tmk_record_header);
}

bool tmk_marker_take(struct tmk_cursor *c, struct tmk_marker_record *record)
{
	struct tmk_record_header header;

	tmk_copy_padded(*c, &header, sizeof(header));
	record->type = header.type;
	record->bytes = tmk_take(c, header.size);
	return record->bytes.left >= least_size(header.type);
}

static void read_switch(struct tmk_cursor bytes, struct tmk_sched_event *event)
{
	u32 flags;

	tmk_take(&bytes, offsetof(struct tmk_record_header, flags));
	flags = tmk_take_u32(&bytes);
	event->begin = tmk_take_u64(&bytes);
	event->end = tmk_take_u64(&bytes);
	event->prev = tmk_take_ids(&bytes);
	event->next = tmk_take_ids(&bytes);
	if (flags & (TMK_SWITCH_INTERRUPTED | TMK_SWITCH_DETOUR))
		event->flags = TMK_SCHED_DISTURBED;
	/* These three have the same bits in both. */
	event->flags |= flags & (TMK_SWITCH_PREV_DEAD | TMK_SWITCH_PREV_SLEEPS |
				 TMK_SWITCH_PREV_UNINTERRUPTIBLE);
}

bool tmk_marker_sched_event(const struct tmk_marker_record *record,
			    struct tmk_sched_event *event)
{
	struct tmk_record_lost lost;
	struct tmk_record_task task;

	*event = (struct tmk_sched_event){ .kind = TMK_SCHED_SWITCH };
	switch (record->type) {
	case TMK_RECORD_SWITCH:
		read_switch(record->bytes, event);
		return true;
	case TMK_RECORD_LOST:
		tmk_copy_padded(record->bytes, &lost, sizeof(lost));
		event->kind = TMK_SCHED_LOST;
		event->begin = lost.begin;
		event->end = lost.end;
		return lost.switches;
	case TMK_RECORD_START:
	case TMK_RECORD_STOP:
		tmk_copy_padded(record->bytes, &task, sizeof(task));
		event->kind = record->type == TMK_RECORD_START ?
				      TMK_SCHED_START :
				      TMK_SCHED_STOP;
		event->begin = task.stamp;
		event->end = task.stamp;
		event->prev = (struct tmk_ids){ task.pid, task.tid };
		event->next = event->prev;
		return true;
	default:
		return false;
	}
}

int tmk_marker_read_range(const void *clock, const struct tmk_log_range *range,
			  int cpu, GArray *events, struct tmk_error *err)
{
	g_autofree void *bytes =
		tmk_file_load(range->file, range->offset, range->size, err);
	struct tmk_cursor c = tmk_cursor(bytes, range->size);
	struct tmk_marker_record record;
	struct tmk_sched_event event;

	if (!bytes)
		return -EIO;
	while (tmk_marker_take(&c, &record)) {
		if (!tmk_marker_sched_event(&record, &event))
			continue;
		event.begin = tmk_clock_time(clock, event.begin);
		event.end = tmk_clock_time(clock, event.end);
		g_array_append_val(events, event);
	}
	return 0;
}
