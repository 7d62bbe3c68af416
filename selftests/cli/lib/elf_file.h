/* SPDX-License-Identifier: GPL-2.0-only */
/* Small arm64 ELF files: functions of one size, a build id, and no real code. */
#ifndef CLI_ELF_FILE_H
#define CLI_ELF_FILE_H

#include "selftests/encode/bytes.h"

#define FUNCTION_SIZE 0x100
#define BUILD_ID_SIZE 20

/* The file is mapped at @base, and its first function is at ELF_TEXT in it. */
#define ELF_TEXT 0x1000

/* @functions ends with NULL. */
void elf_save(const char *path, uint64_t base, const char *const *functions,
	      const char *build_id);

#endif /* CLI_ELF_FILE_H */
