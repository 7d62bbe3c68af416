// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's tracepoints are not exported, but can be found by name. */
#include <linux/limits.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "internal.h"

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

int tmk_probe_attach(const struct tmk_probe *probe)
{
	struct tracepoint *tp = tmk_tracepoint_find(probe->tracepoint);

	if (!tp)
		return probe->data ? 0 : -EOPNOTSUPP;
	/* Run last, so that other probes stay out of a switch's bracket. */
	return tracepoint_probe_register_prio(tp, probe->function,
					      (void *)probe->data, INT_MIN);
}

void tmk_probe_detach(const struct tmk_probe *probe)
{
	struct tracepoint *tp = tmk_tracepoint_find(probe->tracepoint);

	if (tp)
		tracepoint_probe_unregister(tp, probe->function,
					    (void *)probe->data);
}

/* Up to @end, or if that is NULL to the end of the list. */
static void tmk_probes_detach_upto(const struct tmk_probe *probe,
				   const struct tmk_probe *end)
{
	for (; probe->tracepoint && probe != end; probe++)
		tmk_probe_detach(probe);
	tracepoint_synchronize_unregister();
}

int tmk_probes_attach(const struct tmk_probe *probes)
{
	const struct tmk_probe *probe;
	int err;

	for (probe = probes; probe->tracepoint; probe++) {
		err = tmk_probe_attach(probe);
		if (err) {
			tmk_probes_detach_upto(probes, probe);
			return err;
		}
	}
	return 0;
}

void tmk_probes_detach(const struct tmk_probe *probes)
{
	tmk_probes_detach_upto(probes, NULL);
}
