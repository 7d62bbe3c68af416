// SPDX-License-Identifier: GPL-2.0-only
#include "pt_program.h"

#ifdef TMK_HAVE_LIBIPT

#include <elf.h>

#include "elf_file.h"
#include "kernel.h"
#include "perf_records.h"
#include "pt.h"

#define PROGRAM_BASE 0x400000
#define PROGRAM_SIZE 0x2000
#define PROGRAM_BUILD_ID "a program with code."

#define NOP "\x90"
#define RET "\xc3"
#define TRAP "\xcc"
#define SYSCALL "\x0f\x05"
#define SYSRET "\x48\x0f\x07"
#define IRET "\x48\xcf"
#define CALL_RAX "\xff\xd0"
#define PTWRITE "\xf3\x0f\xae\xe0"
#define XBEGIN "\xc7\xf8\x04\x00\x00\x00"
#define XEND "\x0f\x01\xd5"
#define STORE_CURRENT "\x65\x48\x89\x04\x25\x00\x10\x00\x00"
/* These take their distance after them. */
#define CALL "\xe8"
#define JMP "\xeb"
#define JNZ "\x75"

#define FUNCTION(name, code)                 \
	{                                    \
		name, code, sizeof(code) - 1 \
	}

struct function {
	const char *name;
	const char *code;
	size_t size;
};

static const struct function program[] = {
	FUNCTION("main", NOP NOP CALL "\xf9\x00\x00\x00" JNZ "\xf7" SYSCALL),
	FUNCTION("work", NOP NOP NOP RET),
	FUNCTION("dispatch", JNZ "\x00" CALL_RAX JNZ "\x00" SYSCALL),
	FUNCTION("thunk", CALL "\x01\x00\x00\x00" TRAP RET),
	FUNCTION("find_self", CALL "\x00\x00\x00\x00" RET),
	FUNCTION("spin", NOP JMP "\xfd"),
	FUNCTION("log", NOP PTWRITE JMP "\xf9"),
	FUNCTION("atomic", XBEGIN NOP XEND SYSCALL),
	/* Three increments in 32-bit mode, and three prefixes in 64-bit mode. */
	FUNCTION("legacy", "\x40\x40\x40" NOP SYSCALL),
	FUNCTION("call_out", NOP CALL "\x00\x00\x10\x00" SYSCALL),
	/* It has no end, and runs on into the next. */
	FUNCTION("slide", ""),
	FUNCTION("landing", SYSCALL),
};

static const struct function kernel[] = {
	FUNCTION("vfs_read", LONG_NOP SYSRET),
	FUNCTION("nmi_handler", NOP IRET),
	FUNCTION("schedule", NOP CALL "\xfa\xf5\xff\xff" SYSRET),
	FUNCTION("__switch_to", NOP NOP STORE_CURRENT NOP RET),
};

uint64_t program_address(const char *function)
{
	for (size_t i = 0; i < G_N_ELEMENTS(program); i++)
		if (!strcmp(program[i].name, function))
			return PROGRAM_BASE + ELF_TEXT + i * FUNCTION_SIZE;
	g_error("the program has no %s", function);
}

static void overwrite(const char *path, size_t offset, const void *data,
		      size_t size)
{
	g_autofree char *file = NULL;
	size_t file_size;

	if (!g_file_get_contents(path, &file, &file_size, NULL))
		g_error("cannot read %s", path);
	memcpy(file + offset, data, size);
	save_data(path, file, file_size);
}

void program_patch(const char *path, uint64_t offset, const char *code,
		   size_t size)
{
	overwrite(path, ELF_TEXT + offset, code, size);
}

static void put_function(const char *path, uint64_t offset,
			 const struct function *function)
{
	const uint8_t machine[] = { EM_X86_64, 0 };
	char code[FUNCTION_SIZE];

	memset(code, *NOP, sizeof(code));
	memcpy(code, function->code, function->size);
	program_patch(path, offset, code, sizeof(code));
	overwrite(path, offsetof(Elf64_Ehdr, e_machine), machine,
		  sizeof(machine));
}

static void save_program(const char *path)
{
	const char *names[G_N_ELEMENTS(program) + 1] = {};

	for (size_t i = 0; i < G_N_ELEMENTS(program); i++)
		names[i] = program[i].name;
	elf_save(path, PROGRAM_BASE, names, PROGRAM_BUILD_ID);
	for (size_t i = 0; i < G_N_ELEMENTS(program); i++)
		put_function(path, i * FUNCTION_SIZE, &program[i]);
}

static void save_kernel(const char *path)
{
	kernel_save_vmlinux(path, 0, KERNEL_BUILD_ID);
	for (size_t i = 0; i < G_N_ELEMENTS(kernel); i++)
		put_function(path,
			     kernel_address(kernel[i].name) -
				     kernel_address("_text"),
			     &kernel[i]);
}

void program_load(struct capture *c, const struct unit *unit)
{
	const struct task *tasks[] = { &ann, &bob, &cyd };

	c->unit = unit;
	save_program("program");
	save_kernel("capture/kcore");
	kernel_describe(c);
	for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++)
		perf_mmap(c, tasks[i], PROGRAM_BASE, PROGRAM_SIZE, "/program");
}

void program_laps(struct capture *c, unsigned int laps)
{
	while (laps--)
		pt_bits(c, "11");
}

void program_turn(struct capture *c, unsigned int laps)
{
	program_laps(c, laps - 1);
	pt_bits(c, "10");
}

void program_switch(struct capture *c)
{
	pt_branch(c, kernel_address("schedule"));
	pt_bits(c, "1");
	pt_branch(c, program_address("main"));
}

#endif
