// SPDX-License-Identifier: GPL-2.0-only
/* The critical path as a page, and as a track for Perfetto. */
#include "test.h"

#define BASE 0x400000
#define PAGE "tidemark why --format html capture "
#define OPEN_PAGE "\"$TMK_TOP\"/selftests/cli/open-page "

#define FUNCTION "</title></svg><script src=f></script>"
#define CGROUP "/</small><link rel=stylesheet href=c>"
#define TRIGGER "</code><iframe src=t>'\"&amp;\033\377>1us"

static const struct task caller = { 100, 101, "</title><img>" };
static const struct task waker = { 200, 201, "'><img src=w>" };

/* @first sleeps from 3,000 until @second wakes it, and then has used up its quota. */
static void add_call(struct capture *c, const struct task *first,
		     const struct task *second)
{
	c->info_flags = INFO_STATES | INFO_WAKEUPS;
	c->lacks_trace = true;
	c->lacks_switch_records = true;
	mark_existing(c, first);
	mark_existing(c, second);
	mark_start(c, 1000, first);
	mark_switch_flagged(c, 3000, 3000, first, second, MARK_SLEEPS);
	mark_wakeup(c, 6000, second, first);
	mark_switch(c, 6000, 6000, second, &idle);
	mark_switch(c, 7000, 7000, &idle, first);
	mark_stop(c, 9000, first);
}

static void save_hostile_page(struct capture *c)
{
	const uint64_t *stack = IPS(PERF_CONTEXT_USER, BASE + ELF_TEXT + 8);

	c->trigger = TRIGGER;
	elf_save("app", BASE, LIST(FUNCTION, NULL), "the program that ran");
	perf_mmap(c, &waker, BASE, 0x2000, "/app");
	add_call(c, &caller, &waker);
	mark_stack_sample(c, 4500, &waker, 3000, stack);
	mark_wait(c, 3000, 7000, &caller,
		  (struct marked_wait){ .syscall = "<img src=s>" });
	mark_throttle(c, 6000, 7000, &caller, CGROUP);
	capture_save(c);
	run_ok(PAGE "--symfs . >page.html");
}

static void expect_text(const char *element, const char *text)
{
	g_autofree char *quoted = g_shell_quote(text);

	run_ok("grep '^page text %s ' dom | grep -F -- %s", element, quoted);
}

/* All that the browser found of @kind, even without the page's policy, is in @known. */
static void expect_only(const char *kind, const char *known)
{
	run("sed -n 's/^\\(page\\|bare\\) %s //p' dom | grep -vxE '%s'", kind,
	    known);
	expect_output("");
}

TEST(why_page, hostile_names_stay_text_in_a_browser)
{
	if (!require_program("chromium"))
		return;
	save_hostile_page(c);
	run_ok(OPEN_PAGE "page.html >dom");
	expect_text("title", "Why </title><img> (101) took 6.0 us");
	expect_text("code", "</code><iframe src=t>'\"&amp;\\x1b\uFFFD>1us");
	expect_text("h1", waker.comm);
	expect_text("text", waker.comm);
	expect_text("td", waker.comm);
	expect_text("h1", FUNCTION);
	expect_text("title", FUNCTION);
	expect_text("text", FUNCTION);
	expect_text("pre", FUNCTION);
	expect_text("summary", CGROUP);
	expect_only(
		"element",
		"html|head|meta|title|style|body|h[12]|p|code|d[ltd]|div|figure|table|tbody|t[rhd]|details|summary|small|pre|ul|li|svg|defs|marker|pattern|rect|path|text|tspan");
	expect_only(
		"attribute",
		"lang|charset|http-equiv|name|content|id|class|role|aria-label|viewBox|[xyd]|rx|width|height|fill|marker(Width|Height)|ref[XY]|orient|patternUnits");
	run_ok("grep '^[^ ]* request ' dom");
	expect_output("bare+image request /bare+image/image\n");
}

/* Each is CLASS X Y WIDTH. The call takes 780 pixels from 150, and a lane 54 from 50. */
#define BARS \
	"sed -n \"s/^<rect class='part \\([^']*\\)' x='\\([0-9]*\\)' y='\\([0-9]*\\)' width='\\([0-9]*\\)'.*/\\1 \\2 \\3 \\4/p\""

TEST(why_page, each_part_is_drawn_in_its_lane)
{
	c->trigger = "serve>1us";
	add_call(c, &ann, &bob);
	mark_throttle(c, 6000, 7000, &ann, "/web");
	capture_save(c);
	run_ok(PAGE ">page.html && " BARS " page.html");
	expect_output(
		"running 150 50 130\nrunning 280 104 390\nthrottled 670 50 130\nrunning 800 50 130\n");
	run_ok("sed -n \"s/.*'handover' d='\\(.*\\)'.*/\\1/p\" page.html");
	expect_output("M280 70V104\nM670 104V70\n");
}

TEST(why_page, a_long_path_of_many_threads_stays_small)
{
	uint64_t time = 2000;

	c->info_flags = INFO_STATES | INFO_WAKEUPS;
	mark_start(c, 1000, &ann);
	for (uint32_t i = 0; i < 50000; i++, time += 2000) {
		struct task peer = { 1000, 1000 + i % 10000, "peer" };

		mark_wakeup(c, time, &ann, &peer);
		mark_switch_flagged(c, time, time, &ann, &peer, MARK_SLEEPS);
		mark_wakeup(c, time + 1000, &peer, &ann);
		mark_switch_flagged(c, time + 1000, time + 1000, &peer, &ann,
				    MARK_SLEEPS);
	}
	mark_stop(c, time, &ann);
	capture_save(c);
	run_ok(PAGE "--tid 101 --time 0.000002,0.1 >page.html");
	run_ok("test $(wc -c <page.html) -lt 100000");
	run_ok("grep -c \"class='band'\" page.html");
	expect_output("10\n");
	run_ok("grep -oE '[0-9]+ (others|smaller rows)' page.html");
	expect_output("9992 others\n10000 smaller rows\n");
}

static void list_path(struct capture *c, const char *options)
{
	capture_save(c);
	run_ok("tidemark export capture --format perfetto %s | protoc --decode_raw >raw",
	       options);
	run_ok("\"$TMK_TOP\"/selftests/cli/list-perfetto <raw | sed -n 's/critical path,//p'");
}

TEST(why_track, it_has_a_slice_for_each_part)
{
	if (!require_program("protoc"))
		return;
	c->trigger = "serve>1us";
	add_call(c, &ann, &bob);
	mark_throttle(c, 6000, 7000, &ann, "/web");
	list_path(c, "");
	expect_output(
		"B,ann 100/101: running,2000,\nE,,3000,\nB,bob 200/201: running,3000,\nE,,6000,\nB,ann 100/101: throttled,6000,\nE,,7000,\nB,ann 100/101: running,7000,\nE,,8000,\n");
	run_ok("grep '^      6: \".*/web' raw");
}

TEST(why_track, a_filter_leaves_out_other_threads)
{
	if (!require_program("protoc"))
		return;
	c->trigger = "serve>1us";
	add_call(c, &ann, &bob);
	list_path(c, "--tid 201");
	expect_output("B,bob 200/201: running,3000,\nE,,6000,\n");
	run("grep -w 'ann\\|story' raw");
	expect_output("");
}

TEST(why_track, there_is_none_without_a_timed_call)
{
	if (!require_program("protoc"))
		return;
	add_call(c, &ann, &bob);
	list_path(c, "");
	expect_output("");
	run_ok("tidemark export capture --format perfetto -o trace");
	expect_no_message("critical path");
}
