/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What each function ran while one task stayed in one mode. Where an output wants
 * only totals, flow adds to these and makes one event of each at the end.
 */
#ifndef TMK_DECODE_SUMS_H
#define TMK_DECODE_SUMS_H

#include "model/code.h"
#include "model/event.h"

#define TMK_SPACE_BITS 24
#define TMK_SPACE_SLOT_BITS 12
#define TMK_MAX_FUNCTIONS UINT16_MAX
#define TMK_MAX_PIECES 4096

/* The kernel's code or a process's, for as long as none that was read changes. */
struct tmk_code_space {
	u32 pid; /* TMK_NO_ID for the kernel */
	u32 id;
	u64 from;
	u64 until;
};

struct tmk_function_sum {
	u64 start;
	u64 rows;
	u64 instructions;
	u64 cycles;
};

/* Instructions that ran in a row, and that go to one sum. */
struct tmk_piece {
	u16 sum;
	u8 rows; /* how many events would have begun in them */
	u8 instructions;
};

/* What ran since the last count of cycles. A hot loop keeps a copy in registers. */
struct tmk_sums_tail {
	u32 function; /* the one that ran last */
	size_t piece_count; /* by function */
	u64 rows; /* otherwise */
	u64 instructions;
};

struct tmk_sums {
	bool by_function; /* otherwise all goes to the first sum */
	struct tmk_code_space *space;
	struct tmk_sums_tail tail;
	struct tmk_piece pieces[TMK_MAX_PIECES];

	/* By function: the sums that are not zero. */
	size_t used_count;
	u16 used[TMK_MAX_FUNCTIONS + 1];
	struct tmk_function_sum all[TMK_MAX_FUNCTIONS + 1];

	/* The rest lasts from one task to the next. */
	struct tmk_set *numbers; /* of the functions, from 1 */
	u32 last_space;
	struct tmk_code_space kernel;
	struct tmk_code_space processes[BIT(TMK_SPACE_SLOT_BITS)];
};

struct tmk_sums *tmk_sums_create(bool by_function);
void tmk_sums_destroy(struct tmk_sums *sums);

/* Whether it has run out of numbers for functions or spaces. */
bool tmk_sums_are_full(const struct tmk_sums *sums);

/* Selects the space of @pid at the time of @next. All sums must be zero. */
void tmk_sums_begin(struct tmk_sums *sums, u32 pid,
		    const struct tmk_event *next);

/* The number of @code's function, or 0 if it may change within the bounds of @next. */
u16 tmk_sums_function(struct tmk_sums *sums, const struct tmk_code *code,
		      const struct tmk_event *next);

static inline u16 tmk_sum_of(const struct tmk_sums *sums, u16 function)
{
	return sums->by_function ? function : 0;
}

static inline struct tmk_function_sum *tmk_sums_use(struct tmk_sums *sums,
						    u16 index)
{
	sums->used[sums->used_count] = index;
	sums->used_count += !sums->all[index].instructions;
	return &sums->all[index];
}

/* The pieces share @cycles as events would. */
static inline void tmk_sums_settle_pieces(struct tmk_sums *sums, size_t count,
					  u32 cycles)
{
	const struct tmk_piece *piece = sums->pieces;
	const struct tmk_piece *last = piece + count - 1;
	u64 total = 0, weighed = 0, given = 0;

	for (const struct tmk_piece *each = piece; each <= last; each++)
		total += each->instructions;
	for (; piece <= last; piece++) {
		struct tmk_function_sum *sum = tmk_sums_use(sums, piece->sum);
		u64 due;

		weighed += piece->instructions;
		due = piece == last ? cycles : cycles * weighed / total;
		sum->rows += piece->rows;
		sum->instructions += piece->instructions;
		sum->cycles += due - given;
		given = due;
	}
}

/* Moves @tail to the sums. A constant @by_function lets the compiler drop a test. */
static __always_inline void tmk_sums_settle(struct tmk_sums *sums,
					    struct tmk_sums_tail *tail,
					    u32 cycles, bool by_function)
{
	if (by_function) {
		tmk_sums_settle_pieces(sums, tail->piece_count, cycles);
		tail->piece_count = 0;
		return;
	}
	sums->all[0].rows += tail->rows;
	sums->all[0].instructions += tail->instructions;
	sums->all[0].cycles += cycles;
	tail->rows = 0;
	tail->instructions = 0;
}

#endif /* TMK_DECODE_SUMS_H */
