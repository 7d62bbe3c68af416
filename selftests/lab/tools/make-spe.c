// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes the capture that the guest's recording would have been on a machine
 * with SPE. Beside the capture's own files it leaves truth.csv and, if the
 * recording has only markers, the raw buffers spe.CPU.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "tools/markers.h"
#include "tools/spe.h"
#include "tools/splice.h"
#include "tools/symbols.h"
#include "user/lib/capture/layout.h"

static struct spe_settings settings = { .period = 20 };
static int seed = 1, tick = 1, step = 1;
static gboolean stretch;

static const GOptionEntry options[] = {
	{ "seed", 0, 0, G_OPTION_ARG_INT, &seed, "Seed of all that is random",
	  "N" },
	{ "period", 0, 0, G_OPTION_ARG_INT, &settings.period,
	  "Mean instructions between samples", "N" },
	{ "tick", 0, 0, G_OPTION_ARG_INT, &tick,
	  "Slow the counter to one count in N instructions", "N" },
	{ "step", 0, 0, G_OPTION_ARG_INT, &step,
	  "Advance the counter by N counts at a time", "N" },
	{ "stretch", 0, 0, G_OPTION_ARG_NONE, &stretch, "Stretch time unevenly",
	  NULL },
	{ "late", 0, 0, G_OPTION_ARG_INT, &settings.late,
	  "Stamp up to N instructions late", "N" },
	{ "saturated", 0, 0, G_OPTION_ARG_DOUBLE, &settings.saturated,
	  "Share stamped later than the latency counter holds", "PERCENT" },
	{ "wrong-path", 0, 0, G_OPTION_ARG_DOUBLE, &settings.wrong_path,
	  "Share that never retires", "PERCENT" },
	{ "context", 0, 0, G_OPTION_ARG_INT, &settings.context,
	  "Write context packets, of a kernel at EL1 or EL2", "1|2" },
	{}
};

static void check_settings(void)
{
	if (settings.period < 1 || step < 1 || settings.late < 0)
		errx(2, "--period and --step start at 1, and --late at 0");
	if (tick < 1 || GUEST_HZ % tick)
		errx(2, "--tick has to divide %d", GUEST_HZ);
	if (settings.context < 0 || settings.context > 2)
		errx(2, "--context is 1 or 2");
}

static void sample_cpus(struct spe *spe, const GArray *symbols,
			bool one_command)
{
	for (unsigned int cpu = 0; cpu < spe->trace->nr_cpus; cpu++) {
		g_autoptr(GArray) spans =
			aux_spans(spe->trace, cpu, symbols, one_command);

		for (guint i = 0; i < spans->len; i++)
			spe_sample(spe, cpu,
				   &g_array_index(spans, struct span, i));
	}
}

static void write_bytes(const char *dir, const char *name, GByteArray *bytes)
{
	write_file(dir, name, bytes->data, bytes->len);
	g_byte_array_unref(bytes);
}

static void make_perf_data(struct spe *spe, const GArray *symbols,
			   const char *original, const char *out)
{
	struct perf_file file;
	bool one_command;

	perf_file_read(&file, original);
	one_command = file.events[0].attr->enable_on_exec;
	sample_cpus(spe, symbols, one_command);
	splice_aux(&file, &spe->aux, spe->clock,
		   one_command ? spe->trace->marker.pid : UINT32_MAX);
	write_bytes(out, TMK_FILE_PERF, perf_file_pack(&file));
}

static void make_buffers(struct spe *spe, const GArray *symbols,
			 const char *out)
{
	sample_cpus(spe, symbols, false);
	for (unsigned int cpu = 0; cpu < spe->trace->nr_cpus; cpu++) {
		g_autofree char *name = g_strdup_printf("spe.%u", cpu);

		write_bytes(out, name, spe->aux.bytes[cpu]);
	}
}

/* These are large, and the same in every capture of a recording. */
static void share_file(const char *from, const char *to, const char *name)
{
	g_autofree char *original = g_build_filename(from, name, NULL);
	g_autofree char *copy = g_build_filename(to, name, NULL);
	struct input input = input_open(original);

	if (link(original, copy))
		write_file(to, name, input.at, input.left);
}

static void make_capture(struct spe *spe, const char *in, const char *out)
{
	g_autofree char *perf = g_build_filename(in, TMK_FILE_PERF, NULL);
	g_autofree char *markers = g_build_filename(in, TMK_FILE_MARKERS, NULL);
	g_autofree char *names = g_build_filename(in, TMK_FILE_KALLSYMS, NULL);
	GArray *symbols = symbols_load(names);

	trace_check(spe->trace, symbols);
	if (mkdir(out, 0755))
		err(1, "cannot create %s", out);
	if (access(perf, F_OK))
		make_buffers(spe, symbols, out);
	else
		make_perf_data(spe, symbols, perf, out);
	markers_restamp(markers, spe->clock, out);
	share_file(in, out, TMK_FILE_KALLSYMS);
	share_file(in, out, TMK_FILE_KCORE);
	write_file(out, "truth.csv", spe->truth->str, spe->truth->len);
	g_array_unref(symbols);
}

int main(int argc, char **argv)
{
	struct trace trace;
	struct clock clock;
	struct spe spe;

	parse_options(argc, &argv, options, "LOG RECORDING OUTPUT", 3);
	check_settings();
	clock = (struct clock){ seed, stretch, tick, step };
	spe = (struct spe){ .settings = settings,
			    .trace = &trace,
			    .clock = &clock };

	trace_load(&trace, argv[1]);
	spe_init(&spe);
	make_capture(&spe, argv[2], argv[3]);
	return 0;
}
