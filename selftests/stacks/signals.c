// SPDX-License-Identifier: GPL-2.0-only
/* Spins in a signal handler, below a frame of varying size on a realigned stack. */
#include <signal.h>
#include <time.h>

#define noinline __attribute__((noinline))

static inline void use(unsigned long value)
{
	asm volatile("" : : "r"(value) : "memory");
}

static noinline void spin(void)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): only raise() is interrupted. */
	while (clock() < CLOCKS_PER_SEC / 5)
		for (int i = 0; i < 1000000; i++)
			use(i);
}

static void handle(int number)
{
	spin();
	use(number);
}

static noinline void realign(int size)
{
	char aligned[64] __attribute__((aligned(64)));
	char *varying = __builtin_alloca(size);

	use((unsigned long)aligned);
	raise(SIGUSR1);
	use((unsigned long)varying);
}

int main(int argc, char **argv)
{
	signal(SIGUSR1, handle);
	realign(argc * 100);
	return 0;
}
