/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where the fields of an SPE record lie. A core writes a few layouts over and
 * over, so packets are parsed once for each layout and not for each record.
 */
#ifndef TMK_DECODE_SPE_LAYOUT_H
#define TMK_DECODE_SPE_LAYOUT_H

#include "model/event.h"
#include "util/cursor.h"

/* Longer records are parsed each time. */
#define TMK_SPE_PATTERN_SIZE 64

#define TMK_SPE_HEADER_TIMESTAMP 0x71

enum tmk_spe_field {
	TMK_SPE_ADDRESS, /* the PC; then as in enum tmk_address */
	TMK_SPE_LATENCY = TMK_SPE_ADDRESS + TMK_ADDRESSES,
	TMK_SPE_OPERATION = TMK_SPE_LATENCY + TMK_LATENCIES,
	TMK_SPE_EVENTS,
	TMK_SPE_DATA_SOURCE,
	TMK_SPE_CONTEXT,
	TMK_SPE_TIMESTAMP,
	TMK_SPE_FIELDS
};

typedef u64 tmk_spe_vector_t __attribute__((vector_size(16)));
#define TMK_SPE_VECTORS (TMK_SPE_PATTERN_SIZE / sizeof(tmk_spe_vector_t))

struct tmk_spe_layout {
	/* A record has this layout if it has these headers and this padding. */
	tmk_spe_vector_t is_fixed[TMK_SPE_VECTORS];
	tmk_spe_vector_t fixed[TMK_SPE_VECTORS];
	size_t size;

	u32 has;
	u16 operation_class;
	u64 events_mask;
	u64 data_source_mask;
	u32 offsets[TMK_SPE_FIELDS];
};

enum tmk_spe_outcome {
	TMK_SPE_WHOLE,
	TMK_SPE_BROKEN,
	TMK_SPE_CUT,
	TMK_SPE_NOTHING,
};

/* Whatever the outcome, the next record begins after layout->size bytes. */
enum tmk_spe_outcome tmk_spe_parse(struct tmk_cursor bytes,
				   struct tmk_spe_layout *layout);

/* Reads TMK_SPE_PATTERN_SIZE bytes. */
static inline bool tmk_spe_matches(const struct tmk_spe_layout *layout,
				   const u8 *record)
{
	tmk_spe_vector_t differ = {}, bytes;

#pragma GCC unroll 4
	for (size_t i = 0; i < TMK_SPE_VECTORS; i++) {
		memcpy(&bytes, record + i * sizeof(bytes), sizeof(bytes));
		differ |= (bytes & layout->is_fixed[i]) ^ layout->fixed[i];
	}
	return !(differ[0] | differ[1]);
}

/* A number that depends on the bytes of @record that are not @noise. */
static inline u64 tmk_spe_digest(const tmk_spe_vector_t *noise,
				 const u8 *record)
{
	tmk_spe_vector_t sum = {}, bytes;

#pragma GCC unroll 4
	for (size_t i = 0; i < TMK_SPE_VECTORS; i++) {
		memcpy(&bytes, record + i * sizeof(bytes), sizeof(bytes));
		sum += sum + (bytes & ~noise[i]);
	}
	return sum[0] * 3 + sum[1];
}

/* Reads eight bytes. What the record lacks, or has fewer bytes of, is noise. */
static inline u64 tmk_spe_field(const struct tmk_spe_layout *layout,
				const u8 *record, int field)
{
	u64 value;

	memcpy(&value, record + layout->offsets[field], sizeof(value));
	return le64toh(value);
}

#endif /* TMK_DECODE_SPE_LAYOUT_H */
