/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From PT packets to steps of control flow, each with all that the packets
 * around it add. Nothing here depends on the code that ran, so two chunks that
 * read the same bytes agree on the step at which one takes over from the other.
 */
#ifndef TMK_DECODE_PT_READER_H
#define TMK_DECODE_PT_READER_H

#include "decode/pt_packet.h"
#include "decode/pt_time.h"
#include "decode/source.h"

enum tmk_pt_step_kind {
	/* These steps have an exact time, so the cycles before them are counted there. */
	TMK_PT_BITS, /* TNT */
	TMK_PT_TARGET, /* TIP */
	TMK_PT_ENABLE, /* TIP.PGE */
	TMK_PT_DISABLE, /* TIP.PGD */
	TMK_PT_OVERFLOW,
	TMK_PT_DAMAGE, /* @value is an enum pt_error_code; a PSB comes next */
	TMK_PT_CUT, /* no packet would do for taking over */
	TMK_PT_END,
	TMK_PT_LAST_TIMED = TMK_PT_END,

	TMK_PT_SOURCE, /* the FUP of an interrupt, or the like */
	TMK_PT_PLACE, /* any other FUP: flow goes on from it */
	TMK_PT_PTWRITE,
	TMK_PT_BEFORE_SYNC, /* a PSB, for the code up to it */
	TMK_PT_SYNC, /* and again after its stamp, for the code from it on */
};

enum tmk_pt_branch {
	TMK_PT_NOT_TAKEN,
	TMK_PT_TAKEN,
	TMK_PT_TIP,
};

/*
 * A pattern is a one, then up to five TNT bits with the oldest first, and then one
 * enum tmk_pt_branch in these two bits.
 */
#define TMK_PT_LAST_BITS 2
#define TMK_PT_LAST 3U
#define TMK_PT_NO_BITS BIT(TMK_PT_LAST_BITS)

#define TMK_PT_MODE_64 2

struct tmk_pt_step {
	u64 value; /* an address, or TNT bits with the oldest at the top */
	u32 offset;
	u8 kind;
	u8 bits; /* how many of @value count; 0 for a suppressed address */
	/* For shortcuts, or 0: its first branch is the last of this, after its others. */
	u8 pattern;
	u8 mode : 2; /* 16 bits shifted by this, from the address on */
	bool in_guest : 1;
	bool is_abort : 1; /* of a transaction */
	bool ends_chunk : 1; /* once its cycles are counted */
	bool begins_chunk : 1;
	u64 cycles; /* since the last timed step */
};

struct tmk_pt_reader {
	const struct tmk_chunk *chunk;
	struct tmk_pt_packets packets;
	struct tmk_pt_time time;
	struct tmk_pt_step next; /* what is known of it so far */
	size_t last_psb;
	bool fup_is_claimed;
	bool done;
	u64 pebs_records;

	/* Between PSB and PSBEND. */
	bool changed_cr3; /* since the last branch */
	bool in_psb;
	struct tmk_pt_time psb_time;
	bool psb_has_stamp;
	bool owes_sync;

	/* From a lead past the PSB at a cut, to the step at which the next chunk begins. */
	size_t window_start; /* SIZE_MAX if none is ahead */
	bool in_window;
	bool saw_cycles; /* since both its start and the last timed step */
	size_t window_size;

	/* The result of tmk_pt_read(). */
	struct tmk_pt_step *steps; /* with one more, which has no pattern */
	size_t count;
	bool has_stamp; /* time.tsc was stamped after the steps */
};

/* How many steps are read in search of a stamp. */
#define TMK_PT_MAX_STEPS 65536

/* Returns false if the chunk has no PSB. Needs deinit either way. */
bool tmk_pt_reader_init(struct tmk_pt_reader *reader,
			const struct tmk_chunk *chunk,
			struct tmk_pt_step *steps);
void tmk_pt_reader_deinit(struct tmk_pt_reader *reader);

/* Reads the steps up to the next stamp. The last of all is TMK_PT_END. */
void tmk_pt_read(struct tmk_pt_reader *reader);

#endif /* TMK_DECODE_PT_READER_H */
