// SPDX-License-Identifier: GPL-2.0-only
/* report --children: the cost of a function with all that it calls. */
#include "lib/compiled.h"
#include "lib/pt_program.h"
#include "test.h"

#define CHILDREN REPORT "capture --symfs root --children "
#define IN(function) (USER_PC + (function)*FUNCTION_SIZE)

static int add_chain_event(struct capture *c)
{
	return perf_add_event(c, "cycles",
			      (struct perf_event_attr){
				      .sample_type = PERF_SAMPLE_PERIOD |
						     PERF_SAMPLE_CALLCHAIN });
}

/* ann has top;walk;walk;leaf and top;walk. bob has top;leaf. */
static void save_calls(struct capture *c)
{
	int event = add_chain_event(c);

	perf_comm(c, &ann);
	perf_comm(c, &bob);
	elf_save("root/prog", 0x400000, LIST("leaf", "walk", "top", NULL),
		 "the id of a program.");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/prog");
	perf_mmap(c, &bob, 0x400000, 0x2000, "/prog");
	perf_sample_with(c, event, 1000, &ann, 500, 5, PERF_CONTEXT_USER, IN(0),
			 IN(1), IN(1), IN(2));
	perf_sample_with(c, event, 2000, &ann, 300, 3, PERF_CONTEXT_USER, IN(0),
			 IN(1));
	perf_sample_with(c, event, 3000, &bob, 200, 3, PERF_CONTEXT_USER, IN(0),
			 IN(2));
	capture_save(c);
}

TEST(children, recursion_counts_once)
{
	save_calls(c);
	run_ok(CHILDREN);
	keep_columns(
		"symbol,percent,period,children_percent,children_samples,children_period");
	expect_rows("leaf,100.0000,1000,100.0000,3,1000",
		    "walk,0.0000,0,80.0000,2,800",
		    "top,0.0000,0,70.0000,2,700");
	run_ok(CHILDREN "--by dso");
	keep_columns("dso,children_percent");
	expect_rows("/prog,100.0000");
}

TEST(children, callers_have_their_thread_and_limit)
{
	save_calls(c);
	run_ok(CHILDREN "--by tid,sym --percent-limit 21");
	keep_columns("tid,comm,symbol,children_period");
	expect_rows("101,ann,leaf,800", "101,ann,walk,800", "101,ann,top,500");
	run_ok("tidemark report capture --symfs root --children | head -1");
	expect(g_str_has_prefix(last.out, "children_percent   percent"),
	       "both shares first");
}

TEST(children, inlined_functions_have_rows)
{
	int event = add_chain_event(c);

	compiled_load(c, &ann);
	perf_sample_with(c, event, 1000, &ann, 700, 4, PERF_CONTEXT_USER,
			 USER_PC, compiled_address("label") + 1,
			 compiled_address("_start") + 1);
	capture_save(c);
	run_ok(CHILDREN);
	keep_columns("symbol,children_period");
	expect_rows("_start,700", "inner (inlined),700", "outer,700", ",700");
}

TEST(children, what_cannot_be_done_is_told)
{
	spe(c, .time = 1000);
	capture_save(c);
	run_ok(CHILDREN);
	expect_message("no sample has callers");
	run(CHILDREN "--by srcline");
	expect_status(2);
	expect_message("whole functions");
}

#ifdef TMK_HAVE_LIBIPT
TEST(children, a_trace_shows_the_calls)
{
	c->trace_attr.exclude_kernel = true;
	program_load(c, &pt_unit);
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
	pt_enable(c, program_address("main"));
	program_laps(c, 10);
	pt_disable(c);
	pt_time(c, 9000);
	mark_stop(c, 10000, &ann);
	capture_save(c);
	run_ok(REPORT "--children" DECODE_OPTIONS);
	keep_columns("symbol,instructions,children_instructions");
	/* A lap has four in each, and the trace ends at the return of an eleventh. */
	expect_rows("main,43,87", "work,44,44");
}
#endif

static const char workload[] =
	"#define F __attribute__((noinline)) void\n"
	"F spin(int n) { for (volatile int i = 0; i < n; i++); }\n"
	"F walk(int depth) { spin(100000); if (depth) walk(depth - 1); }\n"
	"F other(void) { spin(200000); }\n"
	"int main(void) { for (int i = 0; i < 200; i++) walk(3), other(); }\n";

#define OURS "'^(main|walk|other|spin) '"

/* perf gives two decimals. */
TEST(children, shares_equal_those_of_perf)
{
	if (!require_sampling())
		return;
	g_file_set_contents("w.c", workload, -1, NULL);
	run_ok("cc -O0 -fno-omit-frame-pointer -o w w.c && perf record -q -g -e cpu-clock:u -o p.data ./w");
	run_ok("perf report -i p.data --children --stdio -g none --sort sym | tr -d %% | awk '{ print $4, $1, $2 }' | grep -E " OURS
	       " | sort >theirs");
	run_ok(REPORT "p.data --children");
	keep_columns("symbol,children_percent,percent");
	g_file_set_contents("ours", last.out, -1, NULL);
	run_ok("tr , ' ' <ours | sort | join - theirs | awk '($2 - $4) ^ 2 + ($3 - $5) ^ 2 < 0.0001 { print $1 }' | xargs");
	expect_output("main other spin walk\n");
}

TEST(children, record_g_gives_callers)
{
	if (!require_sampling())
		return;
	g_file_set_contents("w.c", workload, -1, NULL);
	run_ok("cc -O0 -fno-omit-frame-pointer -o w w.c && tidemark record --markers perf --no-kernel-text -e cpu-clock:u -g ./w");
	run_ok(REPORT
	       "--children --percent-limit 50 | grep -Eo ',(main|spin),' | sort | xargs");
	expect_output(",main, ,spin,\n");
	run("tidemark record --call-graph guess true");
	expect_status(2);
	expect_message("takes fp, dwarf");
}
