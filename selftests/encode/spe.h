/* SPDX-License-Identifier: GPL-2.0-only */
/* The packets of Arm SPE. */
#ifndef TMK_ENCODE_SPE_H
#define TMK_ENCODE_SPE_H

#include "selftests/encode/bytes.h"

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

void spe_put(GByteArray *to, uint8_t header, uint64_t payload);

/* The payload for the address of an instruction that is not secure. */
uint64_t spe_address(uint64_t pc, unsigned int el);

#endif
