// SPDX-License-Identifier: GPL-2.0-only
/* PEER ELF... -- TRACE...: prints the number of instructions in raw buffers. */
#include <err.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

#include "peer.h"

static uint8_t *map(const char *path, size_t *size)
{
	GMappedFile *file = g_mapped_file_new(path, FALSE, NULL);

	if (!file)
		err(1, "%s", path);
	*size = g_mapped_file_get_length(file);
	return (uint8_t *)g_mapped_file_get_contents(file);
}

static void add_program(const char *path)
{
	size_t size;
	uint8_t *file = map(path, &size);
	Elf *elf = elf_memory((char *)file, size);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			peer_add_code(path, file, &segment);
	elf_end(elf);
}

int main(int argc, char **argv)
{
	uint64_t count = 0;
	int at = 1;

	elf_version(EV_CURRENT);
	while (at < argc && strcmp(argv[at], "--") != 0)
		add_program(argv[at++]);
	while (++at < argc) {
		size_t size;
		uint8_t *trace = map(argv[at], &size);

		count += peer_count(trace, size);
	}
	printf("%" PRIu64 "\n", count);
	return 0;
}
