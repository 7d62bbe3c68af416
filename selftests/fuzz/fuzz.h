/* SPDX-License-Identifier: GPL-2.0-only */
/* What the libFuzzer targets share. */
#ifndef TMK_FUZZ_H
#define TMK_FUZZ_H

#include "session/session.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* The directory that $TMK_FUZZ_DIR names, for this process alone. */
const char *fuzz_directory(void);

/* Writes a file there, and returns its path. The caller frees that. */
char *fuzz_write(const char *name, const u8 *data, size_t size);

/* Decodes to nowhere, with a command that @choice picks. */
void fuzz_decode(const char *path, struct tidemark_options options,
		 size_t choice);

/* Aborts unless a report that takes shortcuts equals one that has all events. */
void fuzz_compare_sums(const char *path, struct tidemark_options options);

/* "counters --by interval" on the directory. */
void fuzz_list_intervals(void);

#endif /* TMK_FUZZ_H */
