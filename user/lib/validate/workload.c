// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads take turns on one CPU, and all move to another from time to time. Each
 * runs a loop of its own, so an address in a loop names the thread.
 */
#include "validate/workload.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "capture/layout.h"
#include "record/system.h"
#include "util/file.h"

#define HEADER "tidemark truth 1"
#define ROUNDS_IN_LAP 50000
#define LAPS 1000
#define LAPS_ON_CPU 50
/* On a slow machine it ends early. */
#define MAX_MICROSECONDS 10000000
/* Each loop lies at the start of this many bytes. */
#define LOOP_ROOM 64

/* Two instructions for each round, and one to return. */
#if defined(__aarch64__)
#define LOOP "1: subs x0, x0, #1; b.ne 1b; ret"
#else
#define LOOP "1: dec %rdi; jnz 1b; ret"
#endif
#define INSTRUCTIONS_IN_LAP (2 * ROUNDS_IN_LAP + 1)

/* clang-format off */
asm(".pushsection .text\n"
    ".balign " G_STRINGIFY(LOOP_ROOM) "\n"
    ".globl tmk_loops; .hidden tmk_loops; .type tmk_loops, %function\n"
    "tmk_loops:\n"
    ".rept " G_STRINGIFY(TMK_VALIDATE_THREADS) "\n"
    LOOP "\n"
    ".balign " G_STRINGIFY(LOOP_ROOM) "\n"
    ".endr\n"
    ".size tmk_loops, . - tmk_loops\n"
    ".popsection");
/* clang-format on */

struct runner {
	int wait; /* a byte comes from the thread before */
	int pass;
	u32 tid;
	void (*loop)(u64 rounds);
	GString *laps;
};

static void find_cpus(int cpus[2])
{
	cpu_set_t set;
	int found = 0;

	cpus[0] = sched_getcpu();
	if (sched_getaffinity(0, sizeof(set), &set))
		CPU_ZERO(&set);
	for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
		if (CPU_ISSET(cpu, &set))
			cpus[found++] = cpu;
	cpus[1] = cpus[found == 2];
}

char *tmk_workload_cpus(void)
{
	int cpus[2];

	find_cpus(cpus);
	return g_strdup_printf(cpus[0] == cpus[1] ? "%d" : "%d,%d", cpus[0],
			       cpus[1]);
}

static void *run_thread(void *data)
{
	s64 deadline = g_get_monotonic_time() + MAX_MICROSECONDS;
	struct runner *runner = data;
	int cpus[2];
	char byte;

	find_cpus(cpus);
	runner->tid = gettid();
	for (int lap = 0; lap < LAPS && g_get_monotonic_time() < deadline &&
			  read(runner->wait, &byte, 1) == 1;
	     lap++) {
		cpu_set_t set;
		u64 begin, end;

		CPU_ZERO(&set);
		CPU_SET(cpus[lap / LAPS_ON_CPU % 2], &set);
		sched_setaffinity(0, sizeof(set), &set);
		begin = tmk_system_counter();
		runner->loop(ROUNDS_IN_LAP);
		end = tmk_system_counter();
		g_string_append_printf(runner->laps,
				       "lap %" PRIu64 " %" PRIu64 "\n", begin,
				       end);
		tmk_write_all(runner->pass, &byte, 1);
	}
	/* That ends the next thread too. */
	close(runner->pass);
	return NULL;
}

int tmk_workload_run(const char *capture, struct tmk_error *err)
{
	g_autofree char *path = g_build_filename(capture, TMK_FILE_TRUTH, NULL);
	g_autoptr(GString) text = g_string_new(HEADER "\n");
	struct runner runners[TMK_VALIDATE_THREADS];
	GThread *threads[TMK_VALIDATE_THREADS];
	g_autoptr(GError) error = NULL;
	int ends[2];

	for (size_t i = 0; i < ARRAY_SIZE(runners); i++) {
		if (pipe2(ends, O_CLOEXEC))
			return tmk_fail_errno(err, "cannot make a pipe");
		runners[i].pass = ends[1];
		runners[(i + 1) % ARRAY_SIZE(runners)].wait = ends[0];
		runners[i].loop =
			(void *)((const char *)tmk_loops + i * LOOP_ROOM);
		runners[i].laps = g_string_new(NULL);
	}
	tmk_write_all(ends[1], "", 1);
	for (size_t i = 0; i < ARRAY_SIZE(runners); i++)
		threads[i] = g_thread_new("validate", run_thread, &runners[i]);
	for (size_t i = 0; i < ARRAY_SIZE(runners); i++) {
		g_thread_join(threads[i]);
		g_string_append_printf(
			text, "thread %d %u %" PRIuPTR " %d %d\n%s", getpid(),
			runners[i].tid, (uintptr_t)runners[i].loop, LOOP_ROOM,
			INSTRUCTIONS_IN_LAP, runners[i].laps->str);
		g_string_free(runners[i].laps, TRUE);
	}
	if (!g_file_set_contents_full(path, text->str, (gssize)text->len,
				      G_FILE_SET_CONTENTS_CONSISTENT, 0600,
				      &error))
		return tmk_fail(err, EIO, "%s", error->message);
	return 0;
}

int tmk_truth_read(struct tmk_truth *truth, const char *capture,
		   struct tmk_error *err)
{
	g_autofree char *text = tmk_system_read(capture, TMK_FILE_TRUTH);
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", 0);
	struct tmk_truth_thread *thread = NULL;
	u64 instructions = 0;
	size_t count = 0;

	*truth = (struct tmk_truth){};
	for (char **line = lines; *line; line++) {
		u64 numbers[5] = {};
		char *rest = strchrnul(*line, ' ');

		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
			numbers[i] = g_ascii_strtoull(rest, &rest, 10);
		if (g_str_has_prefix(*line, "thread ") &&
		    count < TMK_VALIDATE_THREADS) {
			thread = &truth->threads[count++];
			*thread = (struct tmk_truth_thread){
				numbers[1], numbers[2], numbers[2] + numbers[3],
				0, tmk_array_new(struct tmk_lap)
			};
			truth->pid = numbers[0];
			instructions = numbers[4];
		} else if (g_str_has_prefix(*line, "lap ") && thread) {
			g_array_append_vals(
				thread->laps,
				&(struct tmk_lap){ numbers[0], numbers[1] }, 1);
			thread->instructions += instructions;
		}
	}
	if (!count || !g_str_has_prefix(text, HEADER))
		return tmk_fail(
			err, ENOENT,
			"%s was not recorded by tidemark validate: it has no whole file '" TMK_FILE_TRUTH
			"'",
			capture);
	return 0;
}

void tmk_truth_deinit(struct tmk_truth *truth)
{
	for (size_t i = 0; i < ARRAY_SIZE(truth->threads); i++)
		g_clear_pointer(&truth->threads[i].laps, g_array_unref);
}
