// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_reading.h"

#include "capture/perf_events.h"

#define BOTH_TIMES \
	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct last_value {
	u64 id;
	u64 tid; /* 0 unless each thread has a value of its own */
	u64 value;
};

void tmk_reading_init(struct tmk_reading *reading)
{
	reading->ids = tmk_array_new(u64);
	reading->values = tmk_array_new(u64);
}

void tmk_reading_deinit(struct tmk_reading *reading)
{
	g_array_unref(reading->ids);
	g_array_unref(reading->values);
}

static void take_times(struct tmk_reading *reading, struct tmk_cursor *c,
		       u64 format)
{
	u64 enabled = 0, running = 0;

	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		enabled = tmk_take_u64(c);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		running = tmk_take_u64(c);
	reading->has_times = (format & BOTH_TIMES) == BOTH_TIMES;
	reading->enabled = enabled;
	reading->off_pmu = reading->has_times ? enabled - running : 0;
}

static void take_member(struct tmk_reading *reading, struct tmk_cursor *c,
			u64 format)
{
	u64 value = tmk_take_u64(c), id;

	if (!(format & PERF_FORMAT_GROUP))
		take_times(reading, c, format);
	id = tmk_take_u64(c);
	if (format & PERF_FORMAT_LOST)
		tmk_take_u64(c);
	g_array_append_val(reading->values, value);
	g_array_append_val(reading->ids, id);
}

bool tmk_reading_parse(struct tmk_reading *reading,
		       const struct tmk_perf_sample *sample)
{
	u64 format = sample->event->attr.read_format, members = 1;
	struct tmk_cursor c = sample->read;

	g_array_set_size(reading->ids, 0);
	g_array_set_size(reading->values, 0);
	if (!(format & PERF_FORMAT_ID))
		return false;
	if (format & PERF_FORMAT_GROUP) {
		members = tmk_take_u64(&c);
		take_times(reading, &c, format);
	}
	for (u64 i = 0; i < members && !c.overrun; i++)
		take_member(reading, &c, format);
	return members && !c.overrun;
}

struct tmk_set *tmk_last_values_create(void)
{
	return tmk_set_new(struct last_value, value);
}

void tmk_reading_subtract(struct tmk_reading *reading,
			  const struct tmk_perf_file *perf, u32 tid,
			  struct tmk_set *last, struct tmk_set *first)
{
	const u64 *ids = (u64 *)reading->ids->data;
	const struct tmk_perf_event *leader =
		tmk_perf_event_by_id(perf, ids[0]);
	u64 *values = (u64 *)reading->values->data;

	/* Since Linux 6.12 each child has values of its own under one id. */
	if (!leader || !leader->attr.inherit ||
	    !tmk_perf_follows_task(perf, leader, ids[0]))
		tid = 0;
	for (size_t i = 0; i < reading->ids->len; i++) {
		struct last_value *old = tmk_set_get(
			last, &(struct last_value){ ids[i], tid, 0 });
		u64 value = values[i];

		if (first && !tmk_set_find(first, old))
			*(struct last_value *)tmk_set_get(first, old) = *old;
		/* A smaller value is that of a counter that began again at zero. */
		if (value >= old->value)
			values[i] -= old->value;
		old->value = value;
	}
}
