// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes the capture that the guest's recording would have been on a machine
 * with SPE. Beside the capture's own files it leaves truth.csv and, if the
 * recording has only markers, the raw buffers spe.CPU.
 */
#include <sys/wait.h>
#include <unistd.h>

#include "tools/recording.h"
#include "tools/spe.h"

static struct spe_settings settings = { .period = 20 };
static int seed = 1, tick = 1, step = 1, captures;
static gboolean stretch;

static const GOptionEntry options[] = {
	{ "seed", 0, 0, G_OPTION_ARG_INT, &seed, "Seed of all that is random",
	  "N" },
	{ "captures", 0, 0, G_OPTION_ARG_INT, &captures,
	  "Make OUTPUT/1 to OUTPUT/N, each with another seed", "N" },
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

static void sample_cpus(struct spe *spe, const struct recording *recording)
{
	for (unsigned int cpu = 0; cpu < spe->trace->nr_cpus; cpu++) {
		g_autoptr(GArray) spans = recording_spans(recording, cpu);

		for (guint i = 0; i < spans->len; i++)
			spe_sample(spe, cpu,
				   &g_array_index(spans, struct span, i));
	}
}

static void make_capture(struct recording *recording, const char *out)
{
	struct clock clock = { seed, stretch, tick, step };
	struct spe spe = { .settings = settings,
			   .trace = &recording->trace,
			   .clock = &clock };

	spe_init(&spe);
	sample_cpus(&spe, recording);
	recording_save(recording, &spe.aux, &clock, "spe", out);
	write_file(out, "truth.csv", spe.truth->str, spe.truth->len);
}

int main(int argc, char **argv)
{
	struct recording recording;
	int status = 0;

	parse_options(argc, &argv, options, "LOG RECORDING OUTPUT", 3);
	check_settings();
	recording_open(&recording, argv[1], argv[2]);
	if (!captures)
		make_capture(&recording, argv[3]);

	/* Saving changes the recording, so each capture is made by a child. */
	for (int i = 1; i <= captures && !status; i++, seed++) {
		if (!fork()) {
			make_capture(&recording,
				     g_strdup_printf("%s/%d", argv[3], i));
			return 0;
		}
		wait(&status);
	}
	return !!status;
}
