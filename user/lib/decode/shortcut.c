// SPDX-License-Identifier: GPL-2.0-only
#include "decode/shortcut.h"

/* That takes 16 MiB. */
#define MAX_TABLE_BITS 18

/* Unlike an aligned allocation, calloc() leaves the pages untouched. */
void tmk_shortcuts_init(struct tmk_shortcuts *table, unsigned int bits)
{
	char *memory = g_malloc0_n(BIT(bits) + 1, sizeof(struct tmk_shortcut));

	tmk_prefer_huge_pages(memory, BIT(bits) * sizeof(struct tmk_shortcut));
	*table = (struct tmk_shortcuts){
		.slots = (void *)(memory + -(uintptr_t)memory %
						   sizeof(struct tmk_shortcut)),
		.bits = bits,
		.memory = memory,
	};
}

void tmk_shortcuts_deinit(struct tmk_shortcuts *table)
{
	g_free(table->memory);
}

struct tmk_shortcut *tmk_shortcut_add(struct tmk_shortcuts *table, u64 ip,
				      u32 tag)
{
	struct tmk_shortcut *slot;

	if (table->count == BIT(table->bits) / 2) {
		tmk_shortcuts_deinit(table);
		tmk_shortcuts_init(table, MIN(table->bits + 1, MAX_TABLE_BITS));
	}
	table->count++;
	slot = tmk_shortcut_find(table, ip, tag);
	*slot = (struct tmk_shortcut){ .ip = ip, .tag = tag };
	return slot;
}

bool tmk_shortcut_run(struct tmk_shortcut *shortcut,
		      const struct tmk_sums *sums, u16 function,
		      u64 instructions)
{
	bool is_first = !shortcut->piece_count;
	struct tmk_piece piece = {
		.sum = tmk_sum_of(sums, function),
		.rows = !is_first && function != shortcut->last_function,
		.instructions = instructions,
	};
	struct tmk_piece *last =
		&shortcut->pieces[shortcut->piece_count - !is_first];

	if (instructions > UINT8_MAX)
		return false;
	if (!is_first && last->sum == piece.sum &&
	    last->instructions + instructions <= UINT8_MAX) {
		last->rows += piece.rows;
		last->instructions += piece.instructions;
	} else if (shortcut->piece_count <
		   (sums->by_function ? TMK_SHORTCUT_PIECES : 1)) {
		shortcut->pieces[shortcut->piece_count++] = piece;
	} else {
		return false;
	}
	if (is_first)
		shortcut->first_function = function;
	shortcut->last_function = function;
	return true;
}

bool tmk_shortcut_call(struct tmk_shortcut *shortcut, u64 return_ip)
{
	s64 distance = (s64)(return_ip - shortcut->ip);

	if (shortcut->call_count == TMK_SHORTCUT_CALLS ||
	    distance != (s32)distance)
		return false;
	shortcut->returns[shortcut->call_count++] = (s32)distance;
	shortcut->deepest = MAX(shortcut->deepest, shortcut->call_count);
	return true;
}
