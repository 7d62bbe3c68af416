// SPDX-License-Identifier: GPL-2.0-only
/* Which trace unit the machine has, and what to ask of it. */
#include <glob.h>

#include "record/system.h"

#define PMU_DIR "/sys/bus/event_source/devices/"

#define TRCIDR0_CYCLE_COUNTS BIT(7)
#define TRCIDR2_CONTEXT_32_BITS BIT(7)

/* Whether there are such files, and each has a hex number with @bit set. */
static bool all_have(const char *pattern, u64 bit)
{
	bool have = true;
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return false;
	for (size_t i = 0; have && i < found.gl_pathc; i++) {
		g_autofree char *text = NULL;

		have = g_file_get_contents(found.gl_pathv[i], &text, NULL,
					   NULL) &&
		       g_ascii_strtoull(text, NULL, 16) & bit;
	}
	globfree(&found);
	return have;
}

static void spe_terms(GString *event)
{
	g_string_append(event, "ts_enable=1");
}

/* Every unit has TSC packets, and with them perf asks for TEXT_POKE records. */
static void pt_terms(GString *event)
{
	g_string_append(event, "tsc=1");
	if (all_have(PMU_DIR "intel_pt/caps/mtc", 1))
		g_string_append(event, ",mtc=1");
	if (all_have(PMU_DIR "intel_pt/caps/psb_cyc", 1))
		g_string_append(event, ",cyc=1");
}

/* One event serves all CPUs. With no sink named, the driver picks each one's. */
static void etm_terms(GString *event)
{
	g_string_append(event, "timestamp=1");
	if (all_have(PMU_DIR "cs_etm/cpu[0-9]*/trcidr/trcidr2",
		     TRCIDR2_CONTEXT_32_BITS))
		g_string_append(event, ",contextid=1");
	if (all_have(PMU_DIR "cs_etm/cpu[0-9]*/trcidr/trcidr0",
		     TRCIDR0_CYCLE_COUNTS))
		g_string_append(event, ",cycacc=1");
}

static char *event_of(const char *path, void (*add_terms)(GString *event))
{
	GString *event = g_string_new(path + strlen(PMU_DIR));

	g_string_append_c(event, '/');
	add_terms(event);
	g_string_append_c(event, '/');
	return g_string_free(event, false);
}

char **tmk_system_trace_events(void)
{
	static const struct {
		const char *pattern;
		void (*add_terms)(GString *event);
	} units[] = {
		{ PMU_DIR "arm_spe_*", spe_terms },
		{ PMU_DIR "intel_pt", pt_terms },
		{ PMU_DIR "cs_etm", etm_terms },
	};
	GPtrArray *events = g_ptr_array_new();
	glob_t found;

	for (size_t i = 0; i < ARRAY_SIZE(units) && !events->len; i++) {
		if (glob(units[i].pattern, 0, NULL, &found))
			continue;
		/* Each kind of core has an SPE unit of its own. */
		for (size_t j = 0; j < found.gl_pathc; j++)
			g_ptr_array_add(events, event_of(found.gl_pathv[j],
							 units[i].add_terms));
		globfree(&found);
	}
	g_ptr_array_add(events, NULL);
	return (char **)g_ptr_array_free(events, false);
}
