// SPDX-License-Identifier: GPL-2.0-only
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "record", cmd_record, "record a trace and context switch markers" },
	{ "status", cmd_status, "show the state of the module" },
	{ "doctor", cmd_doctor, "check that this machine can record" },
	{ "validate", cmd_validate,
	  "check the answers on this machine's trace hardware" },
	{ "script", cmd_script, "print each sample with its thread" },
	{ "report", cmd_report, "sum up a capture by thread, symbol and more" },
	{ "sched", cmd_sched, "show what kept each thread from running" },
	{ "why", cmd_why, "follow a slow call to its cause, across threads" },
	{ "compare", cmd_compare,
	  "show how far the kinds of evidence disagree" },
	{ "counters", cmd_counters, "sum up counters for each thread" },
	{ "inject", cmd_inject, "write a perf.data with the true threads" },
	{ "export", cmd_export, "write a trace or profile for another tool" },
	{ "pack", cmd_pack, "add to a capture the programs that it needs" },
};

static void usage(FILE *out)
{
	fputs("Usage: tidemark COMMAND [OPTION]...\n\n", out);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i].name,
			commands[i].summary);
	fputs("\nExample: tidemark record -g -- ./server && tidemark report --children\n",
	      out);
	fputs("\n'tidemark help COMMAND' lists a command's options.\n", out);
}

static int run(const struct command *command, int argc, char **argv)
{
	g_autofree char *name = g_strconcat("tidemark ", command->name, NULL);

	g_set_prgname(name);
	return command->run(argc, argv);
}

int main(int argc, char **argv)
{
	cli_guard_process();
	setlocale(LC_CTYPE, "");
	if (argc < 2) {
		usage(stderr);
		return EXIT_USAGE;
	}
	if (argc > 2 && !strcmp(argv[1], "help")) {
		argv[1] = argv[2];
		argv[2] = "--help";
		argc = 3;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") ||
	    !strcmp(argv[1], "help")) {
		usage(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("tidemark " TMK_VERSION);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			return run(&commands[i], argc - 1, argv + 1);

	g_set_prgname("tidemark");
	return cli_misuse("'%s' is not a command", argv[1]);
}
