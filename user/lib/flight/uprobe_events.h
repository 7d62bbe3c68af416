/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Defines groups of uprobes as events in tracefs. Only such an event can follow
 * a fork: one from perf's uprobe PMU would make the fork fail. A definition
 * does nothing until a perf event refers to it.
 */
#ifndef TMK_FLIGHT_UPROBE_EVENTS_H
#define TMK_FLIGHT_UPROBE_EVENTS_H

#include "flight/sites.h"

struct tmk_uprobe_events {
	unsigned int count;
	u64 ids[TMK_MAX_GROUPS]; /* for perf_event_attr */
	/* For each group, TMK_GROUP_SIZE struct tmk_bpf_site. */
	struct tmk_bpf_site *table;

	int tracefs;
	int definitions;
	int lifeline; /* when it closes, the process below removes the definitions */
	pid_t cleaner;
	char removals[TMK_MAX_GROUPS][48];
};

/* Sorts @sites. Call tmk_uprobe_events_deinit() also if this fails. */
int tmk_uprobe_events_init(struct tmk_uprobe_events *events, GArray *sites,
			   struct tmk_error *err);

/* Close the perf events first. */
void tmk_uprobe_events_deinit(struct tmk_uprobe_events *events);

#endif /* TMK_FLIGHT_UPROBE_EVENTS_H */
