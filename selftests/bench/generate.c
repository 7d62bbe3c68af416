// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes an SPE capture of any size, as a busy server would give it: records of
 * 64 bytes in several layouts, many threads, and the symbols of real programs.
 *
 *	generate MEGABYTES CPUS KALLSYMS PROGRAM DIRECTORY
 */
#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>

#include "../cli/test.h"

#define RECORD_SIZE 64
#define THREADS 256
#define THREADS_IN_PROCESS 8
#define SAMPLES_IN_TURN 150
#define TURNS_IN_DRAIN 50
#define SAMPLE_INTERVAL_NS 400
#define HOT_FUNCTIONS 4000
#define PROGRAM_BASE 0x400000

static struct task threads[THREADS];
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

/* Each CPU has threads of its own. Returns the time of the switch. */
static uint64_t add_turn(struct capture *c, uint64_t time, size_t turn,
			 size_t cpus)
{
	const struct task *task = &threads[(turn * cpus + c->cpu) % THREADS];
	const struct task *next =
		&threads[((turn + 1) * cpus + c->cpu) % THREADS];

	if (!turn)
		mark_start(c, time - SAMPLE_INTERVAL_NS, task);
	for (int i = 0; i < SAMPLES_IN_TURN; i++)
		add_record(c, time += SAMPLE_INTERVAL_NS);
	perf_switch(c, time - 100, time + 300, task, next);
	mark_switch(c, time - 200, time + 100, task, next);
	return time;
}

static void add_threads(struct capture *c, const char *program)
{
	GStatBuf status;

	if (g_stat(program, &status))
		g_error("cannot read %s", program);
	program_size = status.st_size;
	for (uint32_t i = 0; i < THREADS; i++) {
		threads[i] = (struct task){
			.pid = 1000 + i - i % THREADS_IN_PROCESS,
			.tid = 1000 + i,
			.comm = g_strdup_printf("worker-%u", i),
		};
		perf_comm(c, &threads[i]);
		if (threads[i].pid == threads[i].tid)
			perf_mmap(c, &threads[i], PROGRAM_BASE, program_size,
				  program);
	}
}

int main(int argc, char **argv)
{
	g_autoptr(GByteArray) nothing = g_byte_array_new();
	uint64_t time = 1000000000, end = time;
	size_t cpus, turns;
	struct capture c;

	if (argc != 6)
		g_error("usage: generate MEGABYTES CPUS KALLSYMS PROGRAM DIRECTORY");
	cpus = CLAMP(strtoul(argv[2], NULL, 10), 1, MAX_CPUS);
	turns = strtoul(argv[1], NULL, 10) * 1000000 / RECORD_SIZE /
			SAMPLES_IN_TURN / cpus +
		1;
	dice = g_rand_new_with_seed(1);
	capture_init(&c);
	read_kallsyms(&c, argv[3]);
	add_threads(&c, argv[4]);

	for (size_t turn = 0; turn < turns; turn++, time = end) {
		for (c.cpu = 0; c.cpu < cpus; c.cpu++)
			end = add_turn(&c, time, turn, cpus);
		if (turn % TURNS_IN_DRAIN == 0) {
			perf_drain(&c);
			perf_put_record(c.records, RECORD_FINISHED_ROUND, 0,
					nothing);
		}
	}
	for (c.cpu = 0; c.cpu < cpus; c.cpu++)
		mark_stop(&c, end + 1000,
			  &threads[(turns * cpus + c.cpu) % THREADS]);
	if (g_chdir(argv[5]))
		g_error("cannot enter %s", argv[5]);
	perf_save_file(&c, "perf.data");
	markers_save(&c, "markers");
	return 0;
}
