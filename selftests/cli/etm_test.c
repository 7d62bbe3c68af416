// SPDX-License-Identifier: GPL-2.0-only
/* One CPU's ETM trace: flow, contexts, time and cycles. */
#include "lib/etm.h"
#include "test.h"

#define BLOCKS SCRIPT "capture --symfs root --blocks "
#define END_OF_TIME 1000000

static void save(struct capture *c)
{
	perf_span(c, END_OF_TIME, &idle, ETM_UNFORMATTED);
	capture_save(c);
}

static void expect_two_programs(struct capture *c, uint32_t configr)
{
	etm(c, .configr = configr);
	etm_program(c, &ann, A64_NOP, A64_B(-1));
	etm_program(c, &bob, A64_NOP, A64_NOP, A64_NOP, A64_B(-3));
	etm_start(c, &ann, ETM_TEXT);
	etm_atoms(c, "EEE");
	etm_context(c, 0, &bob);
	etm_address(c, ETM_TEXT);
	etm_atoms(c, "EE");
	save(c);
	run_ok(BLOCKS "--strict -F pid,tid,dso,instructions,confidence");
	expect_rows("100,101,/ann,2,exact", "100,101,/ann,2,exact",
		    "100,101,/ann,2,exact", "200,201,/bob,4,exact",
		    "200,201,/bob,4,exact");
}

TEST(etm, each_context_runs_its_own_program)
{
	expect_two_programs(c, ETM_CONTEXT_ID);
}

TEST(etm, tid_in_the_vmid_gives_the_same)
{
	expect_two_programs(c, ETM_VMID);
}

TEST(etm, vmid_wins_over_the_context_id)
{
	expect_two_programs(c, ETM_VMID | ETM_CONTEXT_ID);
}

TEST(etm, exception_ends_a_block_before_its_return_address)
{
	etm(c, .configr = ETM_CONTEXT_ID);
	etm_program(c, &ann, A64_NOP, A64_NOP, A64_NOP, A64_B_NE(-3), A64_RET);
	etm_start(c, &ann, ETM_TEXT);
	etm_exception(c, ETM_TEXT + 8);
	etm_start(c, &ann, ETM_TEXT + 8);
	etm_atoms(c, "NE");
	save(c);
	run_ok(BLOCKS "--strict -F ip,last_ip");
	expect_rows("0x401000,0x401004", "0x401008,0x40100c",
		    "0x401010,0x401010");
}

TEST(etm, atom_after_an_exception_with_no_address_is_reported)
{
	etm(c, .configr = ETM_CONTEXT_ID);
	etm_program(c, &ann, A64_NOP, A64_NOP, A64_B(-2));
	etm_start(c, &ann, ETM_TEXT);
	etm_exception(c, ETM_TEXT + 8);
	etm_atoms(c, "E");
	save(c);
	run(BLOCKS "--strict -F ip,last_ip");
	expect(last.status, "--strict fails");
	expect_message("left out up to the next address");
}

TEST(etm, return_stack_supplies_the_address)
{
	etm(c, .configr = ETM_CONTEXT_ID | ETM_RETURN_STACK);
	etm_program(c, &ann, A64_BL(2), A64_B(-1), A64_RET);
	etm_start(c, &ann, ETM_TEXT);
	etm_atoms(c, "EEE");
	save(c);
	run_ok(BLOCKS "--strict -F ip");
	expect_rows("0x401000", "0x401008", "0x401004");
}

TEST(etm, source_address_passes_branches_not_taken)
{
	etm(c, .configr = ETM_CONTEXT_ID);
	etm_program(c, &ann, A64_B_NE(8), A64_B_NE(2), A64_NOP, A64_RET);
	etm_start(c, &ann, ETM_TEXT);
	etm_bytes(c, 0xb4, 0x01); /* the branch at 0x401004 */
	etm_atoms(c, "E");
	save(c);
	run_ok(BLOCKS "--strict -F ip");
	expect_rows("0x401000", "0x401004", "0x40100c");
}

TEST(etm, only_committed_execution_counts)
{
	etm(c, .configr = ETM_CONTEXT_ID, .max_speculation = 8);
	etm_program(c, &ann, A64_B_NE(0), A64_NOP, A64_B(0));
	etm_start(c, &ann, ETM_TEXT);
	etm_atoms(c, "EEEE");
	etm_bytes(c, 0x2f, 2); /* cancels two, and inverts the one before */
	etm_atoms(c, "EE");
	etm_bytes(c, 0x2d, 3); /* commits all but the last */
	save(c);
	run_ok(BLOCKS "--strict -F ip,instructions");
	expect_rows("0x401000,1", "0x401000,1", "0x401004,2");
}

TEST(etm, jit_code_is_a_gap_that_keeps_its_owner)
{
	etm(c, .configr = ETM_CONTEXT_ID);
	etm_program(c, &ann, A64_NOP, A64_RET);
	perf_mmap(c, &ann, 0x7000000, 0x1000, "//anon");
	etm_start(c, &ann, ETM_TEXT);
	etm_atoms(c, "E");
	etm_address(c, 0x7000000);
	etm_atoms(c, "NENE");
	etm_address(c, 0x7000100);
	etm_atoms(c, "E");
	etm_address(c, ETM_TEXT);
	etm_atoms(c, "E");
	save(c);
	run_ok(BLOCKS "-F tid,confidence,ip,instructions");
	expect_rows("101,exact,0x401000,2", "101,exact,0x7000000,",
		    "101,exact,0x7000100,", "101,exact,0x401000,2");
}

static void save_with_switch_to_bob(struct capture *c)
{
	mark_start(c, 1000, &ann);
	mark_switch(c, 20000, 20100, &ann, &bob);
	mark_stop(c, 40000, &bob);
	save(c);
}

static void add_two_turns(struct capture *c)
{
	etm_start(c, &ann, ETM_TEXT);
	etm_time(c, 10000);
	etm_atoms(c, "E");
	etm_time(c, 11000);
	etm_start(c, &bob, ETM_TEXT);
	etm_time(c, 30000);
	etm_atoms(c, "E");
	etm_time(c, 31000);
}

TEST(etm, stamps_place_trace_with_no_contexts)
{
	etm(c, .configr = ETM_STAMPS);
	add_two_turns(c);
	save_with_switch_to_bob(c);
	run_ok(SCRIPT "capture -F tid,confidence,time_ns");
	expect_rows("101,exact,10000", "201,exact,30000");
}

TEST(etm, stamp_after_a_gap_outweighs_the_one_before)
{
	etm(c, .configr = ETM_STAMPS);
	etm_program(c, &ann, A64_RET);
	etm_program(c, &bob, A64_NOP, A64_NOP, A64_NOP, A64_RET);
	etm_start(c, &ann, ETM_TEXT);
	etm_time(c, 10000);
	etm_atoms(c, "E");
	etm_time(c, 11000);
	etm_start(c, &bob, ETM_TEXT);
	etm_exception(c, ETM_TEXT + 12);
	etm_time(c, 30000);
	save_with_switch_to_bob(c);
	run_ok(BLOCKS "--strict -F tid,instructions,confidence,other_tid");
	expect_rows("101,1,exact,", "201,3,ambiguous,101");
}

TEST(etm, a_distant_stamp_settles_what_the_first_could_not)
{
	etm(c, .configr = ETM_STAMPS);
	etm_program(c, &ann, A64_B(0));
	etm_program(c, &bob, A64_B(0));
	etm_start(c, &bob, ETM_TEXT);
	etm_time(c, 20200);
	for (int i = 0; i < 3000; i++)
		etm_atoms(c, "E");
	etm_time(c, 30000);
	etm_atoms(c, "E");
	etm_time(c, 31000);
	save_with_switch_to_bob(c);
	run_ok(BLOCKS "-F tid,confidence >rows; uniq rows");
	expect_rows("201,exact");
}

/* The first stamp favours ann, and the second shows that bob ran. */
static void run_bob_just_after_ann(struct capture *c)
{
	etm_start(c, &bob, ETM_TEXT);
	etm_time(c, 19900);
	etm_atoms(c, "E");
	etm_time(c, 30000);
	etm_atoms(c, "E");
	etm_time(c, 31000);
	save_with_switch_to_bob(c);
	run_ok(BLOCKS "-F tid,instructions,confidence");
}

/* At ETM_TEXT, ann loops over four instructions and bob over two. */
static void use_different_programs(struct capture *c)
{
	etm(c, .configr = ETM_STAMPS);
	etm_program(c, &ann, A64_NOP, A64_NOP, A64_NOP, A64_B(-3));
	etm_program(c, &bob, A64_NOP, A64_B(-1));
}

/* ann's program lies at another address. */
static void use_only_bobs_program(struct capture *c)
{
	etm(c, .configr = ETM_STAMPS);
	perf_mmap(c, &ann, 0x7000000, 0x1000, "/bin/ann");
	etm_program(c, &bob, A64_NOP, A64_B(-1));
}

TEST(etm, code_is_read_from_the_candidate_that_has_it)
{
	use_only_bobs_program(c);
	run_bob_just_after_ann(c);
	expect_rows("201,2,exact", "201,2,exact");
	expect_no_message("some code lies");
}

TEST(etm, kernel_thread_has_no_rival_program)
{
	etm(c, .configr = ETM_STAMPS);
	perf_fork(c, 500, &(struct task){ 2, 2, "kthreadd" }, &ann);
	etm_program(c, &bob, A64_NOP, A64_B(-1));
	run_bob_just_after_ann(c);
	expect_rows("201,2,exact", "201,2,exact");
}

TEST(etm, unrecorded_program_is_a_rival_too)
{
	etm(c, .configr = ETM_STAMPS);
	etm_program(c, &ann, A64_NOP, A64_NOP, A64_NOP, A64_B(-3));
	perf_mmap_at(c, 500, &bob, 0x7000000, 0x1000, "/lib/plugin.so");
	run_bob_just_after_ann(c);
	expect_rows("101,,ambiguous");
}

static void switch_elsewhere(struct capture *c, uint64_t time)
{
	c->cpu = 1;
	perf_switch(c, time - 10, time, &idle, &cyd);
	c->cpu = 0;
}

static void lose_records(struct capture *c, uint64_t from, uint64_t until)
{
	switch_elsewhere(c, from);
	c->cpu = 1;
	perf_lost(c, until, &cyd, 1);
	c->cpu = 0;
}

TEST(etm, program_whose_record_may_be_lost_is_a_rival_too)
{
	etm(c, .configr = ETM_STAMPS);
	etm_program(c, &ann, A64_NOP, A64_NOP, A64_NOP, A64_B(-3));
	perf_mmap(c, &bob, 0x7000000, 0x1000, "/bin/bob");
	lose_records(c, 500, 600);
	run_bob_just_after_ann(c);
	expect_rows("101,,ambiguous");
}

/* A perf that is killed leaves 0 as the size of its records. */
TEST(etm, program_whose_record_may_be_cut_off_is_a_rival_too)
{
	use_only_bobs_program(c);
	switch_elsewhere(c, 500);
	run_bob_just_after_ann(c);
	expect_rows("201,2,exact", "201,2,exact");
	run_ok("dd if=/dev/zero of=capture/perf.data bs=8 seek=6 count=1 conv=notrunc");
	run_ok(BLOCKS "-F tid,instructions,confidence");
	expect_rows("101,,ambiguous");
}

TEST(etm, cut_before_the_first_record_of_a_cpu_may_hide_a_program)
{
	use_only_bobs_program(c);
	run_bob_just_after_ann(c);
	run_ok("dd if=/dev/zero of=capture/perf.data bs=8 seek=6 count=1 conv=notrunc");
	run_ok(BLOCKS "-F tid,instructions,confidence");
	expect_rows("101,,ambiguous");
}

TEST(etm, records_lost_later_hide_no_program)
{
	use_only_bobs_program(c);
	lose_records(c, 35000, 36000);
	run_bob_just_after_ann(c);
	expect_rows("201,2,exact", "201,2,exact");
}

TEST(etm, records_lost_before_an_exec_hide_no_program)
{
	use_only_bobs_program(c);
	lose_records(c, 500, 600);
	perf_exec(c, 700, &ann);
	/* The loss may also have replaced what bob had mapped before it. */
	perf_mmap_at(c, 700, &bob, 0x400000, 0x2000, "/bob");
	run_bob_just_after_ann(c);
	expect_rows("201,2,exact", "201,2,exact");
}

TEST(etm, copies_of_a_program_are_as_good_as_one)
{
	etm(c, .configr = ETM_STAMPS);
	etm_program(c, &ann, A64_NOP, A64_B(-1));
	etm_program(c, &bob, A64_NOP, A64_B(-1));
	run_bob_just_after_ann(c);
	expect_rows("201,2,exact", "201,2,exact");
}

TEST(etm, nothing_is_counted_in_a_program_that_is_a_guess)
{
	use_different_programs(c);
	run_bob_just_after_ann(c);
	expect_rows("101,,ambiguous");
	expect_message("may be of several programs");
}

TEST(etm, program_before_an_exec_is_a_rival_too)
{
	use_different_programs(c);
	perf_exec(c, 20120, &bob);
	run_bob_just_after_ann(c);
	expect_rows("101,,ambiguous");
}

/* bob's run lies between two of ann's, and its markers are lost. */
TEST(etm, no_program_is_guessed_where_markers_are_lost)
{
	use_different_programs(c);
	etm_start(c, &ann, ETM_TEXT);
	etm_time(c, 2000);
	etm_exception(c, ETM_TEXT + 4);
	etm_context(c, 1, NULL);
	etm_address(c, 0xffff800008000000);
	etm_atoms(c, "E");
	etm_context(c, 0, NULL);
	etm_address(c, ETM_TEXT);
	etm_atoms(c, "EEE");
	etm_time(c, 30000);
	mark_start(c, 1000, &ann);
	mark_lost(c, 10000, 20000, 2);
	mark_stop(c, 40000, &ann);
	save(c);
	run_ok(BLOCKS "-F instructions,mode | grep -v kernel | uniq");
	expect_rows(",user");
	expect_message("may be of several programs");
}

/* Between ann and bob, @processes take @switches turns with no stamp. */
static void run_bob_after_a_crowd(struct capture *c, int switches,
				  int processes)
{
	struct task prev = ann;

	etm_start(c, &ann, ETM_TEXT);
	etm_time(c, 2000);
	etm_exception(c, ETM_TEXT + 4);
	etm_context(c, 1, NULL);
	etm_address(c, 0xffff800008000000);
	etm_atoms(c, "E");
	etm_context(c, 0, NULL);
	etm_address(c, ETM_TEXT);
	etm_atoms(c, "E");
	etm_time(c, 30000);
	etm_atoms(c, "E");
	etm_time(c, 31000);
	mark_start(c, 1000, &ann);
	for (int i = 0; i < switches; i++) {
		uint32_t pid = 1000 + i % processes;
		struct task next = { pid, pid, "crowd" };

		perf_mmap(c, &next, 0x7000000, 0x1000, "/bin/crowd");
		mark_switch(c, 5000 + 20 * i, 5010 + 20 * i, &prev, &next);
		prev = next;
	}
	mark_switch(c, 20000, 20100, &prev, &bob);
	mark_stop(c, 40000, &bob);
	save(c);
	run_ok(BLOCKS "-F instructions,confidence >rows; uniq rows");
}

static void expect_no_guess(struct capture *c, int switches, int processes)
{
	use_different_programs(c);
	run_bob_after_a_crowd(c, switches, processes);
	expect_rows(",ambiguous");
	expect_message("may be of several programs");
}

TEST(etm, rival_program_is_seen_among_dozens)
{
	expect_no_guess(c, 30, 30);
}

TEST(etm, rival_program_is_seen_after_hundreds_of_switches)
{
	expect_no_guess(c, 300, 2);
}

TEST(etm, no_program_is_guessed_among_hundreds)
{
	expect_no_guess(c, 300, 300);
}

TEST(etm, sole_program_is_read_after_hundreds_of_switches)
{
	use_only_bobs_program(c);
	run_bob_after_a_crowd(c, 300, 2);
	expect_rows("1,ambiguous", ",ambiguous", "2,exact");
}

TEST(etm, foreign_stamps_are_not_merged)
{
	etm(c, .configr = ETM_STAMPS | ETM_CONTEXT_ID, .foreign_stamps = true);
	add_two_turns(c);
	/* Taken at their word, the stamps would put both turns before this. */
	perf_switch(c, 50000, 51000, &ann, &bob);
	save(c);
	run_ok(SCRIPT "capture -F tid,confidence,time_ns");
	expect_rows("101,exact,", "201,exact,");
	expect_message("timestamps*CPU's counter*time_ns is empty");
}

TEST(etm, no_stamps_leave_time_empty)
{
	etm(c, .configr = ETM_CONTEXT_ID);
	etm_start(c, &ann, ETM_TEXT);
	etm_start(c, &bob, ETM_TEXT);
	save(c);
	run_ok(SCRIPT "capture -F tid,confidence,time_ns");
	expect_rows("101,exact,", "201,exact,");
	expect_message("no timestamps*time_ns is empty");
}

TEST(etm, instrumentation_payload_is_no_stamp)
{
	etm(c, .configr = ETM_STAMPS | ETM_CONTEXT_ID);
	etm_start(c, &ann, ETM_TEXT);
	etm_time(c, 10000);
	etm_bytes(c, 0x09, 0x00, 0x02, 0x7f, 0x02, 0x7e, 0x02, 0x7d, 0x02,
		  0x7c);
	etm_atoms(c, "E");
	save(c);
	run_ok(SCRIPT "capture --strict -F time_ns");
	expect_rows("10000");
}

TEST(etm, cycles_in_a_stamp_are_not_counted_twice)
{
	etm(c, .configr = ETM_STAMPS | ETM_CONTEXT_ID | ETM_CYCLES);
	etm_program(c, &ann, A64_NOP, A64_B(-1));
	etm_start(c, &ann, ETM_TEXT);
	etm_atoms(c, "E");
	etm_cycles(c, 30);
	etm_atoms(c, "E");
	etm_time_and_cycles(c, 10000, 20);
	etm_atoms(c, "E");
	etm_cycles(c, 70);
	save(c);
	run_ok(REPORT "capture --symfs root");
	keep_columns("tid,instructions,cycles");
	expect_rows("101,6,100");
}

TEST(etm, guest_belongs_to_its_vcpu_thread)
{
	etm(c, .configr = ETM_STAMPS | ETM_VMID);
	etm_program(c, &ann, A64_NOP, A64_RET);
	etm_sync(c);
	etm_time(c, 10000);
	etm_context(c, 1, &ann);
	etm_address(c, kernel_pc("__switch_to"));
	etm_atoms(c, "E");
	etm_time(c, 900000);
	etm_context(c, 0, NULL);
	etm_address(c, ETM_TEXT);
	etm_atoms(c, "E");
	kernel_describe(c);
	save(c);
	run_ok(BLOCKS "-F tid,symbol,instructions,time_ns");
	expect_rows("101,,,|101,,,10000", "101,,,|101,,,10000");
}

TEST(etm, overflow_is_a_loss_and_forgets_the_context)
{
	etm(c, .configr = ETM_CONTEXT_ID);
	etm_start(c, &ann, ETM_TEXT);
	etm_bytes(c, 0x00, 0x05);
	etm_start(c, NULL, ETM_TEXT);
	etm_start(c, &bob, ETM_TEXT);
	save(c);
	run_ok(SCRIPT "capture -F tid,confidence");
	expect_rows("101,exact", ",unknown", "201,exact");
	expect_message("CPU 0: 1 overflow");
}

TEST(etm, trace_that_contradicts_the_code_is_reported)
{
	etm(c, .configr = ETM_CONTEXT_ID);
	etm_program(c, &ann, A64_NOP, A64_B(-1));
	etm_start(c, &ann, ETM_TEXT);
	etm_atoms(c, "ENEE");
	etm_address(c, ETM_TEXT + 4);
	etm_atoms(c, "E");
	save(c);
	run_ok(BLOCKS "-F instructions");
	expect_rows("2", "1");
	expect_message("CPU 0*does not fit the code");
}

TEST(etm, raw_buffer_needs_no_settings)
{
	etm(c, .configr = ETM_CONTEXT_ID);
	etm_start(c, &ann, ETM_TEXT);
	etm_bytes(c, 0x07); /* Exception Return, which only ETMv4 has */
	etm_start(c, &bob, ETM_TEXT + 4);
	save_array("raw", capture_trace(c));
	run_ok(SCRIPT "--aux etm:5=raw --strict -F cpu,tid,ip");
	expect_rows("5,101,0x401000", "5,201,0x401004");
	run_ok(SCRIPT
	       "--aux etm:5=raw --aux-config trcconfigr=0 -F confidence");
	expect_rows("unknown", "unknown");
}

TEST(etm, etm3_is_refused)
{
	etm(c, .is_etm3 = true);
	etm_sync(c);
	save(c);
	run(SCRIPT "capture");
	expect_status(1);
	expect_message("ETMv3*only ETMv4 and ETE");
}

#define KERNEL_TEXT 0xffff800008000000

static void spin_twice(struct capture *c, uint32_t configr)
{
	etm(c, .configr = configr);
	etm_program(c, &ann, A64_NOP, A64_B(-1));
	etm_start(c, &ann, ETM_TEXT);
	etm_atoms(c, "E");
	etm_exception(c, ETM_TEXT);
}

static void resume_spin(struct capture *c)
{
	etm_bytes(c, 0x04); /* Trace On */
	etm_context(c, 0, NULL);
	etm_address(c, ETM_TEXT);
	etm_atoms(c, "E");
	save(c);
	run_ok(BLOCKS "--strict -F tid,mode,instructions");
}

TEST(etm, context_at_el2_with_no_address_is_the_host)
{
	spin_twice(c, ETM_CONTEXT_ID);
	etm_context(c, 2, NULL);
	resume_spin(c);
	expect_rows("101,user,2", "101,user,2");
}

TEST(etm, kernel_at_el1_with_the_vmid_traced_is_the_host)
{
	etm(c, .configr = ETM_CONTEXT_ID | ETM_VMID);
	etm_sync(c);
	etm_bytes(c, 0x04, 0x81, 0xf1, 0, 0, 0, 0, 101, 0, 0,
		  0); /* EL1, VMID 0, tid 101 */
	etm_address(c, KERNEL_TEXT);
	etm_atoms(c, "E");
	save(c);
	run_ok(BLOCKS "-F tid,mode");
	expect_rows("101,kernel");
}

TEST(etm, firmware_is_no_guest_and_has_no_code_of_the_task)
{
	kernel_describe(c);
	spin_twice(c, ETM_CONTEXT_ID);
	etm_context(c, 3, NULL);
	etm_address(c, ETM_TEXT);
	etm_atoms(c, "E");
	resume_spin(c);
	expect_rows("101,user,2", "101,firmware,", "101,user,2");
	expect_message("code of firmware is not known");
}

/* A Q packet with a count, and then the address. */
static void count_to(struct capture *c, uint8_t count, uint64_t ip)
{
	etm_bytes(c, 0xac, count);
	etm_address(c, ip);
}

TEST(etm, q_element_counts_with_or_without_its_path)
{
	etm(c, .configr = ETM_CONTEXT_ID | ETM_Q_ELEMENTS);
	etm_program(c, &ann, A64_NOP, A64_NOP, A64_B_NE(-2), A64_RET);
	etm_start(c, &ann, ETM_TEXT);
	count_to(c, 3, ETM_TEXT);
	count_to(c, 30, ETM_TEXT + 12);
	etm_atoms(c, "E");
	save(c);
	run_ok(BLOCKS "--strict -F tid,ip,instructions");
	expect_rows("101,0x401000,3", "101,,30", "101,0x40100c,1");
}

TEST(etm, return_whose_call_was_not_seen_is_a_loss)
{
	etm(c, .configr = ETM_CONTEXT_ID | ETM_RETURN_STACK);
	etm_program(c, &ann, A64_RET);
	etm_start(c, &ann, ETM_TEXT);
	etm_atoms(c, "EE");
	save(c);
	run_ok(BLOCKS);
	expect_message("1 stretches after a return whose call was not seen");
}
