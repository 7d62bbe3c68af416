// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_events.h"

/* Places in struct perf_event_attr, which older headers know only in part. */
#define ATTR_FLAGS 40
#define ATTR_AUX_ACTION 116
#define ATTR_KNOWN_SIZE 144
#define KNOWN_FLAGS (BIT(40) - 1)
#define KNOWN_AUX_ACTIONS (BIT(3) - 1)

/* For files that do not name their events, such as simpleperf's. */
static const char *const hardware_names[] = {
	[PERF_COUNT_HW_CPU_CYCLES] = "cycles",
	[PERF_COUNT_HW_INSTRUCTIONS] = "instructions",
	[PERF_COUNT_HW_CACHE_REFERENCES] = "cache-references",
	[PERF_COUNT_HW_CACHE_MISSES] = "cache-misses",
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "branches",
	[PERF_COUNT_HW_BRANCH_MISSES] = "branch-misses",
};

static const char *const software_names[] = {
	[PERF_COUNT_SW_CPU_CLOCK] = "cpu-clock",
	[PERF_COUNT_SW_TASK_CLOCK] = "task-clock",
	[PERF_COUNT_SW_PAGE_FAULTS] = "page-faults",
	[PERF_COUNT_SW_CONTEXT_SWITCHES] = "context-switches",
};

static u64 field_at(struct tmk_cursor attr, size_t offset, size_t size)
{
	tmk_take(&attr, offset);
	return tmk_take_uint(&attr, size);
}

bool tmk_perf_attr_has_unknown_bits(struct tmk_cursor attr)
{
	for (size_t i = ATTR_KNOWN_SIZE; i < attr.left; i++)
		if (attr.pos[i])
			return true;
	return field_at(attr, ATTR_FLAGS, sizeof(u64)) & ~KNOWN_FLAGS ||
	       field_at(attr, ATTR_AUX_ACTION, sizeof(u32)) &
		       ~KNOWN_AUX_ACTIONS;
}

bool tmk_perf_attr_has_aux_action(struct tmk_cursor attr)
{
	return field_at(attr, ATTR_AUX_ACTION, sizeof(u32));
}

bool tmk_perf_follows_task(const struct tmk_perf_file *perf,
			   const struct tmk_perf_event *event, u64 id)
{
	return event->attr.enable_on_exec ||
	       g_hash_table_contains(perf->task_bound_ids,
				     GSIZE_TO_POINTER(id));
}

static char *name_of(const struct tmk_perf_event *event)
{
	u64 config = event->attr.config;
	u32 type = event->attr.type;

	if (event->name && *event->name)
		return g_strdup(event->name);
	if (type == PERF_TYPE_HARDWARE && config < ARRAY_SIZE(hardware_names))
		return g_strdup(hardware_names[config]);
	if (type == PERF_TYPE_SOFTWARE && config < ARRAY_SIZE(software_names))
		return g_strdup(software_names[config]);
	return g_strdup_printf("%u/config=%#" PRIx64 "/", type, config);
}

void tmk_perf_name_events(struct tmk_perf_file *perf)
{
	g_autoptr(GHashTable) uses =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned int i = 0; i < perf->events->len; i++) {
		struct tmk_perf_event *event = perf->events->pdata[i];
		char *base = name_of(event);
		int use = GPOINTER_TO_INT(g_hash_table_lookup(uses, base)) + 1;
		g_autofree char *name =
			use > 1 ? g_strdup_printf("%s#%d", base, use) :
				  g_strdup(base);

		event->name =
			g_string_chunk_insert(perf->sideband->strings, name);
		event->original.name = event->name;
		g_hash_table_replace(uses, base, GINT_TO_POINTER(use));
	}
}
