// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads that start, sleep, are preempted, wake each other and exit. Each prints
 * its tid, its name and the nanoseconds on its own CPU clock as its last deed.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 20
#define WORK_NS 10000000
#define NAP_US 3000

static int turns[2];

static long long cpu_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* Reading that clock is a system call, so most of the time is spent between reads. */
static void work(void)
{
	for (long long end = cpu_ns() + WORK_NS; cpu_ns() < end;)
		for (int i = 0; i < 100000; i++)
			asm volatile("");
}

static void nap(void)
{
	usleep(NAP_US);
	work();
}

static void give_turn(void)
{
	work();
	if (write(turns[1], "", 1) != 1)
		exit(EXIT_FAILURE);
	nap();
}

static void take_turn(void)
{
	char byte;

	if (read(turns[0], &byte, 1) != 1)
		exit(EXIT_FAILURE);
	work();
}

static struct role {
	const char *name;
	void (*round)(void);
	pthread_t thread;
} roles[] = {
	{ .name = "spinner", .round = work },
	{ .name = "spinner", .round = work },
	{ .name = "napper", .round = nap },
	{ .name = "giver", .round = give_turn },
	{ .name = "taker", .round = take_turn },
};

#define ROLES (sizeof(roles) / sizeof(*roles))

static void *play(void *data)
{
	const struct role *role = data;

	prctl(PR_SET_NAME, role->name);
	for (int i = 0; i < ROUNDS; i++)
		role->round();
	dprintf(STDOUT_FILENO, "%d,%s,%lld\n", gettid(), role->name, cpu_ns());
	return NULL;
}

/* With an argument, it begins at the first byte of its input, or at its end. */
int main(int argc, char **argv)
{
	cpu_set_t one;

	if (argc > 1)
		getchar();
	/* On one CPU they preempt each other, however large the machine is. */
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one) || pipe(turns))
		return EXIT_FAILURE;
	for (size_t i = 0; i < ROLES; i++)
		if (pthread_create(&roles[i].thread, NULL, play, &roles[i]))
			return EXIT_FAILURE;
	for (size_t i = 0; i < ROLES; i++)
		pthread_join(roles[i].thread, NULL);
	return EXIT_SUCCESS;
}
