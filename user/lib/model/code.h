/* SPDX-License-Identifier: GPL-2.0-only */
/* Code as a task had it mapped, and its names. */
#ifndef TMK_MODEL_CODE_H
#define TMK_MODEL_CODE_H

#include "util/types.h"

/* Within one decode, equal pointers mean one file and one function. Either may be NULL. */
struct tmk_location {
	const char *dso;
	const char *symbol;
};

/*
 * A function, or code with no symbol, as some task had it mapped. @bytes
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
	u32 pid; /* whose mapping it is, in user code */
	bool has_lines; /* its file may have debug information */
	bool is_withdrawn; /* a lost record may have replaced its mapping */

	/* The times between which this holds. */
	u64 from;
	u64 until;
};

/* A file of code that was found: a program, a library or vmlinux. */
struct tmk_program {
	const char *path;
	const char *build_id; /* may be NULL */
	u64 text_address; /* of its first executable segment */
	bool is_executable; /* and neither a library nor the kernel */
};

struct tmk_source_frame {
	const char *function; /* NULL for the one that has the symbol */
	const char *file; /* may be NULL */
	u32 line;
	u32 start_line; /* of the function, or 0 */
};

/* What debug information says of an address. It lasts as long as the decode. */
struct tmk_source_line {
	const char *text; /* FILE:LINE */
	u32 count;
	/* The innermost inlined function first. */
	struct tmk_source_frame frames[];
};

/* All that is known of one address. */
struct tmk_place {
	struct tmk_location location;
	const struct tmk_program *program; /* may be NULL */
	u64 address; /* as the program's own headers have it */
	const struct tmk_source_line *source; /* may be NULL */
};

#endif
