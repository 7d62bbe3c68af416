/* SPDX-License-Identifier: GPL-2.0-only */
/* All that a test needs. It gets an empty capture and an empty directory. */
#ifndef CLI_TEST_H
#define CLI_TEST_H

#include "lib/elf_file.h"
#include "lib/kernel.h"
#include "lib/markers.h"
#include "lib/owners.h"
#include "lib/perf_file.h"
#include "lib/perf_records.h"
#include "lib/pt.h"
#include "lib/run.h"
#include "lib/spe.h"

#define SCRIPT "tidemark script --format csv "
#define REPORT "tidemark report --format csv "
#define FINISH "finish_task_switch.isra.0"

void test_register(const char *path, void (*function)(struct capture *c));

#define TEST(group, name)                                                   \
	static void group##_##name(struct capture *c);                      \
	static void __attribute__((constructor)) add_##group##_##name(void) \
	{                                                                   \
		test_register("/" #group "/" #name, group##_##name);        \
	}                                                                   \
	static void group##_##name(struct capture *c)

#endif /* CLI_TEST_H */
