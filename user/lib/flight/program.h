/* SPDX-License-Identifier: GPL-2.0-only */
/* An executable or library that is to be probed: its functions and their instructions. */
#ifndef TMK_FLIGHT_PROGRAM_H
#define TMK_FLIGHT_PROGRAM_H

#include "arch/native.h"
#include "model/symtab.h"
#include "symbols/elf_file.h"

/* A function, or the cold part of one. */
struct tmk_part {
	u64 start;
	u64 end;
	bool has_handlers; /* an unwinder may jump to code that no branch reaches */
};

struct tmk_program {
	char *path;
	int fd; /* probes are placed through it, so they land in the file that was read */
	struct tmk_elf *elf;
	struct tmk_elf *mini_debug; /* may be NULL */
	struct Dwarf_CFI_s *cfi; /* may be NULL */
	GArray *symbols; /* struct tmk_symbol, with the PLT's stubs */
	GArray *parts; /* struct tmk_part, sorted */
	bool is_stripped;
	u64 go_start, go_end; /* the code that Go's compiler wrote */
};

/* A set of programs, which holds each file once whatever its path. */
GPtrArray *tmk_programs_create(void);
struct tmk_program *tmk_programs_open(GPtrArray *programs, const char *path,
				      struct tmk_error *err);

/* 0 if the file does not hold that address. */
u64 tmk_program_offset_of(const struct tmk_program *program, u64 address);

/* NULL if neither a symbol nor .eh_frame gives the bounds of the code there. */
const struct tmk_part *tmk_program_part_at(const struct tmk_program *program,
					   u64 address);

/*
 * The struct tmk_insn of @part. NULL if their boundaries are in doubt: the last
 * must end with the part, and no branch may go into the middle of one.
 */
GArray *tmk_program_decode(const struct tmk_program *program,
			   const struct tmk_part *part);

/* The one of @insns that begins at @address, or NULL. */
const struct tmk_insn *tmk_insn_at(const GArray *insns, u64 address);

/*
 * Where to probe for the arrival at @address: there or, if the kernel cannot
 * probe that, a little later with the same stack pointer. 0 if there is no place.
 */
u64 tmk_program_place(const struct tmk_program *program, u64 address);

/* Whether .eh_frame says that the function has something on the stack there. */
bool tmk_program_has_frame(const struct tmk_program *program, u64 address);

/* The addresses that follow calls that may go to, or through, any of @callees. Both are of u64. */
GArray *tmk_program_find_returns(const struct tmk_program *program,
				 const GArray *callees);

static inline bool tmk_program_is_go(const struct tmk_program *program,
				     u64 address)
{
	return address >= program->go_start && address < program->go_end;
}

#endif /* TMK_FLIGHT_PROGRAM_H */
