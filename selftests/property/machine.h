/* SPDX-License-Identifier: GPL-2.0-only */
/* A random history of one CPU, and the evidence that it would leave. */
#ifndef PROPERTY_MACHINE_H
#define PROPERTY_MACHINE_H

#include "attrib/attribute.h"

/* One instruction. */
struct step {
	u64 time;
	u64 ip;
	u32 tid;
	u32 context;
	bool switches; /* it changes current */
};

/* The two stamps around one switch, as the counter showed them. */
struct bracket {
	u64 begin;
	u64 end;
	u32 prev;
	u32 next;
	bool interrupted;
};

struct machine {
	GRand *rand;
	u64 tick;
	GArray *steps;
	GArray *brackets;
	struct tmk_sideband sideband;
	struct tmk_kernel kernel;
};

struct settings {
	enum tmk_origin origin;
	bool loses; /* some of the evidence */
};

void machine_init(struct machine *machine, u32 seed, struct settings settings);
void machine_deinit(struct machine *machine);

/* From @low to @high, both included. */
u64 machine_random(struct machine *machine, int low, int high);

static inline u64 machine_stamp(const struct machine *machine, u64 time)
{
	return time - time % machine->tick;
}

static inline u32 pid_of(u32 tid)
{
	return tid & ~1U;
}

#endif /* PROPERTY_MACHINE_H */
