/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the BPF programs that record waits, with their markers or beside the module. */
#ifndef TMK_RECORD_WAIT_RING_H
#define TMK_RECORD_WAIT_RING_H

#include "record/bpf_programs.h"
#include "record/recent_waits.h"
#include "record/recorder.h"
#include "record/samplers.h"

struct tmk_wait_ring {
	struct tmk_bpf_programs *programs;
	struct tmk_timebase *timebase;
	struct tmk_bpf_programs own; /* beside the module */
	struct tmk_samplers samplers;
	struct tmk_live_maps maps;
	struct tmk_waits_shared *shared;
	struct ring_buffer *reader;
	GArray *kicks; /* descriptors */
	int epoll; /* readable when a ring is filling up */
	struct tmk_recent_waits *recent; /* gets the records */
	size_t taken; /* bytes, in this drain */
	u64 lost; /* as far as @recent was told */
};

/* Call the deinit function also if this fails. */
int tmk_wait_ring_init(struct tmk_wait_ring *ring,
		       const struct tmk_record_options *options,
		       const struct tmk_rings *markers,
		       struct tmk_recent_waits *recent, struct tmk_error *err);
void tmk_wait_ring_deinit(struct tmk_wait_ring *ring);

/* Takes the records, and the mappings that they need. Returns false if more are waiting. */
bool tmk_wait_ring_drain(struct tmk_wait_ring *ring);

/* The programs write no more, but stay attached. */
void tmk_wait_ring_stop(struct tmk_wait_ring *ring);

#endif
