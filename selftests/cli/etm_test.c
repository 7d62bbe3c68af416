// SPDX-License-Identifier: GPL-2.0-only
/* One CPU's ETM trace: flow, contexts, time and cycles. */
#include "etm_test.h"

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
