// SPDX-License-Identifier: GPL-2.0-only
#include "counters/reading.h"

#define BOTH_TIMES \
	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static void take_times(struct tmk_reading *reading, struct tmk_cursor *c,
		       u64 format)
{
	u64 enabled = 0, running = 0;

	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		enabled = tmk_take_u64(c);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		running = tmk_take_u64(c);
	reading->has_times = (format & BOTH_TIMES) == BOTH_TIMES;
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
