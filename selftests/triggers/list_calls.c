// SPDX-License-Identifier: GPL-2.0-only
/* list_calls MARKERS: prints "TRIGGER CALLS SLOW LOST" for each timed trigger. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "user/lib/capture/layout.h"

static void list(const char *body, size_t size, double counts_per_ns)
{
	const struct tmk_block_calls *head = (const void *)body;
	size_t calls = 0, slow = 0;

	for (size_t at = sizeof(*head) + head->text_size; at < size;
	     at += head->record_size) {
		const struct tmk_call_record *call = (const void *)(body + at);

		calls++;
		slow += (double)(call->end - call->begin) >=
			(double)head->limit_ns * counts_per_ns;
	}
	printf("%s %zu %zu %llu\n", body + sizeof(*head), calls, slow,
	       head->lost);
}

int main(int argc, char **argv)
{
	FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
	struct tmk_markers_header header;
	struct tmk_block_header block;
	double counts_per_ns = 0;

	if (!file || !fread(&header, sizeof(header), 1, file))
		err(1, "cannot read the markers");
	while (fread(&block, sizeof(block), 1, file)) {
		void *body = malloc(block.size);

		if (fread(body, 1, block.size, file) != block.size)
			errx(1, "the markers are cut short");
		if (block.type == TMK_BLOCK_INFO)
			counts_per_ns = (double)((struct tmk_block_info *)body)
						->counter_hz /
					1e9;
		if (block.type == TMK_BLOCK_CALLS)
			list(body, block.size, counts_per_ns);
		free(body);
	}
	return 0;
}
