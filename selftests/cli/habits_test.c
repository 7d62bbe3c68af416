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
	expect_rows("*,perf.data", "*,perf.data");
	run_ok("mv capture tidemark.data && " REPORT "--origin");
	expect_rows("*,tidemark.data", "*,tidemark.data");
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
