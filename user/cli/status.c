// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"
#include "record/bpf_status.h"
#include "record/netlink.h"
#include "record/trace_unit.h"

static void print_trace_unit(void)
{
	g_auto(GStrv) events = tmk_trace_unit_events(
		(struct tmk_trace_request){ .cpus = g_get_num_processors() });
	g_autofree char *list = g_strjoinv(" ", events);

	printf("trace unit: %s\n", *list ? list : "none");
}

static void print_module(const struct tmk_module_info *info)
{
	printf("abi:        %u\n", info->abi_version);
	printf("hook:       %s\n", tmk_module_hook_name(info->hook));
	printf("counter:    %" PRIu64 " Hz, in steps of %" PRIu64 "\n",
	       info->counter_hz, info->counter_step);
}

static void print_cpus(const char *source, const GArray *cpus)
{
	const struct tmk_ring_counts *cpu;
	bool first = true;

	tmk_array_for_each(cpu, cpus) {
		/* Even an idle CPU writes a record when it starts. */
		if (!cpu->others && !cpu->lost_others)
			continue;
		if (first)
			printf("\n%s:\n%4s %14s %14s %14s %14s\n", source,
			       "cpu", "switches", "others", "lost switches",
			       "lost others");
		first = false;
		printf("%4u %14" PRIu64 " %14" PRIu64 " %14" PRIu64
		       " %14" PRIu64 "\n",
		       cpu->cpu, cpu->switches, cpu->others, cpu->lost_switches,
		       cpu->lost_others);
	}
}

static int show_status(void)
{
	g_autoptr(GArray) cpus = tmk_array_new(struct tmk_ring_counts);
	g_autoptr(GPtrArray) by_bpf = tmk_bpf_find_recordings();
	struct tmk_module_info module;
	struct tmk_error err;
	int ret = tmk_module_get_info(&module, &err);

	if (ret && ret != -ENODEV)
		return cli_fail(&err);
	printf("recording:  %s\n",
	       module.hook != TMK_HOOK_NONE || (by_bpf && by_bpf->len) ? "yes" :
	       by_bpf || !ret					       ? "no" :
				"not known");
	printf("module:     %s\n", ret ? "not loaded" : "loaded");
	if (!ret)
		print_module(&module);
	print_trace_unit();

	ret = ret ? 0 : tmk_module_get_cpus(cpus, &err);
	if (ret && ret != -EPERM)
		return cli_fail(&err);
	if (ret || !by_bpf)
		cli_say("run as root to see recordings with BPF, and the counts of each CPU");
	print_cpus("The module", cpus);
	for (unsigned int i = 0; by_bpf && i < by_bpf->len; i++)
		print_cpus("BPF", by_bpf->pdata[i]);
	return EXIT_SUCCESS;
}

int cmd_status(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	int status;

	g_option_context_set_summary(
		context,
		"Show whether the module is loaded and anything records, and the counts of each CPU.");
	status = cli_parse(context, &argc, &argv);
	if (status)
		return status;
	if (argc > 1)
		return cli_misuse("unexpected operand '%s'", argv[1]);
	return show_status();
}
