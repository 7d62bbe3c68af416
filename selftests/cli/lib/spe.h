/* SPDX-License-Identifier: GPL-2.0-only */
/* Arm SPE records, added to the current CPU's trace. */
#ifndef CLI_SPE_H
#define CLI_SPE_H

#include "capture.h"
#include "selftests/encode/spe.h"

#define USER_PC 0x401010

/* Left at zero, a field gives an operation that retired within a cycle. */
struct spe_record {
	uint64_t time; /* 0: the record has no timestamp */
	uint64_t pc;
	uint16_t latency;
	bool no_latency;
	bool speculative;
	bool at_el2; /* where the kernel runs */
	const struct task *context_el1;
	const struct task *context_el2;
};

extern const struct unit spe_unit;

#define spe_packet(c, ...) spe_put(capture_trace(c), __VA_ARGS__)

void spe_add(struct capture *c, const struct spe_record *record);

#define spe(c, ...) spe_add(c, &(struct spe_record){ __VA_ARGS__ })

#endif /* CLI_SPE_H */
