// SPDX-License-Identifier: GPL-2.0-only
/* Copies of kallsyms and of JIT maps, as editors and terminals leave them. */
#include "test.h"

#define JIT_CODE 0x7f0000001000
#define JIT_MAP "root/tmp/perf-100.map"

/* Each is a filter that changes a file, and not what it says. */
static const char *const harmless[] = {
	"cat",
	"sed 's/$/\\r/'",
	"tr '\\n' '\\r'",
	"tac",
	"sed G",
	"sed 's/^/  /; s/$/ \\t/'",
	"head -c -1",
	"sed '1s/^/\\xef\\xbb\\xbf/'",
	"sed 's/^[^ ]*/\\U&/'",
};

static void save_switch(struct capture *c)
{
	kernel_describe(c);
	perf_switch(c, 2000, 4000, &ann, &bob);
	spe(c, .time = 2800, .pc = kernel_pc("fpsimd_thread_switch"));
	spe(c, .time = 3200, .pc = kernel_pc("schedule_tail"));
	perf_save_file(c, "perf.data");
	kernel_save_kallsyms("clean", 0);
}

TEST(saved_text, kallsyms_gives_the_same_result)
{
	save_switch(c);
	for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++) {
		run_ok("%s <clean >saved && " SCRIPT
		       "perf.data --strict --kallsyms saved -F tid,confidence,symbol",
		       harmless[i]);
		expect_rows("101,exact,fpsimd_thread_switch",
			    "201,exact,schedule_tail");
	}
}

static void expect_refusal(const char *filter, const char *message)
{
	run("%s <clean >saved && " SCRIPT "perf.data --kallsyms saved", filter);
	expect_status(1);
	expect_message(message);
}

TEST(saved_text, kallsyms_that_is_no_use_says_why)
{
	save_switch(c);
	expect_refusal("sed 's/^[^ ]*/0000000000000000/'",
		       "saved: every address is zero*root");
	expect_refusal("iconv -t UTF-16", "saved: *UTF-16");
	expect_refusal("sed '3s/.*/$ cat kallsyms/'", "saved: line 3 ");
	expect_refusal("head -n 0", "saved: lists no symbols");
}

static void save_jit(struct capture *c)
{
	static const char map[] = "7f0000001000 40 first one\n"
				  "7f0000001080 40 Second::run(int, long)\n";

	perf_mmap(c, &ann, JIT_CODE, 0x1000, "//anon");
	perf_itrace_start(c, 500, &ann);
	spe(c, .time = 1000, .pc = JIT_CODE + 0x10);
	spe(c, .time = 2000, .pc = JIT_CODE + 0x50);
	spe(c, .time = 3000, .pc = JIT_CODE + 0x90);
	perf_switch(c, 5000, 6000, &ann, &bob);
	capture_save(c);
	save_data("clean", map, strlen(map));
	run_ok("mkdir -p root/tmp");
}

TEST(saved_text, jit_map_names_spe_samples)
{
	save_jit(c);
	for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++) {
		run_ok("%s <clean >" JIT_MAP " && " SCRIPT
		       "capture --strict --symfs root -F tid,symbol",
		       harmless[i]);
		expect_rows("101,first one", "101,",
			    "101,\"Second::run(int, long)\"");
	}
}

TEST(saved_text, jit_map_with_a_bad_line_keeps_the_rest)
{
	save_jit(c);
	run_ok("sed '2s/.*/oops/' clean >" JIT_MAP);
	run_ok(SCRIPT "capture --symfs root -F tid,symbol");
	expect_rows("101,first one", "101,", "101,");
	expect_message("perf-100.map: line 2 ");
}

TEST(saved_text, jit_map_without_addresses_says_so)
{
	save_jit(c);
	run_ok("sed 's/^[^ ]*/0/' clean >" JIT_MAP);
	run_ok(SCRIPT "capture --symfs root -F tid,symbol");
	expect_rows("101,", "101,", "101,");
	expect_message("perf-100.map: every address is zero");
}
