// SPDX-License-Identifier: GPL-2.0-only
/* Attribution by the module's markers. */
#include "test.h"

/* One switch, in a bracket from 2000 to 3000. */
static void ann_then_bob(struct capture *c, uint32_t flags)
{
	mark_start(c, 100, &ann);
	mark_switch_flagged(c, 2000, 3000, &ann, &bob, flags);
	mark_stop(c, 90000, &bob);
}

TEST(markers, address_splits_the_bracket)
{
	ann_then_bob(c, 0);
	sample(c, 1900, "__schedule", exactly(&ann));
	sample(c, 2100, "tmk_probe", exactly(&ann));
	sample(c, 2300, "_raw_spin_lock", exactly(&ann));
	sample(c, 2700, "fpsimd_thread_switch", exactly(&ann));
	sample(c, 2800, FINISH, exactly(&bob));
	sample(c, 2850, "ftrace_caller", exactly(&bob));
	sample(c, 2900, "tmk_hook", exactly(&bob));
	sample(c, 3100, "__schedule", exactly(&bob));
	expect_owners(c);
}

TEST(markers, function_that_spans_the_switch_is_ambiguous)
{
	ann_then_bob(c, 0);
	sample(c, 2900, "cpu_switch_to", either(&ann, &bob));
	expect_owners(c);
}

TEST(markers, late_stamp_in_old_tasks_code)
{
	ann_then_bob(c, 0);
	spe(c, .time = 3100, .latency = 200,
	    .pc = kernel_pc("fpsimd_thread_switch"));
	next_row(c, exactly(&ann));
	expect_owners(c);
}

TEST(markers, address_of_unretired_operation_proves_nothing)
{
	ann_then_bob(c, 0);
	spe(c, .time = 2500, .speculative = true, .pc = kernel_pc(FINISH));
	next_row(c, either(&ann, &bob));
	expect_owners(c);
}

TEST(markers, latency_counts_at_the_slowest_core)
{
	ann_then_bob(c, 0);
	spe(c, .time = 5000, .latency = 500);
	capture_save(c);
	run_ok(SCRIPT "capture -F tid,confidence");
	expect_rows("201,exact");
	run_ok(SCRIPT "capture -F confidence --min-core-mhz 100");
	expect_rows("ambiguous");
}

TEST(markers, exec_outside_the_leader_changes_the_tid_in_mid_turn)
{
	const struct task leader = { 500, 500, "old" };
	const struct task thread = { 500, 502, "thread" };
	const struct task heir = { 500, 500, "new" };

	mark_existing(c, &thread);
	mark_start(c, 100, &leader);
	mark_exit(c, 1500, &leader);
	mark_switch(c, 2000, 3000, &leader, &thread);
	mark_rename(c, 8000, &heir);
	mark_switch(c, 20000, 21000, &heir, &bob);
	mark_stop(c, 90000, &bob);
	spe(c, .time = 1000, .pc = 0x400000);
	spe(c, .time = 4000, .pc = 0x400000);
	spe(c, .time = 6000, .pc = kernel_pc("_raw_spin_lock"));
	spe(c, .time = 9000, .pc = 0x400000);
	capture_save(c);
	run_ok(SCRIPT "capture -F tid,comm,confidence,other_tid");
	expect_rows("500,old,exact,", "502,thread,exact,",
		    "500,new,ambiguous,502", "500,new,exact,");
	run_ok(REPORT "capture --exact-only --sort comm | cut -d, -f2,3,6");
	expect_rows("500,new,1", "500,old,1", "502,thread,1");
}

TEST(markers, saturated_latency_is_no_bound)
{
	ann_then_bob(c, 0);
	spe(c, .time = 80000, .latency = 0xfff);
	capture_save(c);
	run_ok(SCRIPT "capture -F confidence");
	expect_rows("ambiguous");
}

TEST(markers, missing_latency_is_no_bound)
{
	ann_then_bob(c, 0);
	spe(c, .time = 80000, .no_latency = true);
	capture_save(c);
	run_ok(SCRIPT "capture -F confidence");
	expect_rows("ambiguous");
}

TEST(markers, start_names_the_first_task)
{
	mark_start(c, 1000, &ann);
	mark_stop(c, 3000, &ann);
	sample(c, 500, NULL, nobody());
	sample(c, 2000, NULL, exactly(&ann));
	sample(c, 3500, NULL, nobody());
	expect_owners(c);
}

TEST(markers, each_cpu_has_its_own_owner)
{
	ann_then_bob(c, 0);
	sample(c, 4000, NULL, exactly(&bob));
	c->cpu = 1;
	mark_start(c, 100, &idle);
	mark_stop(c, 90000, &idle);
	sample(c, 4000, "vfs_read", exactly(&idle));
	c->cpu = 3;
	sample(c, 4000, NULL, nobody());
	expect_owners(c);
}

TEST(markers, nmi_before_the_switch)
{
	ann_then_bob(c, MARK_INTERRUPTED);
	sample(c, 2200, "nmi_handler", never_wrong(&ann, &bob));
	sample(c, 2600, "fpsimd_thread_switch", exactly(&ann));
	sample(c, 2900, FINISH, exactly(&bob));
	expect_owners(c);
}

TEST(markers, nmi_after_the_switch)
{
	ann_then_bob(c, MARK_INTERRUPTED);
	sample(c, 2200, "fpsimd_thread_switch", exactly(&ann));
	sample(c, 2600, "nmi_handler", either(&ann, &bob));
	sample(c, 2900, FINISH, exactly(&bob));
	expect_owners(c);
}

TEST(markers, stall_that_no_flag_reports)
{
	mark_start(c, 100, &ann);
	mark_switch(c, 2000, 3000, &ann, &bob);
	sample(c, 2500, "nmi_handler", exactly(&ann));
	mark_switch(c, 5000, 6000, &bob, &ann);
	mark_switch(c, 10000, 60000, &ann, &bob);
	sample(c, 30000, "nmi_handler", either(&ann, &bob));
	mark_switch(c, 70000, 71000, &bob, &ann);
	mark_stop(c, 90000, &ann);
	expect_owners(c);
}

TEST(markers, lost_markers_leave_a_gap)
{
	mark_start(c, 100, &ann);
	sample(c, 1000, NULL, exactly(&ann));
	mark_lost(c, 2000, 8000, 3);
	sample(c, 5000, NULL, nobody());
	mark_switch(c, 10000, 11000, &cyd, &bob);
	sample(c, 12000, NULL, exactly(&bob));
	mark_stop(c, 20000, &bob);
	expect_owners(c);
	expect_message("CPU 0: 3 markers lost");
	expect_message("2 exact, 0 ambiguous, 1 unknown");

	run(SCRIPT "capture --strict");
	expect_status(1);
}

TEST(markers, raw_buffer_joins_a_markers_only_capture)
{
	c->cpu = 2;
	ann_then_bob(c, 0);
	sample(c, 1000, NULL, exactly(&ann));
	sample(c, 2900, FINISH, exactly(&bob));
	save_array("raw", capture_trace(c));
	markers_save(c, "capture/markers");
	kernel_save_kallsyms("capture/kallsyms", 0);
	expect_owners_from(c, "capture --aux spe:2=raw");
}

TEST(markers, task_table_gives_names)
{
	mark_existing(c, &bob);
	mark_start(c, 100, &ann);
	mark_switch(c, 2000, 3000, &ann, &bob);
	mark_switch(c, 5000, 6000, &bob, &ann);
	mark_stop(c, 9000, &ann);
	spe(c, .time = 4000);
	capture_save(c);
	run_ok(SCRIPT "capture -F pid,tid,comm,evidence");
	expect_rows("200,201,bob,markers");
}
