// SPDX-License-Identifier: GPL-2.0-only
#include "kernel.h"

#include <inttypes.h>

#include "elf_file.h"
#include "perf_file.h"
#include "perf_records.h"
#include "run.h"

#define KERNEL_TEXT 0xffff800080010000
#define MODULE_TEXT 0xffff80007a000000

static const char *const functions[] = {
	"_text",
	"_stext",
	"ret_from_fork",
	"cpu_switch_to",
	"fpsimd_thread_switch",
	"__switch_to",
	"ftrace_caller",
	"finish_task_switch.isra.0",
	"schedule_tail",
	"__perf_event_task_sched_out",
	"__perf_event_task_sched_in",
	"vfs_read",
	"_raw_spin_lock",
	"nmi_handler",
	"__schedule",
	"schedule",
	"_etext",
	"_edata",
	"_end",
	NULL,
};

static const char *const module_functions[] = {
	"tmk_probe",
	"tmk_hook",
	"cleanup_module",
	NULL,
};

static uint64_t find(const char *const *names, uint64_t address,
		     const char *function)
{
	for (; *names; names++, address += FUNCTION_SIZE)
		if (!strcmp(*names, function))
			return address;
	return 0;
}

uint64_t kernel_address(const char *function)
{
	uint64_t address = find(functions, KERNEL_TEXT, function);

	if (!address)
		address = find(module_functions, MODULE_TEXT, function);
	if (!address)
		g_error("the kernel has no %s", function);
	return address;
}

uint64_t kernel_pc(const char *function)
{
	return kernel_address(function) + 0x10;
}

void kernel_describe(struct capture *c)
{
	perf_mmap_kernel(c, KERNEL_TEXT,
			 kernel_address("_etext") - KERNEL_TEXT);
	perf_add_build_id(c, "[kernel.kallsyms]", KERNEL_BUILD_ID);
}

static void list(GString *to, const char *const *names, uint64_t address,
		 const char *suffix)
{
	for (; *names; names++, address += FUNCTION_SIZE)
		g_string_append_printf(to, "%016" PRIx64 " T %s%s\n", address,
				       *names, suffix);
}

void kernel_save_kallsyms(const char *path, uint64_t shift)
{
	g_autoptr(GString) text = g_string_new(NULL);

	list(text, functions, KERNEL_TEXT + shift, "");
	list(text, module_functions, MODULE_TEXT + shift, "\t[tidemark]");
	save_data(path, text->str, text->len);
}

void kernel_save_vmlinux(const char *path, uint64_t shift, const char *build_id)
{
	elf_save(path, KERNEL_TEXT + shift - ELF_TEXT, functions, build_id);
}

void kernel_move_to_cache(void)
{
	run_ok("cache=.debug/[kernel.kallsyms]/$(printf '%s' | od -An -tx1 | tr -d ' \\n') && mkdir -p $cache && mv capture/kallsyms $cache",
	       KERNEL_BUILD_ID);
}
