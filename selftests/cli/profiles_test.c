// SPDX-License-Identifier: GPL-2.0-only
/* Call chains, and the exports for pprof and the compilers. */
#include "lib/compiled.h"
#include "lib/pt_program.h"
#include "test.h"

#define EXPORT "tidemark export capture --symfs root --format "

static void save_chain(struct capture *c, const struct task *task)
{
	int event =
		perf_add_event(c, "cycles",
			       (struct perf_event_attr){
				       .sample_type = PERF_SAMPLE_PERIOD |
						      PERF_SAMPLE_CALLCHAIN });

	compiled_load(c, task);
	perf_sample_with(c, event, 1000, task, 700, 4, PERF_CONTEXT_USER,
			 USER_PC, compiled_address("label") + 1,
			 compiled_address("_start") + 1);
	capture_save(c);
}

TEST(profiles, folded_has_callers_and_inlined_functions)
{
	save_chain(c, &ann);
	run_ok(EXPORT "folded");
	expect_output("ann-100/101;_start;outer;inner_[i];[unknown] 700\n");
}

TEST(profiles, perfetto_has_them_too)
{
	if (!require_program("protoc"))
		return;
	save_chain(c, &ann);
	run_ok(EXPORT
	       "perfetto | protoc --decode_raw | sed -n '/^    55 {/,/^    }/s/^ *[13]: //p' | xargs");
	expect_output("_start 11 outer 9 inner 5 [unknown]\n");
}

TEST(profiles, pprof_reads_stacks_lines_and_labels)
{
	const struct task odd = { 7, 8, "a,\"\n\033" };

	if (!require_program("go"))
		return;
	save_chain(c, &odd);
	run_ok(EXPORT
	       "pprof -o out && go tool pprof -symbolize=none -raw out >raw");
	run_ok("grep -x 'samples/count cycles/count' raw && grep '^ *1 *700: 1 2 3' raw");
	run_ok("grep -F 'comm:[a,\"\\x0a\\x1b] pid:[7] tid:[8]' raw");
	run_ok("grep -A1 ' inner /.*prog.c:5' raw | grep ' outer /.*prog.c:9'");
}

#define PPROF \
	EXPORT "pprof -o out %s && go tool pprof -symbolize=none -raw out >raw"

TEST(profiles, pprof_has_first_lines)
{
	if (!require_program("go"))
		return;
	save_chain(c, &ann);
	run_ok(PPROF, "");
	run_ok("grep -o ' s=[0-9]*' raw | xargs");
	expect_output("s=0 s=3 s=7 s=11\n");
}

TEST(profiles, pprof_has_the_program_first_and_true_flags)
{
	if (!require_program("go"))
		return;
	compiled_load(c, &ann);
	run_ok("strip -R .note.gnu.build-id -o root/stripped root/prog");
	perf_comm(c, &bob);
	perf_mmap(c, &bob, COMPILED_BASE, 0x1000, "/stripped");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/a.so");
	for (uint64_t time = 1; time <= 3; time++)
		perf_sample(c, time * 1000000000, &ann, USER_PC);
	perf_sample(c, 4000000000, &ann, compiled_address("label"));
	perf_sample(c, 5000000000, &bob, compiled_address("label"));
	perf_sample(c, 6000000000, &bob, compiled_address("outer"));
	capture_save(c);
	run_ok(PPROF, "");
	run_ok("sed '1,/^Mappings/d' raw | cut -d' ' -f3,5 | xargs && grep ^Duration raw");
	expect_output("/stripped /a.so /prog [FN][FL][LN][IN]\nDuration: 5s\n");
	run_ok(PPROF " && grep ^Duration raw", "--time '0,2 3.5,5.5'");
	expect_output("Duration: 3s\n");
}

TEST(profiles, pprof_has_the_time_of_day_if_the_capture_does)
{
	g_autofree char *readings = g_strdup_printf(
		"tidemark wall-clock 1\ncounter\t%" G_GUINT64_FORMAT
		"\t86400000000000\n",
		capture_counter(c, 1000));

	if (!require_program("go"))
		return;
	save_chain(c, &ann);
	run_ok(PPROF " && ! grep ^Time raw", "");
	expect_no_message("wall_time");
	save_data("capture/wall-clock", readings, strlen(readings));
	run_ok("export TZ=UTC && " PPROF " && grep ^Time raw", "");
	expect_output("Time: 1970-01-02 00:00:00 +0000 UTC\n");
}

static void add_branch(struct capture *c, const struct task *task,
		       uint64_t from, uint64_t to, uint64_t events)
{
	spe_packet(c, SPE_PC, spe_address(from, 0));
	spe_packet(c, SPE_CONTEXT_EL1, task->tid);
	spe_packet(c, SPE_BRANCH, 1);
	spe_packet(c, SPE_EVENTS, events);
	spe_packet(c, SPE_TARGET, spe_address(to, 0));
	spe_packet(c, SPE_TIMESTAMP, capture_counter(c, 1000));
}

TEST(profiles, sampled_branches_of_one_program)
{
	perf_comm(c, &ann);
	perf_comm(c, &bob);
	elf_save("root/one", 0x400000, LIST("main", NULL),
		 "the id of a program.");
	elf_save("root/two", 0x400000, LIST("main", NULL),
		 "the id of another...");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/one");
	perf_mmap(c, &bob, 0x400000, 0x2000, "/two");
	add_branch(c, &ann, 0x401010, 0x401000, 0x02);
	add_branch(c, &ann, 0x401010, 0x401000, 0x82); /* mispredicted */
	add_branch(c, &ann, 0x401010, 0x401014, 0x42); /* not taken */
	add_branch(c, &ann, 0x401020, 0x401000, 0x00); /* never retired */
	add_branch(c, &bob, 0x401030, 0x401000, 0x02);
	capture_save(c);
	run(EXPORT "bolt");
	expect_status(2);
	expect_message("--binary; there is trace of /one, /two");
	run_ok(EXPORT "bolt --binary root/one");
	expect_output("B 401010 401000 2 1\n");
	run_ok(EXPORT "bolt --tid 201");
	expect_output("B 401030 401000 1 0\n");
	run(EXPORT "llvm --binary three");
	expect_status(2);
	expect_message("did not run");
	if (!require_program("perf"))
		return;
	run_ok("tidemark inject capture --tid 101 -o out && echo && perf script -i out -F event,brstack | grep branch:");
	expect_rows("*0x401010/0x401000/P/*COND*", "*0x401010/0x401000/M/*",
		    "*branch: ", "*branch: ");
}

#ifdef TMK_HAVE_LIBIPT
TEST(profiles, ranges_and_branches_of_a_loop)
{
	program_load(c, &pt_unit);
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
	pt_enable(c, program_address("main"));
	program_turn(c, 3);
	pt_disable(c);
	pt_time(c, 9000);
	mark_stop(c, 10000, &ann);
	capture_save(c);
	run_ok("tidemark export" DECODE_OPTIONS "--format bolt");
	expect_output(
		"F 401000 401002 3\nF 401007 401007 2\nF 401007 401009 1\nF 401100 401103 3\n"
		"B 401002 401100 3 0\nB 401007 401000 2 0\nB 401103 401007 3 0\n");
	run_ok("tidemark export" DECODE_OPTIONS "--format llvm");
	expect_output(
		"4\n0-2:3\n7-7:3\n9-9:1\n100-103:3\n3\n2->100:3\n7->0:2\n103->7:3\n");
}
#endif
