// SPDX-License-Identifier: GPL-2.0-only
/* The keys of report that tell of data, and of places in the source. */
#include "lib/compiled.h"
#include "lib/pt_program.h"
#include "test.h"

#define HEAP 0x20000000
#define STORE true
#define LOAD false

static const struct task ann2 = { 100, 102, "ann2" };

static void touch(struct capture *c, const struct task *task, bool is_store,
		  uint64_t address, uint16_t latency)
{
	spe_packet(c, SPE_PC, spe_address(USER_PC, 0));
	spe_packet(c, SPE_CONTEXT_EL1, task->tid);
	spe_packet(c, SPE_LOAD_STORE, is_store);
	/* It retired, and above 50 cycles missed the first cache. */
	spe_packet(c, SPE_EVENTS, latency > 50 ? 0xe : 0x6);
	spe_packet(c, SPE_TOTAL_LATENCY, latency);
	spe_packet(c, SPE_DATA_ADDRESS, address);
	spe_packet(c, SPE_TIMESTAMP, capture_counter(c, 1000));
}

static void map_data(struct capture *c, uint64_t address, const char *path)
{
	GByteArray *body = g_byte_array_new();

	put32(body, ann.pid);
	put32(body, ann.tid);
	put64(body, address);
	put64(body, 0x1000);
	put64(body, 0);
	put_string(body, path);
	perf_add(c, PERF_RECORD_MMAP,
		 PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA, 0, &ann,
		 body);
}

TEST(memory, cache_lines_tell_how_they_are_shared)
{
	perf_comm(c, &ann);
	perf_comm(c, &ann2);
	perf_comm(c, &bob);
	touch(c, &ann, STORE, 0x1000, 1);
	touch(c, &ann2, LOAD, 0x1008, 1);
	touch(c, &ann, STORE, 0x1040, 1);
	touch(c, &ann2, LOAD, 0x1040, 1);
	touch(c, &ann, LOAD, 0x1080, 1);
	touch(c, &ann2, LOAD, 0x1080, 1);
	touch(c, &ann, STORE, 0x10c0, 1);
	touch(c, &bob, STORE, 0x10c0, 1);
	capture_save(c);
	run_ok(REPORT "capture --by cacheline");
	keep_columns("pid,cacheline,sharing,threads,writers");
	expect_rows("100,0x1000,false,101 102,101",
		    "100,0x1040,true,101 102,101", "100,0x1080,none,101 102,",
		    "100,0x10c0,none,101,101", "200,0x10c0,none,201,201");
	run_ok(REPORT
	       "capture --by cacheline,thread --tid 101,102 --sort cacheline");
	keep_columns("tid,sharing");
	expect_rows("101,false", "102,false", "101,true", "102,true",
		    "101,none", "102,none", "101,none");
	run_ok(REPORT "capture --by page");
	keep_columns("pid,page,samples");
	expect_rows("100,0x1000,7", "200,0x1000,1");
}

TEST(memory, loads_have_percentiles_of_their_own)
{
	perf_comm(c, &ann);
	for (int latency = 1; latency <= 200; latency++)
		touch(c, &ann, LOAD, HEAP, latency);
	touch(c, &ann, STORE, HEAP, 3000);
	spe(c, .time = 1000, .latency = 4000, .context_el1 = &ann);
	capture_save(c);
	run_ok(REPORT "capture --load-latency");
	keep_columns("samples,loads,load_median,load_p99");
	expect_rows("202,200,100,198");
	run_ok(REPORT "capture --by operation,level --percent-limit 1");
	keep_columns("operation,level,samples,load_median");
	expect_rows("load,L1 miss,150,125", "load,L1,50,25");
	run_ok(SCRIPT "capture -F event_names,level | uniq | head -n 3");
	expect_rows("retired l1d-access,L1",
		    "retired l1d-access l1d-miss,L1 miss");
}

TEST(memory, data_is_a_variable_or_else_a_mapping)
{
	compiled_load(c, &ann);
	map_data(c, HEAP, "[heap]");
	map_data(c, HEAP + 0x1000, "//anon");
	map_data(c, HEAP + 0x2000, "/a \"file\",\n\033");
	touch(c, &ann, LOAD, compiled_address("table") + 8, 1);
	touch(c, &ann, LOAD, compiled_address("zeros") + 32767, 1);
	touch(c, &ann, LOAD, compiled_address("zeros") + 32768, 1);
	for (int page = 0; page < 3; page++)
		touch(c, &ann, LOAD, HEAP + page * 0x1000, 1);
	touch(c, &ann, LOAD, 0xffff000000001000, 1);
	capture_save(c);
	run_ok(SCRIPT "capture --symfs root -F data");
	expect_output(
		"data\ntable\nzeros\n\n[heap]\n[anon]\n\"/a \"\"file\"\",\n\\x1b\"\n[kernel]\n");
	run_ok("tidemark report capture --symfs root --by data | grep -F 'a \"file\",\\x0a\\x1b'");
}

TEST(memory, perf_mem_samples_are_loads_too)
{
	int event =
		perf_add_event(c, "mem-loads",
			       (struct perf_event_attr){
				       .sample_type = PERF_SAMPLE_WEIGHT |
						      PERF_SAMPLE_DATA_SRC });

	perf_sample_with(c, event, 1000, &ann, 321,
			 PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) |
				 PERF_MEM_S(LVL, REM_RAM1));
	capture_save(c);
	run_ok(REPORT "capture --by level");
	keep_columns("level,load_p99");
	expect_rows("remote RAM,321");
}

TEST(memory, source_lines_and_addresses_are_keys)
{
	compiled_load(c, &ann);
	spe(c, .time = 1000, .pc = compiled_address("label"),
	    .context_el1 = &ann);
	capture_save(c);
	run_ok(REPORT "capture --symfs root --by srcline,ip,mode,comm");
	keep_columns("comm,mode,symbol,srcline");
	expect_rows("ann,user,outer,/*/prog.c:5");
}

TEST(memory, debuginfod_gives_what_was_stripped)
{
	compiled_load(c, &ann);
	spe(c, .time = 1000, .pc = compiled_address("label"),
	    .context_el1 = &ann);
	capture_save(c);
	run_ok("d=server/buildid/$(readelf -n root/prog | sed -n 's/.*Build ID: //p') && mkdir -p $d && cp root/prog $d/debuginfo && strip root/prog");
	run_ok(SCRIPT "capture --symfs root -F symbol,srcline");
	expect_rows(",");
	run_ok("DEBUGINFOD_VERBOSE=1 DEBUGINFOD_PROGRESS=1 DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache " SCRIPT
	       "capture --symfs root -F symbol,srcline");
	expect_rows("outer,/*/prog.c:5");
	expect_no_message("file://");
}

#ifdef TMK_HAVE_LIBIPT
TEST(memory, each_traced_instruction_counts_at_its_own_address)
{
	program_load(c, &pt_unit);
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
	pt_enable(c, program_address("main"));
	program_turn(c, 2);
	pt_disable(c);
	pt_time(c, 9000);
	mark_stop(c, 10000, &ann);
	capture_save(c);
	run_ok(REPORT DECODE_OPTIONS "--by ip --sort ip");
	keep_columns("ip,instructions");
	expect_rows("0x401000,2", "0x401001,2", "0x401002,2", "0x401007,2",
		    "0x401009,1", "0x401100,2", "0x401101,2", "0x401102,2",
		    "0x401103,2");
}
#endif
