// SPDX-License-Identifier: GPL-2.0-only
/*
 * The critical path against a naive model, on a simulated machine whose records are
 * dropped at random. Each part must be right or unknown, and enough must be right.
 */
#include <stdlib.h>

#include "lib/simulation.h"
#include "test.h"

#define TRIALS 40
#define CALL_TICKS 300
#define DEPTH 10000
#define WHY "tidemark why capture --format csv "

struct part {
	uint64_t from;
	uint64_t until;
	int thread;
	const char *cause;
	int other;
};

struct trial {
	struct simulation simulation;
	int caller;
	int first_tick;
};

/*
 * The model: the path goes from a sleeper to the thread that will wake it, until it
 * gets to one that is not waiting for a thread. An unknown part may stop anywhere
 * on the way.
 */
static bool is_right(const struct trial *trial, const struct part *part,
		     int tick)
{
	bool is_unknown = !strcmp(part->cause, "unknown");

	for (int thread = trial->caller; thread != SIM_NOBODY;) {
		struct sim_moment now = trial->simulation.truth[thread][tick];

		if (is_unknown && thread == part->thread)
			return true;
		if (now.cause)
			return thread == part->thread &&
			       !strcmp(now.cause, part->cause) &&
			       (now.other == part->other ||
				part->other == SIM_NOBODY);
		thread = now.other;
	}
	return false;
}

static int thread_of(const char *tid)
{
	return MAX((int)strtol(tid, NULL, 10) - SIM_FIRST_TID, SIM_NOBODY);
}

static void check_part(const struct trial *trial, const struct part *part)
{
	int tick = (int)((part->from - SIM_TIME(0)) / SIM_TICK_NS);

	while (SIM_TIME(tick) < part->until && is_right(trial, part, tick))
		tick++;
	expect(SIM_TIME(tick) >= part->until,
	       "the part of %d in tick %d not to be %s of %d, beside %d",
	       trial->caller, tick, part->cause, part->thread, part->other);
}

/* Returns the time that is not unknown. */
static uint64_t check_path(const struct trial *trial)
{
	uint64_t from = SIM_TIME(trial->first_tick), known = 0;
	uint64_t until = SIM_TIME(trial->first_tick + CALL_TICKS);
	g_auto(GStrv) lines = NULL;

	run_ok(WHY "--timeline --tid %d --time %.9f,%.9f",
	       SIM_FIRST_TID + trial->caller, from / 1e9, until / 1e9);
	keep_columns("time_ns,duration_ns,tid,cause,other_tid");
	lines = g_strsplit(g_strchomp(last.out), "\n", 0);
	for (char **line = lines + !!*lines; *line; line++) {
		g_auto(GStrv) cells = g_strsplit(*line, ",", 0);
		struct part part = { from, from + strtoull(cells[1], NULL, 10),
				     thread_of(cells[2]), cells[3],
				     thread_of(cells[4]) };

		expect(strtoull(cells[0], NULL, 10) == from,
		       "no hole before %s", cells[0]);
		check_part(trial, &part);
		if (strcmp(part.cause, "unknown") != 0)
			known += part.until - part.from;
		from = part.until;
	}
	expect(from == until, "the parts to add up to the call");
	return known;
}

static uint64_t try_seed(enum sim_damage damage, int seed)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
	g_autofree struct trial *trial = g_new(struct trial, 1);
	struct capture c;

	capture_init(&c);
	simulate_machine(&trial->simulation, &c, rand, damage);
	capture_save(&c);
	capture_deinit(&c);
	trial->caller = g_rand_int_range(rand, 0, SIM_THREADS);
	trial->first_tick = g_rand_int_range(rand, 1, 40);
	return check_path(trial);
}

/* @floor is the least percentage of the time that is not unknown. */
static void try_damage(enum sim_damage damage, unsigned int floor)
{
	uint64_t known = 0, all = (uint64_t)TRIALS * CALL_TICKS * SIM_TICK_NS;

	for (int seed = 0; seed < TRIALS && !g_test_failed(); seed++) {
		known += try_seed(damage, seed);
		if (g_test_failed())
			g_test_message("with seed %d", seed);
	}
	g_test_message("%.1f%% is known", 100.0 * known / all);
	expect(100 * known >= floor * all, "%u%% to be known", floor);
}

TEST(paths, whole_records_give_the_path_of_the_model)
{
	try_damage(SIM_WHOLE, 99);
}

TEST(paths, a_full_ring_makes_no_part_wrong)
{
	try_damage(SIM_FULL_RING, 92);
}

TEST(paths, a_missing_switch_makes_no_part_wrong)
{
	try_damage(SIM_SWITCHES_MISSING, 94);
}

TEST(paths, missing_wakeups_make_no_part_wrong)
{
	try_damage(SIM_WAKEUPS_MISSING, 85);
}

TEST(paths, missing_interrupts_make_no_part_wrong)
{
	try_damage(SIM_ENTRIES_MISSING, 98);
}

TEST(paths, lost_waits_make_no_part_wrong)
{
	try_damage(SIM_WAITS_LOST, 85);
}

static struct task link_of(int number)
{
	return (struct task){ 1000, 1000 + number, "link" };
}

/* All go to sleep in turn, the last one works, and each then wakes the one before it. */
static void save_chain(struct capture *c)
{
	struct task task = link_of(0), next;
	uint64_t time = 1000;

	c->info_flags = INFO_STATES | INFO_WAKEUPS;
	mark_start(c, time, &task);
	for (int i = 1; i <= 2 * DEPTH; i++, task = next) {
		next = link_of(i <= DEPTH ? i : 2 * DEPTH - i);
		time += i == DEPTH + 1 ? 1000000000 : 100;
		if (i > DEPTH)
			mark_wakeup(c, time - 10, &task, &next);
		mark_switch_flagged(c, time, time, &task, &next, MARK_SLEEPS);
	}
	mark_stop(c, time + 100, &task);
	capture_save(c);
}

TEST(paths, a_chain_of_10000_threads_is_followed_to_its_end)
{
	save_chain(c);
	run_ok(WHY "--tid 1000 | head -n 2");
	keep_columns("duration_ns,tid,cause");
	expect_rows("999999990,11000,running");
	run_ok("tidemark why capture --tid 1000 | head -n 1");
	expect(strstr(last.out, "through 9998 more threads for thread 11000") !=
		       NULL,
	       "a sentence that skips the middle of the chain");
}

/* No machine could have written this: each is woken by the other, while both sleep. */
TEST(paths, a_chain_that_loops_is_unknown)
{
	const struct task *pair[] = { &ann, &bob };

	c->info_flags = INFO_STATES | INFO_WAKEUPS;
	for (c->cpu = 0; c->cpu < 2; c->cpu++) {
		const struct task *own = pair[c->cpu];

		mark_start(c, 1000, own);
		mark_switch_flagged(c, 2000, 2000, own, &idle, MARK_SLEEPS);
		mark_wakeup(c, 8000, pair[!c->cpu], own);
		mark_switch(c, 8100, 8100, &idle, own);
		mark_stop(c, 9000, own);
	}
	c->cpu = 0;
	capture_save(c);
	run_ok(WHY "--tid 101 --timeline");
	keep_columns("duration_ns,cause");
	expect_rows("1000,running", "6000,unknown", "100,cpu-wait",
		    "900,running");
}

/* That is more than stays in memory. */
TEST(paths, a_history_of_300000_switches_is_followed_whole)
{
	const struct task *pair[] = { &ann, &bob };
	uint64_t time = 1000;

	c->info_flags = INFO_STATES | INFO_WAKEUPS;
	mark_start(c, time, &ann);
	for (int i = 0; i < 300000; i++) {
		time += i % 2 ? 70000 : 300;
		mark_wakeup(c, time - 100, pair[i % 2], pair[!(i % 2)]);
		mark_switch_flagged(c, time, time, pair[i % 2], pair[!(i % 2)],
				    MARK_SLEEPS);
	}
	mark_stop(c, time, &ann);
	capture_save(c);
	run_ok(WHY "--tid 101");
	keep_columns("duration_ns,tid,cause,other_tid");
	expect_rows("10485000000,201,running,", "45000000,101,running,",
		    "15000000,101,cpu-wait,201");
}
