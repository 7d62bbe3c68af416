// SPDX-License-Identifier: GPL-2.0-only
/* Call stacks where control leaves the order of calls and returns. */
#include "lib/pt_program.h"
#include "test.h"

#ifdef TMK_HAVE_LIBIPT

/* Each function is a row of these, of two bytes each: the trace tells where they go. */
#define CALL "\xff\xd0"
#define JUMP "\xff\xe0"
#define RETURN "\x66\xc3"
#define SYSCALL "\x0f\x05"

/* The tests give these the code that they need. */
#define A "main"
#define B "work"
#define C "dispatch"
#define D "thunk"
#define E "spin"

static uint64_t at(const char *function, int instruction)
{
	return program_address(function) + 2UL * instruction;
}

static void define(const char *function, const char *code)
{
	program_patch("program", at(function, 0) - at(A, 0), code,
		      strlen(code));
}

static void begin(struct capture *c)
{
	c->trace_attr.exclude_kernel = true;
	program_load(c, &pt_unit);
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
	pt_enable(c, at(A, 0));
}

static void go(struct capture *c, const char *function, int instruction)
{
	pt_branch(c, at(function, instruction));
}

static void expect_stacks(struct capture *c, const char *stacks)
{
	pt_disable(c);
	pt_time(c, 9000);
	mark_stop(c, 10000, &ann);
	capture_save(c);
	run_ok("tidemark export --format folded --strict -o out" DECODE_OPTIONS
	       "&& cut -d';' -f2- out");
	expect_output(stacks);
}

TEST(stacks, longjmp_goes_back_to_the_frame_of_setjmp)
{
	begin(c);
	define(A, CALL CALL);
	define(B, RETURN);
	define(C, CALL);
	define(D, JUMP);
	go(c, B, 0);
	go(c, A, 1);
	for (int i = 0; i < 600; i++) {
		go(c, C, 0);
		go(c, D, 0);
		go(c, A, 1);
	}
	expect_stacks(
		c,
		"main 602\nmain;dispatch 600\nmain;dispatch;thunk 600\nmain;work 1\n");
}

TEST(stacks, exception_lands_in_a_caller)
{
	begin(c);
	define(A, CALL SYSCALL);
	define(B, CALL "0123456789abcdef0123" RETURN);
	define(C, CALL);
	define(D, JUMP);
	go(c, B, 0);
	go(c, C, 0);
	go(c, D, 0);
	go(c, B, 11);
	go(c, A, 1);
	expect_stacks(
		c,
		"main 2\nmain;work 2\nmain;work;dispatch 1\nmain;work;dispatch;thunk 1\n");
}

static void through_kernel(struct capture *c, const char *function,
			   int instruction)
{
	pt_disable(c);
	pt_enable(c, at(function, instruction));
}

TEST(stacks, signal_handler_runs_on_top_and_returns)
{
	begin(c);
	define(A, CALL SYSCALL);
	define(B, SYSCALL RETURN);
	define(C, RETURN);
	define(D, SYSCALL);
	go(c, B, 0);
	through_kernel(c, C, 0);
	go(c, D, 0);
	through_kernel(c, B, 1);
	go(c, A, 1);
	expect_stacks(
		c,
		"main 2\nmain;work 2\nmain;work;dispatch 1\nmain;work;thunk 1\n");
}

/* work() and spin() take turns through thunk(), and spin() calls dispatch() first. */
TEST(stacks, coroutines_keep_their_own)
{
	begin(c);
	define(A, CALL);
	define(B, CALL CALL SYSCALL);
	define(C, CALL CALL);
	define(D, RETURN);
	define(E, CALL);
	go(c, B, 0);
	go(c, D, 0);
	go(c, E, 0);
	go(c, C, 0);
	go(c, D, 0);
	go(c, B, 1);
	go(c, D, 0);
	go(c, C, 1);
	go(c, D, 0);
	go(c, B, 2);
	expect_stacks(
		c,
		"main 1\nmain;work 3\nmain;work;thunk 2\nspin 1\nspin;dispatch 2\nspin;dispatch;thunk 2\n");
}

#endif
