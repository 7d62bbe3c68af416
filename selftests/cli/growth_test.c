// SPDX-License-Identifier: GPL-2.0-only
/* Outputs whose size, memory or time could grow faster than their input. */
#include "test.h"

#define CHILDREN 100
#define SWITCHES 400000
/* AddressSanitizer would hold on to what is freed. */
#define WEIGH "env ASAN_OPTIONS=$ASAN_OPTIONS:quarantine_size_mb=0 time "

static void save_switches(struct capture *c)
{
	uint64_t time = 1000;

	mark_start(c, time, &ann);
	for (int i = 0; i < SWITCHES / 2; i++, time += 2000) {
		mark_switch(c, time + 900, time + 1000, &ann, &bob);
		mark_switch(c, time + 1900, time + 2000, &bob, &ann);
	}
	mark_stop(c, time + 1000, &ann);
	capture_save(c);
}

TEST(growth, perfetto_writes_as_it_goes)
{
	if (!require_program("time"))
		return;
	save_switches(c);
	run_ok(WEIGH "-f %%M -o base tidemark sched capture >/dev/null");
	run_ok(WEIGH
	       "-f %%M -o peak tidemark export capture --format perfetto -o out");
	run_ok("test $(($(cat peak) - $(cat base))) -lt $(($(wc -c <out) / 1024 / 2))");
	run("tidemark export capture --format perfetto >/dev/full");
	expect_status(1);
	expect_message("No space left");
}

/* Each worker maps a file of its own, and forks a helper. Then the server maps another. */
static void save_server(struct capture *c)
{
	const struct task server = { 50, 50, "server" };

	perf_comm(c, &server);
	perf_mmap(c, &server, 0x400000, 0x2000, "/inherited");
	spe(c, .time = 500, .context_el1 = &server);
	for (uint32_t i = 0; i < CHILDREN; i++) {
		const struct task worker = { 1000 + i, 1000 + i, NULL };
		const struct task helper = { 2000 + i, 2000 + i, NULL };
		uint64_t time = 1000 + 1000 * i;

		perf_fork(c, time, &server, &worker);
		perf_mmap_at(c, time + 100, &worker, 0x800000, 0x2000, "/own");
		perf_fork(c, time + 200, &worker, &helper);
		spe(c, .time = time + 300, .context_el1 = &helper);
		spe(c, .time = time + 400, .pc = 0x800010,
		    .context_el1 = &helper);
	}
	perf_mmap_at(c, 900000, &server, 0x400000, 0x2000, "/later");
	capture_save(c);
}

static void expect_one_copy(const char *filter, const char *files)
{
	run_ok("tidemark inject capture %s -o out --itrace i1i && grep -ao /inherited out",
	       filter);
	expect_output("/inherited\n");
	run_ok("perf script -i out -F ip,dso | grep -o '/[a-z]*' | sort | uniq -c | xargs");
	expect_output(files);
}

TEST(growth, inject_writes_an_inherited_mapping_once)
{
	if (!require_program("perf"))
		return;
	save_server(c);
	expect_one_copy("--comm server", "101 /inherited 100 /own\n");
	expect_one_copy("--pid $(seq -s, 2000 2099)",
			"100 /inherited 100 /own\n");
	run_ok("! grep -a /later out && perf script -i out --show-task-events --show-mmap-events >text");
	run_ok("! grep -E '[( ](50|1000)[:/]' text");
}

TEST(growth, events_of_an_interval_share_its_threads)
{
	g_autoptr(GString)
		text = g_string_new("tidemark intervals 1\ncpu\t0\t0\n");

	mark_start(c, 100, &ann);
	mark_switch(c, 4900, 5000, &ann, &bob);
	mark_stop(c, 9000, &bob);
	capture_save(c);
	for (uint64_t time = 2000; time <= 6000; time += 2000) {
		g_string_append_printf(text, "read\t%" G_GUINT64_FORMAT "\t0\n",
				       capture_counter(c, time));
		g_string_append(text, "count\t0\ta\t1\t\t100.00\n");
		g_string_append(text, "count\t0\tb\t1\t\t100.00\n");
	}
	save_data("capture/intervals", text->str, text->len);
	run_ok("tidemark counters capture --by interval --format csv");
	keep_columns("event,threads");
	expect_rows("a,101", "b,101", "a,101 201", "b,101 201");
}

TEST(growth, each_run_has_its_own_share_of_a_function)
{
	const uint64_t other = USER_PC + FUNCTION_SIZE;

	elf_save("root/prog", 0x400000, LIST("work", "wait", NULL),
		 "the id of a program.");
	perf_mmap(c, &ann, 0x400000, 0x2000, "/prog");
	mark_start(c, 1000, &ann);
	spe(c, .time = 1200);
	spe(c, .time = 1400, .pc = other);
	spe(c, .time = 1600);
	mark_switch(c, 1900, 2000, &ann, &bob);
	mark_switch(c, 2900, 3000, &bob, &ann);
	spe(c, .time = 3200, .pc = other);
	spe(c, .time = 3400);
	spe(c, .time = 3600, .pc = other);
	mark_stop(c, 4000, &ann);
	capture_save(c);
	run_ok("tidemark sched capture --symfs root --timeline --tid 101 --format csv | cut -d, -f10");
	expect_rows("work", "*", "wait");
}
