/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace of a random machine, attributed, beside the truth. */
#ifndef TMK_PROPERTY_TRIAL_H
#define TMK_PROPERTY_TRIAL_H

#include "attrib/attribute.h"
#include "machine.h"

struct trial {
	struct machine machine;
	bool with_context;
	GArray *events;
	GArray *truth; /* a step for each event */
	GArray *rows;
	u64 resyncs;
};

struct scenario {
	const char *name;
	struct settings settings;
	void (*trace)(struct trial *trial);
	bool context;
};

/* The two kinds of trace. */
void trial_sample(struct trial *trial);
void trial_follow(struct trial *trial);

/* Also requires that the fast path and the size of pages change no row. */
void trial_run(struct trial *trial, const struct scenario *scenario, u32 seed);
void trial_deinit(struct trial *trial);

/* Requires that each exact row is right, and returns how many there are. */
size_t trial_check_exact(const struct trial *trial, u32 seed);

#endif
