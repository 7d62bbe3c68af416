// SPDX-License-Identifier: GPL-2.0-only
/* Threads' states, in the form that Perfetto's trace processor needs. */
#include "test.h"

static const struct task leader = { 100, 100, "leader" };

static void export_trace(struct capture *c, const char *options)
{
	capture_save(c);
	run_ok("tidemark export capture --format perfetto %s | protoc --decode_raw >raw",
	       options);
}

/* As TIME:STATE. 2 is runnable, 3 running, 4 asleep, 6 stopped, 7 and 8 dead. */
static void expect_states(const struct task *task, const char *states)
{
	run_ok("awk '%s %s %s' tid=%u raw | xargs", "/^  8:/ { time = $2 }",
	       "/^  117 / { inside = 1 } /^  }/ { inside = 0 } /^    3:/ { id = $2 }",
	       "inside && /^    4:/ && id == tid { print time \":\" $2 }",
	       task->tid);
	expect_output(states);
}

static void exit_leader(struct capture *c)
{
	c->info_flags = INFO_STATES;
	mark_start(c, 1000, &leader);
	mark_switch_flagged(c, 2000, 2000, &leader, &ann, MARK_DEAD);
}

TEST(perfetto, a_leader_dies_after_its_threads)
{
	if (!require_program("protoc"))
		return;
	exit_leader(c);
	mark_switch_flagged(c, 3000, 3000, &ann, &bob, MARK_DEAD);
	mark_stop(c, 4000, &bob);
	export_trace(c, "");
	expect_states(&ann, "1000:4 2000:3 3000:7 3001:8\n");
	expect_states(&leader, "1000:3 2000:6 3002:7 3003:8\n");
}

TEST(perfetto, a_leader_stays_while_a_thread_lives)
{
	if (!require_program("protoc"))
		return;
	exit_leader(c);
	mark_stop(c, 4000, &ann);
	export_trace(c, "");
	expect_states(&leader, "1000:3 2000:6\n");
}

TEST(perfetto, no_thread_has_two_states_at_one_time)
{
	if (!require_program("protoc"))
		return;
	c->info_flags = INFO_STATES;
	mark_start(c, 1000, &ann);
	mark_switch(c, 2000, 2000, &ann, &bob);
	mark_switch(c, 2000, 2000, &bob, &ann);
	mark_switch(c, 3000, 3000, &ann, &idle);
	mark_stop(c, 4000, &idle);
	c->cpu = 1;
	mark_start(c, 1000, &idle);
	mark_switch(c, 3000, 3000, &idle, &ann);
	mark_stop(c, 4000, &ann);
	export_trace(c, "");
	expect_states(&ann, "1000:3 3000:6 3001:3 4000:6\n");
	expect_states(&bob, "1000:4 2000:2\n");
}

#define WAKEUPS \
	"sed -n '/^  1 {/,/^  }/s/^       *[125]: \\([0-9]\\)/\\1/p' raw | xargs"

TEST(perfetto, wakers_and_an_ordinary_priority)
{
	if (!require_program("protoc"))
		return;
	c->info_flags = INFO_STATES | INFO_WAKEUPS;
	mark_start(c, 1000, &ann);
	mark_switch_flagged(c, 2000, 2000, &ann, &bob, MARK_SLEEPS);
	mark_wakeup(c, 2500, &bob, &ann);
	mark_switch(c, 3000, 3000, &bob, &ann);
	mark_switch_flagged(c, 4000, 4000, &ann, &bob, MARK_SLEEPS);
	mark_wakeup(c, 4500, NULL, &ann);
	mark_switch(c, 5000, 5000, &bob, &ann);
	mark_stop(c, 6000, &ann);
	export_trace(c, "");
	run_ok("grep -A5 '^  117 {' raw | grep '^    5: ' | sort -u | xargs");
	expect_output("5: 120\n");
	/* Each has the time, the waker, the flags, the woken thread and its CPU. */
	run_ok(WAKEUPS);
	expect_output("2500 201 0 101 0 4500 0 8 101 0\n");
	export_trace(c, "--tid 101");
	run_ok(WAKEUPS);
	expect_output("4500 0 8 101 0\n");
	expect_states(&ann,
		      "1000:3 2000:4 2500:2 3000:3 4000:4 5000:3 6000:6\n");
}
