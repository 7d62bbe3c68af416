// SPDX-License-Identifier: GPL-2.0-only
#include "spe.h"

#include <elf.h>

#include "perf_file.h"

#define AUXTRACE_ARM_SPE 4
#define EVENT_RETIRED 2

static void put_info(const struct capture *c, GByteArray *to)
{
	put64(to, AUXTRACE_ARM_SPE);
	put64(to, UNIT_PMU_TYPE);
	put64(to, 1); /* a buffer for each CPU */
}

const struct unit spe_unit = {
	.arch = "aarch64",
	.machine = EM_AARCH64,
	.config = 1, /* ts_enable */
	.put_info = put_info,
};

void spe_add(struct capture *c, const struct spe_record *record)
{
	uint64_t pc = record->pc ?: USER_PC;

	spe_packet(c, SPE_PC,
		   spe_address(pc, pc >> 63 ? 1 + record->at_el2 : 0));
	if (record->context_el1)
		spe_packet(c, SPE_CONTEXT_EL1, record->context_el1->tid);
	if (record->context_el2)
		spe_packet(c, SPE_CONTEXT_EL2, record->context_el2->tid);
	spe_packet(c, SPE_OTHER, 0);
	spe_packet(c, SPE_EVENTS, record->speculative ? 0 : EVENT_RETIRED);
	if (!record->no_latency)
		spe_packet(c, SPE_TOTAL_LATENCY, record->latency ?: 1);
	if (record->time)
		spe_packet(c, SPE_TIMESTAMP, capture_counter(c, record->time));
	else
		spe_packet(c, SPE_END, 0);
}
