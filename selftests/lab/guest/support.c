// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/support.h"
#include "log.h"

#ifdef __aarch64__
#define START LOG_ARM64_START
#define STOP LOG_ARM64_STOP
#define MARK(opcode, name)                            \
	({                                            \
		asm volatile("mov x0, %1; .inst %c0"  \
			     :                        \
			     : "i"(opcode), "r"(name) \
			     : "x0", "memory");       \
	})
#else
#define START LOG_X86_START
#define STOP LOG_X86_STOP
#define MARK(opcode, name)                                                 \
	({                                                                 \
		asm volatile(".long %c0"                                   \
			     :                                             \
			     : "i"(opcode), "D"(name), "S"(current_task()) \
			     : "memory");                                  \
	})

static unsigned long current_task(void)
{
	return strtoul(getenv("CURRENT_TASK") ?: "0", NULL, 16);
}
#endif

void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot move to CPU %d", cpu);
}

void compute(int steps)
{
	for (int i = 0; i < steps; i++)
		asm volatile("" : "+r"(i));
}

pid_t spawn(void)
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	return child;
}

void reap(void)
{
	int status;

	if (wait(&status) < 0 || status)
		errx(1, "a child failed");
}

void run_logged(const char *log, void (*run)(int count), int count)
{
	char name[LOG_NAME_SIZE] = {};

	snprintf(name, sizeof(name), "%s", log);
	move_to(0);
	MARK(START, name);
	/* The plugin takes up a CPU when it first sees it in the kernel. */
	getppid();
	run(count);
	MARK(STOP, name);
}
