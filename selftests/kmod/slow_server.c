// SPDX-License-Identifier: GPL-2.0-only
/*
 * slow_server: a worker serves requests, and three of them are made slow: by a
 * thread that preempts it, by a lock that another thread holds, and by interrupts.
 * slow_server SWITCHES FORKS: makes about so many.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define DELAY_MS 600
#define STORM "/sys/module/tidemark_unit/parameters/storm_ms"

enum cause {
	NONE,
	PREEMPTION,
	LOCK,
	INTERRUPTS
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t go, held;

static void become(const char *name, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot move to CPU %d", cpu);
	prctl(PR_SET_NAME, name);
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static __attribute__((noinline)) void spin(long ms)
{
	for (long end = now_ms() + ms; now_ms() < end;)
		for (int i = 0; i < 10000; i++)
			asm volatile("");
}

static void *hog(void *unused)
{
	become("hog", 1);
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "cannot run in real time");
	sem_post(&held);
	sem_wait(&go);
	spin(DELAY_MS);
	return NULL;
}

static void *holder(void *unused)
{
	become("holder", 0);
	pthread_mutex_lock(&lock);
	sem_post(&held);
	sem_wait(&go);
	spin(DELAY_MS);
	pthread_mutex_unlock(&lock);
	return NULL;
}

static void begin_storm(void)
{
	FILE *file = fopen(STORM, "w");

	if (!file || fprintf(file, "%d", DELAY_MS) < 0 || fclose(file))
		err(1, STORM);
}

static __attribute__((noipa)) void handle_request(enum cause cause)
{
	if (cause == INTERRUPTS) {
		begin_storm();
		spin(DELAY_MS);
	} else if (cause != NONE) {
		sem_post(&go);
	}
	pthread_mutex_lock(&lock);
	spin(2);
	pthread_mutex_unlock(&lock);
}

/* Each slow request waits until the recorder has told of the one before. */
static void *worker(void *unused)
{
	pthread_t other;

	become("worker", 1);
	for (enum cause cause = PREEMPTION; cause <= INTERRUPTS; cause++) {
		for (int i = 0; i < 20; i++)
			handle_request(NONE);
		if (cause != INTERRUPTS) {
			pthread_create(&other, NULL,
				       cause == LOCK ? holder : hog, NULL);
			sem_wait(&held);
		}
		handle_request(cause);
		if (getchar() == EOF)
			break;
	}
	return NULL;
}

static void *yield(void *count)
{
	become("yielder", 1);
	for (long i = 0; i < (long)count; i++)
		sched_yield();
	return NULL;
}

static void churn(long switches, long forks)
{
	pthread_t other;

	pthread_create(&other, NULL, yield, (void *)(switches / 2));
	yield((void *)(switches / 2));
	pthread_join(other, NULL);
	while (forks--) {
		if (!fork())
			_exit(0);
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc == 3) {
		churn(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10));
		return 0;
	}
	sem_init(&go, 0, 0);
	sem_init(&held, 0, 0);
	pthread_create(&thread, NULL, worker, NULL);
	return pthread_join(thread, NULL);
}
