// SPDX-License-Identifier: GPL-2.0-only
#include "decode/spe_recall.h"

/* The packets with which records begin and end, a PC and a timestamp, have this size. */
#define LONG_PACKET 9

void tmk_spe_remember(struct tmk_spe_layouts *known,
		      const struct tmk_spe_layout *layout)
{
	if (layout->size > TMK_SPE_PATTERN_SIZE)
		return;
	known->layouts[known->learned++ % TMK_SPE_LAYOUTS] = *layout;
	for (size_t i = 0; i < TMK_SPE_VECTORS; i++)
		known->noise[layout->size][i] |= ~layout->is_fixed[i];
}

static inline u8 *guess_for(struct tmk_spe_layouts *known, const u8 *record,
			    size_t size)
{
	u64 digest = tmk_spe_digest(known->noise[size], record);

	return &known->guesses[tmk_hash(digest + size, TMK_SPE_GUESS_BITS)];
}

static inline const struct tmk_spe_layout *
try_size(struct tmk_spe_layouts *known, const u8 *record, size_t size)
{
	const struct tmk_spe_layout *layout =
		&known->layouts[*guess_for(known, record, size)];

	return layout->size == size && tmk_spe_matches(layout, record) ?
		       layout :
		       NULL;
}

static const struct tmk_spe_layout *search(struct tmk_spe_layouts *known,
					   const u8 *record)
{
	for (size_t i = 0; i < MIN(known->learned, TMK_SPE_LAYOUTS); i++) {
		const struct tmk_spe_layout *layout = &known->layouts[i];

		if (tmk_spe_matches(layout, record)) {
			*guess_for(known, record, layout->size) = i;
			return layout;
		}
	}
	return NULL;
}

/* The size that a record has if the first such byte after @size ends it, or 0. */
static inline size_t next_size(const u8 *record, size_t size)
{
	const u8 *from = record + size - LONG_PACKET + 1;
	const u8 *stamp = memchr(from, TMK_SPE_HEADER_TIMESTAMP,
				 TMK_SPE_PATTERN_SIZE - size);

	return stamp ? stamp + LONG_PACKET - record : 0;
}

/* Sets @size apart from the layout, as the CPU can then go on before it has that. */
static inline const struct tmk_spe_layout *
recall(struct tmk_spe_layouts *known, const u8 *record, size_t *size)
{
	const struct tmk_spe_layout *layout;

	for (*size = 2 * LONG_PACKET - 1; (*size = next_size(record, *size));) {
		layout = try_size(known, record, *size);
		if (G_LIKELY(layout))
			return layout;
	}
	layout = search(known, record);
	*size = layout ? layout->size : 0;
	return layout;
}

size_t tmk_spe_recall(struct tmk_spe_layouts *known, const u8 *trace,
		      size_t size, size_t *offset,
		      struct tmk_spe_record *records, size_t most)
{
	size_t at = *offset, count = 0, usual = known->usual_size, step = 0;
	size_t any = 0, all = SIZE_MAX;

	while (count < most && at < size) {
		const struct tmk_spe_layout *layout = NULL;

		if (!trace[at]) {
			at++;
			continue;
		}
		step = usual;
		if (usual)
			layout = try_size(known, trace + at, usual);
		if (!layout)
			layout = recall(known, trace + at, &step);
		if (!layout || step > size - at)
			break;
		records[count++] = (struct tmk_spe_record){ at, layout };
		at += step;
		any |= step;
		all &= step;
	}
	known->usual_size = any == all ? any : 0;
	*offset = at;
	return count;
}
