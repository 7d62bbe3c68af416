// SPDX-License-Identifier: GPL-2.0-only
/* libipt's block decoder, with its cache of blocks. */
#include <err.h>
#include <intel-pt.h>

#include "peer.h"

static struct pt_image_section_cache *sections;
static struct pt_image *image;

void peer_add_code(const char *path, const uint8_t *file,
		   const GElf_Phdr *segment)
{
	int id;

	sections = sections ?: pt_iscache_alloc(NULL);
	image = image ?: pt_image_alloc(NULL);
	/* A section that is unmapped loses its blocks. */
	pt_iscache_set_limit(sections, UINT64_MAX);
	id = pt_iscache_add_file(sections, path, segment->p_offset,
				 segment->p_filesz, segment->p_vaddr);
	if (id < 0 || pt_image_add_cached(image, sections, id, NULL) < 0)
		errx(1, "libipt refuses %s", path);
}

static uint64_t count_to_error(struct pt_block_decoder *decoder, int status)
{
	uint64_t count = 0;

	while (status >= 0) {
		struct pt_block block = {};
		struct pt_event event;

		status = status & pts_event_pending ?
				 pt_blk_event(decoder, &event, sizeof(event)) :
				 pt_blk_next(decoder, &block, sizeof(block));
		count += block.ninsn;
	}
	return count;
}

uint64_t peer_count(uint8_t *trace, size_t size)
{
	struct pt_config config = { .size = sizeof(config),
				    .begin = trace,
				    .end = trace + size };
	struct pt_block_decoder *decoder = pt_blk_alloc_decoder(&config);
	uint64_t count = 0;
	int status;

	if (!decoder || pt_blk_set_image(decoder, image))
		errx(1, "libipt makes no decoder");
	while ((status = pt_blk_sync_forward(decoder)) != -pte_eos)
		count += count_to_error(decoder, status);
	pt_blk_free_decoder(decoder);
	return count;
}
