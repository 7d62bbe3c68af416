// SPDX-License-Identifier: GPL-2.0-only
#include "decode/pt_time.h"

#define MTC_BITS 8
#define TMA_CTC_BITS 16

void tmk_pt_time_init(struct tmk_pt_time *time, const struct tmk_unit *unit)
{
	u64 mask = tmk_unit_word(unit, TMK_PT_INFO_MTC_PERIOD_MASK);

	*time = (struct tmk_pt_time){
		.numerator = tmk_unit_word(unit, TMK_PT_INFO_TSC_CTC_NUMERATOR),
		.denominator =
			tmk_unit_word(unit, TMK_PT_INFO_TSC_CTC_DENOMINATOR),
	};
	if (mask)
		time->mtc_shift =
			(unit->config & mask) >> __builtin_ctzll(mask) & 0xf;
}

/* An MTC packet has eight bits of the crystal clock, from bit @mtc_shift on. */
static bool apply_mtc(struct tmk_pt_time *time, u8 payload)
{
	u32 bits = time->mtc_shift + MTC_BITS;
	u64 now = time->base_ctc + time->elapsed_ctc;
	u64 step, tsc;

	if (!time->aligned || !time->numerator || !time->denominator)
		return false;
	if (!time->elapsed_ctc)
		bits = MIN(bits, TMA_CTC_BITS);
	if (bits > TMA_CTC_BITS)
		now = (u64)time->last_mtc << time->mtc_shift;
	time->last_mtc = payload;
	step = (((u64)payload << time->mtc_shift) - now) & (BIT(bits) - 1);
	/* While nothing is traced, the CPU may send an MTC only when the bits wrap. */
	time->elapsed_ctc += step || !time->elapsed_ctc ? step : BIT(bits);
	tsc = time->base_tsc +
	      time->elapsed_ctc * time->numerator / time->denominator;
	time->tsc = MAX(time->tsc, tsc);
	return true;
}

bool tmk_pt_time_update(struct tmk_pt_time *time,
			const struct pt_packet *packet)
{
	switch (packet->type) {
	case ppt_tsc:
		time->known = true;
		time->aligned = false;
		time->tsc = packet->payload.tsc.tsc;
		return true;
	case ppt_tma:
		time->aligned = time->known;
		time->base_tsc = time->tsc - packet->payload.tma.fc;
		time->base_ctc = packet->payload.tma.ctc;
		time->elapsed_ctc = 0;
		return false;
	case ppt_mtc:
		return apply_mtc(time, packet->payload.mtc.ctc);
	case ppt_ovf:
		/* The eight bits may have wrapped meanwhile. */
		time->aligned = false;
		return false;
	default:
		return false;
	}
}
