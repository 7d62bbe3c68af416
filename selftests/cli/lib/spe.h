/* SPDX-License-Identifier: GPL-2.0-only */
/* Arm SPE records, added to the current CPU's trace. */
#ifndef CLI_SPE_H
#define CLI_SPE_H

#include "capture.h"

#define USER_PC 0x401010

enum spe_header {
	SPE_PAD = 0x00,
	SPE_END = 0x01,
	SPE_OTHER = 0x48,
	SPE_LOAD_STORE = 0x49,
	SPE_BRANCH = 0x4a,
	SPE_EVENTS = 0x52,
	SPE_DATA_SOURCE = 0x53,
	SPE_WIDE_EVENTS = 0x62,
	SPE_CONTEXT_EL1 = 0x64,
	SPE_CONTEXT_EL2 = 0x65,
	SPE_TIMESTAMP = 0x71,
	SPE_TOTAL_LATENCY = 0x98,
	SPE_ISSUE_LATENCY = 0x99,
	SPE_TRANSLATION_LATENCY = 0x9a,
	SPE_PC = 0xb0,
	SPE_TARGET = 0xb1,
	SPE_DATA_ADDRESS = 0xb2,
	SPE_PHYSICAL_ADDRESS = 0xb3,
	SPE_PREVIOUS_TARGET = 0xb4,
};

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

void spe_packet(struct capture *c, uint8_t header, uint64_t payload);
/* The payload for the address of an instruction. */
uint64_t spe_address(uint64_t pc, unsigned int el);
void spe_add(struct capture *c, const struct spe_record *record);

#define spe(c, ...) spe_add(c, &(struct spe_record){ __VA_ARGS__ })

#endif /* CLI_SPE_H */
