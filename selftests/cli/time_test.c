// SPDX-License-Identifier: GPL-2.0-only
/* From the counter to perf's clock. */
#include "test.h"

static void switch_then_wrap(struct capture *c, enum time_conv form)
{
	c->clock.form = form;
	c->clock.counter_at_zero = c->clock.mask - 3500;
	mark_start(c, 100, &ann);
	sample(c, 1000, NULL, exactly(&ann));
	mark_switch(c, 2000, 3000, &ann, &bob);
	sample(c, 4000, NULL, exactly(&bob));
	mark_switch(c, 5000, 6000, &bob, &cyd);
	sample(c, 7000, NULL, exactly(&cyd));
	mark_stop(c, 8000, &cyd);
	expect_owners(c);
	run_ok(SCRIPT "capture -F time_ns");
}

TEST(time, counter_wraps_with_long_time_conv)
{
	switch_then_wrap(c, TIME_CONV_LONG);
	expect_rows("1000", "4000", "7000");
}

TEST(time, counter_wraps_with_short_time_conv)
{
	switch_then_wrap(c, TIME_CONV_SHORT);
	expect_rows("1000", "4000", "7000");
}

TEST(time, counter_wraps_without_time_conv)
{
	switch_then_wrap(c, TIME_CONV_ABSENT);
	expect_output("time_ns\n\n\n\n");
}

TEST(time, switch_records_follow_the_wrap)
{
	c->clock.counter_at_zero = c->clock.mask - 3500;
	sample(c, 1000, NULL, exactly(&ann));
	perf_switch(c, 2000, 3000, &ann, &bob);
	sample(c, 4000, NULL, exactly(&bob));
	expect_owners(c);
}

TEST(time, switch_records_need_time_conv)
{
	c->clock.form = TIME_CONV_ABSENT;
	perf_switch(c, 2000, 3000, &ann, &bob);
	sample(c, 4000, NULL, nobody());
	perf_switch(c, 5000, 6000, &bob, &cyd);
	expect_owners(c);
	expect_message("TIME_CONV");
}

TEST(time, slow_counter_cannot_order_what_shares_a_tick)
{
	c->clock.ns_per_tick = 40;
	mark_start(c, 400, &ann);
	mark_switch(c, 2000, 2400, &ann, &bob);
	mark_stop(c, 8000, &bob);
	sample(c, 2439, "__schedule", either(&ann, &bob));
	sample(c, 2520, "__schedule", exactly(&bob));
	expect_owners(c);
	run_ok(SCRIPT "capture -F time_ns");
	expect_rows("2400", "2520");
}
