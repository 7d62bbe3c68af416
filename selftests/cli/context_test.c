// SPDX-License-Identifier: GPL-2.0-only
/* Attribution by context packets. */
#include "test.h"

static const struct task leader = { 100, 100, "server" };
static const struct task worker = { 100, 102, "worker" };

TEST(context, thread_from_before_the_recording)
{
	elf_save("root/bin/server", 0, LIST("serve", NULL),
		 "a server's build id.");
	perf_comm(c, &leader);
	perf_comm(c, &worker);
	perf_mmap(c, &leader, 0x400000, 0x2000, "/bin/server");
	spe(c, .time = 1000, .pc = 0x400000 + ELF_TEXT, .context_el1 = &worker);
	capture_save(c);
	run_ok(SCRIPT "capture --symfs root -F pid,tid,comm,symbol,confidence");
	expect_rows("100,102,worker,serve,exact");
}

TEST(context, pid_is_never_copied_from_the_tid)
{
	spe(c, .time = 1000, .context_el1 = &worker);
	next_row(c, ",102,exact,");
	expect_owners(c);
}

static void alternate(struct capture *c, bool at_el2)
{
	for (int turn = 1; turn <= 4; turn++) {
		const struct task *task = turn % 2 ? &ann : &bob;
		struct spe_record record = {
			.time = turn * 10000,
			.at_el2 = at_el2,
			.context_el1 = at_el2 ? NULL : task,
			.context_el2 = at_el2 ? task : NULL,
		};

		spe_add(c, &record);
		next_row(c, exactly(task));
		record.time += 1000;
		record.pc = kernel_pc("vfs_read");
		spe_add(c, &record);
		next_row(c, exactly(task));
	}
	perf_comm(c, &ann);
	perf_comm(c, &bob);
}

TEST(context, in_el1_register)
{
	alternate(c, false);
	expect_owners(c);
}

TEST(context, in_el2_register)
{
	alternate(c, true);
	expect_owners(c);
}

TEST(context, runs_ahead_at_the_end_of_switch_to)
{
	perf_switch(c, 2000, 4000, &ann, &bob);
	spe(c, .time = 3000, .pc = kernel_pc("__switch_to"),
	    .context_el1 = &bob);
	next_row(c, never_wrong(&ann, &bob));
	spe(c, .time = 3500, .pc = kernel_pc(FINISH), .context_el1 = &bob);
	next_row(c, exactly(&bob));
	expect_owners(c);
}

static void mark_ann_then_bob(struct capture *c)
{
	perf_comm(c, &cyd);
	mark_start(c, 100, &ann);
	mark_switch(c, 2000, 4000, &ann, &bob);
	mark_stop(c, 9000, &bob);
}

TEST(context, that_the_markers_rule_out_is_contested)
{
	mark_ann_then_bob(c);
	spe(c, .time = 1000, .context_el1 = &cyd);
	next_row(c, either(&ann, &cyd));
	expect_owners(c);
	expect_message("contradicts itself in 1 rows");
}

TEST(context, that_names_neither_task_of_a_switch_is_contested)
{
	mark_ann_then_bob(c);
	spe(c, .time = 3000, .pc = kernel_pc("__schedule"),
	    .context_el1 = &cyd);
	spe(c, .time = 4100, .latency = 1500, .context_el1 = &cyd);
	capture_save(c);
	run_ok(SCRIPT "capture -F confidence,other_tid");
	expect_rows("ambiguous,301", "ambiguous,301");
	expect_message("contradicts itself in 2 rows");
}

TEST(context, outweighs_switch_records_in_user_code_only)
{
	perf_comm(c, &cyd);
	perf_switch(c, 2000, 4000, &ann, &bob);
	spe(c, .time = 3000, .pc = kernel_pc("__schedule"),
	    .context_el1 = &cyd);
	spe(c, .time = 5000, .context_el1 = &cyd);
	spe(c, .time = 6000, .pc = kernel_pc("vfs_read"), .context_el1 = &cyd);
	capture_save(c);
	run_ok(SCRIPT "capture -F tid,confidence");
	expect_rows("301,ambiguous", "301,exact", "301,ambiguous");
}

TEST(context, may_be_ahead_where_trace_begins)
{
	perf_comm(c, &bob);
	spe(c, .time = 3000, .pc = kernel_pc("__switch_to"),
	    .context_el1 = &bob);
	next_row(c, "200,201,ambiguous,");
	spe(c, .time = 3500, .context_el1 = &bob);
	next_row(c, exactly(&bob));
	spe(c, .time = 4000, .pc = kernel_pc("vfs_read"), .context_el1 = &bob);
	next_row(c, exactly(&bob));
	perf_save_file(c, "perf.data");
	expect_owners_from(c, "perf.data");
}

TEST(context, runs_ahead_while_the_buffer_fills)
{
	perf_task_in(c, 1000, &ann);
	perf_task_out(c, 2000, &ann);
	spe(c, .time = 2200, .pc = kernel_pc("__switch_to"),
	    .context_el1 = &bob);
	next_row(c, never_wrong(&ann, &bob));
	perf_span(c, 2400, &ann, 0);
	perf_task_in(c, 4000, &bob);
	expect_owners(c);
}

TEST(context, needs_no_timestamps)
{
	perf_comm(c, &ann);
	spe(c, .context_el1 = &ann);
	capture_save(c);
	run_ok(SCRIPT "capture -F time_ns,pid,tid,confidence");
	expect_rows(",100,101,exact");
}
