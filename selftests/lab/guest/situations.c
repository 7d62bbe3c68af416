// SPDX-License-Identifier: GPL-2.0-only
/*
 * situations LOG KIND NUMBER: brings about a situation in which a task is hard
 * to name, while the plugin writes LOG. Prints ROLE=TID for those involved.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/support.h"

#define STEPS 5000
#define CGROUPS "/sys/fs/cgroup"
#define TENANT "/opt/tenant"

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void put(const char *path, int number)
{
	int fd = (int)must(open(path, O_WRONLY), path);

	must(dprintf(fd, "%d", number), path);
	close(fd);
}

static void tell(const char *role, pid_t tid)
{
	dprintf(STDOUT_FILENO, "%s=%d\n", role, tid);
}

static void play(const char *role, int cpu)
{
	pid_t child = spawn();

	if (!child) {
		prctl(PR_SET_NAME, role);
		move_to(cpu);
		compute(STEPS);
		_exit(0);
	}
	reap();
	tell(role, child);
}

static void nap(int count)
{
	while (count--)
		usleep(1000);
}

/*
 * The child wakes its real-time parent, reaps itself, and then meets a point of
 * preemption as it drops its entries in /proc.
 */
static void reaped(int unused)
{
	const struct sched_param urgent = { 1 };
	pid_t child;

	signal(SIGCHLD, SIG_IGN);
	must(sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &urgent),
	     "sched_setscheduler");
	child = spawn();
	if (!child) {
		prctl(PR_SET_NAME, "reaped");
		_exit(access("/proc/self/stat", R_OK));
	}
	wait(NULL);
	compute(STEPS);
	nap(5);
	tell("reaped", child);
}

static void *exec_heir(void *unused)
{
	char tid[16];

	prctl(PR_SET_NAME, "usurper");
	tell("usurper", gettid());
	compute(STEPS);
	snprintf(tid, sizeof(tid), "%d", gettid());
	execl("/proc/self/exe", "heir", tid, NULL);
	err(1, "exec");
}

static int heir(int former_tid)
{
	compute(STEPS);
	put("/proc/sys/kernel/ns_last_pid", former_tid - 1);
	play("reuser", 0);
	return 0;
}

static void takeover(int unused)
{
	pid_t child = spawn();
	pthread_t thread;

	if (!child) {
		prctl(PR_SET_NAME, "leader");
		compute(STEPS);
		if (!pthread_create(&thread, NULL, exec_heir, NULL))
			pause();
		_exit(1);
	}
	reap();
	tell("leader", child);
}

/* @cgroup is a descriptor, or -1 to stay in this one. Returns as fork() does. */
static pid_t contain(const char *files, int cgroup)
{
	struct clone_args args = {
		.flags = CLONE_NEWPID | CLONE_NEWNS,
		.exit_signal = SIGCHLD,
	};
	pid_t child;

	if (cgroup >= 0) {
		args.flags |= CLONE_INTO_CGROUP;
		args.cgroup = cgroup;
	}
	child = (pid_t)must(syscall(SYS_clone3, &args, sizeof(args)), "clone3");
	if (!child)
		must(mount(files, "/opt", "none", MS_BIND, NULL), files);
	return child;
}

/* One is born in its cgroup and one moves there. Both cgroups are short-lived. */
static void containers(int unused)
{
	pid_t red, blue;

	must(mkdir(CGROUPS "/red", 0755), "mkdir");
	must(mkdir(CGROUPS "/pod", 0755), "mkdir");
	must(mkdir(CGROUPS "/pod/blue", 0755), "mkdir");
	red = contain("/tmp/red",
		      (int)must(open(CGROUPS "/red", O_RDONLY), "open"));
	if (!red)
		must(execl(TENANT, TENANT, NULL), TENANT);
	blue = contain("/tmp/blue", -1);
	if (!blue) {
		put(CGROUPS "/pod/blue/cgroup.procs", 0);
		must(execl(TENANT, TENANT, TENANT, NULL), TENANT);
	}
	reap();
	reap();
	must(rmdir(CGROUPS "/red"), "rmdir");
	must(rmdir(CGROUPS "/pod/blue"), "rmdir");
	tell("red", red);
	tell("blue", blue);
}

static void *map_ring(int ring, off_t part)
{
	void *map = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE,
			 MAP_SHARED, ring, part);

	if (map == MAP_FAILED)
		err(1, "mmap");
	return map;
}

/* Needs an io_uring worker, each CPU's migration thread, and its idle task. */
static void helpers(int unused)
{
	struct io_uring_params params = {};
	int ring = (int)must(syscall(SYS_io_uring_setup, 1, &params), "ring");
	struct io_uring_sqe *entry = map_ring(ring, IORING_OFF_SQES);
	char *queue = map_ring(ring, IORING_OFF_SQ_RING);

	entry->opcode = IORING_OP_NOP;
	entry->flags = IOSQE_ASYNC;
	*(unsigned int *)(queue + params.sq_off.tail) = 1;
	must(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS,
		     NULL, 0),
	     "io_uring_enter");
	for (int i = 1; i <= 4; i++) {
		move_to(i % 2);
		nap(2);
	}
	tell("submitter", getpid());
}

static void hotplug(int unused)
{
	play("unplugged", 1);
	put("/sys/devices/system/cpu/cpu1/online", 0);
	put("/sys/devices/system/cpu/cpu1/online", 1);
	play("replugged", 1);
}

/* A nap takes two switches, and a ring of one page holds about a hundred. */
static void overflow(int recorder)
{
	nap(5);
	play("early", 0);
	must(kill(recorder, SIGSTOP), "kill");
	nap(70);
	play("missed", 0);
	nap(5);
	must(kill(recorder, SIGCONT), "kill");
	nap(20);
	play("late", 0);
}

static const struct {
	const char *name;
	void (*run)(int number);
} situations[] = {
	{ "reaped", reaped },	      { "takeover", takeover },
	{ "containers", containers }, { "helpers", helpers },
	{ "hotplug", hotplug },	      { "overflow", overflow },
};

int main(int argc, char **argv)
{
	int number = (int)strtol(argv[argc - 1], NULL, 10);

	if (!strcmp(argv[0], "heir"))
		return heir(number);
	if (argc != 4)
		errx(2, "usage: situations LOG KIND NUMBER");

	for (size_t i = 0; i < sizeof(situations) / sizeof(*situations); i++) {
		if (!strcmp(argv[2], situations[i].name)) {
			run_logged(argv[1], situations[i].run, number);
			return 0;
		}
	}
	errx(2, "no situation is called %s", argv[2]);
}
