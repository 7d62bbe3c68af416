// SPDX-License-Identifier: GPL-2.0-only
/* shift_markers FILE COUNTS: moves the switches of a marker file later, in place. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "uapi/tidemark.h"
#include "user/lib/capture/layout.h"

static void shift(char *at, const char *end, __u64 counts)
{
	for (; at < end; at += ((struct tmk_record_header *)at)->size) {
		struct tmk_record_switch *record = (void *)at;

		/* Every record has a stamp there, and a switch has two. */
		record->begin += record->header.type == TMK_RECORD_PAD ? 0 :
									 counts;
		if (record->header.type == TMK_RECORD_SWITCH)
			record->end += counts;
	}
}

int main(int argc, char **argv)
{
	int fd = argc == 3 ? open(argv[1], O_RDWR) : -1;
	off_t size = lseek(fd, 0, SEEK_END);
	char *file =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct tmk_block_header *block;

	if (file == MAP_FAILED)
		err(1, "usage: shift_markers FILE COUNTS");
	for (char *at = file + sizeof(struct tmk_markers_header);
	     at < file + size; at += block->size) {
		block = (void *)at;
		at += sizeof(*block);
		if (block->type == TMK_BLOCK_RECORDS)
			shift(at, at + block->size,
			      strtoull(argv[2], NULL, 10));
	}
	return 0;
}
