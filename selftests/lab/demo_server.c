// SPDX-License-Identifier: GPL-2.0-only
/*
 * The server of the demo. Its last request is slow: it needs a lock that relay
 * holds, and relay needs one that holder keeps while it rebuilds an index.
 */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <unistd.h>

#define REQUESTS 120
#define STEPS_PER_US 250

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t go, index_held, cache_held;

/* The capture has no names for the C library, so this name shows that a wait is for a lock. */
static __attribute__((noipa)) void mutex_lock(pthread_mutex_t *mutex)
{
	if (pthread_mutex_lock(mutex))
		errx(1, "cannot take a lock");
}

/* The emulator runs one instruction in each nanosecond. */
static __always_inline void compute(long us)
{
	for (long i = 0; i < us * STEPS_PER_US; i++)
		asm volatile("nop; nop");
}

static __attribute__((noipa)) void rebuild_index(void)
{
	compute(32000);
}

static __attribute__((noipa)) void flush_index(void)
{
	usleep(7000);
	compute(1);
}

static __attribute__((noipa)) void refill_cache(void)
{
	compute(7000);
}

static __attribute__((noipa)) void render_reply(long us)
{
	compute(us);
}

static __attribute__((noipa)) void handle_request(long size)
{
	mutex_lock(&cache_lock);
	render_reply(size);
	pthread_mutex_unlock(&cache_lock);
}

static void *holder(void *unused)
{
	prctl(PR_SET_NAME, "holder");
	sem_wait(&go);
	mutex_lock(&index_lock);
	sem_post(&index_held);
	rebuild_index();
	flush_index();
	pthread_mutex_unlock(&index_lock);
	pause();
	return NULL;
}

static void *relay(void *unused)
{
	prctl(PR_SET_NAME, "relay");
	sem_wait(&index_held);
	mutex_lock(&cache_lock);
	sem_post(&cache_held);
	mutex_lock(&index_lock);
	refill_cache();
	pthread_mutex_unlock(&index_lock);
	pthread_mutex_unlock(&cache_lock);
	pause();
	return NULL;
}

int main(void)
{
	pthread_t thread;

	sem_init(&go, 0, 0);
	sem_init(&index_held, 0, 0);
	sem_init(&cache_held, 0, 0);
	pthread_create(&thread, NULL, holder, NULL);
	pthread_create(&thread, NULL, relay, NULL);
	prctl(PR_SET_NAME, "worker");
	/* The start of the program is to lie outside the capture. */
	sleep(1);
	for (long i = 0; i < REQUESTS; i++)
		handle_request(1400 + i % 11 * (i % 7) * 25 + i % 13 * 80);
	sem_post(&go);
	sem_wait(&cache_held);
	handle_request(2400);
	/* The recorder has time to save the capture before the server ends. */
	sleep(1);
	return 0;
}
