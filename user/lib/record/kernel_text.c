// SPDX-License-Identifier: GPL-2.0-only
/* Reads the kernel's code from /proc/kcore, and saves it as a small core file. */
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "record/directory.h"
#include "record/kernel.h"
#include "record/system.h"
#include "util/cursor.h"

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

u8 *tmk_kcore_load(const struct tmk_kcore *kcore, struct tmk_text_range range)
{
	struct tmk_error ignored;
	u8 *bytes = NULL;
	GElf_Phdr phdr;

	for (int i = 0; range.start < range.end && !bytes &&
			gelf_getphdr(kcore->elf, i, &phdr);
	     i++)
		if (phdr.p_type == PT_LOAD && range.start >= phdr.p_vaddr &&
		    range.end - phdr.p_vaddr <= phdr.p_filesz)
			bytes = tmk_file_load(
				&kcore->file,
				phdr.p_offset + range.start - phdr.p_vaddr,
				range.end - range.start, &ignored);
	return bytes;
}

u64 tmk_kcore_number(const struct tmk_kcore *kcore, u64 address, size_t size)
{
	struct tmk_text_range range = { address, address + size };
	g_autofree u8 *bytes = tmk_kcore_load(kcore, range);
	struct tmk_cursor number = tmk_cursor(bytes, bytes ? size : 0);

	return tmk_take_uint(&number, size);
}

/* Adds @range as the code at @address. Returns false if kcore does not have it. */
static bool read_range(const struct tmk_kcore *kcore,
		       struct tmk_text_range range, u64 address,
		       GArray *segments)
{
	struct tmk_text_segment segment = { address, range.end - range.start,
					    tmk_kcore_load(kcore, range) };

	if (segment.bytes)
		g_array_append_val(segments, segment);
	return segment.bytes;
}

static void read_outside(const struct tmk_kernel_copy *copy,
			 const struct tmk_kcore *kcore, const GArray *ranges,
			 GArray *segments)
{
	const struct tmk_text_range *range;

	tmk_array_for_each(range, ranges)
		if (range->end <= copy->proper.start ||
		    range->start >= copy->proper.end)
			read_range(kcore, *range, range->start, segments);
	tmk_array_sort(segments);
}

/* Without the module, nothing lists the executable memory. */
static void search_outside(struct tmk_kernel_copy *copy,
			   const struct tmk_kcore *kcore, GArray *segments)
{
	g_autoptr(GArray)
		named = tmk_kernel_find_named_code(copy->kallsyms, kcore);
	u64 alias = tmk_kernel_find_entry_alias(copy->kallsyms, kcore);
	g_autoptr(GArray) thunks = NULL;

	read_outside(copy, kcore, named, segments);
	thunks = tmk_kernel_find_thunks(segments, kcore);
	read_outside(copy, kcore, thunks, segments);
	if (alias && !copy->entry_alias)
		tmk_kernel_add_entry_alias(copy, alias);
}

/* Only the kernel proper is indispensable. */
static int read_ranges(struct tmk_kernel_copy *copy,
		       const struct tmk_kcore *kcore, struct tmk_error *err)
{
	g_autoptr(GArray) segments = tmk_array_new(struct tmk_text_segment);

	g_array_set_clear_func(segments, clear_segment);
	if (!read_range(kcore, copy->proper, copy->proper.start, segments))
		return tmk_fail(err, ENOENT,
				KCORE_PATH " lacks the kernel's code");
	if (copy->has_module)
		read_outside(copy, kcore, copy->ranges, segments);
	else
		search_outside(copy, kcore, segments);
	read_range(kcore, copy->entry, copy->entry_alias, segments);
	tmk_array_sort(segments);
	copy->segments = g_steal_pointer(&segments);
	return 0;
}

int tmk_kernel_read_text(struct tmk_kernel_copy *copy, struct tmk_error *err)
{
	struct tmk_kcore kcore = {
		.file = { KCORE_PATH, open(KCORE_PATH, O_RDONLY | O_CLOEXEC),
			  UINT64_MAX, 0 },
	};
	int ret;

	if (kcore.file.fd < 0)
		return tmk_fail(
			err, errno,
			"cannot open " KCORE_PATH
			" (%s; it needs root, CONFIG_PROC_KCORE and no lockdown)",
			g_strerror(errno));
	elf_version(EV_CURRENT);
	kcore.elf = elf_begin(kcore.file.fd, ELF_C_READ, NULL);
	ret = kcore.elf ? read_ranges(copy, &kcore, err) :
			  fail_elf(err, KCORE_PATH);
	elf_end(kcore.elf);
	close(kcore.file.fd);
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
