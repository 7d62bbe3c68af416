// SPDX-License-Identifier: GPL-2.0-only
/* Whose instructions an Intel PT trace shows. */
#include "lib/pt_program.h"
#include "test.h"

#ifdef TMK_HAVE_LIBIPT

#define RUNS SCRIPT DECODE_OPTIONS "-F symbol,instructions,tid,confidence"

static const struct task sibling = { 100, 102, "ann" };

static void begin(struct capture *c, const struct task *task, uint64_t time)
{
	mark_start(c, 100, task);
	pt_sync_at(c, time, program_address("main"));
}

static void end(struct capture *c, const struct task *task, uint64_t time)
{
	pt_at(c, program_address("main"));
	pt_disable(c);
	pt_time(c, time);
	mark_stop(c, time + 1000, task);
}

/* The trace has stamps on both sides, so that time alone would find the owners. */
static void switch_at(struct capture *c, uint64_t time, const struct task *prev,
		      const struct task *next)
{
	pt_time(c, time - 100);
	program_switch(c);
	mark_switch(c, time, time + 50, prev, next);
	pt_time(c, time + 100);
}

static unsigned long instructions_of(const char *filter)
{
	unsigned long sum = 0;

	run_ok(SCRIPT DECODE_OPTIONS "-F instructions %s", filter);
	for (char *row = last.out; (row = strchr(row, '\n')); row++)
		sum += g_ascii_strtoull(row + 1, NULL, 10);
	return sum;
}

static void expect_instructions(const char *filter, unsigned long expected)
{
	unsigned long sum = instructions_of(filter);

	expect(sum == expected, "%lu instructions, not %lu", expected, sum);
}

TEST(pt_owners, change_at_the_store_however_coarse_the_time)
{
	program_load(c, &pt_unit);
	begin(c, &ann, 1000);
	program_turn(c, 1);
	program_switch(c);
	mark_switch(c, 2000, 2050, &ann, &bob);
	program_turn(c, 1);
	program_switch(c);
	mark_switch(c, 2100, 2150, &bob, &cyd);
	end(c, &cyd, 90000);
	capture_save(c);
	run_ok(RUNS " --strict");
	expect_rows("main,3,101,exact", "work,4,101,exact", "main,2,101,exact",
		    "schedule,2,101,exact", "__switch_to,3,101,exact",
		    "__switch_to,2,201,exact", "schedule,1,201,exact",
		    "main,3,201,exact", "work,4,201,exact", "main,2,201,exact",
		    "schedule,2,201,exact", "__switch_to,3,201,exact",
		    "__switch_to,2,301,exact", "schedule,1,301,exact");
}

TEST(pt_owners, two_threads_alternate_and_migrate)
{
	const struct task *threads[] = { &ann, &sibling };

	program_load(c, &pt_unit);
	for (c->cpu = 0; c->cpu < 2; c->cpu++) {
		begin(c, threads[c->cpu], 1000);
		for (unsigned int turn = 0; turn < 10; turn++) {
			unsigned int now = (c->cpu + turn) % 2;

			program_turn(c, now ? 7 : 3);
			switch_at(c, 2000 + turn * 1000, threads[now],
				  threads[!now]);
		}
		end(c, threads[c->cpu], 20000);
	}
	c->cpu = 0;
	capture_save(c);
	expect_instructions("--strict --exact-only --tid 101",
			    10UL * (3 * LAP + SWITCH_OUT + SWITCH_IN));
	expect_instructions("--strict --exact-only --tid 102",
			    10UL * (7 * LAP + SWITCH_OUT + SWITCH_IN));
	expect_instructions("",
			    10UL * (10 * LAP + 2 * (SWITCH_OUT + SWITCH_IN)));
	run_ok(SCRIPT DECODE_OPTIONS "--tid 102 -F cpu,time_ns >rows");
	run_ok("sed 1d rows | sort -c -t, -k1,1n -k2,2n");
}

/* Long enough for several chunks, each of which takes over after a switch. */
TEST(pt_owners, chunk_reads_the_program_of_the_task_since_its_stamp)
{
	const unsigned long turns = 20000;
	uint64_t time = 1000;

	program_load(c, &pt_cycles_unit);
	mark_start(c, 100, &idle);
	for (unsigned long turn = 0; turn < turns; turn++, time += 1000) {
		pt_sync_at(c, time, kernel_address("schedule"));
		pt_bits(c, "1");
		mark_switch(c, time + 100, time + 150, &idle, &ann);
		pt_cycles(c, 10);
		pt_branch(c, program_address("main"));
		program_turn(c, 2);
		pt_branch(c, kernel_address("schedule"));
		pt_bits(c, "1");
		mark_switch(c, time + 800, time + 850, &ann, &idle);
		pt_branch(c, kernel_address("schedule"));
	}
	pt_sync_at(c, time, kernel_address("schedule"));
	mark_stop(c, time + 1000, &idle);
	capture_save(c);
	expect_instructions("--exact-only --tid 101",
			    turns * (2 * LAP + SWITCH_OUT + SWITCH_IN));
}

TEST(pt_owners, corrupt_kernel_trace_on_one_cpu)
{
	program_load(c, &pt_unit);
	begin(c, &ann, 1000);
	program_turn(c, 1);
	pt_branch(c, kernel_address("schedule"));
	pt_time(c, 1500);
	put(capture_trace(c), "\x02\xff", 2);
	pt_bits(c, "1");
	pt_branch(c, program_address("main"));
	mark_switch(c, 2000, 2050, &ann, &bob);
	program_laps(c, 100);
	pt_sync_at(c, 3000, program_address("main"));
	program_turn(c, 2);
	switch_at(c, 4000, &bob, &ann);
	end(c, &ann, 5000);

	c->cpu = 1;
	begin(c, &cyd, 1000);
	program_laps(c, 5);
	end(c, &cyd, 5000);
	capture_save(c);
	expect_instructions("--exact-only --tid 101", LAP + 1 + SWITCH_IN);
	expect_instructions("--exact-only --tid 201", 2 * LAP + SWITCH_OUT);
	expect_instructions("--exact-only --tid 301", 5UL * LAP);
	expect_message("CPU 0, trace offset");
	expect_no_message("CPU 1");
}

TEST(pt_owners, guest_with_its_own_switch_and_clock)
{
	uint64_t guest_switch = kernel_address("__switch_to");

	program_load(c, &pt_unit);
	mark_start(c, 100, &ann);
	pt_sync_at(c, 1000, kernel_address("nmi_handler"));
	pt_guest(c, true);
	pt_branch(c, guest_switch);
	pt_sync_in_guest(c, 7000, guest_switch);
	pt_branch(c, program_address("main"));
	pt_time(c, 7100);
	pt_at(c, guest_switch + 1);
	pt_guest(c, false);
	pt_branch(c, kernel_address("vfs_read"));
	pt_branch(c, program_address("main"));
	pt_time(c, 2000);
	mark_switch(c, 5000, 5050, &ann, &bob);
	mark_stop(c, 9000, &bob);
	capture_save(c);
	run_ok(RUNS ",mode,time_ns --strict");
	expect_rows("nmi_handler,2,101,exact,kernel,1000",
		    ",,101,exact,guest,1000", ",,101,exact,guest,1000",
		    ",,101,exact,guest,1000",
		    "vfs_read,2,101,exact,kernel,1000");
}

TEST(pt_owners, perf_on_another_clock)
{
	program_load(c, &pt_unit);
	c->clock.has_clockid = true;
	begin(c, &ann, 1000);
	program_turn(c, 2);
	switch_at(c, 2000, &ann, &bob);
	/* On the trace's clock this would give everything to bob. */
	perf_switch(c, 500, 600, &ann, &bob);
	program_laps(c, 1);
	end(c, &bob, 3000);
	capture_save(c);
	expect_instructions("--exact-only --tid 101", 2 * LAP + SWITCH_OUT);
	expect_instructions("--exact-only --tid 201", SWITCH_IN + LAP);
	expect_message("perf ran with -k");

	run_ok("rm capture/markers");
	expect(instructions_of("--exact-only --tid 201") <= SWITCH_IN + LAP,
	       "none of ann's instructions to go to bob");
	expect_message("perf ran with -k");
}

TEST(pt_owners, overflow_hides_a_switch)
{
	program_load(c, &pt_unit);
	begin(c, &ann, 1000);
	program_laps(c, 2);
	pt_time(c, 1500);
	mark_switch(c, 2000, 2050, &ann, &bob);
	pt_overflow(c, 3000, program_address("main"));
	program_turn(c, 3);
	switch_at(c, 4000, &bob, &cyd);
	end(c, &cyd, 5000);
	capture_save(c);
	expect_instructions("--exact-only --tid 101", 2UL * LAP);
	expect_instructions("--exact-only --tid 201", 3 * LAP + SWITCH_OUT);
	expect_instructions("--exact-only --tid 301", SWITCH_IN);
	expect_message("CPU 0: 1 PT overflow");
	run(RUNS " --strict");
	expect_status(1);
}

TEST(pt_owners, pairing_that_slips_is_noticed)
{
	program_load(c, &pt_unit);
	begin(c, &bob, 500);
	program_turn(c, 1);
	pt_time(c, 600);
	mark_switch(c, 700, 750, &bob, &ann);
	pt_overflow(c, 1000, program_address("main"));
	program_turn(c, 1);
	pt_time(c, 1500);
	/* Nothing in the trace says that the next switch is missing from it. */
	mark_switch(c, 2000, 2050, &ann, &bob);
	pt_time(c, 3000);
	pt_branch(c, kernel_address("vfs_read"));
	pt_branch(c, program_address("main"));
	program_turn(c, 1);
	switch_at(c, 4000, &bob, &cyd);
	program_laps(c, 5);
	end(c, &cyd, 5000);
	capture_save(c);
	expect_instructions("--exact-only --tid 301", SWITCH_IN + 5 * LAP);
	expect_message("switches and times disagreed");
}

/* No switch lies between the two tids, so flow ties neither to the other. */
TEST(pt_owners, exec_changes_the_tid_at_a_time_that_flow_does_not_show)
{
	static const struct task leader = { 100, 100, "old" };
	static const struct task heir = { 100, 100, "new" };

	program_load(c, &pt_unit);
	mark_existing(c, &ann);
	begin(c, &leader, 1000);
	mark_exit(c, 1500, &leader);
	program_turn(c, 1);
	switch_at(c, 2000, &leader, &ann);
	for (uint64_t time = 3000; time < 12000; time += 2000) {
		pt_branch(c, kernel_address("vfs_read"));
		pt_time(c, time);
	}
	mark_rename(c, 8000, &heir);
	pt_branch(c, program_address("main"));
	switch_at(c, 13000, &heir, &bob);
	end(c, &bob, 14000);
	capture_save(c);
	run_ok(SCRIPT DECODE_OPTIONS "-F symbol,confidence,time_ns >rows");
	run_ok("sed -n '1p;/^vfs_read/p' rows");
	expect_rows("vfs_read,ambiguous,2100", "vfs_read,ambiguous,3000",
		    "vfs_read,ambiguous,5000", "vfs_read,ambiguous,7000",
		    "vfs_read,exact,9000");
}

static void snapshot(struct capture *c, const GByteArray *ring, size_t from,
		     size_t to)
{
	c->cpus[0].written = from;
	c->cpus[0].spanned = from;
	put(capture_trace(c), ring->data + from, to - from);
	perf_span(c, 0, &ann, PERF_AUX_FLAG_OVERWRITE);
	perf_drain(c);
}

TEST(pt_owners, snapshots_overlap_and_start_inside_a_packet)
{
	g_autoptr(GByteArray) ring = g_byte_array_new();
	size_t syncs[6];

	program_load(c, &pt_unit);
	mark_start(c, 100, &ann);
	for (size_t i = 0; i < G_N_ELEMENTS(syncs); i++) {
		syncs[i] = capture_trace(c)->len;
		pt_sync_at(c, 1000 + i * 100, program_address("main"));
		program_laps(c, 10);
	}
	end(c, &ann, 2000);
	put_array(ring, capture_trace(c));
	g_byte_array_set_size(capture_trace(c), 0);

	/* A TSC packet takes the bytes from 16 to 23 after each of those. */
	snapshot(c, ring, syncs[0] + 19, syncs[4] - 3);
	snapshot(c, ring, syncs[1] + 21, ring->len);
	capture_save(c);
	expect_instructions("--exact-only --tid 101", 5UL * 10 * LAP);
}

#endif
