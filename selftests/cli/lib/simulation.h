/* SPDX-License-Identifier: GPL-2.0-only */
/* A random machine whose threads wake each other: its markers, and the truth. */
#ifndef CLI_SIMULATION_H
#define CLI_SIMULATION_H

#include "capture.h"

#define SIM_CPUS 3
#define SIM_THREADS 7
#define SIM_TICKS 400
#define SIM_FIRST_TID 100
#define SIM_NOBODY (-1)

#define SIM_TICK_NS 10000
#define SIM_TIME(tick) (1000000 + SIM_TICK_NS * (uint64_t)(tick))

enum sim_damage {
	SIM_WHOLE,
	SIM_FULL_RING, /* one CPU loses all its records for a while, and says so */
	SIM_SWITCHES_MISSING, /* and nothing says so */
	SIM_WAKEUPS_MISSING, /* the same */
	SIM_ENTRIES_MISSING, /* of interrupts; the same */
	SIM_WAITS_LOST, /* with their throttles; only their number is known */
};

/* What a thread did in one tick. */
struct sim_moment {
	/* As "why" calls it. NULL for a sleep that a thread ends, or that never ends. */
	const char *cause;
	int other; /* that thread, or the one that had the CPU */
};

struct simulation {
	struct sim_moment truth[SIM_THREADS][SIM_TICKS];
};

void simulate_machine(struct simulation *simulation, struct capture *c,
		      GRand *rand, enum sim_damage damage);

#endif /* CLI_SIMULATION_H */
