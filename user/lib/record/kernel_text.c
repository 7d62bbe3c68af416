// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "capture/layout.h"
#include "record/directory.h"
#include "record/kernel.h"
#include "record/system.h"

#define KCORE_PATH "/proc/kcore"
#define NOTES_PATH "/sys/kernel/notes"
#define CHUNK_SIZE (1 << 20)

struct segment {
	struct tmk_text_range range;
	u64 source; /* offset in /proc/kcore */
};

struct extract {
	int kcore;
	int out;
	GArray *segments;
	char *notes; /* the build id is among them */
	size_t notes_size;
};

static int fail_elf(struct tmk_error *err, const char *name)
{
	return tmk_fail(err, EIO, "%s: %s", name, elf_errmsg(-1));
}

static bool locate(Elf *elf, struct segment *segment)
{
	const struct tmk_text_range *range = &segment->range;
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(elf, i, &phdr); i++) {
		if (phdr.p_type != PT_LOAD || range->start < phdr.p_vaddr ||
		    range->end - phdr.p_vaddr > phdr.p_filesz)
			continue;
		segment->source = phdr.p_offset + range->start - phdr.p_vaddr;
		return true;
	}
	return false;
}

/* Only the first range, the kernel proper, is indispensable. */
static int find_segments(struct extract *extract, const GArray *ranges,
			 struct tmk_error *err)
{
	Elf *elf = elf_begin(extract->kcore, ELF_C_READ, NULL);
	const struct tmk_text_range *range;

	if (!elf)
		return fail_elf(err, KCORE_PATH);
	tmk_array_for_each(range, ranges) {
		struct segment segment = { .range = *range };

		if (locate(elf, &segment))
			g_array_append_val(extract->segments, segment);
		else if (!extract->segments->len)
			break;
	}
	elf_end(elf);
	if (!extract->segments->len)
		return tmk_fail(err, ENOENT,
				KCORE_PATH " lacks the kernel's code");
	return 0;
}

static u64 notes_offset(const struct extract *extract)
{
	return sizeof(Elf64_Ehdr) +
	       (extract->segments->len + 1) * sizeof(Elf64_Phdr);
}

/* The file is the headers, the notes, and then each segment in turn. */
static void lay_out(const struct extract *extract, Elf64_Ehdr *ehdr,
		    Elf64_Phdr *phdr)
{
	u64 offset = notes_offset(extract);
	const struct segment *segment;

	ehdr->e_ident[EI_DATA] = ELFDATA2LSB;
	ehdr->e_type = ET_CORE;
	ehdr->e_machine = tmk_system_machine();
	ehdr->e_version = EV_CURRENT;
	ehdr->e_phoff = sizeof(*ehdr);

	*phdr++ = (Elf64_Phdr){
		.p_type = PT_NOTE,
		.p_offset = offset,
		.p_filesz = extract->notes_size,
		.p_align = 4,
	};
	offset += extract->notes_size;
	tmk_array_for_each(segment, extract->segments) {
		u64 size = segment->range.end - segment->range.start;

		*phdr++ = (Elf64_Phdr){
			.p_type = PT_LOAD,
			.p_flags = PF_R | PF_X,
			.p_offset = offset,
			.p_vaddr = segment->range.start,
			.p_filesz = size,
			.p_memsz = size,
			.p_align = 1,
		};
		offset += size;
	}
}

static int write_headers(const struct extract *extract, struct tmk_error *err)
{
	Elf *elf = elf_begin(extract->out, ELF_C_WRITE, NULL);
	Elf64_Ehdr *ehdr = elf64_newehdr(elf);
	Elf64_Phdr *phdr = elf64_newphdr(elf, extract->segments->len + 1);
	int ret = 0;

	if (ehdr && phdr) {
		lay_out(extract, ehdr, phdr);
		elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT);
	}
	if (!ehdr || !phdr || elf_update(elf, ELF_C_WRITE) < 0)
		ret = fail_elf(err, TMK_FILE_KCORE);
	elf_end(elf);
	return ret;
}

static int copy_segment(const struct extract *extract,
			const struct segment *segment, u8 *buffer,
			struct tmk_error *err)
{
	u64 size = segment->range.end - segment->range.start;

	for (u64 done = 0; done < size;) {
		ssize_t got = pread(extract->kcore, buffer,
				    MIN(size - done, CHUNK_SIZE),
				    (off_t)(segment->source + done));
		int ret;

		if (got <= 0)
			return tmk_fail(
				err, EIO, "cannot read " KCORE_PATH ": %s",
				got ? g_strerror(errno) : "it ends early");
		ret = tmk_directory_write(extract->out, TMK_FILE_KCORE, buffer,
					  got, err);
		if (ret)
			return ret;
		done += got;
	}
	return 0;
}

static int write_contents(const struct extract *extract, struct tmk_error *err)
{
	u8 *buffer = g_malloc(CHUNK_SIZE);
	const struct segment *segment;
	int ret;

	lseek(extract->out, (off_t)notes_offset(extract), SEEK_SET);
	ret = tmk_directory_write(extract->out, TMK_FILE_KCORE, extract->notes,
				  extract->notes_size, err);
	tmk_array_for_each(segment, extract->segments)
		ret = ret ?: copy_segment(extract, segment, buffer, err);
	g_free(buffer);
	return ret;
}

static int write_file(struct extract *extract, int dir, struct tmk_error *err)
{
	int ret;

	extract->out = tmk_directory_create_file(dir, TMK_FILE_KCORE, err);
	if (extract->out < 0)
		return extract->out;
	ret = write_headers(extract, err) ?: write_contents(extract, err);
	close(extract->out);
	if (ret)
		unlinkat(dir, TMK_FILE_KCORE, 0);
	return ret;
}

int tmk_kernel_text_save(const GArray *ranges, int dir, struct tmk_error *err)
{
	struct extract extract = {};
	int ret;

	extract.kcore = open(KCORE_PATH, O_RDONLY | O_CLOEXEC);
	if (extract.kcore < 0)
		return tmk_fail(
			err, errno,
			"cannot open " KCORE_PATH
			" (%s; it needs root, CONFIG_PROC_KCORE and no lockdown)",
			g_strerror(errno));
	elf_version(EV_CURRENT);
	extract.segments = g_array_new(false, false, sizeof(struct segment));
	/* The code is of use even without a build id. */
	g_file_get_contents(NOTES_PATH, &extract.notes, &extract.notes_size,
			    NULL);

	ret = find_segments(&extract, ranges, err);
	ret = ret ?: write_file(&extract, dir, err);

	g_free(extract.notes);
	g_array_unref(extract.segments);
	close(extract.kcore);
	return ret;
}
