/* SPDX-License-Identifier: GPL-2.0-only */
/* A running source of markers, the module or BPF, with a ring for each CPU. */
#ifndef TMK_RECORD_RINGS_H
#define TMK_RECORD_RINGS_H

#include "capture/layout.h"
#include "uapi/tidemark.h"
#include "util/error.h"

struct tmk_ring_counts {
	u32 cpu;
	u64 switches;
	u64 others;
	u64 lost_others;
	u64 lost_switches;
	u64 unseen_switches; /* the part of those for which the kernel ran no probe */
	bool has_no_ring;
};

typedef int (*tmk_records_fn)(void *to, u32 cpu, const void *records,
			      size_t size, struct tmk_error *err);

struct tmk_rings;

struct tmk_rings_ops {
	/* Brings @info up to date. It can only withdraw a guarantee, or widen an error. */
	void (*update_info)(struct tmk_rings *rings,
			    struct tmk_block_info *info);
	/* These append struct tmk_record_task and struct tmk_ring_counts. */
	int (*get_tasks)(struct tmk_rings *rings, GArray *tasks,
			 struct tmk_error *err);
	int (*get_counts)(struct tmk_rings *rings, GArray *counts,
			  struct tmk_error *err);
	/* Hands what is in the rings to @take, in whole records. */
	int (*drain)(struct tmk_rings *rings, tmk_records_fn take, void *to,
		     struct tmk_error *err);
	/* Leaves the last records in the rings. */
	int (*stop)(struct tmk_rings *rings, struct tmk_error *err);
	void (*destroy)(struct tmk_rings *rings);
};

struct tmk_rings {
	const struct tmk_rings_ops *ops;
	/* POLLIN when a ring is filling up, and POLLPRI when the info is out of date. */
	int fd;
	u32 flags; /* the TMK_START_* that are in force */
	struct tmk_block_info info; /* what the source knew at its start */
	/* Both are NULL with the module. */
	struct tmk_bpf_programs *programs;
	struct tmk_timebase *timebase;
};

/* Each starts a recording, on /dev/tidemark or with BPF. @flags are TMK_START_*. */
int tmk_device_start(u64 ring_size, u32 flags, struct tmk_rings **rings,
		     struct tmk_error *err);
int tmk_bpf_rings_start(u64 ring_size, u32 flags, struct tmk_rings **rings,
			struct tmk_error *err);

static inline void tmk_rings_destroy(struct tmk_rings *rings)
{
	if (rings)
		rings->ops->destroy(rings);
}

#endif
