// SPDX-License-Identifier: GPL-2.0-only
/* Attribution by perf's switch records, with no module. */
#include "test.h"

TEST(records, old_task_runs_on_after_its_out_record)
{
	perf_switch(c, 2000, 4000, &ann, &bob);
	sample(c, 2200, "__perf_event_task_sched_out", exactly(&ann));
	sample(c, 2800, "fpsimd_thread_switch", exactly(&ann));
	sample(c, 3000, "__schedule", either(&ann, &bob));
	sample(c, 3200, FINISH, exactly(&bob));
	sample(c, 3800, "__perf_event_task_sched_in", exactly(&bob));
	sample(c, 4200, "vfs_read", exactly(&bob));
	expect_owners(c);
}

TEST(records, bracket_is_ambiguous_without_symbols)
{
	perf_switch(c, 2000, 4000, &ann, &bob);
	sample(c, 2800, "fpsimd_thread_switch", either(&ann, &bob));
	sample(c, 4200, "vfs_read", exactly(&bob));
	perf_save_file(c, "perf.data");
	expect_owners_from(c, "perf.data");
	expect_message("address rule is off");
}

TEST(records, one_command_with_alternating_threads)
{
	static const struct task threads[] = {
		{ 100, 101, "ping" },
		{ 100, 102, "pong" },
	};

	for (uint64_t turn = 0; turn < 4; turn++) {
		const struct task *task = &threads[turn % 2];
		uint64_t in = 10000 * (turn + 1);

		/* The trace begins before the in record, and outlasts the out. */
		perf_itrace_start(c, in - 400, task);
		sample(c, in - 200, "_raw_spin_lock", exactly(task));
		perf_task_in(c, in, task);
		sample(c, in + 2000, NULL, exactly(task));
		perf_task_out(c, in + 4000, task);
		sample(c, in + 4200, "_raw_spin_lock", exactly(task));
		perf_span(c, in + 4400, task, 0);
	}
	expect_owners(c);
}

TEST(records, buffer_fills_between_two_traced_tasks)
{
	perf_itrace_start(c, 500, &ann);
	perf_task_in(c, 1000, &ann);
	perf_task_out(c, 2000, &ann);
	sample(c, 2200, "_raw_spin_lock", exactly(&ann));
	perf_span(c, 2400, &ann, 0);
	sample(c, 2600, "_raw_spin_lock", never_wrong(&ann, &bob));
	sample(c, 2800, "fpsimd_thread_switch", exactly(&ann));
	sample(c, 3400, FINISH, exactly(&bob));
	perf_task_in(c, 4000, &bob);
	sample(c, 5000, NULL, exactly(&bob));
	expect_owners(c);
}

TEST(records, first_switch_names_the_task_before_it)
{
	sample(c, 1000, NULL, exactly(&ann));
	perf_switch(c, 2000, 3000, &ann, &bob);
	sample(c, 4000, NULL, exactly(&bob));
	expect_owners(c);
}

TEST(records, itrace_start_names_the_task_of_a_quiet_cpu)
{
	perf_switch(c, 2000, 3000, &ann, &bob);
	c->cpu = 1;
	perf_itrace_start(c, 500, &cyd);
	sample(c, 4000, NULL, exactly(&cyd));
	expect_owners(c);
}

TEST(records, slice_survives_a_lost_out_record)
{
	perf_switch(c, 2000, 3000, &ann, &bob);
	perf_in(c, 6000, &bob, &cyd);
	sample(c, 7000, NULL, exactly(&cyd));
	perf_switch(c, 8000, 9000, &cyd, &ann);
	sample(c, 10000, NULL, exactly(&ann));
	expect_owners(c);
}

TEST(records, owner_is_unknown_across_a_reported_loss)
{
	perf_switch(c, 2000, 3000, &ann, &bob);
	sample(c, 5000, NULL, nobody());
	perf_lost(c, 8000, &cyd, 5);
	perf_in(c, 8000, &ann, &cyd);
	sample(c, 9000, NULL, exactly(&cyd));
	expect_owners(c);
	expect_message("5 records that perf lost");
}

TEST(records, nmi_before_the_switch)
{
	perf_switch(c, 2000, 50000, &ann, &bob);
	sample(c, 40000, "nmi_handler", never_wrong(&ann, &bob));
	sample(c, 48000, "fpsimd_thread_switch", exactly(&ann));
	sample(c, 49000, FINISH, exactly(&bob));
	expect_owners(c);
}

TEST(records, nmi_after_the_switch)
{
	perf_switch(c, 2000, 50000, &ann, &bob);
	sample(c, 2500, "fpsimd_thread_switch", exactly(&ann));
	sample(c, 4000, "nmi_handler", either(&ann, &bob));
	sample(c, 49000, FINISH, exactly(&bob));
	expect_owners(c);
}

TEST(records, no_evidence_gives_empty_ids)
{
	perf_comm(c, &ann);
	sample(c, 1000, NULL, nobody());
	expect_owners(c);
}
