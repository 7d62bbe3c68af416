// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes an SPE capture of any size, as a busy server would give it: records of
 * 64 bytes in several layouts, many threads, and the symbols of real programs.
 *
 *	generate [OPTION]... KALLSYMS PROGRAM DIRECTORY
 */
#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>

#include "../cli/test.h"

#define RECORD_SIZE 64
#define THREADS_IN_PROCESS 8
/* perf empties its rings when one has about half a megabyte. */
#define DRAIN_SIZE 500000
#define SWITCH_SIZE 96
#define FIRST_PID 1000
#define SAMPLE_INTERVAL_NS 400
#define HOT_FUNCTIONS 4000
#define PROGRAM_BASE 0x400000

static int cpus = 2, nr_threads = 256, runs = 10000, samples_in_run = 150;
static gboolean no_markers, no_records, forks, wakeups, is_short;

#define NUMBER(name, to, help)                              \
	{                                                   \
		name, 0, 0, G_OPTION_ARG_INT, to, help, "N" \
	}
#define FLAG(name, to, help)                                  \
	{                                                     \
		name, 0, 0, G_OPTION_ARG_NONE, to, help, NULL \
	}

static const GOptionEntry entries[] = {
	NUMBER("cpus", &cpus, "CPUs"),
	NUMBER("threads", &nr_threads, "Threads, at least two for each CPU"),
	NUMBER("switches", &runs, "Switches in all"),
	NUMBER("samples", &samples_in_run, "Samples between two switches"),
	FLAG("no-markers", &no_markers, "Leave out the markers"),
	FLAG("no-records", &no_records, "Leave out perf's switch records"),
	FLAG("forks", &forks, "Each run is a new process, with a reused pid"),
	FLAG("wakeups", &wakeups,
	     "A thread wakes one on the next CPU, and sleeps"),
	FLAG("short", &is_short,
	     "Records of 21 bytes, so that more of them fit"),
	{}
};

static const char *program;
static struct task *threads;
static GArray *kernel_functions;
static uint64_t program_size;
static GRand *dice;

static uint64_t roll(uint64_t sides)
{
	return g_rand_int(dice) % sides;
}

/* A few places are hot, and many are warm. */
static uint64_t roll_skewed(uint64_t sides)
{
	return roll(roll(sides) + 1);
}

static void read_kallsyms(struct capture *c, const char *path)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) lines = NULL;
	uint64_t start = 0;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		g_error("cannot read %s", path);
	lines = g_strsplit(text, "\n", 0);
	kernel_functions = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	for (char **line = lines; *line; line++) {
		uint64_t address = strtoull(*line, NULL, 16);

		if (g_str_has_suffix(*line, " _text") ||
		    (!start && g_str_has_suffix(*line, " _stext")))
			start = address;
		if (g_str_has_suffix(*line, " _etext")) {
			perf_mmap_kernel(c, start, address - start);
			return;
		}
		if (start)
			g_array_append_val(kernel_functions, address);
	}
	g_error("%s has no _etext", path);
}

static uint64_t pick_pc(void)
{
	uint64_t hot = roll_skewed(HOT_FUNCTIONS);

	if (roll(2))
		return PROGRAM_BASE +
		       (program_size / 2 * hot / HOT_FUNCTIONS & ~3ULL);
	return g_array_index(kernel_functions, uint64_t,
			     hot * kernel_functions->len / HOT_FUNCTIONS) +
	       4 * roll(8);
}

static void add_record(struct capture *c, uint64_t time)
{
	GByteArray *trace = capture_trace(c);
	size_t timestamp = trace->len + RECORD_SIZE - 1 - sizeof(uint64_t);
	uint64_t pc = pick_pc(), kind = roll(5);

	spe_packet(c, SPE_PC, spe_address(pc, pc >> 63));
	if (is_short) {
		spe_packet(c, SPE_TOTAL_LATENCY, 8 + roll_skewed(100));
		spe_packet(c, SPE_TIMESTAMP, capture_counter(c, time));
		return;
	}
	spe_packet(c, SPE_ISSUE_LATENCY, roll(8));
	spe_packet(c, SPE_TOTAL_LATENCY, 8 + roll_skewed(100));
	spe_packet(c, SPE_EVENTS, 0x16 | (roll(20) ? 0 : 0xa8));
	if (kind < 2) {
		spe_packet(c, SPE_LOAD_STORE, kind);
		spe_packet(c, SPE_DATA_ADDRESS, 0x10000000 + 8 * roll(1 << 20));
		spe_packet(c, SPE_TRANSLATION_LATENCY, 1);
		if (!kind)
			spe_packet(c, SPE_DATA_SOURCE, 0);
	} else if (kind == 2) {
		spe_packet(c, SPE_BRANCH, 1);
		spe_packet(c, SPE_TARGET, spe_address(pc + 32, pc >> 63));
	} else {
		spe_packet(c, SPE_OTHER, 0);
	}
	put_zeros(trace, timestamp - trace->len);
	spe_packet(c, SPE_TIMESTAMP, capture_counter(c, time));
}

/* Each CPU has threads of its own. */
static const struct task *thread_of(size_t run, size_t cpu)
{
	return &threads[run % (nr_threads / cpus) * cpus + cpu];
}

static void start_process(struct capture *c, uint64_t time,
			  const struct task *parent, const struct task *child)
{
	perf_fork(c, time, parent, child);
	perf_exec(c, time + 1, child);
	perf_mmap_at(c, time + 2, child, PROGRAM_BASE, program_size, program);
}

/* Returns the time of the switch. */
static uint64_t add_run(struct capture *c, uint64_t time, size_t run)
{
	const struct task *task = thread_of(run, c->cpu),
			  *next = thread_of(run + 1, c->cpu);

	if (!run)
		mark_start(c, time - SAMPLE_INTERVAL_NS, task);
	time += SAMPLE_INTERVAL_NS;
	if (forks)
		start_process(c, time, task, next);
	for (int i = 0; i < samples_in_run; i++)
		add_record(c, time += SAMPLE_INTERVAL_NS);
	if (!no_records)
		perf_switch(c, time - 100, time + 300, task, next);
	if (wakeups)
		mark_wakeup(c, time - 250, task,
			    thread_of(run + 1, (c->cpu + 1) % cpus));
	mark_switch_flagged(c, time - 200, time + 100, task, next,
			    wakeups ? MARK_SLEEPS : 0);
	return time;
}

static void add_threads(struct capture *c)
{
	GStatBuf status;

	if (g_stat(program, &status))
		g_error("cannot read %s", program);
	program_size = status.st_size;
	threads = g_new(struct task, nr_threads);
	for (int i = 0; i < nr_threads; i++) {
		threads[i] = (struct task){
			.pid = FIRST_PID + i -
			       (forks ? 0 : i % THREADS_IN_PROCESS),
			.tid = FIRST_PID + i,
			.comm = g_strdup_printf("worker-%d", i),
		};
		perf_comm(c, &threads[i]);
		if (threads[i].pid == threads[i].tid)
			perf_mmap(c, &threads[i], PROGRAM_BASE, program_size,
				  program);
	}
}

/* perf empties the rings one after the other. */
static void add_runs(struct capture *c)
{
	g_autoptr(GByteArray) nothing = g_byte_array_new();
	uint64_t start = 1000000000, time = start;
	int in_drain =
		DRAIN_SIZE / (samples_in_run * RECORD_SIZE + SWITCH_SIZE) + 1;
	int runs_on_cpu = runs / cpus;

	for (int run = 0; run < runs_on_cpu; run += in_drain, start = time) {
		for (c->cpu = 0; c->cpu < (size_t)cpus; c->cpu++) {
			time = start;
			for (int i = run; i < MIN(run + in_drain, runs_on_cpu);
			     i++)
				time = add_run(c, time, i);
		}
		perf_drain(c);
		perf_put_record(c->records, RECORD_FINISHED_ROUND, 0, nothing);
	}
	for (c->cpu = 0; c->cpu < (size_t)cpus; c->cpu++)
		mark_stop(c, time + 1000, thread_of(runs_on_cpu, c->cpu));
}

int main(int argc, char **argv)
{
	g_autoptr(GOptionContext)
		context = g_option_context_new("KALLSYMS PROGRAM DIRECTORY");
	struct capture c;

	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, NULL) || argc != 4 ||
	    cpus < 1 || cpus > MAX_CPUS || nr_threads < 2 * cpus)
		g_error("%s", g_option_context_get_help(context, TRUE, NULL));
	program = argv[2];
	dice = g_rand_new_with_seed(1);
	capture_init(&c);
	if (wakeups)
		c.info_flags = INFO_STATES | INFO_WAKEUPS;
	read_kallsyms(&c, argv[1]);
	add_threads(&c);
	add_runs(&c);
	if (g_chdir(argv[3]))
		g_error("cannot enter %s", argv[3]);
	if (!no_markers)
		markers_save(&c, "markers");
	perf_save_file(&c, "perf.data");
	return 0;
}
