// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "tools/markers.h"
#include "uapi/tidemark.h"
#include "user/lib/capture/layout.h"

/* The input is a copy of ours, in which all is aligned to 8 bytes. */
static void *take(struct input *input, size_t size)
{
	return (void *)input_take(input, size).at;
}

static int nr_stamps(const struct tmk_record_header *header)
{
	switch (header->type) {
	case TMK_RECORD_PAD:
		return 0;
	case TMK_RECORD_SWITCH:
	case TMK_RECORD_LOST:
		return 2;
	case TMK_RECORD_START ... TMK_RECORD_SLEEP:
		return 1;
	default:
		errx(1, "cannot restamp marker records of type %u",
		     header->type);
	}
}

static void restamp(struct input *from, int count, const struct clock *clock)
{
	while (count--) {
		uint64_t *stamp = take(from, sizeof(*stamp));

		*stamp = clock_counter(clock, *stamp);
	}
}

/* Every record has its stamps straight after its header. */
static void restamp_records(struct input block, const struct clock *clock)
{
	while (block.left) {
		struct tmk_record_header *header =
			take(&block, sizeof(*header));
		struct input body =
			input_take(&block, header->size - sizeof(*header));

		restamp(&body, nr_stamps(header), clock);
	}
}

static void restamp_waits(struct input block, const struct clock *clock)
{
	struct tmk_block_waits *head = take(&block, sizeof(*head));

	if (block.left) {
		head->begin = clock_counter(clock, head->begin);
		head->end = clock_counter(clock, head->end);
	}
	while (block.left) {
		struct tmk_wait_header *header = take(&block, sizeof(*header));
		struct input body =
			input_take(&block, header->size - sizeof(*header));

		if (header->type != TMK_WAITS_STACK)
			restamp(&body, header->type == TMK_WAITS_SAMPLE ? 1 : 2,
				clock);
	}
}

static void restamp_info(struct input block, const struct clock *clock)
{
	struct tmk_block_info *info = take(&block, sizeof(*info));

	/* Without the module, the recorder measures the rate of x86's counter. */
	if (!G_APPROX_VALUE(info->counter_hz, GUEST_HZ, GUEST_HZ / 1000))
		errx(1, "the guest's counter does not run at 1 GHz");
	info->counter_hz = GUEST_HZ / clock->tick;
	info->counter_step = clock->step;
	if (info->stamp_error)
		info->stamp_error =
			clock_longest_span(clock, info->stamp_error);
}

static void restamp_block(uint16_t type, struct input block,
			  const struct clock *clock)
{
	G_STATIC_ASSERT(sizeof(struct conversion) ==
			offsetof(struct tmk_block_clock, has_clockid));

	switch (type) {
	case TMK_BLOCK_INFO:
		restamp_info(block, clock);
		break;
	case TMK_BLOCK_CLOCK:
		clock_convert(clock, take(&block, sizeof(struct conversion)));
		break;
	case TMK_BLOCK_RECORDS:
	case TMK_BLOCK_TASKS:
		restamp_records(block, clock);
		break;
	case TMK_BLOCK_TEXT:
	case TMK_BLOCK_SYMBOLS:
	case TMK_BLOCK_MAPPING:
		restamp(&block, type == TMK_BLOCK_TEXT ? 2 : 1, clock);
		break;
	case TMK_BLOCK_WAITS:
	case TMK_BLOCK_THROTTLES:
		restamp_waits(block, clock);
		break;
	case TMK_BLOCK_CGROUP:
	case TMK_BLOCK_END:
		break;
	default:
		errx(1, "cannot restamp marker blocks of type %u", type);
	}
}

void markers_restamp(const char *path, const struct clock *clock,
		     const char *dir)
{
	struct input input = input_open(path);
	GByteArray *copy = g_byte_array_new();
	struct tmk_markers_header *header;

	input.at = g_byte_array_append(copy, input.at, input.left)->data;
	header = take(&input, sizeof(*header));
	if (memcmp(header->magic, TMK_MARKERS_MAGIC, sizeof(header->magic)) !=
	    0)
		errx(1, "%s is not a marker file", path);
	input_take(&input, header->size - sizeof(*header));

	while (input.left) {
		struct tmk_block_header *block = take(&input, sizeof(*block));

		restamp_block(block->type, input_take(&input, block->size),
			      clock);
	}
	write_file(dir, TMK_FILE_MARKERS, copy->data, copy->len);
	g_byte_array_unref(copy);
}
