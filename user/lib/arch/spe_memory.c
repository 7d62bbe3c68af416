// SPDX-License-Identifier: GPL-2.0-only
#include "arch/spe_memory.h"

#include <linux/perf_event.h>

/* More bits of SPE's events. A cache's miss is the bit above its access. */
#define EVENT_L2_ACCESS BIT(19)
#define EVENT_MODIFIED BIT(21)
#define EVENT_RECENTLY_FETCHED BIT(22)
#define EVENT_SNOOPED BIT(23)

/* Version 2 of perf's metadata has a header, and then an entry for each CPU. */
#define INFO_V1_WORDS 2
#define INFO_HEADER_WORDS 1
enum {
	CPU_MAGIC,
	CPU_NUMBER,
	CPU_PARAMETERS,
	CPU_MIDR,
	CPU_PMU,
	CPU_INTERVAL,
	CPU_EVENTS
};

/* The implementer and the part number of a MIDR. */
#define MODEL(midr) (((midr) >> 12 & 0xff000) | ((midr) >> 4 & 0xfff))

/* Some versions of perf read the level's flag, and others its number. */
#define LEVEL(flag, number) (PERF_MEM_S(LVL, flag) | PERF_MEM_S(LVLNUM, number))
#define HIT_IN(flag, number) (LEVEL(flag, number) | PERF_MEM_S(LVL, HIT))
#define SNOOP(result) PERF_MEM_S(SNOOP, result)
#define PEER PERF_MEM_S(SNOOPX, PEER)
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)
#define ANY_SNOOP (SNOOP(NA) | SNOOP(NONE) | SNOOP(HIT) | SNOOP(HITM))

#define FROM_L1 (HIT_IN(L1, L1) | SNOOP(NONE))
#define FROM_L2 (HIT_IN(L2, L2) | SNOOP(NONE))
#define FROM_OTHER_CORE (HIT_IN(L2, L2) | PEER)
#define FROM_CLUSTER (HIT_IN(L3, L3) | PEER)
#define FROM_SYSTEM_CACHE (HIT_IN(L3, L3) | SNOOP(HIT))
#define FROM_OTHER_CHIP (LEVEL(NA, NA) | REMOTE | PEER)
#define FROM_RAM (HIT_IN(LOC_RAM, RAM) | SNOOP(NONE))

enum family {
	UNKNOWN,
	ARM,
	AMPERE,
	HISILICON,
	FAMILIES
};

#define SOURCES 19

static const u64 sources[FAMILIES][SOURCES] = {
	[ARM] = {
		[0] = FROM_L1,
		[8] = FROM_L2,
		[9] = FROM_OTHER_CORE,
		[10] = FROM_CLUSTER,
		[11] = FROM_SYSTEM_CACHE,
		[12] = FROM_CLUSTER,
		[13] = FROM_OTHER_CHIP,
		[14] = FROM_RAM,
	},
	[AMPERE] = {
		[0] = FROM_OTHER_CORE,
		[3] = FROM_SYSTEM_CACHE,
		[5] = FROM_OTHER_CHIP,
		[7] = FROM_RAM,
		[8] = FROM_L1,
		[9] = FROM_L2,
	},
	[HISILICON] = {
		[0] = FROM_OTHER_CORE,
		[1] = FROM_OTHER_CORE | SNOOP(HITM),
		[2] = FROM_SYSTEM_CACHE,
		[3] = HIT_IN(L3, L3) | SNOOP(HITM),
		[4] = HIT_IN(REM_CCE1, L3) | PEER,
		[5] = HIT_IN(REM_CCE1, L3) | PEER | SNOOP(HITM),
		[6] = LEVEL(REM_CCE2, ANY_CACHE) | REMOTE | PEER,
		[7] = LEVEL(REM_CCE2, ANY_CACHE) | REMOTE | PEER | SNOOP(HITM),
		[8] = FROM_RAM,
		[9] = HIT_IN(REM_RAM1, RAM) | REMOTE,
		[13] = HIT_IN(IO, IO) | SNOOP(NONE),
		[16] = FROM_L2,
		[17] = HIT_IN(L2, L2) | SNOOP(HITM),
		[18] = FROM_L1,
	},
};

static const struct {
	u64 access;
	u64 level;
} caches[] = {
	{ TMK_EVENT_L1_ACCESS, LEVEL(L1, L1) },
	{ EVENT_L2_ACCESS, LEVEL(L2, L2) },
	{ TMK_EVENT_LLC_ACCESS, LEVEL(L3, L3) },
};

static enum family family_of(u64 midr)
{
	switch (MODEL(midr)) {
	case 0x41d0c: /* Neoverse N1 */
	case 0x41d40: /* Neoverse V1 */
	case 0x41d44: /* Cortex-X1 */
	case 0x41d49: /* Neoverse N2 */
	case 0x41d4b ... 0x41d4f: /* Cortex-A78C, X1C, A715, X3; Neoverse V2 */
	case 0x41d81 ... 0x41d82: /* Cortex-A720, X4 */
	case 0x41d84 ... 0x41d85: /* Neoverse V3, Cortex-X925 */
	case 0x41d87: /* Cortex-A725 */
	case 0x41d89: /* Cortex-A720AE */
	case 0x4e010: /* NVIDIA Olympus */
		return ARM;
	case 0xc0ac4: /* AmpereOne AC04 */
		return AMPERE;
	case 0x48d06: /* HIP12 */
		return HISILICON;
	default:
		return UNKNOWN;
	}
}

static void read_cpu_blocks(struct tmk_spe_cores *cores,
			    const struct tmk_unit *unit)
{
	bool first = true;

	for (u64 at = tmk_unit_word(unit, INFO_HEADER_WORDS), size;
	     at < unit->info->len; at = tmk_plus(at, size)) {
		u64 cpu = tmk_unit_word(unit, at + CPU_NUMBER);
		struct tmk_spe_core core = {
			family_of(tmk_unit_word(unit, at + CPU_MIDR)), false
		};

		size = tmk_plus(CPU_MIDR,
				tmk_unit_word(unit, at + CPU_PARAMETERS));
		if (cpu >= TMK_MAX_CPUS ||
		    tmk_unit_word(unit, at + CPU_PMU) == UINT64_MAX)
			continue;
		core.reports_snoops = size > CPU_EVENTS &&
				      tmk_unit_word(unit, at + CPU_EVENTS) &
					      EVENT_SNOOPED;
		cores->by_cpu[cpu] = core;
		if (first)
			cores->any = core;
		else if (cores->any.family != core.family)
			cores->any = (struct tmk_spe_core){};
		first = false;
	}
}

void tmk_spe_cores_init(struct tmk_spe_cores *cores,
			const struct tmk_unit *unit)
{
	if (unit->info->len > INFO_V1_WORDS) {
		read_cpu_blocks(cores, unit);
		return;
	}
	cores->any.family = family_of(g_ascii_strtoull(unit->cpuid, NULL, 16));
	for (int cpu = 0; cpu < TMK_MAX_CPUS; cpu++)
		cores->by_cpu[cpu] = cores->any;
}

/* The furthest cache that the access is known to have reached. */
static u64 last_level(u64 events)
{
	for (size_t i = ARRAY_SIZE(caches); i--;) {
		if (events & caches[i].access << 1)
			return caches[i].level | PERF_MEM_S(LVL, MISS);
		if (events & caches[i].access)
			return caches[i].level | PERF_MEM_S(LVL, HIT);
	}
	return LEVEL(NA, NA);
}

static u64 load_level(u64 events)
{
	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		if (events & caches[i].access &&
		    !(events & caches[i].access << 1))
			return caches[i].level | PERF_MEM_S(LVL, HIT);
		if (events & EVENT_RECENTLY_FETCHED)
			return HIT_IN(LFB, LFB);
	}
	return last_level(events);
}

static u64 snoop_of(struct tmk_spe_core core, u64 events)
{
	if (events & EVENT_SNOOPED)
		return events & EVENT_MODIFIED ? SNOOP(HITM) : SNOOP(HIT);
	return core.reports_snoops ? SNOOP(NONE) : SNOOP(NA);
}

static u64 tlb_of(u64 events)
{
	if (events & TMK_EVENT_TLB_WALK)
		return PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, MISS);
	if (events & TMK_EVENT_TLB_ACCESS)
		return PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, HIT);
	return PERF_MEM_S(TLB, NA);
}

u64 tmk_spe_data_source(const struct tmk_spe_cores *cores,
			const struct tmk_event *event)
{
	struct tmk_spe_core core = event->cpu == TMK_NO_CPU ?
					   cores->any :
					   cores->by_cpu[event->cpu];
	u64 events = event->has & TMK_HAS_EVENTS ? event->op.events : 0,
	    source = 0;

	if (!(event->has & TMK_HAS_OPERATION) ||
	    TMK_OPERATION_CLASS(event->op.operation) != TMK_CLASS_MEMORY)
		return PERF_MEM_S(OP, NA) | LEVEL(NA, NA) | SNOOP(NA) |
		       tlb_of(0);
	if (event->op.operation & TMK_OPERATION_STORE) {
		/* These cores report no source for a store, and their events are no guide. */
		source = PERF_MEM_S(OP, STORE) |
			 (core.family ? LEVEL(NA, NA) | SNOOP(NA) :
					last_level(events));
	} else {
		if (event->has & TMK_HAS_DATA_SOURCE &&
		    event->op.data_source < SOURCES)
			source = sources[core.family][event->op.data_source];
		source = PERF_MEM_S(OP, LOAD) | (source ?: load_level(events));
	}
	if (!(source & ANY_SNOOP))
		source |= snoop_of(core, events);
	return source | tlb_of(events) |
	       (events & TMK_EVENT_REMOTE ? REMOTE : 0);
}
