// SPDX-License-Identifier: GPL-2.0-only
/*
 * calls CASE: calls a function that is hard to time, some times fast and once
 * slowly, and prints what it computed. Nearly every case then idles for as long
 * and calls again, which must not look like a slow call.
 */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#define SLOW_US ((int)strtol(getenv("SLOW_MS") ?: "1000", NULL, 10) * 1000)
#define FAST_CALLS 5

#define TIMED __attribute__((noipa))
#define SEMAPHORE __attribute__((section(".probes"))) _Atomic unsigned short

SEMAPHORE test_begin_semaphore, test_done_semaphore;

int sink;
static jmp_buf escape;

TIMED int work(int us)
{
	if (us)
		usleep(us);
	return ++sink;
}

TIMED int plain(int us)
{
	return work(us) + 1;
}

TIMED int in_child(int us)
{
	return work(us) + 2;
}

static TIMED __attribute__((cold)) void complain(int us, int *locals)
{
	usleep(us);
	locals[0]++;
}

TIMED int with_cold_part(int us)
{
	int locals[] = { 1, 2, 3, 4 };

	if (us) {
		complain(us, locals);
		return locals[0] * 7 + locals[3];
	}
	return locals[1] + locals[2];
}

/* Only the outermost call is slow. */
TIMED int descend(int depth, int us)
{
	int sum = depth ? descend(depth - 1, 0) : 0;

	if (us)
		usleep(us);
	return sum + ++sink;
}

static int recursion(int us)
{
	return descend(us ? 200 : 0, us);
}

TIMED void jump_out(int depth, int us)
{
	if (us)
		usleep(us);
	if (!depth)
		longjmp(escape, 1);
	if (depth > 0)
		jump_out(depth - 1, 0);
	sink++;
}

static int left_by_longjmp(int us)
{
	if (!setjmp(escape))
		jump_out(us ? 100 : 0, us);
	return ++sink;
}

/* The inner call never returns, and the outer one is slow after that. */
TIMED int catch_inner(int is_inner, int us)
{
	if (is_inner)
		longjmp(escape, 1);
	if (!setjmp(escape))
		sink += catch_inner(1, 0);
	return work(us) + 1;
}

static int inner_longjmp(int us)
{
	return catch_inner(0, us);
}

TIMED int direct_tail(int us)
{
	return work(us);
}

TIMED int plt_tail(int us)
{
	return usleep(us);
}

int (*pointer)(int) = work;

TIMED int indirect_tail(int us)
{
	return pointer(us);
}

TIMED int called_directly(int us)
{
	return usleep(us);
}

static int known_caller(int us)
{
	return called_directly(us) + 1;
}

TIMED int jump_table(int us)
{
	switch (sink++ % 7) {
	case 0:
		sink += 3;
		break;
	case 1:
		sink *= 5;
		break;
	case 2:
		sink ^= 9;
		break;
	case 3:
		sink -= work(0);
		break;
	case 4:
		sink |= 64;
		break;
	case 5:
		sink /= 3;
		break;
	}
	return work(us) + 1;
}

/* Its steps jump back to its entry, and none of them is slow. */
TIMED int ping(int steps, int us);

static TIMED int pong(int steps, int us)
{
	work(us);
	return ping(steps - 1, us);
}

TIMED int ping(int steps, int us)
{
	return steps ? pong(steps, us) : sink;
}

static int loop_to_entry(int us)
{
	return ping(10, us / 10);
}

/* The kernel cannot probe the first instruction of one, and the other holds data. */
int odd_entry(int us);
#ifdef __x86_64__
asm(".text\n.globl odd_entry, with_data\n"
    ".type odd_entry, @function\n.type with_data, @function\n"
    "odd_entry: lock incl sink(%rip); jmp work\n.size odd_entry, . - odd_entry\n"
    "with_data: jmp 1f; .byte 0xb8; 1: xor %eax, %eax; nop; nop; ret\n"
    ".size with_data, . - with_data\n");
#else
asm(".text\n.globl odd_entry\n.type odd_entry, @function\n"
    "odd_entry: ldr w9, 1f; b work; 1: .word 0xd65f03c0\n"
    ".size odd_entry, . - odd_entry\n");
#endif

/* The probe at the end has two sites, and a request that fails reaches neither. */
static int usdt(int us)
{
	if (test_begin_semaphore)
		STAP_PROBE(test, begin);
	if (us) {
		usleep(us);
		if (test_done_semaphore)
			STAP_PROBE1(test, done, 1);
	} else if (sink != FAST_CALLS && test_done_semaphore) {
		STAP_PROBE1(test, done, 0);
	}
	return ++sink;
}

TIMED void open_request(void)
{
	sink++;
}

TIMED void close_request(void)
{
	sink++;
}

static int two_functions(int us)
{
	open_request();
	work(us);
	close_request();
	return sink;
}

/* Processes with the same perf events take turns on a CPU, and the first ones exit. */
static int forks(int us)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	if (!fork()) {
		int is_last = 1;

		for (int i = 0; i < 3 && is_last; i++)
			is_last = fork();
		for (int i = 0; i < 101; i++)
			sched_yield();
		while (is_last && wait(NULL) > 0)
			continue;
		in_child(is_last ? us : 0);
		_exit(0);
	}
	wait(NULL);
	return 0;
}

static const struct {
	const char *name;
	int (*call)(int us);
} cases[] = {
	{ "plain", plain },
	{ "with_cold_part", with_cold_part },
	{ "recursion", recursion },
	{ "left_by_longjmp", left_by_longjmp },
	{ "inner_longjmp", inner_longjmp },
	{ "direct_tail", direct_tail },
	{ "plt_tail", plt_tail },
	{ "known_caller", known_caller },
	{ "indirect_tail", indirect_tail },
	{ "jump_table", jump_table },
	{ "loop_to_entry", loop_to_entry },
	{ "odd_entry", odd_entry },
	{ "usdt", usdt },
	{ "two_functions", two_functions },
	{ "forks", forks },
};

/* Not unrolled, so that all calls come from one place. */
static TIMED void run(int (*call)(int us), int calls)
{
	for (int i = 0; i < calls; i++) {
		if (i == FAST_CALLS + 1)
			usleep(SLOW_US);
		printf("%d\n", call(i == 2 ? SLOW_US : 0));
		fflush(stdout);
	}
}

static TIMED int has_breakpoint(const void *function)
{
#ifdef __x86_64__
	return *(const unsigned char *)function == 0xcc;
#else
	return *(const unsigned int *)function >> 21 == 0x6a1;
#endif
}

/* Takes orders: (l)ook for a probe, be (s)low here or in a (f)ork, or (q)uit. */
static void *serve(void *unused)
{
	for (int order; (order = getchar()) != 'q' && order != EOF;) {
		if (order == 'l')
			printf("probed %d %d\n", has_breakpoint(plain),
			       test_begin_semaphore);
		fflush(stdout);
		if (order == 's')
			plain(SLOW_US);
		if (order == 'f' && !fork())
			_exit(!plain(SLOW_US));
	}
	exit(0);
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";
	pthread_t thread;

	if (!strcmp(name, "serve")) {
		pthread_create(&thread, NULL, serve, NULL);
		pthread_exit(NULL);
	}
	if (!strcmp(name, "deep"))
		return !descend((int)strtol(argv[2], NULL, 10), 0);
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(name, cases[i].name)) {
			run(cases[i].call, FAST_CALLS + 2);
			return 0;
		}
	}
	return 2;
}
