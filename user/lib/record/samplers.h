/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A perf event on each CPU. Its timer runs the BPF program that samples stacks, and its
 * ring tells what each process maps.
 */
#ifndef TMK_RECORD_SAMPLERS_H
#define TMK_RECORD_SAMPLERS_H

#include "record/bpf_programs.h"
#include "record/live_maps.h"

/* About 333 Hz, and in step with no tick. */
#define TMK_SAMPLE_PERIOD_NS 3001000

struct tmk_samplers {
	const struct tmk_bpf_programs *programs;
	struct tmk_live_maps *maps;
	int epoll; /* the caller's; it gets an event when a ring is filling up */
	struct perf_buffer *rings;
	GPtrArray *changes; /* records that have left the rings */
	u32 starts; /* of all CPUs, when the events were opened */
	bool has_missed;
};

/* The caller sets the first three fields. Call the deinit function also if this fails. */
int tmk_samplers_init(struct tmk_samplers *samplers, struct tmk_error *err);
void tmk_samplers_deinit(struct tmk_samplers *samplers);

/* Brings the mappings up to the present. */
void tmk_samplers_update(struct tmk_samplers *samplers);

#endif
