// SPDX-License-Identifier: GPL-2.0-only
/*
 * tenant [FILE]: a container's program, which first deletes FILE. Its builds
 * differ in the name of one function.
 */
#include <pthread.h>
#include <unistd.h>

#ifndef WORK
#define WORK work
#endif

static void *WORK(void *unused)
{
	for (int i = 0; i < 5000; i++)
		asm volatile("" : "+r"(i));
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 1 && unlink(argv[1]))
		return 1;
	return pthread_create(&thread, NULL, WORK, NULL) ||
	       pthread_join(thread, NULL);
}
