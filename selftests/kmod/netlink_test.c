// SPDX-License-Identifier: GPL-2.0-only
/* The generic netlink family. */
#include <pthread.h>
#include <sys/prctl.h>

#include "kselftest_harness.h"
#include "support.h"

/* More rows than one reply holds, so that the dump has to resume. */
#define THREADS 500
/* For an emulated debug kernel. */
#define SLOW_SECONDS 240

FIXTURE(netlink)
{
	struct recording recording;
};

FIXTURE_SETUP(netlink)
{
	if (access(DEVICE, W_OK))
		SKIP(return, NO_MODULE);
}

FIXTURE_TEARDOWN(netlink)
{
	recording_close(&self->recording);
}

TEST_F(netlink, describes_an_idle_module)
{
	__u64 info[TMK_A_INFO_MAX + 1];

	ASSERT_EQ(0, query_info(info));
	EXPECT_EQ(TMK_ABI_VERSION, (int)info[TMK_A_INFO_ABI_VERSION]);
	EXPECT_GE((long)info[TMK_A_INFO_CPUS], sysconf(_SC_NPROCESSORS_ONLN));
	EXPECT_EQ(TMK_HOOK_NONE, (int)info[TMK_A_INFO_HOOK]);
	EXPECT_NE(0ULL, info[TMK_A_INFO_COUNTER_STEP]);
	EXPECT_EQ(0ULL, info[TMK_A_INFO_PROBE_ADDRESS]);
	EXPECT_EQ(0ULL, info[TMK_A_INFO_HOOK_CALLER]);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_RAW, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

TEST_F(netlink, gives_the_rate_of_the_counter)
{
	__u64 info[TMK_A_INFO_MAX + 1], ticks;
	double outer, inner, seconds;

	ASSERT_EQ(0, query_info(info));
	/* Two pairs of readings bound the span, however we are preempted. */
	outer = now();
	ticks = read_counter();
	inner = now();
	usleep(100000);
	inner = now() - inner;
	ticks = read_counter() - ticks;
	outer = now() - outer;

	seconds = (double)ticks / (double)info[TMK_A_INFO_COUNTER_HZ];
	EXPECT_TRUE(seconds > inner * 0.95 && seconds < outer * 1.05);
}

/* Fills in the addresses of @info that /proc/kallsyms knows, in one pass. */
static int read_kallsyms(__u64 info[TMK_A_INFO_MAX + 1])
{
	FILE *file = fopen("/proc/kallsyms", "r");
	char line[1024], *name;

	if (!file)
		return -errno;
	while (fgets(line, sizeof(line), file)) {
		__u64 address = strtoull(line, &name, 16);

		name += strlen(" t ");
		if (!strcmp(name, "tmk_switch_probe\t[tidemark]\n"))
			info[TMK_A_INFO_PROBE_ADDRESS] = address;
		if (!strcmp(name, "tmk_switch_ftrace_hook\t[tidemark]\n"))
			info[TMK_A_INFO_HOOK_ADDRESS] = address;
		/* Both are x86's alone. */
		if (!strcmp(name, "pcpu_hot\n") ||
		    !strcmp(name, "current_task\n"))
			info[TMK_A_INFO_CURRENT_ADDRESS] = address;
	}
	return fclose(file);
}

TEST_F_TIMEOUT(netlink, gives_addresses_as_kallsyms_does, SLOW_SECONDS)
{
	__u64 info[TMK_A_INFO_MAX + 1], listed[TMK_A_INFO_MAX + 1] = {};

	ASSERT_EQ(0, recording_start(&self->recording, PAGE));
	ASSERT_EQ(0, query_info(info));
	ASSERT_EQ(TMK_HOOK_FTRACE, (int)info[TMK_A_INFO_HOOK]);
	ASSERT_EQ(0, read_kallsyms(listed));
	EXPECT_NE(0ULL, info[TMK_A_INFO_PROBE_ADDRESS]);
	EXPECT_EQ(listed[TMK_A_INFO_PROBE_ADDRESS],
		  info[TMK_A_INFO_PROBE_ADDRESS]);
	EXPECT_EQ(listed[TMK_A_INFO_HOOK_ADDRESS],
		  info[TMK_A_INFO_HOOK_ADDRESS]);
	EXPECT_EQ(listed[TMK_A_INFO_CURRENT_ADDRESS],
		  info[TMK_A_INFO_CURRENT_ADDRESS]);
	/* A pointer authentication code would spoil the upper bits. */
	EXPECT_EQ(0xffffULL, info[TMK_A_INFO_HOOK_CALLER] >> 48);
}

struct table {
	struct tmk_record_task own;
	int threads;
	int kernel_threads;
	int out_of_order;
	__u32 last_tid;
};

static int add_row(struct nl_msg *msg, void *data)
{
	struct tmk_record_task task = {};
	struct table *table = data;

	nla_memcpy(&task,
		   nlmsg_find_attr(nlmsg_hdr(msg), GENL_HDRLEN,
				   TMK_A_TASK_RECORD),
		   sizeof(task));
	table->out_of_order += task.tid <= table->last_tid;
	table->last_tid = task.tid;
	table->threads += task.pid == (__u32)getpid();
	table->kernel_threads += !!(task.header.flags & TMK_TASK_KTHREAD);
	if (task.tid == (__u32)getpid())
		table->own = task;
	return NL_OK;
}

static void *sleeper(void *unused)
{
	pause();
	return NULL;
}

TEST_F_TIMEOUT(netlink, lists_every_task_once, SLOW_SECONDS)
{
	struct table table = {};
	pthread_attr_t attr;
	pthread_t thread;
	__u64 before;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&thread, &attr, sleeper, NULL));
	ASSERT_EQ(0, prctl(PR_SET_NAME, "listed"));

	before = read_counter();
	ASSERT_EQ(0, query(TMK_CMD_GET_TASKS, NLM_F_DUMP, 0, add_row, &table));
	EXPECT_EQ(THREADS + 1, table.threads);
	EXPECT_EQ(0, table.out_of_order);
	EXPECT_GT(table.kernel_threads, 0);

	EXPECT_EQ(TMK_RECORD_EXISTING, table.own.header.type);
	EXPECT_EQ(0U, table.own.header.flags);
	EXPECT_STREQ("listed", table.own.comm);
	EXPECT_EQ(table.own.tid, table.own.ns_tid);
	EXPECT_GE(table.own.stamp, before);
	EXPECT_LE(table.own.stamp, read_counter());
}

/* Zero if the module tells what is public, and no more. */
static int learn_secrets(void)
{
	__u64 info[TMK_A_INFO_MAX + 1];

	if (query_info(info) || info[TMK_A_INFO_HOOK] == TMK_HOOK_NONE)
		return 1;
	if (info[TMK_A_INFO_PROBE_ADDRESS] || info[TMK_A_INFO_HOOK_ADDRESS] ||
	    info[TMK_A_INFO_HOOK_CALLER] || info[TMK_A_INFO_CURRENT_ADDRESS])
		return 2;
	if (query(TMK_CMD_GET_CPUS, NLM_F_DUMP, 0, NULL, NULL) != -NLE_PERM)
		return 3;
	if (query(TMK_CMD_GET_TASKS, NLM_F_DUMP, 0, NULL, NULL) != -NLE_PERM)
		return 4;
	return 0;
}

TEST_F(netlink, keeps_tasks_and_addresses_from_the_unprivileged)
{
	ASSERT_EQ(0, recording_start(&self->recording, PAGE));
	EXPECT_EQ(2, in_child(learn_secrets));
	EXPECT_EQ(2, in_namespace(CLONE_NEWNET, learn_secrets));
	EXPECT_EQ(0, without_capabilities(learn_secrets));
	EXPECT_EQ(0, in_namespace(CLONE_NEWUSER, learn_secrets));
	EXPECT_EQ(0, in_namespace(CLONE_NEWUSER | CLONE_NEWNET, learn_secrets));
	EXPECT_EQ(0, in_namespace(CLONE_NEWPID, learn_secrets));
}

TEST_F(netlink, refuses_bad_requests)
{
	const int dump = NLM_F_DUMP;

	EXPECT_EQ(-NLE_OPNOTSUPP, query(0, 0, 0, NULL, NULL));
	EXPECT_EQ(-NLE_OPNOTSUPP, query(200, 0, 0, NULL, NULL));
	EXPECT_EQ(-NLE_OPNOTSUPP, query(TMK_CMD_GET_INFO, dump, 0, NULL, NULL));
	EXPECT_EQ(-NLE_OPNOTSUPP, query(TMK_CMD_GET_CPUS, 0, 0, NULL, NULL));
	EXPECT_EQ(-NLE_OPNOTSUPP, query(TMK_CMD_GET_TASKS, 0, 0, NULL, NULL));
	EXPECT_EQ(-NLE_INVAL, query(TMK_CMD_GET_INFO, 0, 1, NULL, NULL));
	EXPECT_EQ(-NLE_INVAL, query(TMK_CMD_GET_CPUS, dump, 1, NULL, NULL));
	EXPECT_EQ(-NLE_INVAL, query(TMK_CMD_GET_TASKS, dump, 1, NULL, NULL));
}

TEST_HARNESS_MAIN
