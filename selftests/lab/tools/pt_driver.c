// SPDX-License-Identifier: GPL-2.0-only
/* How perf describes the PT unit and its event. */
#include "tools/perf_file.h"
#include "tools/pt.h"

#define AUXTRACE_KIND_PT 1

#define CONFIG_PT (1U << 0)
#define CONFIG_CYC (1U << 1)
#define CONFIG_MTC (1U << 9)
#define CONFIG_TSC (1U << 10)
#define CONFIG_NORETCOMP (1U << 11)
#define CONFIG_BRANCH (1U << 13)
#define CONFIG_MTC_PERIOD_SHIFT 14

enum switch_source {
	SWITCHES_NONE,
	SWITCHES_OF_TASKS = 2,
	SWITCHES_OF_CPUS = 3,
};

static enum switch_source switch_source(const struct perf_file *file)
{
	for (unsigned int i = 0; i < file->nr_events; i++)
		if (file->events[i].attr->context_switch)
			return file->events[0].attr->enable_on_exec ?
				       SWITCHES_OF_TASKS :
				       SWITCHES_OF_CPUS;
	return SWITCHES_NONE;
}

static void describe(GByteArray *record, const struct perf_file *file,
		     const struct conversion *conversion)
{
	uint64_t words[] = {
		AUXTRACE_KIND_PT,
		file->events[0].attr->type,
		conversion->shift,
		conversion->mult,
		conversion->zero,
		true, /* that conversion is valid */
		CONFIG_TSC,
		CONFIG_NORETCOMP,
		switch_source(file),
		false, /* snapshot */
		true, /* a buffer for each CPU */
		CONFIG_MTC,
		0xfU << CONFIG_MTC_PERIOD_SHIFT,
		CRYSTAL_RATIO,
		1, /* the denominator of that ratio */
		CONFIG_CYC,
		PT_CORE_RATIO, /* the highest without turbo */
		0, /* the length of the address filter */
	};

	APPEND(record, words);
}

char *pt_configure(struct aux *aux, const struct unit_settings *settings)
{
	aux->pmu = "intel_pt";
	aux->event = "intel_pt/tsc=1,mtc=1,cyc=1/";
	aux->config = CONFIG_PT | CONFIG_CYC | CONFIG_MTC | CONFIG_TSC |
		      CONFIG_BRANCH |
		      settings->stamp_period << CONFIG_MTC_PERIOD_SHIFT |
		      (settings->no_return_compression ? CONFIG_NORETCOMP : 0);
	aux->period = 1;
	aux->describe = describe;
	return g_strdup_printf("mtc_period=%d\ntsc_ctc_n=%d\ntsc_ctc_d=1\n",
			       settings->stamp_period, CRYSTAL_RATIO);
}
