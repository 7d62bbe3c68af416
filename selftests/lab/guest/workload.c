// SPDX-License-Identifier: GPL-2.0-only
/*
 * workload LOG KIND COUNT: runs one workload while the plugin writes LOG.
 * workload slew PPM: makes CLOCK_MONOTONIC run so much faster than the counter.
 * workload confined COMMAND...: runs COMMAND under a seccomp filter.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

#include "guest/support.h"

#define MAX_SLEW_PPM 500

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

/* Calls a module, through a file of sysfs. */
static void module(int rounds)
{
	char text[64];

	for (int i = 0; i < rounds; i++) {
		int fd = open(getenv("MODULE_FILE") ?: "", O_RDONLY);

		if (read(fd, text, sizeof(text)) <= 0)
			err(1, "cannot read $MODULE_FILE");
		close(fd);
	}
	threads(rounds);
}

static void on_alarm(int number)
{
}

/* Timers, IPIs, and the softirqs of loopback traffic, some of them nested. */
static void *send_packets(void *rounds)
{
	struct sockaddr_in address = {
		AF_INET, htons(9), { htonl(INADDR_LOOPBACK) }, {}
	};
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	char byte;

	move_to(1);
	if (bind(fd, (void *)&address, sizeof(address)) ||
	    connect(fd, (void *)&address, sizeof(address)))
		err(1, "cannot use the loopback interface");
	for (int i = 0; i < *(int *)rounds; i++) {
		hit(fd);
		if (read(fd, &byte, 1) != 1)
			err(1, "read");
		usleep(50);
	}
	return NULL;
}

static void interrupts(int rounds)
{
	struct itimerval every = { { 0, 200 }, { 0, 200 } };
	pthread_t sender;

	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = on_alarm,
				       .sa_flags = SA_RESTART },
		  NULL);
	setitimer(ITIMER_REAL, &every, NULL);
	pthread_create(&sender, NULL, send_packets, &rounds);
	threads(rounds);
	compute(1000000);
	pthread_join(sender, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
}

/* The kernel compiles the filter into memory that kallsyms does not list. */
static void run_confined(char **command)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0x7a7a7a7a, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_LOG),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		  &(struct sock_fprog){ sizeof(filter) / sizeof(*filter),
					filter }))
		err(1, "seccomp");
	execvp(*command, command);
	err(1, "%s", *command);
}

static long long read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void set_slew(int ppm)
{
	struct timex request = { .modes = ADJ_FREQUENCY, .freq = ppm * 65536L };

	if (adjtimex(&request) < 0)
		err(1, "adjtimex");
}

/* Fails unless the clock gains @ppm on the raw one during a nap, within a tenth. */
static void expect_slew(int ppm, int nap_us)
{
	long long raw = read_ns(CLOCK_MONOTONIC_RAW);
	long long slewed = read_ns(CLOCK_MONOTONIC), gain;

	usleep(nap_us);
	raw = read_ns(CLOCK_MONOTONIC_RAW) - raw;
	slewed = read_ns(CLOCK_MONOTONIC) - slewed;
	gain = (slewed - raw) * 1000000 / raw;
	if (llabs(gain - ppm) > abs(ppm) / 10)
		errx(1, "the clock gains %lld ppm, not %d", gain, ppm);
}

/* The slew changes sign as NTP's can at worst, with switches before, at and after that. */
static void reversal(int rounds)
{
	threads(rounds);
	set_slew(-MAX_SLEW_PPM);
	for (int i = 0; i < 4; i++) {
		threads(rounds / 4);
		usleep(5000);
	}
	expect_slew(-MAX_SLEW_PPM, 50000);
	threads(rounds);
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
	{ "threads", threads },	      { "one-cpu", one_cpu },
	{ "processes", processes },   { "forks", forks },
	{ "migration", migration },   { "idle", idle },
	{ "family", family },	      { "module", module },
	{ "interrupts", interrupts }, { "reversal", reversal },
#ifdef __aarch64__
	{ "vcpu", run_vcpu },
#endif
};

int main(int argc, char **argv)
{
	if (!strcmp(argv[0], "child"))
		return 0;
	if (argc > 2 && !strcmp(argv[1], "confined"))
		run_confined(argv + 2);
	if (argc == 3 && !strcmp(argv[1], "slew")) {
		int ppm = (int)strtol(argv[2], NULL, 10);

		set_slew(ppm);
		expect_slew(ppm, 1000000);
		return 0;
	}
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
