// SPDX-License-Identifier: GPL-2.0-only
/* Intel PT with the code at hand: every instruction, once. */
#include "lib/pt_program.h"
#include "test.h"

#ifdef TMK_HAVE_LIBIPT

#define RUNS SCRIPT DECODE_OPTIONS "-F symbol,instructions"
#define JIT_CODE 0x7f0000001000

static void begin(struct capture *c, const char *function)
{
	program_load(c, &pt_unit);
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
	pt_enable(c, program_address(function));
}

static void decode(struct capture *c, const char *command)
{
	pt_time(c, 9000);
	mark_stop(c, 10000, &ann);
	capture_save(c);
	run_ok("%s", command);
}

TEST(pt_flow, calls_and_compressed_returns)
{
	begin(c, "main");
	pt_bits(c, "1110");
	pt_disable(c);
	decode(c, RUNS ",ip,last_ip --strict");
	expect_rows("main,3,0x401000,0x401002", "work,4,0x401100,0x401103",
		    "main,4,0x401007,0x401002", "work,4,0x401100,0x401103",
		    "main,2,0x401007,0x401009");
}

TEST(pt_flow, return_that_goes_elsewhere_forgets_its_call)
{
	begin(c, "dispatch");
	pt_bits(c, "0");
	pt_branch(c, program_address("thunk"));
	pt_branch(c, program_address("find_self"));
	pt_bits(c, "10");
	pt_disable(c);
	decode(c, RUNS " --strict");
	expect_rows("dispatch,2", "thunk,2", "find_self,2", "dispatch,2");
}

static void expect_strict_to_fail(const char *message)
{
	expect_message(message);
	run(RUNS " --strict");
	expect(last.status, "--strict fails");
}

TEST(pt_flow, code_up_to_the_last_event_is_counted)
{
	begin(c, "atomic");
	pt_transaction(c, true, false);
	pt_at(c, program_address("atomic"));
	pt_transaction(c, false, false);
	pt_at(c, program_address("atomic") + 7);
	decode(c, RUNS " --strict");
	expect_rows("atomic,2");
}

TEST(pt_flow, end_after_a_change_of_page_tables_is_a_loss)
{
	begin(c, "main");
	pt_guest(c, false);
	decode(c, RUNS);
	expect_strict_to_fail("end after a change of page tables");
}

TEST(pt_flow, sync_point_in_another_mode_is_damage)
{
	program_load(c, &pt_unit);
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
	pt_word_size(c, 32);
	pt_enable(c, program_address("work"));
	pt_word_size(c, 64);
	pt_sync_at(c, 2000, program_address("work") + 1);
	decode(c, RUNS);
	expect_strict_to_fail("does not match the code");
}

TEST(pt_flow, stop_with_no_branch_in_the_code_is_damage)
{
	program_load(c, &pt_unit);
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
	pt_enable(c, program_address("landing") + 2);
	pt_disable(c);
	decode(c, RUNS);
	expect_strict_to_fail("no branch to stop at");
}

TEST(pt_flow, deferred_target)
{
	begin(c, "dispatch");
	pt_bits(c, "010");
	pt_branch(c, program_address("work"));
	pt_disable(c);
	decode(c, RUNS " --strict");
	expect_rows("dispatch,2", "work,4", "dispatch,2");
}

TEST(pt_flow, interrupt_inside_a_block)
{
	begin(c, "main");
	pt_at(c, program_address("work") + 1);
	pt_branch(c, kernel_address("nmi_handler"));
	pt_branch(c, program_address("work") + 1);
	pt_bits(c, "10");
	pt_disable(c);
	decode(c, RUNS " --strict");
	expect_rows("main,3", "work,1", "nmi_handler,2", "work,3", "main,2");
}

/* The trace is cut into chunks at some of these PSBs. */
TEST(pt_flow, psb_between_an_interrupt_and_its_handler)
{
	uint64_t resume = kernel_address("vfs_read") + sizeof(LONG_NOP) - 1;

	begin(c, "landing");
	for (int i = 0; i < 10000; i++) {
		pt_branch(c, kernel_address("vfs_read"));
		pt_at(c, resume);
		pt_branch(c, kernel_address("nmi_handler"));
		pt_sync_at(c, 2000, kernel_address("nmi_handler"));
		pt_branch(c, resume);
		pt_branch(c, program_address("landing"));
	}
	pt_disable(c);
	decode(c, "tidemark export --format folded" DECODE_OPTIONS
		  "| grep nmi_handler");
	expect_output(
		"ann-100/101;landing;vfs_read_[k];nmi_handler_[k] 20000\n");
}

/* Each chunk has more rows than one thread may hand to another at once. */
TEST(pt_flow, stacks_of_one_cpu_on_several_threads)
{
	begin(c, "main");
	for (int i = 0; i < 450000; i++) {
		pt_bits(c, "11");
		if (i % 1000 == 999)
			pt_sync_at(c, 2000, program_address("main"));
	}
	pt_disable(c);
	decode(c, "tidemark export --format folded -j3" DECODE_OPTIONS);
	expect_output(
		"ann-100/101;main 1800003\nann-100/101;main;work 1800004\n");
	run_ok(SCRIPT DECODE_OPTIONS "-j3 -F symbol,handler | head -n 2");
	expect_rows("main,task");
}

TEST(pt_flow, interrupt_when_only_user_code_is_traced)
{
	begin(c, "main");
	pt_at(c, program_address("work") + 1);
	pt_disable(c);
	pt_enable(c, program_address("work") + 1);
	pt_bits(c, "10");
	pt_disable(c);
	decode(c, RUNS " --strict");
	expect_rows("main,3", "work,1", "work,3", "main,2");
}

TEST(pt_flow, call_that_leaves_an_address_filter)
{
	begin(c, "main");
	pt_disable_at(c, program_address("work"));
	pt_enable(c, program_address("main") + MAIN_AFTER_CALL);
	pt_bits(c, "0");
	pt_disable(c);
	decode(c, RUNS " --strict");
	expect_rows("main,3", "main,2");
}

TEST(pt_flow, long_block_that_runs_into_the_next_function)
{
	begin(c, "slide");
	pt_disable(c);
	decode(c, RUNS " --strict");
	expect_rows("slide,256", "landing,1");
}

TEST(pt_flow, same_bytes_in_two_modes)
{
	begin(c, "legacy");
	pt_disable(c);
	pt_word_size(c, 32);
	pt_enable(c, program_address("legacy"));
	pt_disable(c);
	decode(c, RUNS " --strict");
	expect_rows("legacy,2", "legacy,5");
}

TEST(pt_flow, transaction_commits_and_aborts)
{
	uint64_t begins = program_address("atomic"), ends = begins + 7;

	begin(c, "atomic");
	pt_transaction(c, true, false);
	pt_at(c, begins);
	pt_transaction(c, false, false);
	pt_at(c, ends);
	pt_disable(c);

	pt_enable(c, begins);
	pt_transaction(c, true, false);
	pt_at(c, begins);
	pt_transaction(c, false, true);
	pt_at(c, ends);
	pt_branch(c, program_address("landing"));
	pt_disable(c);
	decode(c, RUNS " --strict");
	expect_rows("atomic,4", "atomic,2", "landing,1");
}

TEST(pt_flow, loop_that_only_ptwrite_shows)
{
	begin(c, "log");
	for (int lap = 0; lap < 3; lap++)
		pt_ptwrite(c, program_address("log") + 1);
	pt_at(c, program_address("log"));
	pt_disable(c);
	decode(c, RUNS " --strict");
	expect_rows("log,9");
}

TEST(pt_flow, power_event_and_sampling_packets_are_no_branches)
{
	static const struct {
		const char *bytes;
		size_t size;
	} packets[] = {
		{ "\x02\xe2", 2 }, /* EXSTOP */
		{ "\x02\x53\x00ZZZZZZZZ\x02\x13\x82\x00", 15 }, /* EVD, CFE */
		{ "\x02\x63\x81\x0cZZZZ\x02\xb3", 10 }, /* BBP, BIP, BEP */
	};

	begin(c, "slide");
	for (size_t i = 0; i < G_N_ELEMENTS(packets); i++) {
		put(capture_trace(c), packets[i].bytes, packets[i].size);
		pt_at(c, program_address("slide") + i);
	}
	pt_at(c, program_address("slide") + 10);
	pt_branch(c, program_address("main"));
	pt_bits(c, "10");
	pt_disable(c);
	decode(c, RUNS " --strict");
	expect_rows("slide,10", "main,3", "work,4", "main,2");
}

TEST(pt_flow, endless_loop_is_damage)
{
	begin(c, "spin");
	pt_bits(c, "1");
	pt_sync_at(c, 2000, program_address("landing"));
	pt_disable(c);
	decode(c, RUNS);
	expect_rows("landing,1");
	expect_message("CPU 0, trace offset*does not match the code");
}

TEST(pt_flow, mismatch_costs_the_trace_up_to_the_next_sync_point)
{
	begin(c, "landing");
	pt_branch(c, program_address("dispatch"));
	pt_branch(c, program_address("work"));
	pt_branch(c, program_address("slide"));
	pt_sync_at(c, 2000, program_address("legacy"));
	pt_disable(c);
	decode(c, RUNS);
	expect_rows("landing,1", "legacy,2");
	expect_message("CPU 0, trace offset 0x28 *does not match the code");
}

TEST(pt_flow, generated_code_is_a_gap_that_keeps_its_owner)
{
	static const char map[] = "7f0000001000 100 compiled\n";

	save_data("capture/perf-100.map", map, strlen(map));
	begin(c, "dispatch");
	perf_mmap(c, &ann, JIT_CODE, 0x1000, "//anon");
	pt_bits(c, "0");
	pt_branch(c, JIT_CODE);
	pt_bits(c, "0110");
	pt_branch(c, JIT_CODE + 0x20);
	pt_branch(c, program_address("legacy"));
	pt_disable(c);
	decode(c, RUNS ",tid,confidence");
	expect_rows("dispatch,2,101,exact", "compiled,,101,exact",
		    "compiled,,101,exact", "legacy,2,101,exact");
}

TEST(pt_flow, direct_call_of_missing_code)
{
	begin(c, "call_out");
	pt_bits(c, "01");
	pt_branch(c, program_address("work"));
	/* This returns to a caller that was never seen. */
	pt_bits(c, "1");
	pt_branch(c, program_address("landing"));
	pt_disable(c);
	decode(c, RUNS ",ip --strict");
	expect_rows("call_out,2,*", ",,0x501906", "work,4,*", "landing,1,*");
}

static void system_call(struct capture *c, uint64_t time)
{
	pt_time(c, time);
	pt_branch(c, kernel_address("vfs_read"));
	pt_branch(c, program_address("landing"));
	pt_time(c, time + 100);
}

TEST(pt_flow, copied_kernel_text_wins_over_vmlinux)
{
	begin(c, "landing");
	run_ok("cp capture/kcore vmlinux");
	program_patch("capture/kcore",
		      kernel_address("vfs_read") - kernel_address("_text"),
		      FIVE_NOPS, 5);
	system_call(c, 2000);
	decode(c, RUNS " --strict --vmlinux vmlinux");
	expect_rows("landing,1", "vfs_read,6");
	run_ok("rm capture/kcore && " RUNS " --strict --vmlinux vmlinux");
	expect_rows("landing,1", "vfs_read,2");
}

TEST(pt_flow, text_pokes_apply_by_time)
{
	uint64_t site = kernel_address("vfs_read");

	begin(c, "landing");
	system_call(c, 2000);
	perf_text_poke(c, 3000, site, LONG_NOP, FIVE_NOPS, 5);
	system_call(c, 4000);
	perf_text_poke(c, 5000, site, FIVE_NOPS, LONG_NOP, 5);
	system_call(c, 6000);
	decode(c, RUNS " --strict");
	expect_rows("landing,1", "vfs_read,2", "landing,1", "vfs_read,6",
		    "landing,1", "vfs_read,2");
}

TEST(pt_flow, bpf_program_that_came_and_went_is_not_followed)
{
	uint64_t site = kernel_address("vfs_read");

	begin(c, "landing");
	perf_ksymbol(c, 1500, site, 0, "bpf_prog_gone");
	system_call(c, 2000);
	perf_ksymbol(c, 3000, site, PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER,
		     "bpf_prog_gone");
	perf_ksymbol(c, 3500, site, 0, "bpf_prog_stays");
	system_call(c, 4000);
	decode(c, RUNS);
	expect_rows("landing,1", "bpf_prog_gone,", "landing,1",
		    "bpf_prog_stays,2");
	expect_message("kernel");
}

TEST(pt_flow, raw_buffer_with_its_settings)
{
	program_load(c, &pt_cycles_unit);
	pt_sync(c, 1000);
	pt_tick(c, 1500);
	pt_enable(c, kernel_address("vfs_read"));
	pt_cycles(c, 7);
	pt_disable(c);
	pt_tick(c, 1600);
	save_array("buffer", capture_trace(c));
	g_byte_array_set_size(capture_trace(c), 0);
	mark_start(c, 100, &ann);
	mark_switch(c, 1200, 1300, &ann, &bob);
	mark_stop(c, 9000, &bob);
	capture_save(c);
	run_ok(RUNS ",cycles,tid,time_ns --aux pt:0=buffer %s %s",
	       "--aux-config tsc_ctc_n=100 --aux-config tsc_ctc_d=1",
	       "--aux-config mtc_period=0 --aux-config cyc=1");
	expect_rows("vfs_read,2,7,201,1500");
}

#endif
