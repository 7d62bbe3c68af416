// SPDX-License-Identifier: GPL-2.0-only
/* Intel PT without a program image: one row for each traced address. */
#include "test.h"

#ifdef TMK_HAVE_LIBIPT

/* Each address lies between two stamps, 100 ns apart. */
static void burst(struct capture *c, uint64_t time, uint64_t ip)
{
	c->unit = &pt_unit;
	pt_sync(c, time);
	pt_enable(c, ip);
	pt_disable(c);
	pt_time(c, time + 100);
}

TEST(pt, addresses_and_their_times)
{
	c->unit = &pt_unit;
	pt_sync(c, 1000);
	pt_enable(c, 0x7f0000401000);
	pt_branch_near(c, 0x2040);
	pt_time(c, 1500);
	pt_branch(c, 0xffffffff81000100);
	pt_disable(c);
	capture_save(c);
	run_ok(SCRIPT "capture --strict -F source,time_ns,ip,mode");
	expect_rows("pt,1000,0x7f0000401000,user",
		    "pt,1000,0x7f0000402040,user",
		    "pt,1500,0xffffffff81000100,kernel");
}

static void branch_at(struct capture *c, uint64_t time)
{
	pt_time(c, time);
	pt_branch(c, USER_PC);
}

TEST(pt, time_does_not_follow_a_stamp_that_slips_back)
{
	c->unit = &pt_unit;
	pt_sync(c, 1000);
	pt_enable(c, USER_PC);
	branch_at(c, 2003);
	branch_at(c, 2000);
	branch_at(c, 3000);
	branch_at(c, 3010);
	branch_at(c, 2990);
	branch_at(c, 4000);
	capture_save(c);
	run_ok(SCRIPT "capture --strict -F time_ns");
	expect_rows("1000", "2000", "2000", "3000", "3000", "3000", "4000");
}

TEST(pt, clock_that_goes_far_back_is_damage)
{
	burst(c, 900000, USER_PC);
	burst(c, 1000, USER_PC);
	capture_save(c);
	run(SCRIPT "capture --strict");
	expect(last.status, "--strict fails");
	expect_message("clock goes back");
}

TEST(pt, owners_from_markers)
{
	mark_start(c, 100, &ann);
	burst(c, 1000, USER_PC);
	next_row(c, exactly(&ann));
	mark_switch(c, 2000, 3000, &ann, &bob);
	burst(c, 4000, USER_PC);
	next_row(c, exactly(&bob));
	mark_stop(c, 9000, &bob);
	expect_owners(c);
}

TEST(pt, owners_from_switch_records)
{
	burst(c, 1000, USER_PC);
	next_row(c, exactly(&ann));
	perf_switch(c, 2000, 3000, &ann, &bob);
	burst(c, 4000, USER_PC);
	next_row(c, exactly(&bob));
	expect_owners(c);
}

TEST(pt, owner_is_not_carried_over_an_overflow)
{
	c->unit = &pt_unit;
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
	pt_enable(c, USER_PC);
	next_row(c, exactly(&ann));
	pt_time(c, 1100);

	mark_lost(c, 2000, 6000, 3);
	pt_overflow(c, 4000, USER_PC);
	next_row(c, nobody());
	pt_time(c, 4100);

	mark_switch(c, 7000, 8000, &cyd, &bob);
	pt_overflow(c, 9000, USER_PC);
	next_row(c, exactly(&bob));
	pt_time(c, 9100);
	mark_stop(c, 10000, &bob);

	expect_owners(c);
	expect_message("CPU 0: 2 PT overflows");
}

TEST(pt, decoding_resumes_at_the_next_sync_point)
{
	burst(c, 1000, 0x1000);
	put(capture_trace(c), "\x02\xff", 2);
	pt_branch(c, 0x2000);
	burst(c, 3000, 0x3000);
	capture_save(c);
	run_ok(SCRIPT "capture -F ip");
	expect_rows("0x1000", "0x3000");
	expect_message("perf.data: CPU 0");
}

#else

TEST(pt, all)
{
	g_test_skip("built without libipt");
}

#endif
