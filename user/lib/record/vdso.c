// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <sys/auxv.h>

#include "capture/layout.h"
#include "record/directory.h"
#include "record/kernel.h"

int tmk_kernel_vdso_save(int dir, struct tmk_error *err)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!image)
		return 0;
	/* The kernel maps the whole file, which ends with its section table. */
	return tmk_directory_save(dir, TMK_FILE_VDSO, image,
				  image->e_shoff + (size_t)image->e_shnum *
							   image->e_shentsize,
				  err);
}
