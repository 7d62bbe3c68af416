/* SPDX-License-Identifier: GPL-2.0-only */
/* A random history of one CPU, and the evidence that it would leave. */
#ifndef PROPERTY_MACHINE_H
#define PROPERTY_MACHINE_H

#include "attrib/attribute.h"

/* What the counter reads when it has been reset. */
#define AFTER_RESET 10000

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

enum fault {
	NO_FAULT,
	LOSES, /* some evidence, and says so */
	DROPS, /* single switches, without a word */
	SHIFTS_STAMPS, /* of some markers, by a guest's offset */
	CLOCK_GOES_BACK,
	RUNS_FOREIGN_CODE, /* between the switch and its second stamp */
	HAS_UNKNOWN_ATTRIBUTE, /* so that a recording of one task traces others too */
	REORDERS, /* records in the file, and samples in the trace */
	BLURS_STAMPS, /* of markers that have only one, by an error that it states */
	BLURS_STAMPS_BESIDE_RECORDS, /* the same, with perf's records, which have gaps */
	MISNAMES, /* some context packets name a task that never ran */
};

struct settings {
	enum tmk_origin origin;
	enum fault fault;
};

struct machine {
	struct settings settings;
	GRand *rand;
	u64 tick;
	u64 reset_at; /* the counter goes back at this time, if it is not 0 */
	GArray *steps;
	GArray *brackets;
	/* struct tmk_sched_event, as the files would have them */
	GArray *switches[TMK_ORIGINS];
	struct tmk_sideband sideband;
	struct tmk_kernel kernel;
};

void machine_init(struct machine *machine, u32 seed, struct settings settings);
void machine_deinit(struct machine *machine);

/* Indexes @switches anew, in pages of so many events. */
void machine_write_log(struct machine *machine, u32 page_size);

/* From @low to @high, both included. */
u64 machine_random(struct machine *machine, int low, int high);

static inline u64 machine_stamp(const struct machine *machine, u64 time)
{
	if (machine->reset_at && time >= machine->reset_at)
		time -= machine->reset_at - AFTER_RESET;
	return time - time % machine->tick;
}

static inline u32 pid_of(u32 tid)
{
	return tid & ~1U;
}

#endif /* PROPERTY_MACHINE_H */
