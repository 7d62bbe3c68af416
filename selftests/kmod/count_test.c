// SPDX-License-Identifier: GPL-2.0-only
/* tidemark record against the scheduler's own count of switches. */
#include <signal.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "storm.h"
#include "tally.h"
#include "user/lib/capture/layout.h"

#define CAPTURE "/tmp/tidemark-selftest"
#define MARKERS CAPTURE "/" TMK_FILE_MARKERS

FIXTURE(count)
{
	struct storm storm;
};

FIXTURE_VARIANT(count)
{
	const char *way;
	const char *ring_size;
	__u64 switches;
	bool stalls; /* the recorder is stopped meanwhile, so that its rings fill */
};

/* clang-format off */
FIXTURE_VARIANT_ADD(count, module) { "module", "2M", 1000000, false };
FIXTURE_VARIANT_ADD(count, bpf) { "bpf", "2M", 50000, false };
FIXTURE_VARIANT_ADD(count, bpf_stalled) { "bpf", "64K", 10000, true };
/* clang-format on */

FIXTURE_SETUP(count)
{
	if (!strcmp(variant->way, "module") && access(DEVICE, W_OK))
		SKIP(return, NO_MODULE);
	/* Only the root of the initial user namespace may read this. */
	if (access("/proc/kpageflags", R_OK))
		SKIP(return, "needs root, outside any container");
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
static pid_t start_recorder(const char *way, const char *ring_size, int *input)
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
		       "--markers", way, "--ring-size", ring_size,
		       "--no-kernel-text", "-o", CAPTURE, "cat", NULL);
		_exit(1);
	}
	close(out[1]);
	*input = in[1];
	if (write(in[1], &byte, 1) != 1 || read(out[0], &byte, 1) != 1)
		return -1;
	return child;
}

static __u64 lost_to_full_ring;

static void add_block(struct span *span, const char *at, const char *end)
{
	const union record *record;

	for (; at < end; at += record->header.size) {
		record = (const void *)at;
		span_add(span, record);
		if (record->header.type == TMK_RECORD_LOST &&
		    record->header.flags & TMK_LOST_FULL)
			lost_to_full_ring +=
				record->lost.switches + record->lost.others;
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

TEST_F_TIMEOUT(count, has_each_switch_as_a_marker_or_a_loss, 1500)
{
	int input = -1, status;
	pid_t recorder =
		start_recorder(variant->way, variant->ring_size, &input);
	struct span span = {};
	__u64 switches;

	ASSERT_GT(recorder, 0);
	ASSERT_EQ(0, take_checkpoint(&span.from));
	kill(recorder, variant->stalls ? SIGSTOP : SIGCONT);
	ASSERT_EQ(0, storm_start(&self->storm));
	while (kernel_switches() - span.from.switches < variant->switches)
		sleep(1);
	storm_stop(&self->storm);
	/* A loss is told by the next record, once the recorder has made room. */
	kill(recorder, SIGCONT);
	sleep(2);
	ASSERT_EQ(0, take_checkpoint(&span.to));
	close(input);
	ASSERT_EQ(recorder, waitpid(recorder, &status, 0));
	ASSERT_EQ(0, status);

	ASSERT_EQ(0, add_markers(&span));
	switches = span.to.switches - span.from.switches;
	TH_LOG("%llu switches, %llu markers, %llu lost", switches, span.written,
	       span.lost);
	EXPECT_EQ(switches, span.written + span.lost);
	EXPECT_EQ(variant->stalls, lost_to_full_ring > 0);
}

TEST_HARNESS_MAIN
