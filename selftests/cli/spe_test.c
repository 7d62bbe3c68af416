// SPDX-License-Identifier: GPL-2.0-only
/* The fields of SPE records, and records that are not whole. */
#include "test.h"

TEST(spe, fields_of_a_load)
{
	spe_packet(c, SPE_PC, spe_address(0xffff800080123454, 1));
	spe_packet(c, SPE_CONTEXT_EL1, 77);
	spe_packet(c, SPE_LOAD_STORE, 0);
	spe_packet(c, SPE_EVENTS, 0x31e);
	spe_packet(c, SPE_ISSUE_LATENCY, 12);
	spe_packet(c, SPE_TOTAL_LATENCY, 345);
	spe_packet(c, SPE_DATA_ADDRESS, 0xf3ff000012345678); /* tagged */
	spe_packet(c, SPE_TRANSLATION_LATENCY, 6);
	spe_packet(c, SPE_PHYSICAL_ADDRESS, 0x8000000092345678);
	spe_packet(c, SPE_DATA_SOURCE, 0xd);
	spe_packet(c, SPE_TIMESTAMP, c->clock.counter_at_zero + 1234);
	capture_save(c);

	run_ok(SCRIPT "capture -F source,cpu,time_ns,counter,ip,el,mode");
	expect_rows("spe,0,1234,7001234,0xffff800080123454,1,kernel");
	run_ok(SCRIPT "capture -F context,operation,events,data_source");
	expect_rows("77,load,0x31e,0xd");
	run_ok(SCRIPT "capture -F data_address,physical_address");
	expect_rows("0xffff000012345678,0x92345678");
	run_ok(SCRIPT "capture -F total_latency,issue_latency");
	expect_rows("345,12");
	run_ok(SCRIPT "capture -F translation_latency,branch_target");
	expect_rows("6,");
}

TEST(spe, fields_of_a_branch)
{
	spe_packet(c, SPE_PC, spe_address(0x401000, 0));
	spe_packet(c, SPE_BRANCH, 3); /* conditional and indirect */
	spe_packet(c, SPE_TARGET, spe_address(0xffff800080001000, 2));
	spe_packet(c, SPE_PREVIOUS_TARGET, spe_address(0x400f00, 0));
	spe_packet(c, SPE_END, 0);
	capture_save(c);
	run_ok(SCRIPT "capture -F time_ns,el,mode,operation,operation_bits");
	expect_rows(",0,user,branch,0x203");
	run_ok(SCRIPT "capture -F branch_target,previous_target,data_address");
	expect_rows("0xffff800080001000,0x400f00,");
}

TEST(spe, record_inherits_nothing_from_the_one_before)
{
	spe_packet(c, SPE_PC, spe_address(0x1000, 0));
	spe_packet(c, SPE_LOAD_STORE, 1);
	spe_packet(c, SPE_DATA_ADDRESS, 0x5000);
	spe_packet(c, SPE_END, 0);
	spe(c, .time = 1000, .pc = 0x2000);
	capture_save(c);
	run_ok(SCRIPT "capture -F ip,operation,data_address");
	expect_rows("0x1000,store,0x5000", "0x2000,other,");
}

TEST(spe, events_of_every_width)
{
	for (int width = 0; width < 4; width++) {
		spe_packet(c, SPE_PC, spe_address(USER_PC, 0));
		spe_packet(c, 0x42 | width << 4, 0x100180302);
		spe_packet(c, SPE_END, 0);
	}
	capture_save(c);
	run_ok(SCRIPT "capture -F events");
	expect_rows("0x2", "0x302", "0x180302", "0x100180302");
}

TEST(spe, padding_and_unknown_packets_are_skipped)
{
	spe_packet(c, SPE_PC, spe_address(0x1000, 0));
	spe_packet(c, SPE_PAD, 0);
	spe_packet(c, SPE_TOTAL_LATENCY, 9);
	spe_packet(c, 0x21, 0); /* makes the next counter number 8 */
	spe_packet(c, SPE_TOTAL_LATENCY, 500);
	spe_packet(c, 0xb7, 0x7171717171717171);
	spe_packet(c, 0x20, 0);
	spe_packet(c, SPE_ISSUE_LATENCY, 4);
	spe_packet(c, SPE_END, 0);
	capture_save(c);
	run_ok(SCRIPT "capture --strict -F ip,total_latency,issue_latency");
	expect_rows("0x1000,9,4");
}

TEST(spe, bad_byte_costs_one_record)
{
	spe(c, .time = 1000, .pc = 0x1000);
	spe_packet(c, SPE_PC, spe_address(0x2000, 0));
	spe_packet(c, 0x3f, 0);
	spe_packet(c, SPE_END, 0);
	spe(c, .time = 3000, .pc = 0x3000);
	capture_save(c);
	run_ok(SCRIPT "capture -F ip");
	expect_rows("0x1000", "0x3000");
	expect_message("perf.data: CPU 0*damaged SPE record");
}

TEST(spe, flagged_spans_keep_their_whole_records)
{
	spe(c, .time = 1000, .pc = 0x1000);
	perf_span(c, 1500, &ann, PERF_AUX_FLAG_COLLISION);

	c->cpu = 1;
	spe(c, .time = 2000, .pc = 0x2000);
	spe(c, .time = 3000, .pc = 0x3000);
	g_byte_array_set_size(capture_trace(c), capture_trace(c)->len - 5);
	perf_span(c, 3500, &bob,
		  PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL);
	spe(c, .time = 4000, .pc = 0x4000);
	perf_span(c, 4500, &bob, 0);
	capture_save(c);

	run_ok(SCRIPT "capture -F cpu,ip,time_ns");
	expect_rows("0,0x1000,1000", "1,0x2000,2000", "1,0x4000,4000");
	expect_message("CPU 0: 1 *COLLISION");
	expect_message("CPU 1: 1 *TRUNCATED");
	expect_message("CPU 1: 1 *PARTIAL");
	expect_no_message("CPU 1: *COLLISION");
	run(SCRIPT "capture --strict");
	expect_status(1);
}

TEST(spe, stock_perf_reads_the_same_rows)
{
	g_autofree char *perf = g_find_program_in_path("perf");

	if (!perf) {
		g_test_skip("perf is not installed");
		return;
	}
	perf_comm(c, &ann);
	perf_comm(c, &bob);
	perf_switch(c, 1000, 2000, &idle, &ann);
	spe(c, .time = 3000, .pc = 0x1000);
	perf_switch(c, 4000, 5000, &ann, &bob);
	spe(c, .time = 6000, .pc = 0xffff800080002000);
	capture_save(c);

	run_ok(SCRIPT "capture -F comm,pid,tid,cpu,time_ns,ip");
	expect_rows("ann,100,101,0,3000,0x1000",
		    "bob,200,201,0,6000,0xffff800080002000");
	run_ok("echo header; perf script -i capture/perf.data --itrace=i1i --ns -F comm,pid,tid,cpu,time,ip");
	expect_rows("* ann *100/101 *[000] *0.000003000: * 1000",
		    "* bob *200/201 *[000] *0.000006000: *ffff800080002000");
}

TEST(spe, sampling_interval_is_the_weight)
{
	c->trace_attr.sample_period = 4096;
	spe(c, .time = 1000);
	spe(c, .time = 2000);
	capture_save(c);
	run_ok(SCRIPT "capture -F period");
	expect_rows("4096", "4096");
	run_ok(REPORT "capture");
	keep_columns("samples,mispredictions,period");
	expect_rows("2,0,8192");
	run_ok("tidemark export capture --format folded | sed 's/.* //'");
	expect_output("8192\n");
	run_ok("tidemark inject capture --itrace=i -o each.data && " SCRIPT
	       "each.data -F period");
	expect_rows("4096", "4096");
	run_ok("tidemark inject capture --itrace=i2i -o pairs.data && " SCRIPT
	       "pairs.data -F period");
	expect_rows("8192");
}
