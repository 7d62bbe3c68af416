// SPDX-License-Identifier: GPL-2.0-only
/* Spins in a signal handler, below a frame of varying size on a realigned stack. */
#include <signal.h>
#include <time.h>

#define noinline __attribute__((noinline))

static volatile unsigned long sink;

static noinline void spin(void)
{
	while (clock() < CLOCKS_PER_SEC / 5)
		for (int i = 0; i < 1000000; i++)
			sink++;
}

static void handle(int number)
{
	spin();
	sink++;
}

static noinline void realign(int size)
{
	volatile char aligned[64] __attribute__((aligned(64)));
	volatile char *varying = __builtin_alloca(size);

	aligned[0] = *varying = 1;
	raise(SIGUSR1);
	sink += aligned[0] + *varying;
}

int main(int argc, char **argv)
{
	signal(SIGUSR1, handle);
	realign(argc * 100);
	return 0;
}
