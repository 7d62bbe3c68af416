// SPDX-License-Identifier: GPL-2.0-only
/* Evidence counts only where the capture shows that its premise holds. */
#include "lib/pt_program.h"
#include "test.h"

#define GUEST_OFFSET 5000000
#define ATTR_FLAGS_OFFSET 40

static void guest_record(struct capture *c, uint32_t type, uint16_t misc,
			 const struct task *task, const char *name)
{
	GByteArray *body = g_byte_array_new();

	put32(body, task->pid);
	put32(body, task->tid);
	if (name)
		put_string(body, name);
	perf_add(c, type, misc | PERF_RECORD_MISC_GUEST_KERNEL, 5000, &bob,
		 body);
}

TEST(premises, records_of_a_guest_leave_the_host_alone)
{
	perf_comm(c, &bob);
	perf_switch(c, 2000, 4000, &ann, &bob);
	guest_record(c, PERF_RECORD_SWITCH_CPU_WIDE,
		     PERF_RECORD_MISC_SWITCH_OUT, &cyd, NULL);
	guest_record(c, PERF_RECORD_COMM, 0, &bob, "guest");
	sample(c, 9000, NULL, exactly(&bob));
	expect_owners(c);
	run_ok(SCRIPT "capture -F comm");
	expect_rows("bob");
}

static void switch_from_vcpu(struct capture *c, int64_t offset)
{
	mark_start(c, 100, &ann);
	mark_switch(c, 2000, 2100, &ann, &bob);
	mark_switch(c, 6000 + offset, 6100, &bob, &cyd);
	mark_switch(c, 8000, 8100, &cyd, &ann);
	mark_stop(c, 9000, &ann);
	sample(c, 2200, FINISH, never_wrong(&bob, &cyd));
	sample(c, 4000, NULL, exactly(&bob));
	sample(c, 7000, NULL, exactly(&cyd));
	sample(c, 8500, NULL, exactly(&ann));
	expect_owners(c);
	expect_message("first stamp of 1 markers is out of order*guest");
}

TEST(premises, first_stamp_far_behind)
{
	switch_from_vcpu(c, -GUEST_OFFSET);
}

TEST(premises, first_stamp_far_ahead)
{
	switch_from_vcpu(c, GUEST_OFFSET);
}

TEST(premises, one_marker_on_another_clock_is_a_gap)
{
	mark_start(c, 100, &ann);
	mark_switch(c, 2000, 2100, &ann, &bob);
	mark_switch(c, GUEST_OFFSET, GUEST_OFFSET + 100, &bob, &cyd);
	mark_switch(c, 8000, 8100, &cyd, &ann);
	mark_stop(c, 9000, &ann);
	sample(c, 1000, NULL, exactly(&ann));
	sample(c, 7000, NULL, nobody());
	sample(c, 8500, NULL, exactly(&ann));
	expect_owners(c);
	expect_message("1 markers whose stamps are out of order");
}

TEST(premises, times_that_the_counter_repeats_have_no_owner)
{
	mark_start(c, 100, &ann);
	mark_switch(c, 2000, 2100, &ann, &bob);
	mark_switch(c, 6000, 6100, &bob, &ann);
	mark_switch(c, 7000, 7100, &ann, &bob);
	mark_switch(c, 3000, 3100, &bob, &cyd);
	mark_switch(c, 4000, 4100, &cyd, &ann);
	mark_switch(c, 8000, 8100, &ann, &bob);
	mark_stop(c, 9000, &bob);
	sample(c, 3500, NULL, nobody());
	sample(c, 6500, NULL, nobody());
	sample(c, 8500, NULL, exactly(&bob));
	expect_owners(c);
}

TEST(premises, stamp_outside_its_span_is_not_used)
{
	perf_switch(c, 2000, 4000, &ann, &bob);
	sample(c, 2 * GUEST_OFFSET, NULL, exactly(&ann));
	perf_span(c, 1000, &ann, 0);
	expect_owners(c);
	expect_message("stamps of 1 rows lie outside");
}

TEST(premises, unknown_attribute_may_trace_any_task)
{
	((uint8_t *)&c->trace_attr)[ATTR_FLAGS_OFFSET + 7] = 0x80;
	perf_task_in(c, 1000, &ann);
	perf_task_out(c, 2000, &ann);
	perf_task_in(c, 8000, &ann);
	sample(c, 1500, NULL, exactly(&ann));
	sample(c, 5000, NULL, nobody());
	expect_owners(c);
	expect_message("attributes that this tidemark does not know");
}

TEST(premises, pid_0_is_not_idle_to_a_perf_in_a_container)
{
	perf_switch(c, 2000, 2100, &ann, &idle);
	perf_switch(c, 4000, 4100, &idle, &idle);
	perf_switch(c, 6000, 6100, &idle, &bob);
	sample(c, 5000, NULL, nobody());
	sample(c, 7000, NULL, exactly(&bob));
	expect_owners(c);
	expect_message("pid namespace");
}

static void snapshot(struct capture *c, const GByteArray *ring, size_t record,
		     size_t from, size_t to)
{
	c->cpus[0].written = from * record;
	c->cpus[0].spanned = from * record;
	put(capture_trace(c), ring->data + from * record, (to - from) * record);
	perf_span(c, 0, &ann, PERF_AUX_FLAG_OVERWRITE);
	perf_drain(c);
}

TEST(premises, snapshot_that_reaches_back_over_several)
{
	g_autoptr(GByteArray) ring = g_byte_array_new();

	for (int i = 0; i < 40; i++)
		spe(c, .time = 1000 + i, .pc = USER_PC);
	put_array(ring, capture_trace(c));
	g_byte_array_set_size(capture_trace(c), 0);
	snapshot(c, ring, ring->len / 40, 0, 11);
	snapshot(c, ring, ring->len / 40, 11, 18);
	snapshot(c, ring, ring->len / 40, 18, 25);
	snapshot(c, ring, ring->len / 40, 8, 40);
	capture_save(c);
	run_ok(SCRIPT "capture --strict");
	expect_row_count(40);
}

#ifdef TMK_HAVE_LIBIPT
/* As when another event resumes the trace, or an NMI restarts it. */
TEST(premises, trace_that_starts_inside_a_switch_is_not_yet_the_new_task)
{
	program_load(c, &pt_unit);
	perf_switch(c, 2000, 9000, &ann, &bob);
	pt_sync(c, 3000);
	pt_enable(c, kernel_address("nmi_handler"));
	pt_disable(c);
	pt_time(c, 3500);
	next_row(c, either(&ann, &bob));
	expect_owners(c);
}
#endif
