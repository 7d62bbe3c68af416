/* SPDX-License-Identifier: GPL-2.0-only */
/* A file's call frame information, through libdw. For one thread at a time. */
#ifndef TMK_SYMBOLS_CFI_H
#define TMK_SYMBOLS_CFI_H

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"
#include "util/notes.h"

/* DWARF's numbers, up to arm64's vector length, by which SVE sizes its frames. */
#define TMK_REGISTERS 47

/* A DWARF expression. It gives an address, unless it ends in DW_OP_stack_value. */
struct tmk_expression {
	const Dwarf_Op *ops;
	size_t count;
};

struct tmk_saved_register {
	struct tmk_expression where;
	u32 number;
};

/* How to get the caller's registers at one address. Those not listed keep their values. */
struct tmk_frame_rule {
	struct tmk_expression cfa;
	u32 return_register;
	bool is_outermost;
	bool is_signal_frame; /* its caller was interrupted, and made no call */
	u32 count;
	struct tmk_saved_register saved[];
};

struct tmk_cfi;

/* @debug, which may be NULL, is the separate debug file of @elf. */
struct tmk_cfi *tmk_cfi_create(const struct tmk_elf *elf,
			       const struct tmk_elf *debug, const char *path,
			       struct tmk_notes *notes);
void tmk_cfi_destroy(struct tmk_cfi *cfi);

/* @address is one of the file's own. The rule, if any, lasts as long as @cfi. */
const struct tmk_frame_rule *tmk_cfi_find(struct tmk_cfi *cfi, u64 address);

#endif
