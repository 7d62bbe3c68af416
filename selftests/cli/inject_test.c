// SPDX-License-Identifier: GPL-2.0-only
/* What the perf in PATH makes of the files that inject writes. */
#include "lib/etm.h"
#include "lib/pt_program.h"
#include "test.h"

#define DEMO "\"$TMK_TOP\"/selftests/lab/demo"
#define PERF_SCRIPT "echo header; perf script -i out "

static void save_switch(struct capture *c)
{
	kernel_describe(c);
	perf_comm(c, &ann);
	perf_comm(c, &bob);
	perf_switch(c, 2000, 4000, &ann, &bob);
	spe(c, .time = 2800, .pc = kernel_pc("fpsimd_thread_switch"));
	spe(c, .time = 3200, .pc = kernel_pc("schedule_tail"));
	capture_save(c);
}

TEST(inject, perf_shows_the_owners_that_it_got_wrong)
{
	if (!require_program("perf"))
		return;
	save_switch(c);
	run_ok("echo header; perf script -i capture/perf.data --itrace=i1i -F tid");
	expect_rows("*201*", "*201*");
	run_ok("tidemark inject capture -o out");
	run_ok(PERF_SCRIPT "--ns -F comm,pid,tid,cpu,time");
	expect_rows("* ann *100/101 *[000] *0.000002800:*",
		    "* bob *200/201 *[000] *0.000003200:*");
}

TEST(inject, perf_agrees_with_report_on_the_demo)
{
	if (!require_program("perf"))
		return;
	run_ok(SCRIPT DEMO
	       " -F tid | sed 1d | sort | uniq -c | awk '{ print $1, $2 }' >ours");
	run_ok("tidemark inject " DEMO " --itrace=i -o out");
	run_ok("perf report -i out --stdio -q -F sample,pid | awk 'NF { sub(/:.*/, \"\", $2); print $1, $2 }' | sort -k2 >theirs");
	run_ok("test -s ours && sort -k2 ours | diff - theirs");
}

static void add_load(struct capture *c, uint64_t time, uint64_t source)
{
	spe_packet(c, SPE_PC, spe_address(USER_PC, 0));
	spe_packet(c, SPE_LOAD_STORE, 0);
	spe_packet(c, SPE_EVENTS, 0x16); /* retired; L1 and TLB hits */
	spe_packet(c, SPE_TOTAL_LATENCY, 77);
	spe_packet(c, SPE_DATA_ADDRESS, 0xbeef40);
	spe_packet(c, SPE_DATA_SOURCE, source);
	spe_packet(c, SPE_TIMESTAMP, capture_counter(c, time));
}

static void inject_load(struct capture *c, const char *cpuid)
{
	put32(c->features[FEATURE_CPUID], strlen(cpuid) + 1);
	put(c->features[FEATURE_CPUID], cpuid, strlen(cpuid) + 1);
	perf_comm(c, &ann);
	perf_switch(c, 1000, 2000, &idle, &ann);
	add_load(c, 5000, 0x9); /* from another core */
	capture_save(c);
	run_ok("tidemark inject capture -o out");
}

TEST(inject, mem_and_c2c_read_a_neoverse_load)
{
	if (!require_program("perf"))
		return;
	inject_load(c, "0x00000000410fd0c0");
	run_ok("perf mem report -i out --stdio | grep '77 .*L2.* hit.*beef40.*Peer'");
	run_ok("perf c2c report -i out --stdio | grep 'Load HIT Local Peer *: *1$'");
}

TEST(inject, data_source_of_an_unknown_cpu_is_not_guessed)
{
	if (!require_program("perf"))
		return;
	inject_load(c, "0x00000000480fd010");
	run_ok("perf mem report -i out --stdio | grep '77 .*L1.* hit.*beef40'");
}

TEST(inject, unknown_owner_is_no_task)
{
	if (!require_program("perf"))
		return;
	spe(c, .time = 1000);
	capture_save(c);
	run_ok("tidemark inject capture -o out");
	expect_message("1 unknown");
	run_ok(PERF_SCRIPT "-F pid,tid");
	expect_rows("*-1/-1*");
	run_ok("tidemark inject capture --exact-only -o out");
	run_ok(PERF_SCRIPT "-F pid,tid");
	expect_row_count(0);
}

TEST(inject, names_and_build_ids_reach_perf)
{
	const struct task odd = { 7, 7, "=a,\"\n;\033\xff" };

	if (!require_program("perf"))
		return;
	kernel_describe(c);
	perf_comm(c, &odd);
	perf_mmap(c, &odd, 0x400000, 0x2000, "/program");
	perf_add_build_id(c, "/program", "aaaaaaaaaaaaaaaaaaaa");
	spe(c, .time = 1000, .context_el1 = &odd);
	capture_save(c);
	run_ok("tidemark inject capture -o out");
	run_ok(PERF_SCRIPT "-F comm,ip,dso");
	expect_rows("*=a,\"\\x0a;\\x1b\xef\xbf\xbd *401010 (/program)");
	run_ok("perf buildid-list -i out | grep -E '^(61){20} /program'");
}

TEST(inject, etm_gives_taken_branches_only)
{
	if (!require_program("perf"))
		return;
	etm(c, .configr = ETM_CONTEXT_ID);
	etm_program(c, &ann, A64_B_NE(2), A64_B(1), A64_NOP, A64_B(-3));
	etm_start(c, &ann, ETM_TEXT);
	etm_atoms(c, "NEEN");
	perf_span(c, 9000, &idle, ETM_UNFORMATTED);
	capture_save(c);
	run_ok("tidemark inject capture --symfs root --itrace=i5il -o out");
	run_ok(PERF_SCRIPT "-F tid,period,brstack");
	expect_rows("*101 * 5 *0x40100c/0x401000/* 0x401004/0x401008/*");
}

#ifdef TMK_HAVE_LIBIPT
TEST(inject, pt_samples_have_chains_and_overlapping_branches)
{
	if (!require_program("perf"))
		return;
	program_load(c, &pt_unit);
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
	pt_enable(c, program_address("main"));
	program_turn(c, 2);
	pt_disable(c);
	pt_time(c, 9000);
	mark_stop(c, 10000, &ann);
	capture_save(c);
	run_ok("tidemark inject" DECODE_OPTIONS "--itrace=i4igl2 -o out");
	run_ok(PERF_SCRIPT "-G -F tid,period,brstack");
	expect_rows("*101 * 4 *0x401002/0x401100/*CALL ",
		    "* 4 *0x401103/0x401007/*RET *0x401002/0x401100/*CALL ",
		    "* 4 *0x401002/0x401100/*CALL *0x401007/0x401000/*",
		    "* 4 *RET *CALL ", "* 1 *RET *CALL ");
	run_ok("perf script -i out -F ip | xargs");
	expect_output("1100 1002 1007 1100 1002 1007 1009\n");
}
#endif

TEST(inject, file_is_the_same_for_any_number_of_threads)
{
	for (c->cpu = 0; c->cpu < MAX_CPUS; c->cpu++) {
		perf_switch(c, 500, 600, &idle, c->cpu % 2 ? &ann : &bob);
		for (int i = 0; i < 30000; i++)
			spe(c, .time = 1000 + i, .latency = 1 + i % 9);
	}
	c->cpu = 0;
	capture_save(c);
	run_ok("tidemark inject capture -j1 -o one");
	run_ok("tidemark inject capture -j4 -o four && cmp one four");
}

TEST(inject, input_is_never_replaced)
{
	save_switch(c);
	run_ok("cp capture/perf.data copy && ln -s capture/perf.data link");
	run("tidemark inject capture -o link");
	expect_status(2);
	expect_message("link is part of the input");
	run("tidemark inject capture/perf.data -o capture/perf.data");
	expect_status(2);
	run("tidemark export - --format folded -o link <capture/perf.data");
	expect_status(2);
	run_ok("cmp copy capture/perf.data");
}

TEST(inject, failure_leaves_the_old_file)
{
	run_ok("echo good >out");
	run("tidemark inject missing -o out");
	expect_status(1);
	run("ulimit -f 8; tidemark inject " DEMO " -o out");
	expect_status(1);
	expect_message("File too large");
	run_ok("cat out*");
	expect_output("good\n");
}

TEST(inject, needs_a_regular_file)
{
	save_switch(c);
	run("tidemark inject capture");
	expect_status(2);
	expect_message("-o");
	run_ok("mkfifo pipe");
	run("tidemark inject capture -o pipe");
	expect_status(1);
	expect_message("pipe: not a regular file");
}

TEST(inject, names_only_what_the_rows_need)
{
	const struct task child = { 500, 500, "child" };

	if (!require_program("perf"))
		return;
	perf_comm(c, &ann);
	perf_comm(c, &bob);
	perf_comm(c, &child);
	elf_save("root/shared", 0x400000, LIST("main", NULL),
		 "the id of a program.");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/shared");
	perf_mmap(c, &bob, 0x400000, 0x2000, "/secret");
	perf_add_build_id(c, "/secret", "the id of another...");
	perf_fork(c, 1000, &ann, &child);
	spe(c, .time = 2000, .context_el1 = &child);
	spe(c, .time = 3000, .context_el1 = &bob);
	capture_save(c);
	run_ok("tidemark inject capture --pid 500 -o out && ! grep -a -e secret -e bob -e ann out");
	run_ok(PERF_SCRIPT "--symfs root -F pid,ip,sym");
	expect_rows("*500*main");
}

TEST(inject, mappings_of_a_parent_without_rows)
{
	if (!require_program("perf"))
		return;
	for (int i = 0; i < 50; i++)
		perf_mmap(c, &ann, 0x400000 + i * 0x2000, 0x2000, "/shared");
	for (uint32_t pid = 1000; pid < 1050; pid++) {
		const struct task child = { pid, pid, NULL };

		perf_fork(c, pid, &ann, &child);
		spe(c, .time = 1000 + pid, .context_el1 = &child);
	}
	capture_save(c);
	run_ok("tidemark inject capture -o out && perf script -i out -F ip,dso | grep -c /shared");
	expect_output("50\n");
}

/* Cortex-A520 without SPE, Cortex-X4, AmpereOne, and a core that only has events. */
static void put_mixed_cores(const struct capture *c, GByteArray *to)
{
	static const uint64_t midrs[MAX_CPUS] = { 0x410fd801, 0x410fd821,
						  0xc00fac40, 0x410fd8e0 };

	put64(to, 4); /* SPE */
	put64(to, 2); /* the version */
	put64(to, 4); /* the words of this header */
	put64(to, UNIT_PMU_TYPE);
	put64(to, MAX_CPUS);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		put64(to, 0x1010101010101010);
		put64(to, cpu);
		put64(to, 3);
		put64(to, midrs[cpu]);
		put64(to, cpu ? UNIT_PMU_TYPE : UINT64_MAX);
		put64(to, 1024);
	}
}

/* The values are those of perf 7.2. */
TEST(inject, data_source_goes_by_the_core_of_each_cpu)
{
	static struct unit unit;

	if (!require_program("perf"))
		return;
	unit = spe_unit;
	unit.put_info = put_mixed_cores;
	c->unit = &unit;
	for (c->cpu = 1; c->cpu < MAX_CPUS; c->cpu++) {
		spe_packet(c, SPE_PC, USER_PC);
		spe_packet(c, SPE_LOAD_STORE, 0);
		/* It missed level 1, and hit level 2 by a snoop of modified data. */
		spe_packet(c, SPE_WIDE_EVENTS, 0xa8001e);
		spe_packet(c, SPE_DATA_SOURCE, 8);
		spe_packet(c, SPE_TIMESTAMP, capture_counter(c, 1000 * c->cpu));
	}
	c->cpu = 0;
	capture_save(c);
	run_ok("tidemark inject capture -o out");
	run_ok(PERF_SCRIPT "-F event,data_src | grep -e header -e memory");
	expect_rows("* 488100442 *", "* 288100142 *", "* 488800442 *");
}

TEST(inject, spe_gives_the_events_that_perf_makes)
{
	if (!require_program("perf"))
		return;
	inject_load(c, "0x00000000410fd0c0");
	run_ok("for file in out 'capture/perf.data --itrace=i1ifmtaM'; do perf script -i $file -F event | xargs -n1 | sort | xargs; done | uniq");
	expect_output("instructions: l1d-access: memory: tlb-access:\n");
	run_ok("tidemark inject capture --itrace=M -o out && perf script -i out -F event | xargs");
	expect_output("memory:\n");
	run("tidemark inject capture --itrace=i10t -o out");
	expect_status(2);
	run("tidemark inject capture --itrace=x -o out");
	expect_message("not 'x'");
}

TEST(inject, markers_become_switch_records)
{
	if (!require_program("perf"))
		return;
	mark_existing(c, &ann);
	mark_existing(c, &bob);
	mark_start(c, 100, &ann);
	spe(c, .time = 1000);
	mark_switch(c, 2000, 3000, &ann, &bob);
	perf_switch(c, 2200, 4000, &ann, &bob);
	spe(c, .time = 5000);
	mark_stop(c, 9000, &bob);
	capture_save(c);
	run_ok("tidemark inject capture -o out");
	run_ok(PERF_SCRIPT
	       "--ns --show-switch-events -F comm,time | grep -e header -e SWITCH");
	expect_rows("*ann *0.000003000: *OUT *200/201*",
		    "*bob *0.000003000: *IN *100/101*");
	run_ok("tidemark inject capture --tid 201 -o out");
	run_ok(PERF_SCRIPT
	       "--ns --show-switch-events -F comm,time | grep -e header -e SWITCH");
	expect_rows("*bob *0.000003000: PERF_RECORD_SWITCH IN*");
}

/* perf takes the periods of a group from the growth of its counters. */
TEST(inject, a_filter_keeps_the_periods_of_a_group)
{
	int event = perf_add_event(
		c, "cycles",
		(struct perf_event_attr){
			.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ,
			.read_format = PERF_FORMAT_ID | PERF_FORMAT_GROUP });

	perf_sample_with(c, event, 1000, &ann, 1, 1, 100, EVENT_ID(event, 0));
	perf_sample_with(c, event, 2000, &bob, 1, 1, 130, EVENT_ID(event, 0));
	capture_save(c);
	run_ok("tidemark inject capture --tid 201 -o out && " REPORT "out");
	keep_columns("tid,period");
	expect_rows("201,30");
}

TEST(inject, real_captures_without_trace_read_the_same)
{
	if (!require_program("perf") || !require_captures())
		return;
	run_ok("show() { perf script -f -i $1 --show-task-events --show-mmap-events; }\n"
	       "n=0; for file in \"$TMK_CAPTURES\"/container/*/*; do\n"
	       "show $file >before 2>/dev/null || continue\n"
	       "tidemark inject $file -o out && show out | cmp - before || exit\n"
	       "n=$((n + 1)); done; test $n -gt 10");
}

TEST(inject, a_packed_capture_gives_perf_its_symbols)
{
	if (!require_program("perf"))
		return;
	perf_comm(c, &ann);
	elf_save("root/opt/prog", 0x400000, LIST("main", NULL),
		 "the id of a program.");
	elf_save("escape", 0x400000, LIST("main", NULL),
		 "the id of another...");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/opt/prog");
	perf_mmap(c, &bob, 0x400000, 0x2000, "/../escape");
	spe(c, .time = 1000, .context_el1 = &ann);
	spe(c, .time = 2000, .context_el1 = &bob);
	capture_save(c);
	run_ok("tidemark pack capture --symfs root && rm -r root && ! ls capture/escape");
	run_ok("tidemark inject capture --pid 100 -o out");
	run_ok(PERF_SCRIPT "--symfs capture/symfs -F ip,sym");
	expect_rows("*401010 main");
}
