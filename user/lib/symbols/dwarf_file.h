/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens the debug information of a file with libdw. */
#ifndef TMK_SYMBOLS_DWARF_FILE_H
#define TMK_SYMBOLS_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"
#include "util/notes.h"

/* May return NULL. Where @elf has some that cannot be read, a note says why. */
Dwarf *tmk_dwarf_open(const struct tmk_elf *elf, const char *path,
		      struct tmk_notes *notes);

#endif
