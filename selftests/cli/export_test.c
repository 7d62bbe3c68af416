// SPDX-License-Identifier: GPL-2.0-only
/* Folded stacks, and Perfetto traces as protoc reads them. */
#include "lib/etm.h"
#include "lib/pt_program.h"
#include "test.h"

#define DEMO "\"$TMK_TOP\"/selftests/lab/demo"
#define FOLDED "tidemark export --format folded "
#define PERFETTO "tidemark export --format perfetto -o out "

/* Leaves a line in "events" for each event in "out". */
static void list_events(void)
{
	run_ok("protoc --decode_raw <out >text");
	run_ok("\"$TMK_TOP\"/selftests/cli/list-perfetto <text >events");
}

static void save_demo_totals(const char *columns)
{
	run_ok(REPORT DEMO);
	keep_columns(columns);
	g_file_set_contents("report", last.out, -1, NULL);
	run_ok("sed 1d report | sort >totals && test -s totals");
}

TEST(export, folded_totals_are_those_of_report)
{
	save_demo_totals("tid,period");
	run_ok(FOLDED DEMO " -o out");
	run_ok("awk '{ n = $NF; sub(/;.*/, \"\"); sub(/.*\\//, \"\"); sum[$0] += n } END { for (t in sum) print t \",\" sum[t] }' out | sort | diff totals -");
}

TEST(export, perfetto_totals_are_those_of_report)
{
	if (!require_program("protoc"))
		return;
	save_demo_totals("tid,samples");
	run_ok(PERFETTO DEMO);
	list_events();
	run_ok("awk -F, '$1 == \"I\" { sub(/.*\\//, \"\", $2); sum[$2]++ } END { for (t in sum) print t \",\" sum[t] }' events | sort | diff totals -");
}

static void save_awkward_name(struct capture *c)
{
	const struct task odd = { 7, 7, "=,\"\n;\033\xff" };

	perf_comm(c, &odd);
	perf_sample(c, 1000, &odd, USER_PC);
	capture_save(c);
}

TEST(export, folded_name_stays_one_frame)
{
	save_awkward_name(c);
	run_ok(FOLDED "capture");
	expect_output("=,\"\\x0a\\x3b\\x1b\xef\xbf\xbd-7/7;[unknown] 1\n");
}

TEST(export, perfetto_name_stays_text)
{
	if (!require_program("protoc"))
		return;
	save_awkward_name(c);
	run_ok(PERFETTO "capture && protoc --decode_raw <out");
	expect(strstr(last.out,
		      "5: \"=,\\\"\\\\x0a;\\\\x1b\\357\\277\\275\"") != NULL,
	       "the thread's name in UTF-8");
}

TEST(export, perfetto_shows_turns_and_gaps)
{
	if (!require_program("protoc"))
		return;
	mark_existing(c, &cyd);
	mark_existing(c, &bob);
	mark_start(c, 1000, &cyd);
	mark_switch(c, 2000, 2100, &cyd, &bob);
	mark_lost(c, 3000, 4000, 2);
	mark_switch(c, 5000, 5100, &ann, &cyd);
	mark_stop(c, 6000, &cyd);
	spe(c, .time = 1500);
	perf_span(c, 5500, &cyd, PERF_AUX_FLAG_TRUNCATED);
	capture_save(c);
	run_ok(PERFETTO "capture");
	list_events();
	run_ok("grep '^B,CPU 0,cyd 300/301,1000,' events");
	run_ok("grep '^B,CPU 0,bob 200/201,2100,' events");
	run_ok("grep '^B,CPU 0,.unknown.,3000,' events");
	run_ok("grep '^I,CPU 0,trace lost,5500,' events");
	run_ok("grep '^I,301,.*,1500,' events");
}

TEST(export, needs_a_format)
{
	run("tidemark export capture -o out");
	expect_status(2);
	expect_message("perfetto, folded, pprof, llvm or bolt");
	run_ok("! ls out*");
}

TEST(export, etm_follows_calls_and_returns)
{
	etm(c, .configr = ETM_CONTEXT_ID | ETM_RETURN_STACK);
	etm_program(c, &ann, A64_BL(2), A64_B(-1), A64_NOP, A64_NOP, A64_RET);
	etm_start(c, &ann, ETM_TEXT);
	etm_atoms(c, "EEEEE");
	perf_span(c, 9000, &idle, ETM_UNFORMATTED);
	capture_save(c);
	run_ok("echo header; " FOLDED
	       "capture --symfs root | awk -F';' '{ print NF, $NF }'");
	expect_rows("2 * 3", "3 * 6");
}

#ifdef TMK_HAVE_LIBIPT

static void begin(struct capture *c, const char *function)
{
	program_load(c, &pt_unit);
	mark_existing(c, &ann);
	mark_existing(c, &bob);
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
	pt_enable(c, program_address(function));
}

static void end(struct capture *c, const struct task *task)
{
	pt_disable(c);
	pt_time(c, 9000);
	mark_stop(c, 10000, task);
	capture_save(c);
}

TEST(export, interrupt_returns_to_its_stack)
{
	begin(c, "main");
	pt_at(c, program_address("work") + 1);
	pt_branch(c, kernel_address("vfs_read"));
	pt_at(c, kernel_address("vfs_read") + strlen(FIVE_NOPS));
	pt_branch(c, kernel_address("nmi_handler"));
	pt_branch(c, kernel_address("vfs_read") + strlen(FIVE_NOPS));
	pt_branch(c, program_address("work") + 1);
	pt_bits(c, "10");
	end(c, &ann);
	run_ok(FOLDED DECODE_OPTIONS "--strict");
	expect_output("ann-100/101;main 5\n"
		      "ann-100/101;main;work 4\n"
		      "ann-100/101;main;work;vfs_read_[k] 2\n"
		      "ann-100/101;main;work;vfs_read_[k];nmi_handler_[k] 2\n");
}

TEST(export, retpoline_leaves_no_frame)
{
	begin(c, "dispatch");
	pt_bits(c, "0");
	pt_branch(c, program_address("thunk"));
	pt_branch(c, program_address("work"));
	pt_bits(c, "10");
	end(c, &ann);
	run_ok(FOLDED DECODE_OPTIONS "--strict | grep work");
	expect_output("ann-100/101;dispatch;work 4\n");
}

static void save_switch(struct capture *c)
{
	begin(c, "main");
	program_turn(c, 1);
	pt_time(c, 1900);
	program_switch(c);
	mark_switch(c, 2000, 2050, &ann, &bob);
	pt_time(c, 2100);
	program_turn(c, 1);
	end(c, &bob);
}

TEST(export, each_thread_has_its_own_stack)
{
	save_switch(c);
	run_ok(FOLDED DECODE_OPTIONS "--strict | grep __switch_to");
	expect_output("ann-100/101;main;schedule_[k];__switch_to_[k] 3\n"
		      "bob-200/201;__switch_to_[k] 2\n");
}

TEST(export, perfetto_calls_nest_and_count_instructions)
{
	if (!require_program("protoc"))
		return;
	save_switch(c);
	run_ok(PERFETTO DECODE_OPTIONS);
	list_events();
	run_ok("echo header; grep '^.,101,' events | cut -d, -f1,3,5");
	expect_rows("B,main,", "B,work,", "E,,4", "B,schedule,",
		    "B,__switch_to,", "E,,3", "E,,2", "E,,5");
}

#endif

TEST(export, perfetto_of_one_command_names_no_other_task)
{
	mark_existing(c, &ann);
	mark_existing(c, &bob);
	mark_start(c, 100, &bob);
	mark_switch(c, 900, 1000, &bob, &ann);
	mark_switch(c, 2900, 3000, &ann, &bob);
	mark_stop(c, 9000, &bob);
	c->trace_attr.enable_on_exec = true;
	spe(c, .time = 2000, .pc = USER_PC);
	capture_save(c);
	run_ok(PERFETTO
	       "capture && grep -aq 'ann 100/101' out && ! grep -a bob out");
}
