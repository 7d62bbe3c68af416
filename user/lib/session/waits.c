// SPDX-License-Identifier: GPL-2.0-only
#include "session/waits.h"

#include "capture/marker_waits.h"
#include "session/perf_waits.h"

int tmk_query_waits(struct tmk_query *query, struct tmk_period period,
		    bool only_throttles, struct tmk_waits *waits,
		    struct tmk_error *err)
{
	int ret = tmk_marker_read_waits(query->capture, query->tasks, period,
					only_throttles, waits, query->notes,
					err);

	if (!ret && !query->sideband->hook.has_waits && !only_throttles)
		ret = tmk_read_perf_waits(query, period, waits, err);
	tmk_waits_sort(waits);
	return ret;
}
