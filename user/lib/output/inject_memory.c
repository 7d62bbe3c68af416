// SPDX-License-Identifier: GPL-2.0-only
/* From what SPE says of a load or store to what perf mem and perf c2c read. */
#include "output/inject.h"

#define EVENT_L1_ACCESS BIT(2)
#define EVENT_L1_MISS BIT(3)
#define EVENT_TLB_ACCESS BIT(4)
#define EVENT_TLB_MISS BIT(5)
#define EVENT_LLC_ACCESS BIT(8)
#define EVENT_LLC_MISS BIT(9)
#define EVENT_REMOTE BIT(10)

#define MIDR_IMPLEMENTER(midr) ((midr) >> 24 & 0xff)
#define MIDR_PART(midr) ((midr) >> 4 & 0xfff)
#define IMPLEMENTER_ARM 0x41

/* Some versions of perf read the level's flag, and others its number. */
#define LEVEL(flag, number) (PERF_MEM_S(LVL, flag) | PERF_MEM_S(LVLNUM, number))
#define HIT PERF_MEM_S(LVL, HIT)
#define MISS PERF_MEM_S(LVL, MISS)
#define PEER PERF_MEM_S(SNOOPX, PEER)
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)

static const u64 sources[] = {
	[0x0] = LEVEL(L1, L1) | HIT | PERF_MEM_S(SNOOP, NONE),
	[0x8] = LEVEL(L2, L2) | HIT | PERF_MEM_S(SNOOP, NONE),
	[0x9] = LEVEL(L2, L2) | HIT | PEER, /* another core */
	[0xa] = LEVEL(L3, L3) | HIT | PEER, /* this cluster */
	[0xb] = LEVEL(L3, L3) | HIT | PERF_MEM_S(SNOOP, HIT), /* system cache */
	[0xc] = LEVEL(L3, L3) | HIT | PEER, /* another cluster */
	[0xd] = LEVEL(NA, NA) | REMOTE | PEER, /* another chip */
	[0xe] = LEVEL(LOC_RAM, RAM) | HIT | PERF_MEM_S(SNOOP, NONE),
};

bool tmk_inject_knows_sources(const struct tmk_capture *capture)
{
	/* Neoverse N1, V1, N2 and V2. */
	static const u16 parts[] = { 0xd0c, 0xd40, 0xd49, 0xd4f };
	GBytes *cpuid = capture->perf ?
				capture->perf->machine[TMK_FEATURE_CPUID] :
				NULL;
	g_autofree char *text = NULL;
	struct tmk_cursor c;
	u64 midr;

	if (!cpuid)
		return false;
	c = tmk_cursor(g_bytes_get_data(cpuid, NULL), g_bytes_get_size(cpuid));
	tmk_take_u32(&c);
	text = g_strndup((const char *)c.pos, c.left);
	midr = g_ascii_strtoull(text, NULL, 16);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (MIDR_PART(midr) == parts[i])
			return MIDR_IMPLEMENTER(midr) == IMPLEMENTER_ARM;
	return false;
}

static u64 level_by_events(u64 events)
{
	u64 rest = PERF_MEM_S(SNOOP, NA) | (events & EVENT_REMOTE ? REMOTE : 0);

	if (events & (EVENT_LLC_ACCESS | EVENT_LLC_MISS))
		return rest | LEVEL(L3, L3) |
		       (events & EVENT_LLC_MISS ? MISS : HIT);
	if (events & (EVENT_L1_ACCESS | EVENT_L1_MISS))
		return rest | LEVEL(L1, L1) |
		       (events & EVENT_L1_MISS ? MISS : HIT);
	return rest | LEVEL(NA, NA);
}

static u64 tlb_by_events(u64 events)
{
	if (events & EVENT_TLB_MISS)
		return PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, MISS);
	if (events & EVENT_TLB_ACCESS)
		return PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, HIT);
	return PERF_MEM_S(TLB, NA);
}

u64 tmk_inject_data_source(const struct tmk_event *event, bool knows_sources)
{
	u64 events = event->has & TMK_HAS_EVENTS ? event->events : 0, level = 0;

	if (!(event->has & TMK_HAS_OPERATION) ||
	    TMK_OPERATION_CLASS(event->operation) != TMK_CLASS_MEMORY)
		return PERF_MEM_S(OP, NA) | level_by_events(0) |
		       tlb_by_events(0);
	if (event->operation & TMK_OPERATION_STORE)
		return PERF_MEM_S(OP, STORE) | level_by_events(events) |
		       tlb_by_events(events);
	if (knows_sources && event->has & TMK_HAS_DATA_SOURCE &&
	    event->data_source < ARRAY_SIZE(sources))
		level = sources[event->data_source];
	return PERF_MEM_S(OP, LOAD) | (level ?: level_by_events(events)) |
	       tlb_by_events(events);
}
