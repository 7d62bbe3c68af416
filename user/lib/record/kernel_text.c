// SPDX-License-Identifier: GPL-2.0-only
/* Reads the kernel's code from /proc/kcore, and saves it as a small core file. */
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "record/directory.h"
#include "record/kernel.h"
#include "record/system.h"
#include "util/file.h"

#define KCORE_PATH "/proc/kcore"
#define NOTES_PATH "/sys/kernel/notes"

static int fail_elf(struct tmk_error *err, const char *name)
{
	return tmk_fail(err, EIO, "%s: %s", name, elf_errmsg(-1));
}

static void clear_segment(void *segment)
{
	g_free(((struct tmk_text_segment *)segment)->bytes);
}

/* Adds @range as the code at @address. Returns false if kcore does not have it. */
static bool read_range(struct tmk_file *kcore, Elf *elf,
		       struct tmk_text_range range, u64 address,
		       GArray *segments)
{
	struct tmk_text_segment segment = { address, range.end - range.start,
					    NULL };
	struct tmk_error ignored;
	GElf_Phdr phdr;

	for (int i = 0; range.start < range.end && !segment.bytes &&
			gelf_getphdr(elf, i, &phdr);
	     i++)
		if (phdr.p_type == PT_LOAD && range.start >= phdr.p_vaddr &&
		    range.end - phdr.p_vaddr <= phdr.p_filesz)
			segment.bytes = tmk_file_load(
				kcore,
				phdr.p_offset + range.start - phdr.p_vaddr,
				segment.size, &ignored);
	if (segment.bytes)
		g_array_append_val(segments, segment);
	return segment.bytes;
}

/* Only the kernel proper is indispensable. */
static int read_ranges(struct tmk_kernel_copy *copy, struct tmk_file *kcore,
		       Elf *elf, struct tmk_error *err)
{
	g_autoptr(GArray) segments = tmk_array_new(struct tmk_text_segment);
	const struct tmk_text_range *range;

	g_array_set_clear_func(segments, clear_segment);
	if (!read_range(kcore, elf, copy->proper, copy->proper.start, segments))
		return tmk_fail(err, ENOENT,
				KCORE_PATH " lacks the kernel's code");
	read_range(kcore, elf, copy->entry, copy->entry_alias, segments);
	tmk_array_for_each(range, copy->ranges)
		if (range->end <= copy->proper.start ||
		    range->start >= copy->proper.end)
			read_range(kcore, elf, *range, range->start, segments);
	tmk_array_sort(segments);
	copy->segments = g_steal_pointer(&segments);
	return 0;
}

int tmk_kernel_read_text(struct tmk_kernel_copy *copy, struct tmk_error *err)
{
	struct tmk_file kcore = { KCORE_PATH,
				  open(KCORE_PATH, O_RDONLY | O_CLOEXEC),
				  UINT64_MAX, 0 };
	Elf *elf;
	int ret;

	if (kcore.fd < 0)
		return tmk_fail(
			err, errno,
			"cannot open " KCORE_PATH
			" (%s; it needs root, CONFIG_PROC_KCORE and no lockdown)",
			g_strerror(errno));
	elf_version(EV_CURRENT);
	elf = elf_begin(kcore.fd, ELF_C_READ, NULL);
	ret = elf ? read_ranges(copy, &kcore, elf, err) :
		    fail_elf(err, KCORE_PATH);
	elf_end(elf);
	close(kcore.fd);
	return ret;
}

static u64 notes_offset(const GArray *segments)
{
	return sizeof(Elf64_Ehdr) + (segments->len + 1) * sizeof(Elf64_Phdr);
}

/* The file is the headers, the notes, and then the segments. */
static void lay_out(const GArray *segments, size_t notes_size, Elf64_Ehdr *ehdr,
		    Elf64_Phdr *phdr)
{
	u64 offset = notes_offset(segments);
	const struct tmk_text_segment *segment;

	ehdr->e_ident[EI_DATA] = ELFDATA2LSB;
	ehdr->e_type = ET_CORE;
	ehdr->e_machine = tmk_system_machine();
	ehdr->e_version = EV_CURRENT;
	ehdr->e_phoff = sizeof(*ehdr);
	*phdr++ = (Elf64_Phdr){
		.p_type = PT_NOTE,
		.p_offset = offset,
		.p_filesz = notes_size,
		.p_align = 4,
	};
	offset += notes_size;
	tmk_array_for_each(segment, segments) {
		*phdr++ = (Elf64_Phdr){
			.p_type = PT_LOAD,
			.p_flags = PF_R | PF_X,
			.p_offset = offset,
			.p_vaddr = segment->address,
			.p_filesz = segment->size,
			.p_memsz = segment->size,
			.p_align = 1,
		};
		offset += segment->size;
	}
}

static int write_headers(const GArray *segments, size_t notes_size, int fd,
			 struct tmk_error *err)
{
	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	Elf64_Ehdr *ehdr = elf64_newehdr(elf);
	Elf64_Phdr *phdr = elf64_newphdr(elf, segments->len + 1);
	int ret = 0;

	if (ehdr && phdr) {
		lay_out(segments, notes_size, ehdr, phdr);
		elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT);
	}
	if (!ehdr || !phdr || elf_update(elf, ELF_C_WRITE) < 0)
		ret = fail_elf(err, TMK_FILE_KCORE);
	elf_end(elf);
	lseek(fd, (off_t)notes_offset(segments), SEEK_SET);
	return ret;
}

int tmk_kernel_save_text(const struct tmk_kernel_copy *copy, int dir,
			 struct tmk_error *err)
{
	int fd = tmk_directory_create_file(dir, TMK_FILE_KCORE, err), ret;
	const struct tmk_text_segment *segment;
	g_autofree char *notes = NULL;
	size_t size = 0;

	if (fd < 0)
		return fd;
	/* They hold the build id. The code is of use even without that. */
	g_file_get_contents(NOTES_PATH, &notes, &size, NULL);
	ret = write_headers(copy->segments, size, fd, err);
	ret = ret ?: tmk_directory_write(fd, TMK_FILE_KCORE, notes, size, err);
	tmk_array_for_each(segment, copy->segments)
		ret = ret   ?:
			      tmk_directory_write(fd, TMK_FILE_KCORE,
						  segment->bytes, segment->size,
						  err);
	close(fd);
	if (ret)
		unlinkat(dir, TMK_FILE_KCORE, 0);
	return ret;
}
