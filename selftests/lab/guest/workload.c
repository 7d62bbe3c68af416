// SPDX-License-Identifier: GPL-2.0-only
/* workload LOG KIND COUNT: runs one workload while the plugin writes LOG. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "guest/support.h"

struct rally {
	int ping[2];
	int pong[2];
	int rounds;
	int rounds_together; /* after these, the partner moves to CPU 1 */
};

static void hit(int fd)
{
	compute(50);
	if (write(fd, "", 1) != 1)
		err(1, "write");
}

static void await(int fd)
{
	char ball;

	if (read(fd, &ball, 1) != 1)
		err(1, "read");
}

static struct rally rally_open(int rounds, int rounds_together)
{
	struct rally rally = { .rounds = rounds,
			       .rounds_together = rounds_together };

	if (pipe(rally.ping) || pipe(rally.pong))
		err(1, "pipe");
	return rally;
}

static void serve(const struct rally *rally)
{
	prctl(PR_SET_NAME, "ping");
	for (int i = 0; i < rally->rounds; i++) {
		hit(rally->ping[1]);
		await(rally->pong[0]);
	}
}

static void *answer(void *data)
{
	const struct rally *rally = data;

	prctl(PR_SET_NAME, "pong");
	for (int i = 0; i < rally->rounds; i++) {
		if (i == rally->rounds_together)
			move_to(1);
		await(rally->ping[0]);
		hit(rally->pong[1]);
	}
	return NULL;
}

static void rally_threads(struct rally rally)
{
	pthread_t partner;

	if (pthread_create(&partner, NULL, answer, &rally))
		errx(1, "cannot create a thread");
	serve(&rally);
	pthread_join(partner, NULL);
}

static void threads(int rounds)
{
	rally_threads(rally_open(rounds, rounds * 3 / 4));
}

static void one_cpu(int rounds)
{
	rally_threads(rally_open(rounds, rounds));
}

static void processes(int rounds)
{
	struct rally rally = rally_open(rounds, rounds * 3 / 4);

	if (!spawn()) {
		answer(&rally);
		_exit(0);
	}
	serve(&rally);
	reap();
}

/* Children overlap, on either CPU, and every other one execs. */
static void forks(int count)
{
	for (int i = 0; i < count; i++) {
		if (spawn()) {
			if (i)
				reap();
			continue;
		}
		move_to(i % 3 == 2);
		sched_yield();
		compute(500);
		if (i % 2)
			_exit(0);
		execl("/proc/self/exe", "child", NULL);
		err(1, "exec");
	}
	reap();
}

/* Processes that each start a thread, all on one CPU. */
static void family(int rounds)
{
	for (int i = 0; i < 3; i++) {
		if (!spawn()) {
			one_cpu(rounds);
			_exit(0);
		}
	}
	for (int i = 0; i < 3; i++)
		reap();
}

static void migration(int moves)
{
	for (int i = 1; i <= moves; i++) {
		move_to(i % 2);
		compute(200);
	}
}

static void idle(int naps)
{
	for (int i = 0; i < naps; i++)
		usleep(1000);
}

static const struct {
	const char *name;
	void (*run)(int count);
} workloads[] = {
	{ "threads", threads },	    { "one-cpu", one_cpu },
	{ "processes", processes }, { "forks", forks },
	{ "migration", migration }, { "idle", idle },
	{ "family", family },
};

int main(int argc, char **argv)
{
	if (!strcmp(argv[0], "child"))
		return 0;
	if (argc != 4)
		errx(2, "usage: workload LOG KIND COUNT");

	for (size_t i = 0; i < sizeof(workloads) / sizeof(*workloads); i++) {
		if (!strcmp(argv[2], workloads[i].name)) {
			run_logged(argv[1], workloads[i].run,
				   (int)strtol(argv[3], NULL, 10));
			return 0;
		}
	}
	errx(2, "no workload is called %s", argv[2]);
}
