// SPDX-License-Identifier: GPL-2.0-only
#include "decode/spe_layout.h"

#define HEADER_PAD 0x00
#define HEADER_END 0x01
#define IS_EXTENDED(header) ((0xfc & (header)) == 0x20)
#define HAS_PAYLOAD(header) ((header) >= 0x40 && (header) < 0xc0)
#define IS_EVENTS(header) ((0xcf & (header)) == 0x42)
#define IS_DATA_SOURCE(header) ((0xcf & (header)) == 0x43)
#define IS_OPERATION(header) ((0xfc & (header)) == 0x48)
#define IS_CONTEXT(header) ((0xfc & (header)) == 0x64)
#define IS_COUNTER(header) ((0xf8 & (header)) == 0x98)
#define IS_ADDRESS(header) ((0xf8 & (header)) == 0xb0)
#define PAYLOAD_SIZE(header) (1U << ((header) >> 4 & 3))

#define CONTEXT_EL2 1

static void place(struct tmk_spe_layout *layout, int field, u32 flag,
		  u32 offset)
{
	layout->has |= flag;
	layout->offsets[field] = offset;
}

static u64 payload_mask(u8 header)
{
	return UINT64_MAX >> (64 - 8 * PAYLOAD_SIZE(header));
}

static void add_packet(struct tmk_spe_layout *layout, u8 header, int index,
		       u32 offset)
{
	if (IS_ADDRESS(header) && index < TMK_ADDRESSES) {
		place(layout, TMK_SPE_ADDRESS + index,
		      index ? TMK_HAS_ADDRESS(index) : TMK_HAS_IP, offset);
	} else if (IS_COUNTER(header) && index < TMK_LATENCIES) {
		place(layout, TMK_SPE_LATENCY + index, TMK_HAS_LATENCY(index),
		      offset);
	} else if (IS_OPERATION(header)) {
		place(layout, TMK_SPE_OPERATION, TMK_HAS_OPERATION, offset);
		layout->operation_class = (header & 3) << 8;
	} else if (IS_EVENTS(header)) {
		place(layout, TMK_SPE_EVENTS, TMK_HAS_EVENTS, offset);
		layout->events_mask = payload_mask(header);
	} else if (IS_DATA_SOURCE(header)) {
		place(layout, TMK_SPE_DATA_SOURCE, TMK_HAS_DATA_SOURCE, offset);
		layout->data_source_mask = payload_mask(header);
	} else if (IS_CONTEXT(header)) {
		/* If a record has the contexts of both EL1 and EL2, EL2's is the host's. */
		if ((header & 3) == CONTEXT_EL2 ||
		    !(layout->has & TMK_HAS_CONTEXT))
			place(layout, TMK_SPE_CONTEXT, TMK_HAS_CONTEXT, offset);
	} else if (header == TMK_SPE_HEADER_TIMESTAMP) {
		place(layout, TMK_SPE_TIMESTAMP, TMK_HAS_COUNTER, offset);
	}
}

static u8 take_header(struct tmk_cursor *c, struct tmk_spe_layout *layout)
{
	u8 header = tmk_take_uint(c, 1);

	if (layout->size < TMK_SPE_PATTERN_SIZE) {
		((u8 *)layout->is_fixed)[layout->size] = 0xff;
		((u8 *)layout->fixed)[layout->size] = header;
	}
	layout->size += !c->overrun;
	return header;
}

enum tmk_spe_outcome tmk_spe_parse(struct tmk_cursor c,
				   struct tmk_spe_layout *layout)
{
	bool begun = false, broken = false;
	size_t all = c.left;

	*layout = (struct tmk_spe_layout){};
	while (c.left) {
		size_t start = layout->size;
		u8 header = take_header(&c, layout);
		int index = 0;

		if (IS_EXTENDED(header)) {
			index = (header & 3) << 3;
			header = take_header(&c, layout);
			/* An extended header before a zero is the old alignment packet. */
			broken |= header && !IS_ADDRESS(header) &&
				  !IS_COUNTER(header);
		}
		if (header == HEADER_PAD || (header == HEADER_END && !begun))
			continue;
		begun = true;
		index |= header & 7;
		/* A second PC: the record before it was never finished. */
		if (IS_ADDRESS(header) && !index && layout->has & TMK_HAS_IP) {
			layout->size = start;
			return TMK_SPE_BROKEN;
		}
		if (HAS_PAYLOAD(header)) {
			add_packet(layout, header, index, layout->size);
			tmk_take(&c, PAYLOAD_SIZE(header));
			layout->size = all - c.left;
		} else if (header != HEADER_END) {
			broken = true;
		}
		if (!c.overrun && (header == HEADER_END ||
				   header == TMK_SPE_HEADER_TIMESTAMP))
			return !broken && layout->has & TMK_HAS_IP ?
				       TMK_SPE_WHOLE :
				       TMK_SPE_BROKEN;
	}
	return begun ? TMK_SPE_CUT : TMK_SPE_NOTHING;
}
