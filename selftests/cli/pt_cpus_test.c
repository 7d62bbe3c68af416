// SPDX-License-Identifier: GPL-2.0-only
/* The instructions, packets and errata of particular Intel CPUs. */
#include "lib/pt_program.h"
#include "test.h"

#ifdef TMK_HAVE_LIBIPT

#define RUNS SCRIPT DECODE_OPTIONS "-F symbol,instructions"
#define SYSCALL "\x0f\x05"
#define BROADWELL 61
#define SKYLAKE 94
#define GOLDMONT 92
#define ICE_LAKE_SERVER 106

#define set_main(code) program_patch("program", 0, code, sizeof(code) - 1)
#define put_bytes(c, bytes) put(capture_trace(c), bytes, sizeof(bytes) - 1)

static void begin_with(struct capture *c, const struct unit *unit, int model)
{
	g_autofree char *cpuid = g_strdup_printf("GenuineIntel,6,%d,0", model);

	perf_set_feature(c, FEATURE_CPUID, cpuid);
	program_load(c, unit);
	mark_start(c, 100, &ann);
	pt_sync(c, 1000);
	pt_enable(c, program_address("main"));
}

static void begin(struct capture *c, int model)
{
	begin_with(c, &pt_unit, model);
}

static void decode(struct capture *c, const char *options)
{
	pt_disable(c);
	pt_time(c, 9000);
	mark_stop(c, 10000, &ann);
	capture_save(c);
	run_ok(RUNS " %s", options);
}

/* Their operands are full of bytes that would be a branch. */
TEST(pt_cpus, instructions_that_are_newer_than_zydis)
{
	begin(c, SKYLAKE);
	set_main(
		"\xd5\x58\x89\xc3" /* mov %r16, %r19 */
		"\xd5\xd8\xaf\xc3" /* imul %r19, %r16 */
		"\xd5\x18\xb8\xc3\xc3\xc3\xc3\xc3\xc3\xc3\xc3" /* movabs $..., %r16 */
		"\x62\xf4\xfc\x18\x81\xc3\xc3\xc3\xc3\xc3" /* add $..., %rbx, %rax */
		"\x62\xf4\x7c\x18\xff\xf3" /* push2 %rbx, %rax */
		"\xc4\xe2\x79\xe0\x43\xc3" /* cmpoxadd */
		"\x0f\x01\xc6" /* wrmsrns */
		SYSCALL);
	decode(c, "--strict");
	expect_rows("main,8");
}

TEST(pt_cpus, jmpabs_and_fred_returns_are_indirect)
{
	begin(c, SKYLAKE);
	set_main("\xd5\x00\xa1\0\0\0\0\0\0\0\0\xcc"
		 "\xf3\x0f\x01\xca"
		 "\xf2\x0f\x01\xca");
	pt_branch(c, program_address("main") + 16);
	pt_branch(c, program_address("main") + 12);
	pt_branch(c, program_address("landing"));
	decode(c, "--strict");
	expect_rows("main,2", "main,1", "landing,1");
}

TEST(pt_cpus, unknown_instruction_is_a_gap_up_to_the_next_address)
{
	begin(c, SKYLAKE);
	set_main("\x90\x0f\x04");
	pt_branch(c, program_address("landing"));
	decode(c, "");
	expect_rows("main,1", "landing,1");
	expect_message("no known instruction");
}

TEST(pt_cpus, trigger_with_a_count_and_pebs_records)
{
	begin(c, SKYLAKE);
	set_main(SYSCALL);
	put_bytes(c, "\xd9\x40\x01\x06\x06");
	put_bytes(c, "\x02\x63\x84"
		     "\x04\x06\x06\x06\x06"
		     "\x02\x33");
	decode(c, "--strict");
	expect_rows("main,1");
	expect_message("note: 1 PEBS records");
}

static void put_filter_info(const struct capture *c, GByteArray *to)
{
	static const char filter[] = "filter 0x1000/0x100@/program";

	pt_cycles_unit.put_info(c, to);
	put64(to, 0); /* the highest ratio without turbo */
	put64(to, strlen(filter));
	put_string(to, filter);
}

TEST(pt_cpus, skl014_call_out_of_a_filter_has_no_target)
{
	static struct unit unit;

	unit = pt_unit;
	unit.put_info = put_filter_info;
	begin_with(c, &unit, SKYLAKE);
	decode(c, "--strict");
	expect_rows("main,3");
}

static void abort_off_the_path(struct capture *c, int model)
{
	begin(c, model);
	pt_bits(c, "10");
	pt_transaction(c, false, true);
	pt_at(c, program_address("main"));
	pt_branch(c, program_address("landing"));
}

TEST(pt_cpus, bdm64_branch_before_an_abort_is_false)
{
	abort_off_the_path(c, BROADWELL);
	decode(c, "--strict");
	expect_rows("main,3", "work,4", "main,1", "landing,1");
}

TEST(pt_cpus, erratum_of_another_model_is_damage)
{
	abort_off_the_path(c, SKYLAKE);
	decode(c, "");
	expect_message("does not match the code");
}

TEST(pt_cpus, apl12_overflow_has_a_fup_while_tracing_is_off)
{
	begin(c, GOLDMONT);
	pt_overflow(c, 2000, program_address("work"));
	pt_enable(c, program_address("landing"));
	decode(c, "");
	expect_rows("landing,1");
	expect_no_message("does not match");
}

TEST(pt_cpus, skd007_overflow_cuts_a_cycle_count_short)
{
	begin(c, SKYLAKE);
	put_bytes(c, "\xf7\x02\xf3");
	pt_at(c, program_address("landing"));
	decode(c, "");
	expect_rows("landing,1");
	expect_message("1 PT overflows");
}

TEST(pt_cpus, skd022_vm_entry_has_a_fup)
{
	begin(c, SKYLAKE);
	set_main("\x90\x0f\x01\xc2");
	pt_at(c, program_address("main") + 1);
	decode(c, "--strict");
	expect_rows("main,2");
}

TEST(pt_cpus, skz84_alignment_packet_is_a_byte_too_long)
{
	begin(c, ICE_LAKE_SERVER);
	set_main(SYSCALL);
	put_bytes(c, "\x02\x73\x01\x01\x01\x01\x00\x06");
	decode(c, "--strict");
	expect_rows("main,1");
}

#endif
