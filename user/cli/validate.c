// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <sys/utsname.h>

#include "cli.h"
#include "record/recorder.h"
#include "record/trace_unit.h"
#include "record/way.h"
#include "validate/validate.h"
#include "validate/workload.h"

#define DEFAULT_DIRECTORY "tidemark-validate.data"
#define RING_SIZE (2 << 20)
#define TIMER_HZ 4000

static char *directory, *input, *markers, *perf, *workload;
static enum tmk_way way;
static GArray *results;

static const GOptionEntry entries[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &directory,
	  "Write the capture here (" DEFAULT_DIRECTORY ")", "DIR" },
	{ "input", 'i', 0, G_OPTION_ARG_FILENAME, &input,
	  "Record nothing, and check this capture of an earlier run", "DIR" },
	{ "markers", 0, 0, G_OPTION_ARG_FILENAME, &markers,
	  "Where switches come from (the best that works)", "module|bpf|perf" },
	{ "perf", 0, 0, G_OPTION_ARG_FILENAME, &perf, "The perf to run",
	  "PATH" },
	{ "workload", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &workload,
	  NULL, NULL },
	{}
};

static int record(const char *capture, struct tmk_error *err)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *cpus = tmk_workload_cpus();
	struct tmk_record_options options = {
		.directory = capture,
		.way = way,
		.ring_size = RING_SIZE,
		.kernel_text = true,
		.command = (char *[]){ self ?: "tidemark", "validate",
				       "--workload", (char *)capture, NULL },
		.perf = perf ?: "perf",
		.cpus = cpus,
		.switch_events = true,
		.timer_hz = TIMER_HZ,
		.finish = cli_keep_programs,
		.warn = cli_say,
	};
	struct tmk_record_result result;
	int ret = tmk_record(&options, &result, err);

	way = options.way;
	return ret;
}

static void print_machine(void)
{
	g_auto(GStrv) events =
		tmk_trace_unit_events((struct tmk_trace_request){ .cpus = 2 });
	struct utsname system = {};

	uname(&system);
	/* The rest of a release may name a company or a person. */
	printf("Linux %.*s on %s, with %s and --markers %s\n",
	       (int)strspn(system.release, "0123456789."), system.release,
	       system.machine, *events ?: "no trace unit", tmk_way_name(way));
}

static int print_checks(const GArray *checks)
{
	static const char *const words[] = {
		[TMK_PASSED] = "pass", [TMK_FAILED] = "FAIL", [TMK_NOT_RUN] = "not run"
	};
	bool has_failed = false, is_whole = true;
	const struct tmk_check *check;

	puts("tidemark " TMK_VERSION " validate");
	if (!input)
		print_machine();
	tmk_array_for_each(check, checks) {
		printf("%-8s %-13s %s\n", words[check->outcome], check->name,
		       check->text);
		has_failed |= check->outcome == TMK_FAILED;
		is_whole &= check->outcome == TMK_PASSED ||
			    !check->is_essential;
	}
	puts(has_failed ?
		     "Result: FAILED" :
	     is_whole ?
		     "Result: passed" :
		     "Result: nothing is shown, since a check could not run");
	return has_failed || !is_whole ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int check(struct tmk_query *query, struct tmk_error *err)
{
	return tmk_validate(query, results, err);
}

static int validate(void)
{
	const char *capture = input ?: directory ?: DEFAULT_DIRECTORY;
	struct tmk_error err;

	results = tmk_array_new(struct tmk_check);
	if ((!input && record(capture, &err)) ||
	    cli_run_query(capture, NULL, true, check, &err))
		return cli_fail(&err);
	return print_checks(results);
}

int cmd_validate(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	struct tmk_error err;

	g_option_context_set_summary(
		context,
		"Record a workload whose truth is known, and check tidemark's answers against it.");
	g_option_context_add_main_entries(context, entries, NULL);
	if (cli_parse(context, &argc, &argv))
		return EXIT_USAGE;
	if (argc > 1)
		return cli_misuse("unexpected operand '%s'", argv[1]);
	if (markers && !tmk_way_parse(markers, &way))
		return cli_misuse("--markers takes module, bpf or perf");
	if (workload)
		return tmk_workload_run(workload, &err) ? cli_fail(&err) :
							  EXIT_SUCCESS;
	return validate();
}
