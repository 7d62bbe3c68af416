// SPDX-License-Identifier: GPL-2.0-only
#include "record/raw_throttles.h"

size_t tmk_raw_throttle_periods(const struct tmk_raw_throttle *raw,
				struct tmk_period *periods)
{
	const struct tmk_raw_header *wait = &raw->header;
	bool is_held = wait->flags & TMK_RAW_HELD;
	size_t count = 0;

	for (size_t i = TMK_EPISODES; i--;) {
		const struct tmk_episode *episode = &raw->episodes[i];
		u64 age = tmk_minus(raw->clock, episode->clock);
		struct tmk_period period = { MAX(tmk_minus(wait->end, age),
						 wait->begin),
					     MIN(episode->until, wait->end) };

		if (episode->until <= wait->begin)
			continue;
		/* With all places taken, the first episode may have been an earlier one. */
		if (is_held && !count &&
		    (i < TMK_EPISODES - 1 || !episode->clock))
			period.from = wait->begin;
		else if (!(wait->flags & TMK_RAW_STAYED) || !episode->clock)
			continue;
		if (period.from < period.until)
			periods[count++] = period;
	}
	/* No refill was seen, as when the quota is lifted. */
	if (is_held && raw->episodes[0].until <= wait->begin)
		periods[count++] =
			(struct tmk_period){ wait->begin, wait->end };
	return count;
}

char *tmk_raw_throttle_cgroup(const struct tmk_raw_throttle *raw)
{
	const char(*names)[TMK_CGROUP_NAME_SIZE] = (const void *)(raw + 1);
	size_t depth = (raw->header.size - sizeof(*raw)) / sizeof(*names);
	GString *path =
		g_string_new(depth == TMK_MAX_CGROUP_DEPTH ? "..." : "");

	while (depth--)
		g_string_append_printf(path, "/%.*s", TMK_CGROUP_NAME_SIZE,
				       names[depth]);
	return g_string_free(path, FALSE);
}
