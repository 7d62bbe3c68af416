// SPDX-License-Identifier: GPL-2.0-only
/* What report and script tell besides owners: misses, order, names and lines. */
#include <stdlib.h>

#include "test.h"

#define LIBRARY_BASE 0x7f0000000000
#define RETIRED 0x2
#define L1_REFILL 0x8
#define TLB_WALK 0x20
#define MISPREDICTED 0x80
#define LLC_MISS 0x200

static void add_operation(struct capture *c, uint64_t time, uint64_t events,
			  uint64_t latency)
{
	spe_packet(c, SPE_PC, spe_address(USER_PC, 0));
	spe_packet(c, SPE_EVENTS, RETIRED | events);
	spe_packet(c, SPE_TOTAL_LATENCY, latency);
	spe_packet(c, SPE_TIMESTAMP, capture_counter(c, time));
}

static void save_misses(struct capture *c)
{
	perf_comm(c, &ann);
	perf_comm(c, &bob);
	add_operation(c, 1000, L1_REFILL | LLC_MISS | TLB_WALK, 300);
	add_operation(c, 2000, L1_REFILL, 21);
	perf_switch(c, 3000, 4000, &ann, &bob);
	add_operation(c, 5000, MISPREDICTED, 10);
	add_operation(c, 6000, 0, 1);
	add_operation(c, 7000, 0, 1);
	capture_save(c);
}

TEST(questions, misses_and_latency_of_each_thread)
{
	save_misses(c);
	run_ok(REPORT "capture");
	keep_columns(
		"comm,mean_latency,l1_misses,llc_misses,tlb_misses,mispredictions");
	expect_rows("bob,4.0000,0,0,0,1", "ann,160.5000,2,1,1,0");
}

TEST(questions, sorting)
{
	save_misses(c);
	run_ok(REPORT "capture --sort l1_misses");
	expect_rows("100,101,ann,*", "200,201,bob,*");
	run_ok(REPORT "capture --sort kind,comm");
	expect_rows("100,101,ann,*", "200,201,bob,*");
	run_ok(REPORT "capture --sort ambiguous,mispredictions");
	expect_rows("200,201,bob,*", "100,101,ann,*");
	run(REPORT "capture --sort colour");
	expect_status(2);
	expect_message("cannot sort by 'colour'");
}

TEST(questions, origin_names_the_host_and_the_capture)
{
	static const int hostname_feature = 3;

	put32(c->features[hostname_feature], 8);
	put_string(c->features[hostname_feature], "rack7");
	save_misses(c);
	run_ok(REPORT "capture --origin");
	keep_columns("tid,host,capture");
	expect_rows("201,rack7,capture", "101,rack7,capture");
	run_ok(SCRIPT "capture --origin -F tid --time ,0.0000015");
	expect_output("tid,host,capture\n101,rack7,capture\n");
}

static void sample_function(struct capture *c, const char *word)
{
	run_ok("nm whole | grep %s", word);
	perf_sample(c, 1000, &ann, LIBRARY_BASE + strtoull(last.out, NULL, 16));
}

/* The functions are static, so only the debug file has their names. */
static void save_stripped_library(struct capture *c)
{
	static const char source[] =
		"#define NAMED(f, name) static void f(void) __asm__(name) __attribute__((used))\n"
		"NAMED(a, \"_ZN6engine5startEi\");\n"
		"NAMED(b, \"_RNvCs1234_5crate6rusted\");\n"
		"static void a(void) {}\n"
		"static void b(void) {}\n";

	save_data("lib.c", source, strlen(source));
	run_ok("cc -g -shared -Wl,--build-id -o whole lib.c && mkdir -p root/lib");
	run_ok("objcopy --only-keep-debug whole root/lib/l.debug");
	run_ok("objcopy -S --add-gnu-debuglink=root/lib/l.debug whole root/lib/l.so");
	perf_mmap(c, &ann, LIBRARY_BASE, 0x10000, "/lib/l.so");
	sample_function(c, "engine");
	sample_function(c, "rusted");
	capture_save(c);
}

TEST(questions, names_and_lines_from_a_separate_debug_file)
{
	save_stripped_library(c);
	run_ok(SCRIPT "capture --symfs root -F symbol,srcline");
	expect_rows("engine::start,*lib.c:4", "crate::rusted,*lib.c:5");
}

TEST(questions, debug_file_of_another_build_is_not_used)
{
	save_stripped_library(c);
	run_ok("cc -g -shared -Wl,--build-id=0x1234 -o root/lib/l.debug lib.c");
	run_ok(SCRIPT "capture --symfs root -F tid,symbol,srcline");
	expect_rows("101,,", "101,,");
}

/* Many chunks: small ones, and then several in one span. */
static void save_long_trace(struct capture *c)
{
	perf_switch(c, 500, 600, &bob, &ann);
	for (uint64_t i = 1; i <= 200000; i++) {
		spe(c, .time = 1000 * i);
		if (i < 100000 && i % 1000 == 0)
			perf_span(c, 1000 * i + 1, &ann, 0);
	}
	perf_span(c, 300000000, &ann, 0);
	capture_save(c);
}

TEST(questions, time_window_skips_chunks_and_no_row)
{
	save_long_trace(c);
	run_ok(SCRIPT "capture -F time_ns >all");
	for (int from = 0; from < 200; from += 7) {
		run_ok(SCRIPT "capture -F time_ns --time 0.%03d,0.%03d >some",
		       from, from + 8);
		run_ok("awk 'NR == 1 || $1 >= %d000000 && $1 <= %d000000' all | cmp - some",
		       from, from + 8);
	}
}

/* Far more switches than are kept on either side of a window. */
TEST(questions, time_window_skips_switches_and_changes_no_owner)
{
	static const char *const ignored[] = { "context", "markers" };
	const struct task *tasks[] = { &ann, &bob };
	uint64_t time = 1000;

	mark_start(c, 100, &ann);
	for (int i = 0; i < 20000; i++, time += 10000) {
		spe(c, .time = time);
		spe(c, .time = time + 5200, .pc = kernel_pc("cpu_switch_to"));
		mark_switch(c, time + 5000, time + 5500, tasks[i % 2],
			    tasks[!(i % 2)]);
		perf_switch(c, time + 5100, time + 5600, tasks[i % 2],
			    tasks[!(i % 2)]);
	}
	mark_stop(c, time, &ann);
	capture_save(c);
	for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++) {
		const char *rows = SCRIPT
			"capture -F time_ns,tid,confidence,evidence,other_tid";

		run_ok("%s --ignore %s >all; grep -c ,exact, all", rows,
		       ignored[i]);
		expect(g_ascii_strtoull(last.out, NULL, 10) >= 20000,
		       "a row of each turn exact");
		for (int from = 0; from < 200; from += 13) {
			run_ok("%s --ignore %s --time 0.%03d,0.%03d >some",
			       rows, ignored[i], from, from + 3);
			run_ok("awk -F, 'NR == 1 || $1 >= %d000000 && $1 <= %d000000' all | cmp - some",
			       from, from + 3);
		}
	}
}

TEST(questions, warnings_do_not_depend_on_the_threads)
{
	perf_switch(c, 500, 600, &bob, &ann);
	for (uint64_t i = 1; i <= 200000; i++) {
		spe(c, .time = 1000 * i,
		    .pc = kernel_pc(i % 2 ? FINISH : "__schedule"));
		if (i % 1000 == 0)
			spe_packet(c, SPE_PC, 0);
	}
	capture_save(c);
	run_ok(SCRIPT "capture -F tid,symbol -j1 >one 2>said");
	run_ok(SCRIPT "capture -F tid,symbol -j8 2>told | cmp one -");
	run_ok("cmp said told && grep -c 'damaged SPE' said");
	expect(!strcmp(last.out, "40\n"), "the first 40 of 200");
}

TEST(questions, closed_pipe_ends_quietly)
{
	save_long_trace(c);
	run_ok("(" SCRIPT
	       "capture 2>&3; echo $? >&3) 3>said | head -n 1; cat said");
	expect_rows("0");
}
