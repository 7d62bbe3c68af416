// SPDX-License-Identifier: GPL-2.0-only
/* The records of a task's life. */
#include <pthread.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "support.h"

#define CGROUP "/sys/fs/cgroup/tidemark-selftest"

FIXTURE(task)
{
	struct recording recording;
};

FIXTURE_SETUP(task)
{
	if (access(DEVICE, W_OK))
		SKIP(return, NO_MODULE);
	ASSERT_EQ(0, pin_to(0));
	ASSERT_EQ(0, prctl(PR_SET_NAME, "parent"));
	ASSERT_EQ(0, recording_start(&self->recording, LARGE_RING));
}

FIXTURE_TEARDOWN(task)
{
	recording_close(&self->recording);
	rmdir(CGROUP "/threads");
	rmdir(CGROUP);
}

/* Runs @function in a child, ends the recording, and gives the child's pid. */
static pid_t record_child(struct recording *recording, int (*function)(void))
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(function());
	if (waitpid(child, &status, 0) != child || status)
		return -1;
	return recording_stop(recording) ?: child;
}

static const struct tmk_record_task *forked_by(const struct stream *stream,
					       pid_t tid)
{
	const union record *record;

	for_each_record(record, stream)
		if (record->header.type == TMK_RECORD_FORK &&
		    record->task.from_tid == (__u32)tid)
			return &record->task;
	return NULL;
}

static int take_long_name(void)
{
	return prctl(PR_SET_NAME, "a name that is too long");
}

TEST_F(task, is_born_renamed_and_dies)
{
	pid_t child = record_child(&self->recording, take_long_name);
	const struct tmk_record_task *born, *renamed, *died;

	ASSERT_GT(child, 0);
	born = find_task(&self->recording, TMK_RECORD_FORK, child);
	renamed = find_task(&self->recording, TMK_RECORD_RENAME, child);
	died = find_task(&self->recording, TMK_RECORD_EXIT, child);
	ASSERT_TRUE(born && renamed && died);

	EXPECT_EQ(child, (pid_t)born->pid);
	EXPECT_EQ(getpid(), (pid_t)born->from_pid);
	EXPECT_EQ(gettid(), (pid_t)born->from_tid);
	EXPECT_EQ(0U, born->header.flags);
	EXPECT_STREQ("parent", born->comm);
	EXPECT_STREQ("a name that is ", renamed->comm);
	EXPECT_STREQ(renamed->comm, died->comm);
	EXPECT_LE(born->stamp, renamed->stamp);
	EXPECT_LE(renamed->stamp, died->stamp);
}

TEST_F(task, keeps_its_ids_at_its_last_switch)
{
	const struct tmk_record_switch *last = NULL;
	const union record *record;
	pid_t child = fork();
	int deaths = 0;

	if (!child)
		_exit(usleep(1000));
	ASSERT_EQ(child, waitpid(child, NULL, 0));
	/* The child may have been preempted after it woke us. */
	usleep(100000);
	ASSERT_EQ(0, recording_stop(&self->recording));

	for_each_record(record, &self->recording.cpus[0]) {
		if (record->header.type != TMK_RECORD_SWITCH ||
		    record->sw.prev_tid != (__u32)child)
			continue;
		last = &record->sw;
		deaths += !!(last->header.flags & TMK_SWITCH_PREV_DEAD);
	}
	ASSERT_NE(NULL, last);
	EXPECT_EQ(1, deaths);
	EXPECT_TRUE(last->header.flags & TMK_SWITCH_PREV_DEAD);
	EXPECT_EQ(child, (pid_t)last->prev_pid);
}

static void *exec_true(void *unused)
{
	execlp("true", "true", NULL);
	_exit(1);
}

static int exec_from_thread(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, exec_true, NULL) ?: pause();
}

TEST_F(task, takes_the_tid_of_the_leader_at_exec)
{
	pid_t child = record_child(&self->recording, exec_from_thread);
	const struct tmk_record_task *thread, *exec;

	ASSERT_GT(child, 0);
	thread = forked_by(&self->recording.cpus[0], child);
	exec = find_task(&self->recording, TMK_RECORD_EXEC, child);
	ASSERT_TRUE(thread && exec);

	EXPECT_EQ(child, (pid_t)thread->pid);
	EXPECT_NE(child, (pid_t)thread->tid);
	EXPECT_EQ(thread->tid, exec->from_tid);
	EXPECT_STREQ("true", exec->comm);
}

static int start_container(void)
{
	return write_file(CGROUP "/cgroup.procs", "0") ||
	       unshare(CLONE_NEWPID) || in_child(take_long_name);
}

TEST_F(task, has_its_ids_in_a_container_and_its_cgroup)
{
	const struct tmk_record_task *outside, *inside;
	struct stat cgroup;
	pid_t child;

	if (access("/sys/fs/cgroup/cgroup.controllers", F_OK))
		SKIP(return, "needs cgroup2 at /sys/fs/cgroup");
	ASSERT_EQ(0, mkdir(CGROUP, 0700));
	ASSERT_EQ(0, stat(CGROUP, &cgroup));
	child = record_child(&self->recording, start_container);
	ASSERT_GT(child, 0);
	outside = find_task(&self->recording, TMK_RECORD_FORK, child);
	inside = forked_by(&self->recording.cpus[0], child);
	ASSERT_TRUE(outside && inside);

	EXPECT_EQ(child, (pid_t)outside->ns_pid);
	EXPECT_NE(cgroup.st_ino, outside->cgroup);
	EXPECT_NE(1U, inside->tid);
	EXPECT_EQ(1U, inside->ns_pid);
	EXPECT_EQ(1U, inside->ns_tid);
	EXPECT_EQ(cgroup.st_ino, inside->cgroup);
}

static void *sleeper(void *unused)
{
	pause();
	return NULL;
}

static int move_group_then_leader(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, sleeper, NULL) ||
	       write_file(CGROUP "/cgroup.procs", "0") ||
	       write_file(CGROUP "/threads/cgroup.threads", "0");
}

TEST_F(task, moves_to_a_cgroup_with_its_group_or_alone)
{
	const struct tmk_record_task *thread, *leader;
	struct stat group, alone;
	pid_t child;

	if (access("/sys/fs/cgroup/cgroup.controllers", F_OK))
		SKIP(return, "needs cgroup2 at /sys/fs/cgroup");
	ASSERT_EQ(0, mkdir(CGROUP, 0700) || stat(CGROUP, &group));
	ASSERT_EQ(0, mkdir(CGROUP "/threads", 0700));
	ASSERT_EQ(0, stat(CGROUP "/threads", &alone));
	ASSERT_EQ(0, write_file(CGROUP "/threads/cgroup.type", "threaded"));
	child = record_child(&self->recording, move_group_then_leader);
	ASSERT_GT(child, 0);
	thread = forked_by(&self->recording.cpus[0], child);
	ASSERT_NE(NULL, thread);

	thread = find_task(&self->recording, TMK_RECORD_CGROUP,
			   (pid_t)thread->tid);
	leader = find_task(&self->recording, TMK_RECORD_CGROUP, child);
	ASSERT_TRUE(thread && leader);
	EXPECT_EQ(child, (pid_t)thread->pid);
	EXPECT_EQ(group.st_ino, thread->cgroup);
	EXPECT_EQ(alone.st_ino, leader->cgroup);
	EXPECT_LE(thread->stamp, leader->stamp);
}

static int move_large_group(void)
{
	pthread_t thread;

	for (int i = 0; i < 64; i++)
		if (pthread_create(&thread, NULL, sleeper, NULL))
			return 1;
	return write_file(CGROUP "/cgroup.procs", "0");
}

TEST_F(task, of_a_large_process_moves_with_one_record_for_all)
{
	const struct tmk_record_task *thread, *leader;
	pid_t child;

	if (access("/sys/fs/cgroup/cgroup.controllers", F_OK))
		SKIP(return, "needs cgroup2 at /sys/fs/cgroup");
	ASSERT_EQ(0, mkdir(CGROUP, 0700));
	child = record_child(&self->recording, move_large_group);
	ASSERT_GT(child, 0);
	thread = forked_by(&self->recording.cpus[0], child);
	leader = find_task(&self->recording, TMK_RECORD_CGROUP, child);
	ASSERT_TRUE(thread && leader);
	EXPECT_EQ(TMK_TASK_WHOLE_GROUP, leader->header.flags);
	EXPECT_EQ(NULL, find_task(&self->recording, TMK_RECORD_CGROUP,
				  (pid_t)thread->tid));
}

/* Mounts it in private, and leaves it empty so that it goes with the mount. */
static int move_in_a_v1_hierarchy(void)
{
	return unshare(CLONE_NEWNS) ||
	       mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	       mount("none", "/tmp", "cgroup", 0, "none,name=tidemark") ||
	       mkdir("/tmp/a", 0700) || write_file("/tmp/a/tasks", "0") ||
	       write_file("/tmp/tasks", "0") || rmdir("/tmp/a");
}

TEST_F(task, has_no_record_of_a_move_in_cgroup_v1)
{
	pid_t child = record_child(&self->recording, move_in_a_v1_hierarchy);

	ASSERT_GT(child, 0);
	EXPECT_EQ(NULL, find_task(&self->recording, TMK_RECORD_CGROUP, child));
}

TEST_HARNESS_MAIN
