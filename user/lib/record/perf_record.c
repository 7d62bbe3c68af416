// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "capture/layout.h"
#include "record/child.h"
#include "record/count.h"
#include "record/perf_record.h"
#include "record/system.h"
#include "record/trace_unit.h"

/* Where the header of a perf.data file has the size of the data. */
#define DATA_SIZE_OFFSET 48

static void add_option(GStrvBuilder *args, const char *name, const char *value)
{
	if (value)
		g_strv_builder_add_many(args, name, value, NULL);
}

static unsigned int count_cpus(const char *list)
{
	g_autoptr(GArray) cpus = tmk_system_parse_list(list);

	return cpus->len ?: (unsigned int)sysconf(_SC_NPROCESSORS_ONLN);
}

static void add_default_events(GStrvBuilder *args,
			       const struct tmk_record_options *options)
{
	struct tmk_trace_request request = { options->period,
					     count_cpus(options->cpus) };
	const struct tmk_trace_problem *problem =
		tmk_trace_unit_problem(options->perf);
	g_auto(GStrv) events = tmk_trace_unit_events(request);
	g_autofree char *rate = tmk_trace_unit_rate(request);
	g_autofree char *timer =
		options->period ?
			g_strdup_printf("cpu-clock/period=%" PRIu64 "/",
					options->period) :
			g_strdup_printf("cpu-clock/freq=%u/",
					options->timer_hz);

	if (problem)
		options->warn("%s: %s", problem->cause, problem->remedy);
	options->warn(
		"%s",
		rate ?: "this machine has no trace unit (SPE, PT or ETM): sampling a timer instead");
	if (!*events)
		add_option(args, "-e", timer);
	for (char **event = events; *event; event++)
		add_option(args, "-e", *event);
	/* For the names of variables, heaps and stacks. */
	if (*events && g_str_has_prefix(*events, "arm_spe"))
		g_strv_builder_add(args, "--data");
}

static bool names_trace_unit(char **words)
{
	for (; words && *words; words++)
		if (g_regex_match_simple("(\\b|^-e)(arm_spe|cs_etm|intel_pt)",
					 *words, G_REGEX_RAW, 0))
			return true;
	return false;
}

bool tmk_perf_has_trace(const struct tmk_record_options *options)
{
	g_auto(GStrv) defaults =
		tmk_trace_unit_events((struct tmk_trace_request){ .cpus = 1 });

	return names_trace_unit(options->events) ||
	       names_trace_unit(options->perf_options) ||
	       (!options->events && !options->counts && *defaults);
}

static void add_call_graph(GStrvBuilder *args,
			   const struct tmk_record_options *options)
{
	bool has_trace = tmk_perf_has_trace(options);

	if (has_trace)
		options->warn(
			"a trace unit records no call chains: PT and ETM show the calls anyway, and beside SPE it takes a sampled event, such as -e cycles");
	if (!has_trace || options->events || options->perf_options)
		add_option(args, "--call-graph", options->call_graph);
}

char **tmk_perf_command_line(const struct tmk_record_options *options,
			     const char *group, const char *output,
			     const char *control, char **command)
{
	g_autoptr(GStrvBuilder) args = g_strv_builder_new();

	g_strv_builder_add_many(args, options->perf, "record", "-o", output,
				"--sample-cpu", "--timestamp",
				options->switch_events ? "--switch-events" :
							 "--no-switch-events",
				NULL);
	if (options->uses_raw_clock)
		add_option(args, "-k", "CLOCK_MONOTONIC_RAW");
	/* In containers, one path stands for many files. The option needs Linux 5.12. */
	if (tmk_perf_has_option(options->perf, "--buildid-mmap") &&
	    tmk_system_has_mmap_build_ids())
		g_strv_builder_add(args, "--buildid-mmap");
	if (!options->events && !group)
		add_default_events(args, options);
	for (char **event = options->events; event && *event; event++) {
		add_option(args, "-e", *event);
		if (g_str_has_prefix(*event, "arm_spe"))
			g_strv_builder_add(args, "--data");
	}
	if (group)
		g_strv_builder_add_many(args, "--running-time", "-e", group,
					NULL);
	if (options->call_graph)
		add_call_graph(args, options);
	if (options->all_cpus)
		g_strv_builder_add(args, "-a");
	add_option(args, "-p", options->pids);
	add_option(args, "-C", options->cpus);
	if (options->perf_options)
		g_strv_builder_addv(args, (const char **)options->perf_options);
	if (control)
		g_strv_builder_add(args, control);
	if (command) {
		g_strv_builder_add(args, "--");
		g_strv_builder_addv(args, (const char **)command);
	}
	return g_strv_builder_end(args);
}

/*
 * perf exits with its command's status, so that cannot tell whether perf itself
 * failed. But only on success does it fill in the size of the data.
 */
static bool is_complete(const char *output)
{
	g_autofree char *in_directory = g_build_filename(output, "data", NULL);
	int fd = open(in_directory, O_RDONLY | O_CLOEXEC);
	u64 size;
	bool complete;

	if (fd < 0)
		fd = open(output, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	complete = pread(fd, &size, sizeof(size), DATA_SIZE_OFFSET) ==
			   sizeof(size) &&
		   size;
	close(fd);
	return complete;
}

/*
 * Whoever can write to the directory's parent can put a symlink in its place,
 * so perf goes through our descriptor. File capabilities hide that from it.
 */
static char *output_path(const struct tmk_record_options *options, int dir)
{
	g_autofree char *self = g_file_read_link("/proc/self", NULL);

	if (!self || (geteuid() && prctl(PR_GET_DUMPABLE) != 1))
		return g_build_filename(options->directory, TMK_FILE_PERF,
					NULL);
	return g_strdup_printf("/proc/%s/fd/%d/" TMK_FILE_PERF, self, dir);
}

/* perf answers a ping since 5.12, which added --buildid-mmap, and only to one controller. */
static bool can_control(const struct tmk_record_options *options)
{
	for (char **word = options->perf_options; word && *word; word++)
		if (g_regex_match_simple("^(--control|--delay|-D)", *word,
					 G_REGEX_RAW, 0))
			return false;
	return tmk_perf_has_option(options->perf, "--buildid-mmap");
}

static int run_perf(const struct tmk_record_options *options, const char *group,
		    const char *output, int *status, struct tmk_error *err)
{
	g_auto(GStrv) argv = NULL;

	if (!group || !can_control(options)) {
		argv = tmk_perf_command_line(options, group, output, NULL,
					     options->command);
		return tmk_child_run(argv, true, NULL, status, err);
	}
	argv = tmk_perf_command_line(options, group, output, TMK_COUNT_CONTROL,
				     NULL);
	return tmk_count_run(argv, options->command, options->cpus, status,
			     err);
}

int tmk_perf_record(const struct tmk_record_options *options, const char *group,
		    int dir, int *status, struct tmk_error *err)
{
	g_autofree char *output = output_path(options, dir);
	int ret = run_perf(options, group, output, status, err);

	if (ret)
		return ret;
	if (!is_complete(output))
		return tmk_fail(
			err, EIO,
			"perf ended with status %d without completing its file: %s keeps what was written until then",
			*status, options->directory);
	/* perf dies by the signal that stopped it, even when all went well. */
	if (!options->command)
		*status = 0;
	return 0;
}
