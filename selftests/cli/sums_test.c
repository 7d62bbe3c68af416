// SPDX-License-Identifier: GPL-2.0-only
/*
 * A report adds trace up without making an event for each row. On seeded random
 * traces, it must have the totals of an output that does make them.
 */
#include "etm_test.h"
#include "lib/pt_program.h"

#define MOVES 30000
#define MOVE_NS 100
#define START 1000
#define COLUMNS "tid,comm,symbol,instructions,cycles"
#define ADD_UP                                                                      \
	" | awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }"        \
	" $at[\"tid\"] != \"\" {"                                                   \
	" key = $at[\"tid\"] $at[\"comm\"] %s;"                                     \
	" rows[key] += at[\"samples\"] ? $at[\"samples\"] : 1;"                     \
	" count[key] += $at[\"instructions\"]; cycles[key] += $at[\"cycles\"] }"    \
	" END { for (key in rows) print key, rows[key], count[key], cycles[key] }'" \
	" | sort"

#define WITHOUT_LOADS                               \
	" | awk -F, '{ for (i = 1; i <= NF; i++) {" \
	" if (NR == 1) name[i] = $i;"               \
	" if (name[i] !~ /^load/) printf \"%%s,\", $i } print \"\" }'"
#define PERIODS "--time '0.0003,0.00111 0.002,0.00277'"

struct walk {
	struct capture *c;
	GRand *dice;
	uint64_t time;
	struct task tasks[2];
	struct task *task;
	bool counts_cycles;
	GString *bits; /* that have no packet yet */
};

static bool one_in(const struct walk *walk, int count)
{
	return !g_rand_int_range(walk->dice, 0, count);
}

static struct walk begin(struct capture *c, bool counts_cycles)
{
	mark_start(c, START / 2, &ann);
	return (struct walk){ .c = c,
			      .dice = g_rand_new_with_seed(1),
			      .time = START,
			      .tasks = { ann, bob },
			      .counts_cycles = counts_cycles,
			      .bits = g_string_new(NULL) };
}

static void end(struct walk *walk)
{
	mark_stop(walk->c, walk->time + START, walk->task);
	g_rand_free(walk->dice);
	g_string_free(walk->bits, TRUE);
}

static void pass_time(struct walk *walk)
{
	static const char *const names[] = { "one", "two", "three" };

	walk->time += MOVE_NS;
	if (!one_in(walk, 1500))
		return;
	walk->task->comm = names[g_rand_int_range(walk->dice, 0, 3)];
	mark_rename(walk->c, walk->time - MOVE_NS / 2, walk->task);
}

static void mark_next_task(struct walk *walk)
{
	struct task *next = &walk->tasks[walk->task == walk->tasks];

	mark_switch(walk->c, walk->time + 10, walk->time + 20, walk->task,
		    next);
	walk->task = next;
}

static void expect_equal_sums(const char *root, const char *options)
{
	static const char *const symbols[][2] = {
		{ "", "" }, { ",symbol", "$at[\"symbol\"]" }
	};

	run_ok(SCRIPT "capture --symfs %s %s -F " COLUMNS " >rows", root,
	       options);
	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
		run_ok("cat rows" ADD_UP " >plain", symbols[i][1]);
		run_ok(REPORT "capture --symfs %s %s --by thread,comm%s" ADD_UP
			      " | diff plain - && test $(wc -l <plain) -ge 5",
		       root, options, symbols[i][0], symbols[i][1]);
	}
}

static void expect_equal_sums_in_periods(const char *root)
{
	expect_equal_sums(root, "--strict");
	expect_equal_sums(root, PERIODS);
}

#ifdef TMK_HAVE_LIBIPT

static void flush_bits(struct walk *walk)
{
	if (walk->bits->len)
		pt_bits(walk->c, walk->bits->str);
	g_string_truncate(walk->bits, 0);
}

static void maybe_count(struct walk *walk)
{
	if (!walk->counts_cycles || !one_in(walk, 3))
		return;
	flush_bits(walk);
	pt_cycles(walk->c, g_rand_int_range(walk->dice, 1, 100));
}

/* Some packets are long ones. */
static void add_bit(struct walk *walk, bool taken)
{
	maybe_count(walk);
	g_string_append_c(walk->bits, taken ? '1' : '0');
	if (walk->bits->len > 40 || one_in(walk, 5))
		flush_bits(walk);
}

static void add_tip(struct walk *walk, uint64_t ip)
{
	maybe_count(walk);
	flush_bits(walk);
	pt_branch(walk->c, ip);
}

/* From main() or dispatch() up to its system call. */
static void run_x86_function(struct walk *walk, bool is_main)
{
	bool again = is_main;

	while (again) {
		if (one_in(walk, 8))
			add_tip(walk,
				program_address("main") + MAIN_AFTER_CALL);
		else
			add_bit(walk, true);
		again = !one_in(walk, 6);
		add_bit(walk, again);
		if (!one_in(walk, 3))
			continue;
		flush_bits(walk);
		pass_time(walk);
		pt_tick(walk->c, walk->time);
	}
	if (is_main)
		return;
	add_bit(walk, one_in(walk, 2));
	add_tip(walk, program_address("work"));
	add_bit(walk, true);
	add_bit(walk, one_in(walk, 2));
}

static void save_pt(struct capture *c, bool counts_cycles)
{
	struct walk walk;
	bool is_main = true;

	program_load(c, &pt_cycles_unit);
	walk = begin(c, counts_cycles);
	walk.task = walk.tasks;
	pt_sync(c, START);
	pt_enable(c, program_address("main"));
	while (walk.time < START + MOVES * MOVE_NS) {
		uint64_t next;

		run_x86_function(&walk, is_main);
		is_main = !one_in(&walk, 3);
		next = program_address(is_main ? "main" : "dispatch");
		if (one_in(&walk, 20)) {
			add_tip(&walk, kernel_address("schedule"));
			add_bit(&walk, true);
			mark_next_task(&walk);
			walk.time += MOVE_NS;
		} else {
			add_tip(&walk, kernel_address("vfs_read"));
		}
		add_tip(&walk, next);
		if (one_in(&walk, 50))
			pt_sync_at(c, walk.time, next);
	}
	pt_tick(c, walk.time + MOVE_NS);
	end(&walk);
	capture_save(c);
}

TEST(sums, of_pt_are_those_of_its_rows)
{
	save_pt(c, true);
	expect_equal_sums_in_periods(".");
}

TEST(sums, of_pt_without_cycles_are_those_of_its_rows)
{
	save_pt(c, false);
	expect_equal_sums_in_periods(".");
}

#endif

static void add_atoms(struct walk *walk, const char *atoms)
{
	etm_atoms(walk->c, atoms);
	if (walk->counts_cycles && one_in(walk, 10))
		etm_cycles(walk->c, g_rand_int_range(walk->dice, 1, 100));
}

/* A loop calls a function, whose return the unit's return stack foretells. */
static void save_etm(struct capture *c, bool counts_cycles)
{
	struct walk walk;

	etm(c, .configr = ETM_STAMPS | ETM_RETURN_STACK |
			  (counts_cycles ? ETM_CYCLES : 0));
	for (int i = 0; i < 2; i++)
		etm_program(c, i ? &bob : &ann, A64_NOP, A64_BL(3),
			    A64_B_NE(-2), A64_B(-3), A64_NOP, A64_RET);
	walk = begin(c, counts_cycles);
	walk.task = walk.tasks;
	etm_start(c, NULL, ETM_TEXT);
	for (int i = 0; i < MOVES; i++) {
		add_atoms(&walk, "EE");
		add_atoms(&walk, one_in(&walk, 4) ? "NE" : "E");
		pass_time(&walk);
		etm_time(c, walk.time);
		if (!one_in(&walk, 300))
			continue;
		etm_exception(c, ETM_TEXT);
		mark_next_task(&walk);
		etm_start(c, NULL, ETM_TEXT);
	}
	end(&walk);
	perf_span(c, walk.time + START, &idle, ETM_UNFORMATTED);
	capture_save(c);
}

TEST(sums, of_etm_are_those_of_its_rows)
{
	save_etm(c, true);
	expect_equal_sums_in_periods("root");
}

TEST(sums, of_etm_without_cycles_are_those_of_its_rows)
{
	save_etm(c, false);
	expect_equal_sums_in_periods("root");
}

static void add_random_record(struct walk *walk)
{
	static const uint16_t latencies[] = { 1, 30, 400, 0xfff };
	uint64_t pc = one_in(walk, 2) ? USER_PC : kernel_pc("_raw_spin_lock");
	uint64_t time = walk->time - g_rand_int_range(walk->dice, 0, 150);
	struct capture *c = walk->c;

	spe_packet(c, SPE_PC, spe_address(pc, pc >> 63));
	if (one_in(walk, 2))
		spe_packet(c, SPE_CONTEXT_EL1,
			   one_in(walk, 500) ? cyd.tid : walk->task->tid);
	if (!one_in(walk, 10))
		spe_packet(c, SPE_EVENTS,
			   g_rand_int_range(walk->dice, 0, 1024));
	if (one_in(walk, 2))
		spe_packet(c, SPE_ISSUE_LATENCY,
			   g_rand_int_range(walk->dice, 0, 99));
	if (one_in(walk, 3))
		spe_packet(c, SPE_TRANSLATION_LATENCY,
			   g_rand_int_range(walk->dice, 0, 9));
	if (!one_in(walk, 500))
		spe_packet(
			c, SPE_TOTAL_LATENCY,
			latencies[one_in(walk, 500) ?
					  3 :
					  g_rand_int_range(walk->dice, 0, 3)]);
	spe_packet(c, SPE_TIMESTAMP, capture_counter(c, time));
}

/* The percentiles of loads need each record. */
static void expect_equal_reports(const char *options)
{
	run_ok(REPORT "capture --by thread,comm --load-latency %s" WITHOUT_LOADS
		      " >plain",
	       options);
	run_ok(REPORT "capture --by thread,comm %s" WITHOUT_LOADS
		      " | diff plain - && test $(wc -l <plain) -ge 5",
	       options);
}

TEST(sums, of_spe_are_those_of_its_records)
{
	struct walk walk = begin(c, false);

	walk.task = walk.tasks;
	for (int i = 0; i < MOVES; i++) {
		pass_time(&walk);
		add_random_record(&walk);
		if (one_in(&walk, 150))
			mark_next_task(&walk);
	}
	end(&walk);
	capture_save(c);
	expect_equal_reports("");
	expect_equal_reports(PERIODS);
}
