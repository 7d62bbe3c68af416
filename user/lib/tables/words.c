// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include "tables/words.h"

/* The first is for data from this chip, and the second from another. */
static const char *const levels[][2] = {
	[PERF_MEM_LVLNUM_L1] = { "L1", "remote cache" },
	[PERF_MEM_LVLNUM_L2] = { "L2", "remote cache" },
	[PERF_MEM_LVLNUM_L3] = { "L3", "remote cache" },
	[PERF_MEM_LVLNUM_L4] = { "L4", "remote cache" },
	[PERF_MEM_LVLNUM_CXL] = { "CXL", "remote CXL" },
	[PERF_MEM_LVLNUM_IO] = { "I/O", "remote I/O" },
	[PERF_MEM_LVLNUM_ANY_CACHE] = { "cache", "remote cache" },
	[PERF_MEM_LVLNUM_LFB] = { "fill buffer", "remote cache" },
	[PERF_MEM_LVLNUM_RAM] = { "RAM", "remote RAM" },
	[PERF_MEM_LVLNUM_PMEM] = { "PMEM", "remote PMEM" },
	[PERF_MEM_LVLNUM_NA] = { NULL, "remote" },
};

static const char *const misses[ARRAY_SIZE(levels)] = {
	[PERF_MEM_LVLNUM_L1] = "L1 miss",
	[PERF_MEM_LVLNUM_L2] = "L2 miss",
	[PERF_MEM_LVLNUM_L3] = "L3 miss",
};

/* Old kernels set only the flags. */
static unsigned int number_of(union perf_mem_data_src source)
{
	if (source.mem_lvl_num && source.mem_lvl_num != PERF_MEM_LVLNUM_NA)
		return source.mem_lvl_num;
	if (source.mem_lvl & (PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 |
			      PERF_MEM_LVL_REM_RAM2))
		return PERF_MEM_LVLNUM_RAM;
	if (source.mem_lvl &
	    (PERF_MEM_LVL_L3 | PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2))
		return PERF_MEM_LVLNUM_L3;
	if (source.mem_lvl & PERF_MEM_LVL_L2)
		return PERF_MEM_LVLNUM_L2;
	if (source.mem_lvl & PERF_MEM_LVL_LFB)
		return PERF_MEM_LVLNUM_LFB;
	return source.mem_lvl & PERF_MEM_LVL_L1 ? PERF_MEM_LVLNUM_L1 :
						  PERF_MEM_LVLNUM_NA;
}

const char *tmk_level_name(u64 memory)
{
	union perf_mem_data_src source = { .val = memory };
	unsigned int number = number_of(source);
	bool is_remote =
		source.mem_remote ||
		(source.mem_lvl &
			 (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 |
			  PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2) &&
		 !source.mem_lvl_num);

	if (source.mem_lvl & PERF_MEM_LVL_MISS)
		return is_remote ? levels[PERF_MEM_LVLNUM_NA][true] :
				   misses[number];
	if (!is_remote && (source.mem_snoopx & PERF_MEM_SNOOPX_PEER ||
			   source.mem_snoop & PERF_MEM_SNOOP_HITM))
		return "peer cache";
	return levels[number][is_remote];
}

static const char *const event_names[] = {
	"exception",
	"retired",
	"l1d-access",
	"l1d-miss",
	"tlb-access",
	"tlb-miss",
	"not-taken",
	"branch-miss",
	"llc-access",
	"llc-miss",
	"remote-access",
	"misaligned",
	[16] = "transactional",
	"partial-predicate",
	"empty-predicate",
	"l2d-access",
	"l2d-miss",
	"modified",
	"recently-fetched",
	"snooped",
};

GHashTable *tmk_event_names_create(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

const char *tmk_event_names(GHashTable *known, u64 events)
{
	void *key = GSIZE_TO_POINTER(events % BIT(ARRAY_SIZE(event_names)));
	char *text = g_hash_table_lookup(known, key);

	if (!text) {
		GString *all = g_string_new(NULL);

		for (size_t bit = 0; bit < ARRAY_SIZE(event_names); bit++)
			if (events & BIT(bit) && event_names[bit])
				g_string_append_printf(all, " %s",
						       event_names[bit]);
		text = g_string_free(all, FALSE);
		g_hash_table_insert(known, key, text);
	}
	return *text ? text + 1 : NULL;
}
