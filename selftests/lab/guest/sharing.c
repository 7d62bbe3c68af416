// SPDX-License-Identifier: GPL-2.0-only
/* sharing LOG: two threads use a falsely shared line, a truly shared one and a private one. */
#include <pthread.h>
#include <stddef.h>

#include "support.h"

#define ROUNDS 20000
#define LINE __attribute__((aligned(64)))
#define ADD(counter)                                                        \
	__atomic_store_n(&(counter),                                        \
			 __atomic_load_n(&(counter), __ATOMIC_RELAXED) + 1, \
			 __ATOMIC_RELAXED)

static long side_by_side[8] LINE;
static long common[8] LINE;
static long own[8] LINE;

static __attribute__((noinline)) void *count(void *second)
{
	int me = second != NULL;

	move_to(me);
	for (int i = 0; i < ROUNDS; i++) {
		ADD(side_by_side[me]);
		ADD(common[0]);
		if (me)
			ADD(own[0]);
	}
	return NULL;
}

static void run(int unused)
{
	pthread_t other;

	pthread_create(&other, NULL, count, "the other");
	count(NULL);
	pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
	run_logged(argv[argc - 1], run, 0);
	return 0;
}
