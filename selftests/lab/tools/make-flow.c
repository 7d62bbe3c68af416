// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes the capture that the guest's recording would have been on a machine
 * with ETM or PT. Beside the capture's own files it leaves the file truth and,
 * if the recording has only markers, raw buffers and their aux-config.
 */
#include <inttypes.h>
#include <string.h>

#include "tools/recording.h"
#include "tools/symbols.h"
#include "tools/unit.h"

#define MAX_STAMP_PERIOD 15
#define MIN_SYNC_PERIOD 256

static struct unit_settings settings = { .sync_period = 4096,
					 .stamp_period = 3 };
static int seed = 1, tick = 1;
static gboolean stretch;

static const GOptionEntry options[] = {
	{ "seed", 0, 0, G_OPTION_ARG_INT, &seed, "Seed of the stretch", "N" },
	{ "tick", 0, 0, G_OPTION_ARG_INT, &tick,
	  "Slow the counter to one count in N instructions", "N" },
	{ "stretch", 0, 0, G_OPTION_ARG_NONE, &stretch, "Stretch time unevenly",
	  NULL },
	{ "sync-period", 0, 0, G_OPTION_ARG_INT, &settings.sync_period,
	  "Bytes between sync points", "N" },
	{ "stamp-period", 0, 0, G_OPTION_ARG_INT, &settings.stamp_period,
	  "A timestamp in every 40 * 2^N counts", "N" },
	{ "cycle-threshold", 0, 0, G_OPTION_ARG_INT, &settings.cycle_threshold,
	  "The least count of cycles to write", "N" },
	{ "user-only", 0, 0, G_OPTION_ARG_NONE, &settings.user_only,
	  "Do not trace the kernel", NULL },
	{ "kernel-only", 0, 0, G_OPTION_ARG_NONE, &settings.kernel_only,
	  "Do not trace user space", NULL },
	{ "no-context-ids", 0, 0, G_OPTION_ARG_NONE, &settings.no_context_ids,
	  "ETM: do not trace CONTEXTIDR", NULL },
	{ "unformatted", 0, 0, G_OPTION_ARG_NONE, &settings.unformatted,
	  "ETM: no formatter frames, as from TRBE", NULL },
	{ "no-return-compression", 0, 0, G_OPTION_ARG_NONE,
	  &settings.no_return_compression, "PT: an address for every return",
	  NULL },
	{}
};

static const struct unit_ops *find_unit(const char *format)
{
	if (!strcmp(format, etm_ops.format))
		return &etm_ops;
	if (!strcmp(format, pt_ops.format))
		return &pt_ops;
	errx(2, "no unit is called %s", format);
}

static void check_settings(void)
{
	if (tick < 1 || GUEST_HZ % tick)
		errx(2, "--tick has to divide %d", GUEST_HZ);
	if (settings.stamp_period < 0 ||
	    settings.stamp_period > MAX_STAMP_PERIOD)
		errx(2, "--stamp-period is 0 to %d", MAX_STAMP_PERIOD);
	if (settings.sync_period < MIN_SYNC_PERIOD ||
	    settings.cycle_threshold < 1)
		errx(2,
		     "--sync-period starts at %d, and --cycle-threshold at 1",
		     MIN_SYNC_PERIOD);
	if (settings.user_only && settings.kernel_only)
		errx(2, "--user-only and --kernel-only leave nothing to trace");
}

static void run_units(const struct recording *recording, struct unit unit)
{
	for (unsigned int cpu = 0; cpu < recording->trace.nr_cpus; cpu++) {
		g_autoptr(GArray) spans = recording_spans(recording, cpu);
		struct unit own = unit;

		own.cpu = cpu;
		unit_run(&own, spans);
	}
}

static void print_thread(void *tid, void *value, void *text)
{
	const struct thread_truth *thread = value;

	g_string_append_printf(text, "thread %u %u %" PRIu64 " %" PRIu64 "\n",
			       thread->pid, thread->tid, thread->instructions,
			       thread->nanoseconds);
}

static void save_truth(const struct truth *truth, const char *out)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "switches %" PRIu64 "\ncycles %" PRIu64 "\n",
			truth->switches, truth->cycles);
	g_string_append_printf(text, "perf %" PRIu64 "\n", truth->for_perf);
	for (int i = 0; i < HANDLERS; i++)
		g_string_append_printf(text, "%s %" PRIu64 "\n",
				       handler_names[i], truth->by_handler[i]);
	g_hash_table_foreach(truth->threads, print_thread, text);
	write_file(out, "truth", text->str, text->len);
}

int main(int argc, char **argv)
{
	struct truth truth = { .threads = g_hash_table_new(NULL, NULL) };
	g_autofree char *config = NULL;
	const struct unit_ops *ops;
	struct recording recording;
	struct clock clock;
	struct aux aux = {};

	parse_options(argc, &argv, options, "etm|pt LOG RECORDING OUTPUT", 4);
	ops = find_unit(argv[1]);
	settings.cycle_threshold = settings.cycle_threshold ?:
					   ops->cycle_threshold;
	check_settings();
	clock = (struct clock){ seed, stretch, tick, 1 };

	recording_open(&recording, argv[2], argv[3]);
	truth.text_start = symbols_address(recording.symbols, "_stext");
	aux_init(&aux);
	aux.exclude_kernel = settings.user_only;
	aux.exclude_user = settings.kernel_only;
	config = ops->configure(&aux, &settings);
	run_units(&recording, (struct unit){ .ops = ops,
					     .settings = &settings,
					     .trace = &recording.trace,
					     .clock = &clock,
					     .aux = &aux,
					     .truth = &truth });

	recording_save(&recording, &aux, &clock, ops->format, argv[4]);
	if (!recording.perf.nr_events)
		write_file(argv[4], "aux-config", config, strlen(config));
	save_truth(&truth, argv[4]);
	return 0;
}
