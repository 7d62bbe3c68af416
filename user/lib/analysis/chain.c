// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include "analysis/chain.h"

static enum tmk_mode mode_of(u64 context)
{
	switch (context) {
	case PERF_CONTEXT_KERNEL:
		return TMK_MODE_KERNEL;
	case PERF_CONTEXT_USER:
		return TMK_MODE_USER;
	case PERF_CONTEXT_HV:
		return TMK_MODE_FIRMWARE;
	default:
		return TMK_MODE_GUEST;
	}
}

static void add(struct tmk_namer *namer, const struct tmk_row *row, u64 ip,
		enum tmk_mode mode, GArray *callers)
{
	struct tmk_caller caller = { namer->place(namer, row, ip, mode, true),
				     mode };

	g_array_append_val(callers, caller);
}

void tmk_list_callers(struct tmk_namer *namer, const struct tmk_row *row,
		      GArray *callers)
{
	const struct tmk_event *e = row->event;
	const struct tmk_chain *chain =
		e->has & TMK_HAS_CHAIN ? e->sample.chain : NULL;
	bool is_first = true, is_return = false;
	enum tmk_mode mode = e->mode;

	callers->len = 0;
	if (e->has & TMK_HAS_IP)
		add(namer, row, e->ip, e->mode, callers);
	for (u64 i = 0; chain && i < chain->count; i++) {
		u64 ip = le64toh(chain->ips[i]);

		if (ip >= PERF_CONTEXT_MAX) {
			mode = mode_of(ip);
			is_return = false;
			continue;
		}
		/*
		 * A chain begins at the sampled address, or just after it. A return
		 * address may lie in the function or line after that of its call.
		 */
		if (ip && !(is_first && callers->len && mode == e->mode))
			add(namer, row, ip - is_return, mode, callers);
		is_first = false;
		is_return = true;
	}
}
