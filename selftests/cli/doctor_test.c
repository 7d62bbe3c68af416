// SPDX-License-Identifier: GPL-2.0-only
/* doctor on made-up machines: the directory "sys" stands in for /sys. */
#include "test.h"

#define IN_NAMESPACE "unshare -Urm sh -c 'mount --bind sys /sys && exec %s'"
#define PMUS "sys/bus/event_source/devices/"
#define LOCKDOWN "sys/kernel/security/lockdown"

static void pretend(const char *path, const char *text)
{
	run_ok("mkdir -p $(dirname %s) && echo '%s' >%s", path, text, path);
}

static bool examine(void)
{
	run(IN_NAMESPACE, "true");
	if (last.status) {
		g_test_skip("no user and mount namespaces");
		return false;
	}
	run(IN_NAMESPACE, "tidemark doctor");
	return true;
}

static void expect_finding(const char *pattern)
{
	expect(g_regex_match_simple(pattern, last.out, G_REGEX_MULTILINE, 0),
	       "a finding like %s", pattern);
}

TEST(doctor, each_fault_has_a_remedy_and_sets_the_status)
{
	run("tidemark doctor");
	expect_finding(
		"\\A((ok  .*\n)|((warn|FAIL)  .*\n +remedy: .+\n)){11}\\z");
	expect_status(!!strstr(last.out, "FAIL  "));
}

TEST(doctor, missing_or_broken_perf_fails)
{
	run("tool=$(command -v tidemark) && PATH=$PWD \"$tool\" doctor");
	expect_status(1);
	expect_finding("^FAIL +perf +perf is not in PATH\n.*linux-perf");

	pretend("perf", "#!/bin/false");
	run("chmod +x perf && PATH=$PWD:$PATH tidemark doctor");
	expect_finding("^FAIL +perf +perf does not run");
}

TEST(doctor, trace_unit_is_named_or_missed)
{
	pretend(PMUS "software/type", "1");
	if (!examine())
		return;
	expect_finding("^warn +trace unit +none");
	pretend(PMUS "arm_spe_0/type", "8");
	examine();
	expect_finding(
		"^ok +trace unit +arm_spe_0/ts_enable=1,jitter=1,period=[0-9]+/$");
}

TEST(doctor, etm_on_another_clock_is_found)
{
	pretend(PMUS "cs_etm/cpu0/ts_source", "1");
	pretend(PMUS "cs_etm/cpu1/ts_source", "-1");
	if (examine())
		expect_finding("^warn +clock +ETM's stamps");
}

TEST(doctor, lockdown_levels_are_told_apart)
{
	pretend(LOCKDOWN, "[none] integrity confidentiality");
	if (!examine())
		return;
	expect_finding("^ok +lockdown +none$");
	pretend(LOCKDOWN, "none [integrity] confidentiality");
	examine();
	expect_finding("^warn +lockdown .*\n.*sign the module");
	pretend(LOCKDOWN, "none integrity [confidentiality]");
	examine();
	expect_finding("^FAIL +lockdown .*\n.*lockdown=integrity");
	expect_status(1);
}

TEST(doctor, user_namespace_may_not_read_the_kernel)
{
	run_ok("mkdir sys");
	if (examine())
		expect_finding("^warn +kernel code ");
}

/* The kernel's own symbols, changed by a script for sed. */
static void examine_symbols(const char *script)
{
	run_ok("sed -E '%s' /proc/kallsyms >kallsyms", script);
	run("unshare -Urm sh -c 'mount --bind kallsyms /proc/kallsyms && exec tidemark doctor'");
}

TEST(doctor, missing_kernel_functions_are_named_with_their_loss)
{
	run_ok("mkdir sys");
	if (!examine())
		return;
	expect_finding("^ok +functions ");
	examine_symbols(
		"s/ __switch_to$/&.llvm.1/; s/ handle_softirqs$/ __do_softirq/");
	expect_finding("^ok +functions ");
	examine_symbols("/ (__switch_to|handle_softirqs|__do_softirq)\\b/d");
	expect_finding(
		"^warn +functions +no __switch_to, so there will be no address rule; no handle_softirqs, so a trace will not show where a softirq begins$");
}
