// SPDX-License-Identifier: GPL-2.0-only
/* The stacks of samples: from frame pointers, LBR, and copies of the stack. */
#include "lib/compiled.h"
#include "test.h"

#define STACKS \
	"tidemark export --format folded --symfs root -o out capture && cut -d';' -f2- out"
#define DEFERRED_MARK ((uint64_t)-640)
#define RECORD_DEFERRED 22
#define SP 0x7ff000
#define SIGNATURE (0x5aULL << 48)

/* leaf() has no frame, and work() signs its return address. */
static const char arm64_source[] =
	".macro func name\n .globl \\name\n .type \\name, %function\n \\name:\n .cfi_startproc\n .endm\n"
	".macro done name\n .cfi_endproc\n .size \\name, . - \\name\n .endm\n"
	"func _start\n .cfi_undefined x30\n bl work\n done _start\n"
	"func work\n hint 25\n .cfi_negate_ra_state\n stp x29, x30, [sp, -32]!\n"
	".cfi_def_cfa_offset 32\n .cfi_offset x29, -32\n .cfi_offset x30, -24\n"
	"mov x29, sp\n .cfi_def_cfa_register x29\n bl leaf\n done work\n"
	"func leaf\n nop\n ret\n done leaf\n"
	".globl bare\n .type bare, %function\n bare: ret\n .size bare, 4\n";

static int add_event(struct capture *c, struct perf_event_attr attr)
{
	attr.sample_period = 1;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	return perf_add_event(c, "cycles", attr);
}

static void expect_stacks(struct capture *c, const char *stacks)
{
	capture_save(c);
	run_ok(STACKS);
	expect_output(stacks);
}

static void add_copy(struct capture *c, int event, uint64_t time,
		     const char *function, uint64_t filled)
{
	uint64_t into_start = compiled_address("_start") + 4;
	uint64_t into_work = compiled_address("work") + 16;

	perf_sample_with(c, event, time, &ann, 0, PERF_SAMPLE_REGS_ABI_64,
			 SP + 8, into_work, SP, compiled_address(function), 24,
			 1, 2, into_start | SIGNATURE, filled);
}

TEST(chains, arm64_copy_is_unwound_on_any_host)
{
	int event = add_event(c, (struct perf_event_attr){
					 .sample_type = PERF_SAMPLE_REGS_USER |
							PERF_SAMPLE_STACK_USER,
					 .sample_regs_user = 0xfULL << 29 });

	if (!require_program("aarch64-linux-gnu-gcc"))
		return;
	c->unit = &spe_unit;
	g_file_set_contents("prog.s", arm64_source, -1, NULL);
	run_ok("mkdir root && aarch64-linux-gnu-gcc -nostdlib -static-pie -Wl,--build-id -o root/prog prog.s");
	perf_comm(c, &ann);
	perf_mmap(c, &ann, COMPILED_BASE, 0x1000, "/prog");
	add_copy(c, event, 1000, "leaf", 24);
	add_copy(c, event, 1000, "leaf", 16);
	add_copy(c, event, 1000, "bare", 24);
	/* After a loss, only a whole stack vouches for the mapping. */
	perf_lost(c, 2000, &ann, 1);
	add_copy(c, event, 3000, "leaf", 24);
	add_copy(c, event, 3000, "leaf", 16);
	expect_stacks(
		c,
		"[truncated];[unknown] 1\n[truncated];bare 1\n[truncated];work;leaf 1\n_start;work;leaf 2\n");
}

TEST(chains, lbr_takes_the_place_of_frame_pointers)
{
	int event =
		add_event(c, (struct perf_event_attr){
				     .sample_type = PERF_SAMPLE_BRANCH_STACK,
				     .branch_sample_type =
					     PERF_SAMPLE_BRANCH_USER |
					     PERF_SAMPLE_BRANCH_CALL_STACK });

	compiled_load(c, &ann);
	perf_sample_with(c, event, 1000, &ann, 3, PERF_CONTEXT_USER,
			 compiled_address("label"), 0xbad, 1,
			 compiled_address("_start"), compiled_address("outer"),
			 0);
	expect_stacks(c, "_start;outer;inner_[i] 1\n");
}

TEST(chains, deferred_part_is_joined_or_missed)
{
	int event = add_event(c, (struct perf_event_attr){});
	GByteArray *body = g_byte_array_new();

	compiled_load(c, &ann);
	perf_sample_with(c, event, 1000, &ann, 2, DEFERRED_MARK, 7);
	perf_sample_with(c, event, 1100, &ann, 2, DEFERRED_MARK, 8);
	put64(body, 7);
	put64(body, 2);
	put64(body, compiled_address("label"));
	put64(body, compiled_address("_start") + 1);
	perf_add(c, RECORD_DEFERRED, 0, 1200, &ann, body);
	expect_stacks(c, "[truncated];[unknown] 1\n_start;outer;inner_[i] 1\n");
}

TEST(chains, kernel_never_calls_the_users_sample)
{
	int event = add_event(c, (struct perf_event_attr){});

	compiled_load(c, &ann);
	perf_sample_with(c, event, 1000, &ann, 5, PERF_CONTEXT_KERNEL,
			 kernel_address(FINISH), PERF_CONTEXT_USER, USER_PC,
			 compiled_address("_start") + 1);
	expect_stacks(c, "_start;[unknown] 1\n");
}

TEST(chains, chain_at_the_kernels_limit_is_truncated)
{
	int event =
		add_event(c, (struct perf_event_attr){ .sample_max_stack = 2 });

	compiled_load(c, &ann);
	perf_sample_with(c, event, 1000, &ann, 2, PERF_CONTEXT_USER, USER_PC);
	perf_sample_with(c, event, 1100, &ann, 3, PERF_CONTEXT_USER, USER_PC,
			 compiled_address("_start") + 1);
	capture_save(c);
	run_ok(SCRIPT "capture --symfs root --fields stack");
	expect_output("stack\n[unknown]\n\"[truncated];_start;[unknown]\"\n");
}

#ifdef TMK_HAVE_LIBIPT
TEST(chains, traced_instructions_have_their_inlined_functions)
{
	c->unit = &pt_unit;
	c->trace_attr.exclude_kernel = true;
	compiled_load(c, &ann);
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
	pt_enable(c, compiled_address("_start"));
	pt_disable(c);
	pt_time(c, 9000);
	mark_stop(c, 10000, &ann);
	expect_stacks(c,
		      "_start 1\n_start;outer 1\n_start;outer;inner_[i] 2\n");
	run_ok(SCRIPT "capture --symfs root --fields instructions,stack");
	expect_rows("1,_start", "3,\"_start;outer;inner_[i]\"");
}
#endif
