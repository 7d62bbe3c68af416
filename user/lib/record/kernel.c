// SPDX-License-Identifier: GPL-2.0-only
#include "record/kernel.h"

#include "capture/layout.h"
#include "record/directory.h"
#include "symbols/elf_file.h"

static int save_vdso(int dir, struct tmk_error *err)
{
	size_t size;
	const void *image = tmk_vdso_image(&size);

	return image ? tmk_directory_save(dir, TMK_FILE_VDSO, image, size,
					  err) :
		       0;
}

#define NO_SYMBOLS "%s: kernel code will have no names"
#define NO_TEXT \
	"%s: without the kernel's code, more samples near a switch will be ambiguous"

void tmk_kernel_read(struct tmk_kernel_copy *copy,
		     const struct tmk_record_options *options)
{
	struct tmk_error err;

	if (tmk_kernel_read_symbols(copy, &err))
		options->warn(NO_SYMBOLS, err.message);
	else if (options->kernel_text && tmk_kernel_read_text(copy, &err))
		options->warn(NO_TEXT, err.message);
}

void tmk_kernel_save(const struct tmk_kernel_copy *copy,
		     const struct tmk_record_options *options, int dir)
{
	struct tmk_error err;

	if (copy->kallsyms &&
	    tmk_directory_save(dir, TMK_FILE_KALLSYMS, copy->kallsyms,
			       strlen(copy->kallsyms), &err))
		options->warn(NO_SYMBOLS, err.message);
	else if (copy->segments && tmk_kernel_save_text(copy, dir, &err))
		options->warn(NO_TEXT, err.message);
	if (options->kernel_text && save_vdso(dir, &err))
		options->warn("%s: PT and ETM cannot be followed through it",
			      err.message);
}
