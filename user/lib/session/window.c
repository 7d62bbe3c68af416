// SPDX-License-Identifier: GPL-2.0-only
#include "session/window.h"

#include "decode/source.h"

#define PROBE_SIZE 256
/* Stamps are nearly in order, and a chunk may run on into the next. */
#define MARGIN 2
/* When a chunk begins, or 0 if that cannot be told. */
static int probe(const struct tmk_work *work, const struct tmk_clock *clock,
		 u64 *time, struct tmk_error *err)
{
	size_t size = MIN(work->size, PROBE_SIZE);
	const struct tmk_source_ops *source;
	u8 bytes[PROBE_SIZE];
	u64 stamp;
	int ret;

	*time = 0;
	if (!work->stream || !work->stamps_are_usable)
		return 0;
	source = tmk_source(work->stream->unit->source);
	if (!source->first_stamp)
		return 0;
	ret = tmk_stream_read(work->stream, work->position, bytes, size, err);
	if (!ret && source->first_stamp(bytes, size, &stamp))
		*time = tmk_clock_time(clock, stamp);
	return ret;
}

/* A chunk is kept if the stamps around it are missing or out of order. */
static bool is_wanted(const GArray *plan, const u64 *starts, size_t index,
		      const struct tmk_filter *filter)
{
	const struct tmk_work *all = (const struct tmk_work *)plan->data;
	size_t first = index, last = index;

	if (index && all[index - 1].stream == all[index].stream)
		first--;
	while (last < index + MARGIN && last + 1 < plan->len &&
	       all[last + 1].stream == all[index].stream)
		last++;
	for (size_t i = first; i <= last; i++)
		if (!starts[i] || (i > first && starts[i] < starts[i - 1]))
			return true;
	return tmk_filter_wants_period(
		filter, first < index ? starts[first] : 0,
		last == index + MARGIN ? starts[last] : TMK_TIME_MAX);
}

int tmk_plan_narrow(GArray *plan, const struct tmk_filter *filter,
		    const struct tmk_clock *clock, struct tmk_error *err)
{
	struct tmk_work *all = (struct tmk_work *)plan->data;
	g_autofree bool *wanted = g_new(bool, plan->len);
	g_autofree u64 *starts = g_new(u64, plan->len);
	unsigned int kept = 0;
	int ret = 0;

	if (!filter->times || !clock->known)
		return 0;
	for (size_t i = 0; !ret && i < plan->len; i++)
		ret = probe(&all[i], clock, &starts[i], err);
	if (ret)
		return ret;

	for (size_t i = 0; i < plan->len; i++)
		wanted[i] = is_wanted(plan, starts, i, filter);
	for (size_t i = 0; i < plan->len; i++)
		if (wanted[i])
			all[kept++] = all[i];
	g_array_set_size(plan, kept);
	return 0;
}
