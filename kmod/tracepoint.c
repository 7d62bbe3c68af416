// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's tracepoints are not exported, but can be found by name. */
#include <linux/limits.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "tracepoint.h"

struct tmk_search {
	const char *name;
	struct tracepoint *found;
};

static void tmk_tracepoint_match(struct tracepoint *tp, void *data)
{
	struct tmk_search *search = data;

	if (!strcmp(tp->name, search->name))
		search->found = tp;
}

static struct tracepoint *tmk_tracepoint_find(const char *name)
{
	struct tmk_search search = { .name = name };

	for_each_kernel_tracepoint(tmk_tracepoint_match, &search);
	return search.found;
}

int tmk_tracepoint_attach(const char *name, void *probe)
{
	struct tracepoint *tp = tmk_tracepoint_find(name);

	if (!tp)
		return -EOPNOTSUPP;
	/* Run last, so that other probes stay out of a switch's bracket. */
	return tracepoint_probe_register_prio(tp, probe, NULL, INT_MIN);
}

void tmk_tracepoint_detach(const char *name, void *probe)
{
	tracepoint_probe_unregister(tmk_tracepoint_find(name), probe, NULL);
}
