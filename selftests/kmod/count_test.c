// SPDX-License-Identifier: GPL-2.0-only
/* tidemark record, with its default ring, against the scheduler's own count. */
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "storm.h"
#include "tally.h"
#include "user/lib/capture/layout.h"

#define SWITCHES 1000000ULL
#define CAPTURE "/tmp/tidemark-selftest"
#define MARKERS CAPTURE "/" TMK_FILE_MARKERS

FIXTURE(count)
{
	struct storm storm;
};

FIXTURE_SETUP(count)
{
	if (access(DEVICE, W_OK))
		SKIP(return, NO_MODULE);
}

FIXTURE_TEARDOWN(count)
{
	storm_stop(&self->storm);
	unlink(MARKERS);
	unlink(CAPTURE "/" TMK_FILE_KALLSYMS);
	unlink(CAPTURE "/" TMK_FILE_VDSO);
	rmdir(CAPTURE);
}

/* Returns once the recording runs. It ends when @input is closed. */
static pid_t start_recorder(int *input)
{
	int in[2], out[2];
	char byte = 0;
	pid_t child;

	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC))
		return -1;
	child = fork();
	if (!child) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		execlp("tidemark", "tidemark", "record", "--markers-only",
		       "--no-kernel-text", "-o", CAPTURE, "cat", NULL);
		_exit(1);
	}
	close(out[1]);
	*input = in[1];
	if (write(in[1], &byte, 1) != 1 || read(out[0], &byte, 1) != 1)
		return -1;
	return child;
}

static void add_block(struct span *span, const char *at, const char *end)
{
	const union record *record;

	for (; at < end; at += record->header.size) {
		record = (const void *)at;
		span_add(span, record);
	}
}

static int add_markers(struct span *span)
{
	const struct tmk_markers_header *header;
	const struct tmk_block_header *block;
	int fd = open(MARKERS, O_RDONLY);
	const char *at, *end;
	struct stat st;

	if (fd < 0 || fstat(fd, &st))
		return -errno;
	header = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (header == MAP_FAILED)
		return -errno;
	at = (const char *)header;
	end = at + st.st_size;
	for (at += header->size; at < end; at += block->size) {
		block = (const void *)at;
		at += sizeof(*block);
		if (block->type == TMK_BLOCK_RECORDS)
			add_block(span, at, at + block->size);
	}
	return 0;
}

TEST_F_TIMEOUT(count, has_a_marker_for_each_of_a_million_switches, 1500)
{
	__u64 counts[TMK_A_CPU_MAX + 1], switches;
	int input = -1, status;
	pid_t recorder = start_recorder(&input);
	struct span span = {};

	ASSERT_GT(recorder, 0);
	ASSERT_EQ(0, take_checkpoint(&span.from));
	ASSERT_EQ(0, storm_start(&self->storm));
	while (kernel_switches() - span.from.switches < SWITCHES)
		sleep(1);
	storm_stop(&self->storm);
	ASSERT_EQ(0, take_checkpoint(&span.to));
	close(input);
	ASSERT_EQ(recorder, waitpid(recorder, &status, 0));
	ASSERT_EQ(0, status);

	ASSERT_EQ(0, add_markers(&span));
	ASSERT_EQ(0, query_counts(counts));
	switches = span.to.switches - span.from.switches;
	TH_LOG("%llu switches, %llu markers, %llu lost", switches, span.written,
	       span.lost);
	EXPECT_EQ(switches, span.written + span.lost);
	EXPECT_EQ(0ULL, counts[TMK_A_CPU_LOST_SWITCHES]);
	EXPECT_EQ(0ULL, counts[TMK_A_CPU_LOST_OTHERS]);
}

TEST_HARNESS_MAIN
