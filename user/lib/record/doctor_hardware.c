// SPDX-License-Identifier: GPL-2.0-only
/* The checks of the trace unit, and of what it stamps its trace with. */
#include <elf.h>
#include <sys/utsname.h>

#include "record/child.h"
#include "record/doctor.h"
#include "record/system.h"
#include "record/trace_unit.h"

#define CLOCKSOURCE_PATH \
	"/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define TS_SOURCE_GLOB "/sys/bus/event_source/devices/cs_etm/cpu*/ts_source"

static bool is_arm64(void)
{
	return tmk_system_machine() == EM_AARCH64;
}

void tmk_doctor_check_unit(struct tmk_finding *finding)
{
	g_auto(GStrv) events = tmk_trace_unit_events(
		(struct tmk_trace_request){ .cpus = g_get_num_processors() });
	const struct tmk_trace_problem *problem =
		tmk_trace_unit_problem("perf");
	g_autofree char *list = g_strjoinv(" ", events);

	if (problem)
		tmk_finding_set(finding, TMK_HEALTH_WARN, problem->remedy, "%s",
				problem->cause);
	else if (*list)
		tmk_finding_ok(finding, "%s", list);
	else
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			is_arm64() ?
				"on bare metal, modprobe arm_spe_pmu (it needs kpti=off) or coresight-etm4x, and enable the unit in the firmware" :
				"use an Intel CPU with PT, on bare metal: few hypervisors pass it on",
			"none, so record will sample cpu-clock");
}

/* The driver shows 1 for a CPU whose stamps are its own counter. */
static bool etm_has_other_clock(void)
{
	g_auto(GStrv) paths = tmk_system_glob(TS_SOURCE_GLOB);
	bool other = false;

	for (char **path = paths; *path; path++)
		other |= tmk_system_number(*path, NULL) != 1;
	return other;
}

void tmk_doctor_check_clock(struct tmk_finding *finding)
{
	g_autofree char *source = tmk_system_read(CLOCKSOURCE_PATH, NULL);
	g_auto(GStrv) events =
		tmk_trace_unit_events((struct tmk_trace_request){ .cpus = 1 });
	struct tmk_block_clock clock;

	if (etm_has_other_clock())
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"keep contextid=1 in the event, so that context packets name the threads",
			"ETM's stamps may not be the CPU's counter, which markers use");
	else if (tmk_system_try_perf(false))
		tmk_finding_set(finding, TMK_HEALTH_WARN,
				"mend the permissions, and run doctor again",
				"not checked: perf's clock cannot be read");
	else if (tmk_system_perf_clock(&clock))
		tmk_finding_ok(finding, "the counter converts to perf's clock");
	else if (!*events)
		tmk_finding_ok(
			finding,
			"perf will run on CLOCK_MONOTONIC_RAW, to which the counter converts");
	else
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			is_arm64() ?
				"use a kernel whose sched_clock is the architected timer, with no erratum workaround" :
				"use a machine with a stable TSC; dmesg says why this one is not",
			"the counter does not convert to perf's clock (clocksource %s), so perf's records cannot be placed in a trace",
			source ?: "unknown");
}

/* The running kernel's configuration, or NULL. */
static char *read_config(void)
{
	static const char *const argv[] = { "zcat", "/proc/config.gz", NULL };
	g_autofree char *config = tmk_child_output((char **)argv);
	g_autofree char *path = NULL;
	struct utsname name;

	if (config && *config)
		return g_steal_pointer(&config);
	uname(&name);
	path = g_strconcat("/boot/config-", name.release, NULL);
	return tmk_system_read(path, NULL);
}

void tmk_doctor_check_contextidr(struct tmk_finding *finding)
{
	g_autofree char *config = is_arm64() ? read_config() : NULL;

	if (!is_arm64())
		tmk_finding_ok(finding, "only Arm has it");
	else if (!config)
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"look for CONFIG_PID_IN_CONTEXTIDR=y in the kernel's configuration",
			"not checked: no configuration in /proc or /boot");
	else if (strstr(config, "CONFIG_PID_IN_CONTEXTIDR=y"))
		tmk_finding_ok(finding, "the kernel writes the tid to it");
	else
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"record with the module, or use a kernel with CONFIG_PID_IN_CONTEXTIDR",
			"not written, so there are no context packets to check markers against");
}
