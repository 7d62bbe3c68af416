/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace of a random machine, attributed, beside the truth. */
#ifndef TMK_PROPERTY_TRIAL_H
#define TMK_PROPERTY_TRIAL_H

#include "attrib/attribute.h"
#include "machine.h"

/* No task of the machine has this tid. */
#define STRANGER 999

struct trial {
	struct machine machine;
	bool with_context;
	GArray *events;
	GArray *truth; /* a step for each event */
	GArray *rows;
	u64 resyncs;
	/* How often flow asked whose user code to read, and how often it was told. */
	size_t questions;
	size_t answers;
};

struct scenario {
	const char *name;
	struct settings settings;
	void (*trace)(struct trial *trial);
	bool context;
	int floor; /* for the share of exact rows, in percent */
};

/* The two kinds of trace. */
void trial_sample(struct trial *trial);
void trial_follow(struct trial *trial);

/*
 * Also requires that the fast path and the size of pages change no row, and that
 * flow is never told to read the code of processes that all did not run it.
 */
void trial_run(struct trial *trial, const struct scenario *scenario, u32 seed);
void trial_deinit(struct trial *trial);

/* Requires that each exact row is right, and returns how many there are. */
size_t trial_check_exact(const struct trial *trial, u32 seed);

/* Requires that @part of @all is at least @floor percent. */
void trial_check_share(const char *what, size_t part, size_t all, int floor);

#endif
