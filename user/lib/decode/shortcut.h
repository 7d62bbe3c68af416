/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A shortcut is what runs from one address on, given the outcomes of the next few
 * branches. While flow only adds to sums, those branches then cost one look-up.
 */
#ifndef TMK_DECODE_SHORTCUT_H
#define TMK_DECODE_SHORTCUT_H

#include "decode/sums.h"

#define TMK_SHORTCUT_BRANCHES 6
#define TMK_SHORTCUT_PIECES 6
#define TMK_SHORTCUT_CALLS 2
/* A pattern is the source's own code for the branches. */
#define TMK_PATTERN_BITS 8
G_STATIC_ASSERT(TMK_SPACE_BITS + TMK_PATTERN_BITS <= 32);

struct tmk_shortcut {
	u64 ip;
	u32 tag; /* its space and its pattern; 0 in a free slot */

	u8 rest; /* the part of the pattern that it does not cover */
	bool is_open; /* its last branch goes to an address that is not in the code */
	u8 call_count; /* of those that have not returned by its end */
	u8 deepest; /* the most calls that were open at once */
	u64 next;
	s32 returns[TMK_SHORTCUT_CALLS]; /* from @ip */
	u16 first_function;
	u16 last_function;
	u32 piece_count; /* 0 if it covers no branch at all */
	struct tmk_piece pieces[TMK_SHORTCUT_PIECES];
} __aligned(64);

/* A table that has filled up starts afresh, and larger up to a limit. */
struct tmk_shortcuts {
	struct tmk_shortcut *slots;
	unsigned int bits;
	size_t count;
	void *memory;
};

void tmk_shortcuts_init(struct tmk_shortcuts *table, unsigned int bits);
void tmk_shortcuts_deinit(struct tmk_shortcuts *table);

static inline u32 tmk_shortcut_tag(const struct tmk_sums *sums, u32 pattern)
{
	return sums->space->id << TMK_PATTERN_BITS | pattern;
}

/* Returns the shortcut, or else a free slot. */
static inline struct tmk_shortcut *
tmk_shortcut_find(const struct tmk_shortcuts *table, u64 ip, u32 tag)
{
	struct tmk_shortcut *slot =
		&table->slots[tmk_hash(ip + ((u64)tag << 24), table->bits)];

	while (G_UNLIKELY(slot->ip != ip || slot->tag != tag) && slot->tag)
		slot = slot == table->slots ? slot + BIT(table->bits) - 1 :
					      slot - 1;
	return slot;
}

static inline bool tmk_shortcut_has_room(const struct tmk_sums_tail *tail)
{
	return tail->piece_count + TMK_SHORTCUT_PIECES <= TMK_MAX_PIECES;
}

/* The row that ran last must be open, and @tail must have room. */
static __always_inline void
tmk_shortcut_take(const struct tmk_shortcut *shortcut, struct tmk_sums *sums,
		  struct tmk_sums_tail *tail, bool by_function)
{
	const struct tmk_piece *first = shortcut->pieces;
	u32 rows = first->rows + (shortcut->first_function != tail->function);

	if (by_function) {
		memcpy(&sums->pieces[tail->piece_count], first,
		       sizeof(shortcut->pieces));
		sums->pieces[tail->piece_count].rows = rows;
		tail->piece_count += shortcut->piece_count;
	} else {
		tail->rows += rows;
		tail->instructions += first->instructions;
	}
	tail->function = shortcut->last_function;
}

/* Adds one that covers nothing yet. Others may be gone afterwards. */
struct tmk_shortcut *tmk_shortcut_add(struct tmk_shortcuts *table, u64 ip,
				      u32 tag);

/* These return false if @shortcut has no room for more. */
bool tmk_shortcut_run(struct tmk_shortcut *shortcut,
		      const struct tmk_sums *sums, u16 function,
		      u64 instructions);
bool tmk_shortcut_call(struct tmk_shortcut *shortcut, u64 return_ip);

#endif /* TMK_DECODE_SHORTCUT_H */
