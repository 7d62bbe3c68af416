// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"
#include "flight/flight.h"
#include "record/recorder.h"
#include "record/way.h"
#include "session/pack.h"
#include "uapi/tidemark.h"

#define DEFAULT_DIRECTORY "tidemark.data"
#define DEFAULT_RING_SIZE "2M"
#define DEFAULT_WINDOW "1s"
#define DEFAULT_CAPTURES 10
/* In a virtual machine, perf's own 4,000 Hz can take a twelfth of each CPU. */
#define TIMER_HZ 999
/* A flight recorder has the samples of stacks as well. */
#define FLIGHT_TIMER_HZ 249

static struct {
	char *directory;
	char **events;
	char **counts;
	gboolean frame_pointers;
	char *call_graph;
	gboolean all_cpus;
	char *pids;
	char *cpus;
	char *markers;
	gboolean switch_events;
	gboolean markers_only;
	gboolean no_kernel_text;
	gboolean no_programs;
	gboolean irqs;
	gboolean wakeups;
	gboolean flight;
	char **triggers;
	char *window;
	int max_captures;
	gint64 period;
	char *ring_size;
	char *perf;
	char **perf_options;
} args;

/* As file names, the values pass through without a change of encoding. */
static const GOptionEntry entries[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &args.directory,
	  "Write the capture here (" DEFAULT_DIRECTORY ")", "DIR" },
	{ "event", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &args.events,
	  "A perf event, in place of the trace unit; repeatable", "EVENT" },
	{ "count", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &args.counts,
	  "Read these counters at every switch, on whole CPUs", "EVENT,..." },
	{ "callers", 'g', 0, G_OPTION_ARG_NONE, &args.frame_pointers,
	  "The same as --call-graph fp", NULL },
	{ "call-graph", 0, 0, G_OPTION_ARG_FILENAME, &args.call_graph,
	  "Record each sample's callers, by frame pointers or from a copy of its stack",
	  "fp|dwarf" },
	{ "all-cpus", 'a', 0, G_OPTION_ARG_NONE, &args.all_cpus,
	  "Trace every CPU", NULL },
	{ "pid", 'p', 0, G_OPTION_ARG_FILENAME, &args.pids,
	  "Trace running processes", "PID,..." },
	{ "cpu", 'C', 0, G_OPTION_ARG_FILENAME, &args.cpus, "Trace these CPUs",
	  "CPUS" },
	{ "markers", 0, 0, G_OPTION_ARG_FILENAME, &args.markers,
	  "Where switches come from (the best that works)", "module|bpf|perf" },
	{ "switch-events", 0, 0, G_OPTION_ARG_NONE, &args.switch_events,
	  "Keep perf's own switch records too", NULL },
	{ "markers-only", 0, 0, G_OPTION_ARG_NONE, &args.markers_only,
	  "Run no perf: the trace is captured by other means", NULL },
	{ "no-kernel-text", 0, 0, G_OPTION_ARG_NONE, &args.no_kernel_text,
	  "Do not copy the kernel's code and the vdso", NULL },
	{ "no-programs", 0, 0, G_OPTION_ARG_NONE, &args.no_programs,
	  "Do not copy the programs that have samples, stacks or trace", NULL },
	{ "wakeups", 0, 0, G_OPTION_ARG_NONE, &args.wakeups,
	  "Also record who woke whom, and the stacks of waits", NULL },
	{ "irqs", 0, 0, G_OPTION_ARG_NONE, &args.irqs,
	  "Also record hard and soft interrupts", NULL },
	{ "flight", 0, 0, G_OPTION_ARG_NONE, &args.flight,
	  "Write nothing until SIGUSR2, a trigger or the end, and then only the last stretch",
	  NULL },
	{ "trigger", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &args.triggers,
	  "With --flight: save at a call of a function, or one that is slower; START..END times from one function or USDT probe to another; repeatable",
	  "[/PATH:]NAME[..END][>TIME]" },
	{ "window", 0, 0, G_OPTION_ARG_FILENAME, &args.window,
	  "With --flight: how far back a capture reaches (" DEFAULT_WINDOW ")",
	  "TIME" },
	{ "max-captures", 0, 0, G_OPTION_ARG_INT, &args.max_captures,
	  "With --flight: save no more than N (" G_STRINGIFY(
		  DEFAULT_CAPTURES) ")",
	  "N" },
	{ "period", 0, 0, G_OPTION_ARG_INT64, &args.period,
	  "Operations between SPE samples, or cycles between ETM stamps", "N" },
	{ "ring-size", 0, 0, G_OPTION_ARG_FILENAME, &args.ring_size,
	  "Size of each CPU's marker ring (" DEFAULT_RING_SIZE ")", "SIZE" },
	{ "perf", 0, 0, G_OPTION_ARG_FILENAME, &args.perf, "The perf to run",
	  "PATH" },
	{ "perf-option", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &args.perf_options,
	  "Pass one argument to 'perf record'; repeatable", "ARG" },
	{}
};

/* Zero unless @text is a size that a ring can have. */
static u64 parse_ring_size(const char *text)
{
	static const char units[] = "KMG";
	char *end;
	u64 size = g_ascii_strtoull(text, &end, 10);

	if (size > TMK_RING_SIZE_MAX)
		return 0;
	if (*end) {
		const char *unit = strchr(units, g_ascii_toupper(*end));

		if (!unit || end[1])
			return 0;
		size <<= 10 * (unit - units + 1);
	}
	if (size < (u64)getpagesize() || size > TMK_RING_SIZE_MAX)
		return 0;
	return size & (size - 1) ? 0 : size;
}

/* The first flag that perf's switch records cannot serve, or NULL. */
static const char *needs_markers(void)
{
	return args.flight	 ? "--flight" :
	       args.markers_only ? "--markers-only" :
	       args.wakeups	 ? "--wakeups" :
	       args.irqs	 ? "--irqs" :
	       args.ring_size	 ? "--ring-size" :
				   NULL;
}

static int check_call_graph(const char *mode)
{
	if (!mode)
		return 0;
	if (args.markers_only)
		return cli_misuse(
			"-g and --call-graph need perf: drop --markers-only");
	if (!g_regex_match_simple("^(fp|dwarf)(,[0-9]+)?$", mode, G_REGEX_RAW,
				  0))
		return cli_misuse(
			"--call-graph takes fp, dwarf or dwarf,BYTES, not '%s'",
			mode);
	return 0;
}

static int check_usage(const struct tmk_record_options *options)
{
	if (!options->ring_size)
		return cli_misuse(
			"--ring-size must be a power of two from %dK to 1G",
			getpagesize() / 1024);
	if (args.period < 0 ||
	    (args.period && (args.events || args.counts || args.markers_only)))
		return cli_misuse(
			"--period takes a positive number, and is for the default event");
	if (!args.flight && (args.triggers || args.window || args.max_captures))
		return cli_misuse(
			"--trigger, --window and --max-captures need --flight");
	if (args.flight && args.counts)
		return cli_misuse(
			"--count needs the whole recording: drop --flight");
	if (args.max_captures < 0 ||
	    (args.window && !tmk_parse_duration(args.window)))
		return cli_misuse(
			"--max-captures takes a positive number, and --window a time such as 200ms");
	if (args.pids && (args.all_cpus || args.cpus))
		return cli_misuse("-p cannot be combined with -a or -C");
	if (args.counts && args.markers_only)
		return cli_misuse("--count needs perf: drop --markers-only");
	if (args.counts && args.pids)
		return cli_misuse(
			"--count covers whole CPUs: drop -p, and use 'tidemark counters --pid'");
	if (args.markers_only && (args.events || args.pids || args.cpus ||
				  args.switch_events || args.perf_options))
		return cli_misuse(
			"--markers-only covers every CPU and runs no perf: drop -e, -p, -C, --switch-events and --perf-option");
	return check_call_graph(options->call_graph);
}

static int pack_programs(struct tmk_query *query, struct tmk_error *err)
{
	return tmk_pack(query, false, &(struct tmk_pack_result){}, err);
}

/* A program may be rebuilt before the capture is read. */
void cli_keep_programs(int dir)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", dir);
	struct tmk_error err;

	if (!args.no_programs &&
	    cli_run_query(path, NULL, false, pack_programs, &err))
		cli_say("%s: the capture lacks copies of its programs",
			err.message);
}

static int fly(struct tmk_record_options *options)
{
	struct tmk_flight_options flight = {
		args.triggers,
		tmk_parse_duration(args.window ?: DEFAULT_WINDOW),
		args.max_captures ?: DEFAULT_CAPTURES
	};
	struct tmk_record_result result;
	struct tmk_error err;
	int ret = tmk_flight_record(options, &flight, &result, &err);

	return ret ? cli_fail(&err) : result.status;
}

static int record(char **command)
{
	struct tmk_record_options options = {
		.directory = args.directory ?: DEFAULT_DIRECTORY,
		.needs_markers = needs_markers(),
		.ring_size =
			parse_ring_size(args.ring_size ?: DEFAULT_RING_SIZE),
		.kernel_text = !args.no_kernel_text,
		.command = *command ? command : NULL,
		.perf = args.markers_only ? NULL :
			args.perf	  ?:
					    "perf",
		.events = args.events,
		.counts = args.counts,
		.call_graph = args.call_graph		  ?:
				      args.frame_pointers ? "fp" :
							    NULL,
		.perf_options = args.perf_options,
		.pids = args.pids,
		.cpus = args.cpus,
		/* Children do not inherit a group that is read in samples. */
		.all_cpus = args.all_cpus || (args.counts && !args.cpus),
		.switch_events = args.switch_events,
		.period = args.period,
		.timer_hz = args.flight ? FLIGHT_TIMER_HZ : TIMER_HZ,
		.start_flags =
			(args.wakeups || args.flight ? TMK_START_WAKEUPS : 0) |
			(args.irqs || args.flight ? TMK_START_IRQS : 0),
		.finish = cli_keep_programs,
		.warn = cli_say,
	};
	struct tmk_record_result result;
	struct tmk_error err;
	int status = check_usage(&options);

	if (status)
		return status;
	if (args.markers && !tmk_way_parse(args.markers, &options.way))
		return cli_misuse("--markers takes module, bpf or perf");
	if (args.flight)
		return fly(&options);
	if (tmk_record(&options, &result, &err))
		return cli_fail(&err);
	if (options.way == TMK_WAY_PERF)
		cli_say("wrote %s", options.directory);
	else if (result.lost_switches)
		cli_say("wrote %s with %" PRIu64 " switch markers; %" PRIu64
			" more were lost",
			options.directory, result.switches,
			result.lost_switches);
	else
		cli_say("wrote %s with %" PRIu64 " switch markers",
			options.directory, result.switches);
	return result.status;
}

int cmd_record(int argc, char **argv)
{
	g_autoptr(GOptionContext)
		context = g_option_context_new("[-- COMMAND...]");
	int status;

	g_option_context_set_summary(
		context,
		"Record a hardware trace and context switch markers, until COMMAND ends or Ctrl-C.");
	g_option_context_add_main_entries(context, entries, NULL);
	/* What follows the first operand belongs to the command. */
	g_option_context_set_strict_posix(context, true);
	status = cli_parse(context, &argc, &argv);
	if (status)
		return status;

	argv[argc] = NULL;
	return record(argv + (g_strcmp0(argv[1], "--") ? 1 : 2));
}
