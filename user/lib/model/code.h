/* SPDX-License-Identifier: GPL-2.0-only */
/* Code as a task had it mapped, and its names. */
#ifndef TMK_MODEL_CODE_H
#define TMK_MODEL_CODE_H

#include "util/types.h"

/* Equal names have equal pointers within one decode. Either may be NULL. */
struct tmk_location {
	const char *dso;
	const char *symbol;
};

/*
 * A function, or a stretch with no symbol, as some task had it mapped. @bytes
 * is the code at @start, or NULL if that is missing. It never changes or moves
 * during a decode, and an instruction that begins before @end is whole in it
 * unless @size says otherwise.
 */
struct tmk_code {
	u64 start;
	u64 end;
	const u8 *bytes;
	size_t size;
	u64 bias; /* from an address to its offset in the file, in user code */
	struct tmk_location location;
	/* The times between which this holds. */
	u64 from;
	u64 until;
};

#endif
