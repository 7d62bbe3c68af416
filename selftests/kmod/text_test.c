// SPDX-License-Identifier: GPL-2.0-only
/* TMK_CMD_GET_TEXT, while code comes and goes. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "kselftest_harness.h"
#include "ranges.h"

#define SECONDS 240
#define LOADS 10

static bool has(const struct text *text, __u64 address)
{
	return covers(text, address, address + 1);
}

static __u64 section_address(const char *module, const char *section)
{
	char path[128], line[32] = "";
	FILE *file;

	snprintf(path, sizeof(path), "/sys/module/%s/sections/%s", module,
		 section);
	file = fopen(path, "r");
	if (!file)
		return 0;
	if (!fgets(line, sizeof(line), file))
		line[0] = 0;
	fclose(file);
	return strtoull(line, NULL, 16);
}

FIXTURE(text)
{
	struct text now;
	__u64 code, data; /* of tidemark.ko */
};

FIXTURE_SETUP(text)
{
	if (access(DEVICE, W_OK) || !getenv("TMK_EMPTY_MODULE"))
		SKIP(return, NO_MODULE ", and TMK_EMPTY_MODULE");
	/* With LTO, each function has a section of its own and .text is empty. */
	self->code = section_address("tidemark", ".text") ?:
			     section_address("tidemark", ".exit.text");
	self->data = section_address("tidemark", ".data");
	ASSERT_TRUE(self->code && self->data);
	ASSERT_EQ(0, pin_to(0));
}

FIXTURE_TEARDOWN(text)
{
	unload_module("tidemark_empty");
}

TEST_F_TIMEOUT(text, has_the_code_of_modules_and_not_their_data, SECONDS)
{
	__u64 code;

	ASSERT_EQ(0, load_module("TMK_EMPTY_MODULE", ""));
	code = section_address("tidemark_empty", ".exit.text");
	ASSERT_EQ(0, read_text(&self->now));
	EXPECT_TRUE(has(&self->now, code));
	EXPECT_TRUE(has(&self->now, self->code));
	EXPECT_FALSE(has(&self->now, self->data));
}

/* The filter is compiled, and freed when its process ends. */
static int install_filter(void)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_fprog program = { 1, &allow };

	/* EINVAL: the small x86-64 kernels have no seccomp. */
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) &&
	       errno != EINVAL;
}

static int load_and_unload(void)
{
	for (int i = 0; i < LOADS; i++)
		if (load_module("TMK_EMPTY_MODULE", "") ||
		    in_child(install_filter) || unload_module("tidemark_empty"))
			return 1;
	return 0;
}

TEST_F_TIMEOUT(text, keeps_lasting_code_while_other_code_comes_and_goes,
	       SECONDS)
{
	pid_t child = spawn_on(1, load_and_unload);
	int status, wrong = 0;

	do
		wrong += read_text(&self->now) || !has(&self->now, self->code);
	while (!waitpid(child, &status, WNOHANG));
	EXPECT_EQ(0, status);
	EXPECT_EQ(0, wrong);
}

TEST_HARNESS_MAIN
