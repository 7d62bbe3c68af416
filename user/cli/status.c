// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"
#include "record/netlink.h"
#include "record/trace_unit.h"

static void print_info(const struct tmk_module_info *info)
{
	g_auto(GStrv) events = tmk_trace_unit_events(
		(struct tmk_trace_request){ .cpus = g_get_num_processors() });
	g_autofree char *list = g_strjoinv(" ", events);

	printf("abi:        %u\n", info->abi_version);
	printf("recording:  %s\n", info->hook == TMK_HOOK_NONE ? "no" : "yes");
	printf("hook:       %s\n", tmk_module_hook_name(info->hook));
	printf("counter:    %" PRIu64 " Hz, in steps of %" PRIu64 "\n",
	       info->counter_hz, info->counter_step);
	printf("trace unit: %s\n", *list ? list : "none");
}

static void print_cpus(const GArray *cpus)
{
	const struct tmk_ring_counts *cpu;
	bool first = true;

	tmk_array_for_each(cpu, cpus) {
		/* Even an idle CPU writes a record when it starts. */
		if (!cpu->others && !cpu->lost_others)
			continue;
		if (first)
			printf("\n%4s %14s %14s %14s %14s\n", "cpu", "switches",
			       "others", "lost switches", "lost others");
		first = false;
		printf("%4u %14" PRIu64 " %14" PRIu64 " %14" PRIu64
		       " %14" PRIu64 "\n",
		       cpu->cpu, cpu->switches, cpu->others, cpu->lost_switches,
		       cpu->lost_others);
	}
}

static int show_status(void)
{
	g_autoptr(GArray) cpus =
		g_array_new(false, false, sizeof(struct tmk_ring_counts));
	struct tmk_module_info info;
	struct tmk_error err;
	int ret;

	if (tmk_module_get_info(&info, &err))
		return cli_fail(&err);
	print_info(&info);

	ret = tmk_module_get_cpus(cpus, &err);
	if (ret == -EPERM)
		cli_say("run as root to see the counts of each CPU");
	else if (ret)
		return cli_fail(&err);
	print_cpus(cpus);
	return EXIT_SUCCESS;
}

int cmd_status(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	int status;

	g_option_context_set_summary(
		context,
		"Show the module's state, and the counts of the running or last recording.");
	status = cli_parse(context, &argc, &argv);
	if (status)
		return status;
	if (argc > 1)
		return cli_misuse("unexpected operand '%s'", argv[1]);
	return show_status();
}
