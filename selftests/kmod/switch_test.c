// SPDX-License-Identifier: GPL-2.0-only
/* Switch markers, from each of the hooks. */
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "tally.h"

#define ROUNDS 500
#define FTRACE_ENABLED "/proc/sys/kernel/ftrace_enabled"
#define KPROBES_ENABLED "/sys/kernel/debug/kprobes/enabled"
#define TRACER "/sys/kernel/tracing/instances/tidemark-selftest"

FIXTURE(hook)
{
	struct recording recording;
};

FIXTURE_VARIANT(hook)
{
	const char *name;
	enum tmk_hook hook;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(hook, ftrace) { "ftrace", TMK_HOOK_FTRACE };
FIXTURE_VARIANT_ADD(hook, kprobe) { "kprobe", TMK_HOOK_KPROBE };
FIXTURE_VARIANT_ADD(hook, tracepoint) { "tracepoint", TMK_HOOK_TRACEPOINT };
/* clang-format on */

FIXTURE_SETUP(hook)
{
	if (access(DEVICE, W_OK))
		SKIP(return, NO_MODULE);
	ASSERT_EQ(0, pin_to(0));
	ASSERT_EQ(0, write_file(HOOK_PARAMETER, variant->name));
}

FIXTURE_TEARDOWN(hook)
{
	recording_close(&self->recording);
	write_file(HOOK_PARAMETER, "auto");
}

TEST_F(hook, marks_every_switch)
{
	__u64 begin = read_counter(), outer = kernel_switches(), inner;
	int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
	__u64 info[TMK_A_INFO_MAX + 1];
	struct tally tally;

	ASSERT_EQ(0, recording_start(&self->recording, LARGE_RING));
	ASSERT_EQ(0, query_info(info));
	EXPECT_EQ(variant->hook, info[TMK_A_INFO_HOOK]);
	inner = kernel_switches();
	ASSERT_EQ(0, ping_pong(ROUNDS));
	inner = kernel_switches() - inner;
	ASSERT_EQ(0, recording_stop(&self->recording));
	outer = kernel_switches() - outer;

	tally = tally_up(&self->recording, begin);
	EXPECT_EQ(0, tally.broken);
	EXPECT_EQ(0, tally.losses);
	EXPECT_EQ(0, tally.detours);
	EXPECT_EQ(cpus, tally.starts);
	EXPECT_EQ(cpus, tally.stops);
	EXPECT_GE(tally.mine, ROUNDS);
	EXPECT_GE(tally.switches, inner);
	EXPECT_LE(tally.switches, outer);
	EXPECT_EQ(variant->hook == TMK_HOOK_TRACEPOINT,
		  (__u64)tally.empty == tally.switches);
}

FIXTURE(machine)
{
	struct recording recording;
	const char *switched_off;
};

FIXTURE_SETUP(machine)
{
	if (access(DEVICE, W_OK))
		SKIP(return, NO_MODULE);
	ASSERT_EQ(0, pin_to(0));
}

FIXTURE_TEARDOWN(machine)
{
	recording_close(&self->recording);
	write_file(HOOK_PARAMETER, "auto");
	if (self->switched_off)
		write_file(self->switched_off, "1");
	rmdir(TRACER);
}

/* The teardown switches it on again. */
static int switch_off(const char **switched_off, const char *path)
{
	int ret = write_file(path, "0");

	if (!ret)
		*switched_off = path;
	return ret;
}

TEST_F(machine, restarts_a_cpu_that_comes_back)
{
	int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
	__u64 begin = read_counter();
	struct tally tally;

	if (switch_off(&self->switched_off, CPU1_ONLINE))
		SKIP(return, "cannot write " CPU1_ONLINE);
	ASSERT_EQ(0, recording_start(&self->recording, LARGE_RING));
	EXPECT_EQ(NULL, self->recording.cpus[1].control);
	ASSERT_EQ(0, write_file(CPU1_ONLINE, "1"));
	ASSERT_EQ(0, write_file(CPU1_ONLINE, "0"));
	ASSERT_EQ(0, write_file(CPU1_ONLINE, "1"));
	ASSERT_EQ(0, pin_to(1));
	ASSERT_EQ(0, ping_pong(ROUNDS));
	ASSERT_EQ(0, recording_stop(&self->recording));

	tally = tally_up(&self->recording, begin);
	EXPECT_EQ(0, tally.broken);
	EXPECT_EQ(0, tally.losses);
	EXPECT_EQ(cpus + 1, tally.starts);
	EXPECT_EQ(cpus + 1, tally.stops);
	EXPECT_GE(tally.mine, ROUNDS);
}

TEST_F(machine, falls_back_without_ftrace)
{
	__u64 info[TMK_A_INFO_MAX + 1], begin = read_counter();
	struct tally tally;

	if (switch_off(&self->switched_off, FTRACE_ENABLED))
		SKIP(return, "cannot write " FTRACE_ENABLED);
	ASSERT_EQ(0, recording_start(&self->recording, LARGE_RING));
	ASSERT_EQ(0, query_info(info));
	EXPECT_GT((int)info[TMK_A_INFO_HOOK], TMK_HOOK_FTRACE);
	ASSERT_EQ(0, ping_pong(ROUNDS));
	ASSERT_EQ(0, recording_stop(&self->recording));

	tally = tally_up(&self->recording, begin);
	EXPECT_EQ(0, tally.broken);
	EXPECT_GE(tally.mine, ROUNDS);
}

TEST_F(machine, does_not_fall_back_from_a_forced_hook)
{
	EXPECT_EQ(-EINVAL, write_file(HOOK_PARAMETER, "best"));
	ASSERT_EQ(0, write_file(HOOK_PARAMETER, "ftrace"));
	if (switch_off(&self->switched_off, FTRACE_ENABLED))
		SKIP(return, "cannot write " FTRACE_ENABLED);
	EXPECT_EQ(-EOPNOTSUPP, recording_start(&self->recording, PAGE));
}

TEST_F(machine, keeps_ftrace_on_while_recording)
{
	ASSERT_EQ(0, recording_start(&self->recording, PAGE));
	self->switched_off = FTRACE_ENABLED;
	EXPECT_EQ(-EBUSY, write_file(FTRACE_ENABLED, "0"));
}

TEST_F(machine, counts_what_a_disarmed_kprobe_misses)
{
	struct tally tally;

	ASSERT_EQ(0, write_file(HOOK_PARAMETER, "kprobe"));
	ASSERT_EQ(0, recording_start(&self->recording, LARGE_RING));
	if (switch_off(&self->switched_off, KPROBES_ENABLED))
		SKIP(return, "cannot write " KPROBES_ENABLED);
	ASSERT_EQ(0, ping_pong(ROUNDS));
	ASSERT_EQ(0, recording_stop(&self->recording));

	tally = tally_up(&self->recording, 0);
	EXPECT_GT(tally.losses, 0);
	EXPECT_LT(tally.mine, ROUNDS);
	EXPECT_GE(tally.switches, 2ULL * ROUNDS);
}

/* Linux 6.1 for arm64 calls from ftrace's list whether it is shared or not. */
TEST_F(machine, flags_a_detour_if_a_second_tracer_changes_the_caller)
{
	__u64 alone[TMK_A_INFO_MAX + 1], shared[TMK_A_INFO_MAX + 1];
	struct tally tally;

	if (mkdir(TRACER, 0700))
		SKIP(return, "cannot create " TRACER);
	ASSERT_EQ(0, write_file(TRACER "/set_ftrace_filter",
				"finish_task_switch*\n"));
	ASSERT_EQ(0, recording_start(&self->recording, LARGE_RING));
	ASSERT_EQ(0, query_info(alone));
	ASSERT_EQ(0, write_file(TRACER "/current_tracer", "function"));
	ASSERT_EQ(0, ping_pong(ROUNDS));
	ASSERT_EQ(0, recording_stop(&self->recording));
	tally = tally_up(&self->recording, 0);
	recording_close(&self->recording);

	ASSERT_EQ(0, recording_start(&self->recording, PAGE));
	ASSERT_EQ(0, query_info(shared));
	EXPECT_EQ(0, tally.broken);
	EXPECT_EQ(alone[TMK_A_INFO_HOOK_CALLER] !=
			  shared[TMK_A_INFO_HOOK_CALLER],
		  tally.detours >= 2 * ROUNDS);
}

TEST_HARNESS_MAIN
