// SPDX-License-Identifier: GPL-2.0-only
#include "decode/pt_common.h"

#include <pthread.h>

#define LONGEST_PACKET 7
#define ESCAPE 0x02
#define OVF 0xf3
#define IS_SHORT_TNT(byte) (!((byte)&1) && (byte) > ESCAPE)
#define IS_SHORT_CYC(byte) (((byte)&7) == 3)
#define IS_LONG_CYC(byte) (((byte)&7) == 7)
#define TIP_16 0x2d
#define TIP_32 0x4d
#define TIP_SIGNED_48 0x6d

/* What a packet of one byte means. */
static struct meaning {
	struct tmk_pt_step step; /* of a TNT; of a CYC only the cycles */
	u16 stride; /* the size of the step, if it is one */
	bool is_whole; /* and not the start of a longer packet */
	s32 keeps; /* all ones if the cycles so far go to a later step */
} meanings[UINT8_MAX + 1];

/* The highest bit that is set only tells where the others begin. */
static struct tmk_pt_step tnt_step(unsigned int byte)
{
	unsigned int count = 30 - __builtin_clz(byte), bits = byte >> 1;
	unsigned int first = BIT(count - 1);

	return (struct tmk_pt_step){
		.value = (u64)bits << (64 - count),
		.kind = TMK_PT_BITS,
		.bits = count,
		.pattern = (first | (bits & (first - 1))) << TMK_PT_LAST_BITS |
			   !!(bits & first),
		.mode = TMK_PT_MODE_64,
	};
}

static void list_meanings(void)
{
	for (unsigned int byte = 0; byte <= UINT8_MAX; byte++) {
		struct meaning *meaning = &meanings[byte];

		meaning->is_whole = !byte || IS_SHORT_TNT(byte) ||
				    IS_SHORT_CYC(byte);
		if (IS_SHORT_TNT(byte)) {
			meaning->step = tnt_step(byte);
			meaning->stride = sizeof(meaning->step);
		} else {
			meaning->step.cycles = byte >> 3;
			meaning->keeps = -1;
		}
	}
}

/* Returns the size of the packet, or 0 if it is none of these. */
static size_t read_tip(const u8 *bytes, u64 *ip)
{
	u64 payload = le64toh(tmk_key_at(bytes, 1));

	if (*bytes == TIP_16) {
		*ip = (*ip & ~(u64)UINT16_MAX) | (u16)payload;
		return 3;
	}
	if (*bytes == TIP_32) {
		*ip = (*ip & ~(u64)UINT32_MAX) | (u32)payload;
		return 5;
	}
	if (*bytes != TIP_SIGNED_48)
		return 0;
	*ip = (s64)(payload << 16) >> 16;
	return 7;
}

/* By erratum SKD007, an OVF may take the place of the second byte. */
static bool is_cyc_of_two(const u8 *bytes)
{
	return IS_LONG_CYC(bytes[0]) && !(bytes[1] & 1) &&
	       !(bytes[1] == ESCAPE && bytes[2] == OVF);
}

size_t tmk_pt_read_common(struct tmk_pt_packets *packets, size_t end,
			  u64 *cycles_ahead, struct tmk_pt_step *steps)
{
	static pthread_once_t listed = PTHREAD_ONCE_INIT;
	struct tmk_pt_step *step = steps;
	const u8 *data = packets->data;
	size_t at = packets->offset, size;
	u64 cycles = *cycles_ahead;

	pthread_once(&listed, list_meanings);
	end = MIN(end, tmk_minus(packets->size, LONGEST_PACKET));
	while (at < end) {
		const struct meaning *meaning = &meanings[data[at]];

		if (G_LIKELY(meaning->is_whole)) {
			/* The CPU cannot predict TNT or CYC, so both write a step. */
			memcpy(step, &meaning->step,
			       offsetof(struct tmk_pt_step, cycles));
			step->offset = at++;
			step->cycles = cycles;
			step = (void *)((char *)step + meaning->stride);
			cycles = (cycles + meaning->step.cycles) &
				 meaning->keeps;
		} else if (is_cyc_of_two(data + at)) {
			cycles += data[at] >> 3 | data[at + 1] >> 1 << 5;
			at += 2;
		} else {
			size = read_tip(data + at, &packets->last_ip);
			if (!size)
				break;
			*step++ = (struct tmk_pt_step){
				.value = packets->last_ip,
				.offset = at,
				.kind = TMK_PT_TARGET,
				.bits = 64,
				.pattern = TMK_PT_NO_BITS | TMK_PT_TIP,
				.mode = TMK_PT_MODE_64,
				.cycles = cycles,
			};
			cycles = 0;
			at += size;
		}
	}
	packets->offset = at;
	*cycles_ahead = cycles;
	return step - steps;
}
