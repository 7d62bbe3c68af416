/* SPDX-License-Identifier: GPL-2.0-only */
/* Another library's decoder, in a loop that only counts instructions. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include <gelf.h>

/* @file holds all of the ELF file at @path, which has the executable @segment. */
void peer_add_code(const char *path, const uint8_t *file,
		   const GElf_Phdr *segment);

/* Returns how many instructions one CPU's trace has. */
uint64_t peer_count(uint8_t *trace, size_t size);

#endif
