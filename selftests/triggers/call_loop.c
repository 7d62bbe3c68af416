// SPDX-License-Identifier: GPL-2.0-only
/* call_loop function|usdt COUNT: prints the CPU time of one of so many calls, in ns. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <time.h>

/* It begins with a push, as most functions do. */
__attribute__((noipa, optimize("no-omit-frame-pointer"))) int
request(int number)
{
	return abs(number) + (__builtin_frame_address(0) == NULL);
}

__attribute__((noipa)) int span(int number)
{
	STAP_PROBE(bench, start);
	STAP_PROBE(bench, done);
	return number;
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
	int (*call)(int number);
	double start;
	long count;

	if (argc != 3)
		return 2;
	call = strcmp(argv[1], "usdt") ? request : span;
	count = strtol(argv[2], NULL, 10);
	start = now_ns();
	for (long i = 0; i < count; i++)
		call((int)i);
	printf("%.1f\n", (now_ns() - start) / (double)count);
	return 0;
}
