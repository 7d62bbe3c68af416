// SPDX-License-Identifier: GPL-2.0-only
/* What a user of perf expects of the command line. */
#include "test.h"

static void save_two(struct capture *c, const char *function)
{
	perf_comm(c, &ann);
	perf_comm(c, &bob);
	elf_save("root/prog", 0x400000, LIST("a", function, NULL),
		 "the id of a program.");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/prog");
	perf_mmap(c, &bob, 0x400000, 0x2000, "/prog");
	spe(c, .time = 1000, .context_el1 = &ann);
	for (int i = 0; i < 3; i++)
		spe(c, .time = 2000, .pc = USER_PC + FUNCTION_SIZE,
		    .context_el1 = &bob);
	capture_save(c);
}

TEST(habits, the_input_has_a_default)
{
	save_two(c, "b");
	run(REPORT);
	expect_status(2);
	expect_message("no tidemark.data or perf.data");
	run_ok(REPORT "-i capture");
	expect_row_count(2);
	run(REPORT "-i capture capture");
	expect_status(2);
	run_ok("cp capture/perf.data . && " REPORT "--origin");
	keep_columns("capture");
	expect_rows("perf.data", "perf.data");
	run_ok("mv capture tidemark.data && " REPORT "--origin");
	keep_columns("capture");
	expect_rows("tidemark.data", "tidemark.data");
}

TEST(habits, to_sort_by_a_key_is_to_group_by_it)
{
	save_two(c, "b");
	run_ok(REPORT "capture --symfs root --sort symbol");
	expect_rows(",/prog,b,75.0000,*", ",/prog,a,25.0000,*");
	run_ok(REPORT "capture --symfs root --by symbol --sort symbol");
	expect_rows(",/prog,a,*", ",/prog,b,*");
	run_ok(REPORT "capture --percent-limit 25.1");
	expect_rows("200,201,bob,thread,75.0000,*");
}

TEST(habits, text_has_the_share_and_names_first_and_fits)
{
	g_autofree char *long_name = g_strnfill(300, 'x');

	save_two(c, long_name);
	run_ok("tidemark report capture --symfs root --by thread,symbol >out && ! grep '.\\{101\\}' out && cat out");
	expect_rows("75.0000  200  201  bob   prog  xxx*x...x*xxx  * 3 *",
		    "25.0000  100  101  ann   prog  a  * 1 *");
	run_ok("tidemark report capture --symfs root --by symbol --width 0 | grep 'x\\{300\\}'");
}

TEST(habits, help_of_a_command)
{
	run_ok("tidemark help report >one && tidemark report --help | cmp - one && grep -e --percent-limit one");
	run("tidemark help nothing");
	expect_status(2);
}

TEST(habits, a_terminal_gets_a_pager)
{
	if (!require_program("script"))
		return;
	save_two(c, "b");
	run_ok("PAGER='cat >paged' script -qec 'tidemark report capture' /dev/null </dev/null && grep bob paged");
	run_ok("rm paged; export PAGER='cat >paged'; script -qec 'tidemark report capture --no-pager' /dev/null </dev/null && tidemark report capture && ! ls paged");
}

TEST(habits, perfs_names_for_keys_and_options)
{
	save_two(c, "b");
	run_ok(REPORT "capture --symfs root --stdio --no-children -s sym");
	expect_rows(",/prog,b,75.0000,*", ",/prog,a,25.0000,*");
	run_ok(REPORT "capture --by pid");
	expect_rows("200,bob,thread,75.0000,*", "100,ann,thread,25.0000,*");
	run_ok(REPORT "capture --by tid --sort overhead");
	expect_rows("200,201,bob,*", "100,101,ann,*");
	run_ok(REPORT "capture --symfs root --by sym --sort pid");
	expect_rows("100,ann,thread,/prog,a,*", "200,bob,thread,/prog,b,*");
}

TEST(habits, comm_takes_wildcards_and_tells_of_no_match)
{
	save_two(c, "b");
	run_ok(REPORT "capture --comm 'b*'");
	expect_rows("200,201,bob,*");
	expect_no_message("matches");
	run_ok(REPORT "capture --comm '?nn,bo'");
	expect_rows("100,101,ann,*");
	expect_message("no thread's name matches --comm 'bo'");
	run_ok(REPORT "capture --comm a-name-of-many-bytes");
	expect_message("only 15 bytes");
}

TEST(habits, a_key_without_values_is_explained)
{
	save_two(c, "b");
	run(REPORT "capture --by cacheline");
	expect_status(1);
	expect_output("");
	expect_message("no row has a data address");
	run_ok(REPORT "capture --by cgroup");
	expect_message("no row has a cgroup");
}

TEST(habits, each_help_has_an_example)
{
	run_ok("tidemark --help | grep '^Example: tidemark record'");
	run_ok("for each in $(tidemark --help | awk '/^  [a-z]/ { print $1 }'); do tidemark $each --help | grep -q \"^    tidemark $each\" || echo $each; done");
	expect_output("");
}

TEST(habits, json_escapes_all_controls)
{
	const struct task odd = { 300, 301, "a\302\233b\177\303\251" };

	perf_comm(c, &odd);
	spe(c, .time = 1000, .context_el1 = &odd);
	capture_save(c);
	run_ok("tidemark script capture --format jsonl -F comm");
	expect_output("{\"comm\":\"a\\u009bb\\u007f\xc3\xa9\"}\n");
}

TEST(habits, record_without_markers_keeps_the_last_capture)
{
	if (!require_sampling())
		return;
	for (int i = 0; i < 3; i++)
		run_ok("tidemark record --markers perf --no-kernel-text -e cpu-clock:u true");
	run_ok("ls tidemark.data/perf.data tidemark.data.old/perf.data");
}

TEST(habits, script_names_the_event_if_there_are_several)
{
	int cycles = perf_add_event(
		c, "cycles",
		(struct perf_event_attr){ .sample_type = PERF_SAMPLE_PERIOD });
	int faults = perf_add_event(
		c, "faults",
		(struct perf_event_attr){ .sample_type = PERF_SAMPLE_PERIOD });

	perf_sample_with(c, cycles, 1000, &ann, 1);
	perf_sample_with(c, faults, 2000, &ann, 1);
	capture_save(c);
	run_ok("tidemark script capture");
	expect_rows("* cycles", "* faults");
	run_ok(SCRIPT "capture -F time,sym | head -1");
	expect_output("time_ns,symbol\n");
}

TEST(habits, sched_gives_times_a_unit)
{
	mark_start(c, 1000, &ann);
	mark_switch(c, 2500000900, 2500001000, &ann, &bob);
	mark_stop(c, 2500901000, &bob);
	capture_save(c);
	run_ok("tidemark sched capture >out && head -1 out | grep ' run ' >/dev/null && cat out");
	expect_rows("*101*  2.500 s  *", "*201* 900.0 us  *");
	run_ok("tidemark sched capture --format csv");
	keep_columns("run_ns");
	expect_rows("2500000000", "900000");
}
