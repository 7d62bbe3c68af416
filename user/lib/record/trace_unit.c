// SPDX-License-Identifier: GPL-2.0-only
#include "record/trace_unit.h"

#include <unistd.h>

#include "record/child.h"
#include "record/system.h"

#define SPE_UNITS TMK_PMU_DIR "/arm_spe_*"
#define PT TMK_PMU_DIR "/intel_pt"
#define ETM TMK_PMU_DIR "/cs_etm"
#define ETM_CPUS ETM "/cpu[0-9]*"

#define TRCIDR0_CYCLE_COUNTS BIT(7)
#define TRCIDR2_CONTEXT_32_BITS BIT(7)
/* As a power of two, in cycles. */
#define ETM_STAMP_INTERVAL 10

/* For a busy core. */
#define OPERATIONS_IN_SECOND 4000000000ULL
#define SPE_RECORD_SIZE 64
#define FLOW_MEGABYTES 200
/* What an ordinary SSD writes in a second without falling behind. */
#define DISK_RATE 250000000
#define LEAST_SPE_PERIOD 4096

static size_t count_paths(const char *pattern)
{
	g_auto(GStrv) paths = tmk_system_glob(pattern);

	return g_strv_length(paths);
}

/* Whether there are such files, and each has a hex number with @bit set. */
static bool all_have(const char *pattern, u64 bit)
{
	g_auto(GStrv) paths = tmk_system_glob(pattern);
	bool have = *paths;

	for (char **path = paths; have && *path; path++) {
		g_autofree char *text = tmk_system_read(*path, NULL);

		have = text && g_ascii_strtoull(text, NULL, 16) & bit;
	}
	return have;
}

static u64 spe_period(struct tmk_trace_request request)
{
	u64 period = LEAST_SPE_PERIOD;

	while (request.cpus * OPERATIONS_IN_SECOND / period * SPE_RECORD_SIZE >
	       DISK_RATE)
		period *= 2;
	return request.period ?: period;
}

/* Without jitter, a loop whose length divides the period is always hit at one place. */
static void spe_terms(GString *event, struct tmk_trace_request request)
{
	g_string_append_printf(event, "ts_enable=1,jitter=1,period=%" PRIu64,
			       spe_period(request));
}

/* Every unit has TSC packets, and with them perf asks for TEXT_POKE records. */
static void pt_terms(GString *event, struct tmk_trace_request request)
{
	g_string_append(event, "tsc=1");
	if (all_have(PT "/caps/mtc", 1))
		g_string_append(event, ",mtc=1");
	if (all_have(PT "/caps/psb_cyc", 1))
		g_string_append(event, ",cyc=1");
}

/* One event serves all CPUs. With no sink named, the driver picks each one's. */
static void etm_terms(GString *event, struct tmk_trace_request request)
{
	g_autofree char *field = tmk_system_read(ETM, "format/timestamp");
	unsigned int interval =
		request.period ? CLAMP(g_bit_storage(request.period), 1, 15) :
				 ETM_STAMP_INTERVAL + 1;

	/* An older driver has one bit for this, and stamps as often as it can. */
	g_string_append_printf(event, "timestamp=%u",
			       field && strchr(field, '-') ? interval : 1);
	if (all_have(ETM_CPUS "/trcidr/trcidr2", TRCIDR2_CONTEXT_32_BITS))
		g_string_append(event, ",contextid=1");
	if (all_have(ETM_CPUS "/trcidr/trcidr0", TRCIDR0_CYCLE_COUNTS))
		g_string_append(event, ",cycacc=1");
}

char **tmk_trace_unit_events(struct tmk_trace_request request)
{
	static const struct {
		const char *pattern;
		const char *needs;
		void (*add_terms)(GString *event,
				  struct tmk_trace_request request);
	} units[] = {
		{ SPE_UNITS, SPE_UNITS, spe_terms },
		{ PT, PT, pt_terms },
		{ ETM, ETM_CPUS, etm_terms },
	};
	GPtrArray *events = g_ptr_array_new();

	for (size_t i = 0; i < ARRAY_SIZE(units) && !events->len; i++) {
		g_auto(GStrv) paths = tmk_system_glob(units[i].pattern);

		/* Each kind of core has an SPE unit of its own. */
		for (char **path = paths; *path && count_paths(units[i].needs);
		     path++) {
			GString *event =
				g_string_new(*path + strlen(TMK_PMU_DIR "/"));

			g_string_append_c(event, '/');
			units[i].add_terms(event, request);
			g_string_append_c(event, '/');
			g_ptr_array_add(events, g_string_free(event, false));
		}
	}
	g_ptr_array_add(events, NULL);
	return (char **)g_ptr_array_free(events, false);
}

char *tmk_trace_unit_rate(struct tmk_trace_request request)
{
	u64 period = spe_period(request);

	if (count_paths(SPE_UNITS))
		return g_strdup_printf(
			"SPE samples one operation in %" PRIu64
			": about %.1f MB/s for each busy CPU (change it with --period)",
			period,
			(double)OPERATIONS_IN_SECOND / (double)period *
				SPE_RECORD_SIZE / 1e6);
	if (count_paths(PT) || count_paths(ETM_CPUS))
		return g_strdup_printf(
			"every branch is traced: expect around %d MB/s for each busy CPU (trace less with -C, -p or --flight)",
			FLOW_MEGABYTES);
	return NULL;
}

/* Major times 100 plus minor. */
static u64 version_of(const char *perf)
{
	g_autofree char *text =
		tmk_child_output((char *[]){ (char *)perf, "--version", NULL });
	char *end = text ? text + strcspn(text, "0123456789") : "";
	u64 major = g_ascii_strtoull(end, &end, 10);

	return 100 * major +
	       (*end == '.' ? g_ascii_strtoull(end + 1, NULL, 10) : 0);
}

const struct tmk_trace_problem *tmk_trace_unit_problem(const char *perf)
{
	static const struct tmk_trace_problem
		several = { "there are several SPE units, and a perf before 6.11 records only the first",
			    "use a newer perf, or trace the CPUs of one unit with -e and -C" },
		empty = { "there is a cs_etm PMU, but no CPU has an ETM behind it",
			  "modprobe coresight-etm4x, and check that the firmware describes the units" },
		old = { "a perf before 6.3 does not record whether ETM's stamps are the CPU's counter, so markers cannot be used with them",
			"use a newer perf, or keep contextid=1 in the event" },
		tmc = {
			"the sink is a TMC, which keeps only the last buffer of trace before each time that perf empties it",
			"record for a short time or with --flight, and raise the size with --perf-option -m,SIZE"
		};

	if (count_paths(SPE_UNITS))
		return count_paths(SPE_UNITS) > 1 && version_of(perf) < 611 ?
			       &several :
			       NULL;
	if (access(ETM, F_OK))
		return NULL;
	if (!count_paths(ETM_CPUS))
		return &empty;
	if (all_have(ETM_CPUS "/ts_source", 1) && version_of(perf) < 603)
		return &old;
	return count_paths(ETM "/sinks/tmc_*") &&
			       !count_paths(ETM "/sinks/trbe*") ?
		       &tmc :
		       NULL;
}

bool tmk_perf_has_option(const char *perf, const char *option)
{
	g_autofree char *known = tmk_child_output(
		(char *[]){ (char *)perf, "record", "--list-opts", NULL });

	return known && strstr(known, option);
}

/* Some distributions give an old version number to a newer perf, which its options show. */
static bool is_older(const char *perf, u64 version, const char *new_option)
{
	u64 actual = version_of(perf);

	return actual && actual < version &&
	       !tmk_perf_has_option(perf, new_option);
}

const struct tmk_trace_problem *tmk_trace_flight_problem(const char *perf,
							 bool uses_spe)
{
	static const struct tmk_trace_problem
		no_ping = { "--flight needs perf 5.12 or later",
			    "name a newer one with --perf, or use --markers-only" },
		no_snapshots = {
			"--flight with SPE needs perf 5.16 or later",
			"name a newer one with --perf, or sample a timer with -e cpu-clock"
		};

	if (uses_spe)
		return is_older(perf, 516, "--synth") ? &no_snapshots : NULL;
	return is_older(perf, 512, "--buildid-mmap") ? &no_ping : NULL;
}
