// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>

#include "storm.h"
#include "tally.h"

#define CHECKPOINT_TRIES 1000
/* Between two of these a process is born and dies. */
#define STORM_ROUNDS 2000

static int blow(int cpu)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || pin_to(cpu))
		return 1;
	/* The device among them would keep a recording alive. */
	closefrom(STDERR_FILENO + 1);
	while (!ping_pong(STORM_ROUNDS))
		;
	return 1;
}

int storm_start(struct storm *storm)
{
	for (storm->count = 0; storm->count < get_nprocs(); storm->count++) {
		pid_t child = fork();

		if (child < 0)
			return -errno;
		if (!child)
			_exit(blow(storm->count));
		storm->leaders[storm->count] = child;
	}
	return 0;
}

void storm_stop(struct storm *storm)
{
	while (storm->count) {
		pid_t leader = storm->leaders[--storm->count];

		kill(leader, SIGKILL);
		waitpid(leader, NULL, 0);
	}
}

/* A thread that shows that its CPU is in user space, and so in no switch. */
struct witness {
	pthread_t thread;
	int cpu;
	atomic_bool asked;
	atomic_bool dismissed;
};

/* On a slow machine, kernel threads would never leave a quiet moment. */
static int keep_cpu(bool keep)
{
	struct sched_param param = { .sched_priority = keep ? 2 : 0 };

	return -pthread_setschedparam(pthread_self(),
				      keep ? SCHED_FIFO : SCHED_OTHER, &param);
}

static void *answer(void *data)
{
	struct witness *witness = data;

	pin_to(witness->cpu);
	keep_cpu(true);
	while (!witness->dismissed)
		witness->asked = false;
	return NULL;
}

static bool try_checkpoint(struct checkpoint *checkpoint,
			   struct witness *witnesses, int count)
{
	checkpoint->switches = kernel_switches();
	for (int i = 0; i < count; i++) {
		witnesses[i].asked = true;
		while (witnesses[i].asked)
			;
	}
	checkpoint->stamp = read_counter();
	return kernel_switches() == checkpoint->switches;
}

int take_checkpoint(struct checkpoint *checkpoint)
{
	int others = get_nprocs() - 1, count, ret = pin_to(0);
	struct witness witnesses[CPU_SETSIZE] = {};
	int tries = CHECKPOINT_TRIES;

	for (count = 0; count < others && !ret; count += !ret) {
		witnesses[count].cpu = count + 1;
		witnesses[count].asked = true;
		ret = -pthread_create(&witnesses[count].thread, NULL, answer,
				      &witnesses[count]);
	}
	/* A new thread starts on our CPU, and has to run to leave it. */
	for (int i = 0; i < count; i++)
		while (witnesses[i].asked)
			usleep(1000);
	ret = ret ?: keep_cpu(true);
	while (!ret && !try_checkpoint(checkpoint, witnesses, count))
		if (!--tries)
			ret = -EAGAIN;
	keep_cpu(false);
	while (count--) {
		witnesses[count].dismissed = true;
		pthread_join(witnesses[count].thread, NULL);
	}
	return ret;
}

static bool span_holds(const struct span *span, __u64 begin, __u64 end)
{
	return begin > span->from.stamp && end < span->to.stamp;
}

void span_add(struct span *span, const union record *record)
{
	if (record->header.type == TMK_RECORD_SWITCH &&
	    span_holds(span, record->sw.begin, record->sw.end))
		span->written++;
	if (record->header.type == TMK_RECORD_LOST &&
	    span_holds(span, record->lost.begin, record->lost.end))
		span->lost += record->lost.switches;
}
