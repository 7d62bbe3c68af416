// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "compiled.h"
#include "perf_records.h"
#include "run.h"

static const char source[] =
	"long table[64] __attribute__((aligned(64))) = { 1 };\n"
	"long zeros[4096] __attribute__((aligned(64)));\n"
	"static inline __attribute__((always_inline)) void inner(void)\n"
	"{\n"
	"	asm volatile(\"nop; label: nop\");\n" /* line 5 */
	"}\n"
	"__attribute__((noinline)) void outer(void)\n"
	"{\n"
	"	inner();\n" /* line 9 */
	"}\n"
	"void _start(void) { outer(); }\n";

void compiled_load(struct capture *c, const struct task *task)
{
	g_file_set_contents("prog.c", source, -1, NULL);
	run_ok("mkdir -p root && cc -g -O1 -nostdlib -static-pie -Wl,--build-id,-z,noseparate-code -o root/prog prog.c");
	perf_comm(c, task);
	perf_mmap(c, task, COMPILED_BASE, 0x1000, "/prog");
}

uint64_t compiled_address(const char *name)
{
	run_ok("nm root/prog | grep -w %s", name);
	return COMPILED_BASE + g_ascii_strtoull(last.out, NULL, 16);
}
