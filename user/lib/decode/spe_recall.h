/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The layouts that a thread has parsed. They come in no order, so a search would be
 * mispredicted each time. A record's size and a few of its bytes pick a guess instead.
 */
#ifndef TMK_DECODE_SPE_RECALL_H
#define TMK_DECODE_SPE_RECALL_H

#include "decode/spe_layout.h"

#define TMK_SPE_LAYOUTS 128
#define TMK_SPE_GUESS_BITS 12

struct tmk_spe_record {
	size_t offset;
	const struct tmk_spe_layout *layout;
};

/* All zero is an empty one. */
struct tmk_spe_layouts {
	size_t learned;
	struct tmk_spe_layout layouts[TMK_SPE_LAYOUTS];
	/* By size: the bytes that are payload in some layout, and so tell nothing. */
	tmk_spe_vector_t noise[TMK_SPE_PATTERN_SIZE + 1][TMK_SPE_VECTORS];
	u8 guesses[BIT(TMK_SPE_GUESS_BITS)];
	size_t usual_size; /* that of all the last records, or 0 */
};

void tmk_spe_remember(struct tmk_spe_layouts *known,
		      const struct tmk_spe_layout *layout);

/*
 * Lists up to @most records of known layouts in @trace, and moves @offset past them.
 * It reads TMK_SPE_PATTERN_SIZE bytes beyond @size.
 */
size_t tmk_spe_recall(struct tmk_spe_layouts *known, const u8 *trace,
		      size_t size, size_t *offset,
		      struct tmk_spe_record *records, size_t most);

#endif
