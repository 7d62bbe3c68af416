// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/elf_file.h"

#include <gelf.h>
#include <lzma.h>
#include <sys/auxv.h>

#include "util/file.h"
#include "util/text.h"

#define MAX_MINI_DEBUG_SIZE (512 << 20)
#define NAMES_CHUNK_SIZE 1024
#define INFLATE_STEP (64 << 10)

static void read_notes(struct tmk_elf *elf, Elf_Data *data)
{
	size_t offset = 0, name, value;
	GElf_Nhdr note;

	while (data && !elf->build_id &&
	       (offset = gelf_getnote(data, offset, &note, &name, &value))) {
		const u8 *bytes = data->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			elf->build_id = tmk_hex(bytes + value, note.n_descsz);
	}
}

static void read_segments(struct tmk_elf *elf)
{
	size_t size = 0, count = 0;
	const u8 *bytes = (const u8 *)elf_rawfile(elf->elf, &size);
	GElf_Phdr segment;

	elf_getphdrnum(elf->elf, &count);
	for (size_t i = 0; i < count; i++) {
		if (!gelf_getphdr(elf->elf, (int)i, &segment) ||
		    segment.p_offset >= size)
			continue;
		if (segment.p_type == PT_NOTE)
			read_notes(elf,
				   elf_getdata_rawchunk(
					   elf->elf, (s64)segment.p_offset,
					   segment.p_filesz,
					   segment.p_align == 8 ? ELF_T_NHDR8 :
								  ELF_T_NHDR));
		if (segment.p_type == PT_LOAD) {
			struct tmk_region region = {
				.address = segment.p_vaddr,
				.size = MIN(segment.p_filesz,
					    size - segment.p_offset),
				.file_offset = segment.p_offset,
				.bytes = bytes + segment.p_offset,
			};

			if (segment.p_flags & PF_X && !elf->text.bytes)
				elf->text = region;

			g_array_append_val(elf->regions, region);
		}
	}
}

/* The files of perf inject --jit have sections for what they lack in segments. */
static void read_sections(struct tmk_elf *elf)
{
	size_t size = 0;
	const u8 *bytes = (const u8 *)elf_rawfile(elf->elf, &size);
	bool has_segments = elf->regions->len;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf->elf, section)) &&
	       gelf_getshdr(section, &header)) {
		struct tmk_region region = { .address = header.sh_addr,
					     .file_offset = header.sh_offset };

		if (header.sh_type == SHT_NOTE)
			read_notes(elf, elf_getdata(section, NULL));
		if (has_segments || header.sh_type != SHT_PROGBITS ||
		    !(header.sh_flags & SHF_EXECINSTR) ||
		    header.sh_offset >= size)
			continue;
		region.size = MIN(header.sh_size, size - header.sh_offset);
		region.bytes = bytes + header.sh_offset;
		g_array_append_val(elf->regions, region);
	}
}

static struct tmk_elf *create(void)
{
	struct tmk_elf *elf = g_new0(struct tmk_elf, 1);

	elf_version(EV_CURRENT);
	elf->regions = tmk_array_new(struct tmk_region);
	elf->names = g_string_chunk_new(NAMES_CHUNK_SIZE);
	return elf;
}

/* Takes @memory. */
static struct tmk_elf *open_memory(GByteArray *memory)
{
	struct tmk_elf *elf = create();

	elf->memory = memory;
	elf->elf = elf_memory((char *)memory->data, memory->len);
	return elf;
}

struct tmk_elf *tmk_elf_open(const char *path, struct tmk_error *err)
{
	struct tmk_file *file = tmk_file_open(path, err);
	struct tmk_elf *elf;

	if (!file)
		return NULL;
	elf = create();
	errno = 0;
	elf->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	/* Where it cannot map a file, libelf goes on without the bytes. */
	if (errno == ENOMEM) {
		tmk_fail_errno(err, "%s", path);
		g_clear_pointer(&elf, tmk_elf_close);
	} else if (elf_kind(elf->elf) == ELF_K_ELF) {
		read_segments(elf);
		read_sections(elf);
		tmk_array_sort(elf->regions);
		elf->identity = tmk_file_identify(file);
		/* A capture can name more files than may be open at once. */
		elf_cntl(elf->elf, ELF_C_FDDONE);
	} else {
		tmk_fail(err, ENOEXEC, "%s: not an ELF file", path);
		g_clear_pointer(&elf, tmk_elf_close);
	}
	tmk_file_close(file);
	return elf;
}

const char *tmk_elf_section_name(const struct tmk_elf *elf,
				 const GElf_Shdr *section)
{
	size_t names = 0;

	elf_getshdrstrndx(elf->elf, &names);
	return elf_strptr(elf->elf, names, section->sh_name) ?: "";
}

Elf_Data *tmk_elf_section(const struct tmk_elf *elf, const char *name,
			  GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(elf->elf, section)) &&
	       gelf_getshdr(section, header)) {
		Elf_Data *data;

		if (strcmp(tmk_elf_section_name(elf, header), name) != 0)
			continue;
		data = elf_rawdata(section, NULL);
		if (data && data->d_buf)
			return data;
	}
	return NULL;
}

static GByteArray *inflate(const Elf_Data *data)
{
	g_autoptr(GByteArray) plain = g_byte_array_new();
	lzma_stream stream = { .next_in = data->d_buf,
			       .avail_in = data->d_size };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_MINI_DEBUG_SIZE, 0);

	while (status == LZMA_OK && stream.total_out < MAX_MINI_DEBUG_SIZE) {
		g_byte_array_set_size(plain, stream.total_out + INFLATE_STEP);
		stream.next_out = plain->data + stream.total_out;
		stream.avail_out = INFLATE_STEP;
		status = lzma_code(&stream, LZMA_FINISH);
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END ? g_steal_pointer(&plain) : NULL;
}

struct tmk_elf *tmk_elf_open_mini_debug(const struct tmk_elf *elf)
{
	GElf_Shdr header;
	const Elf_Data *data = tmk_elf_section(elf, ".gnu_debugdata", &header);
	GByteArray *plain = data ? inflate(data) : NULL;

	return plain ? open_memory(plain) : NULL;
}

/* The kernel maps the whole file, which ends with its section headers. */
const void *tmk_vdso_image(size_t *size)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!image || image->e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;
	*size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
	return image;
}

struct tmk_elf *tmk_elf_open_vdso(void)
{
	size_t size;
	const void *image = tmk_vdso_image(&size);
	struct tmk_elf *elf;

	if (!image)
		return NULL;
	elf = open_memory(g_byte_array_append(g_byte_array_new(), image, size));
	read_segments(elf);
	return elf;
}

void tmk_elf_close(struct tmk_elf *elf)
{
	if (!elf)
		return;
	elf_end(elf->elf);
	g_array_unref(elf->regions);
	g_clear_pointer(&elf->memory, g_byte_array_unref);
	g_string_chunk_free(elf->names);
	g_free(elf->build_id);
	g_free(elf);
}

static bool is_in_code(const struct tmk_elf *elf, const GElf_Sym *sym)
{
	GElf_Shdr section;

	return gelf_getshdr(elf_getscn(elf->elf, sym->st_shndx), &section) &&
	       section.sh_flags & SHF_EXECINSTR;
}

static void add_table(const struct tmk_elf *elf, Elf_Data *table,
		      size_t strings, GArray *symbols)
{
	GElf_Sym sym;

	for (int i = 0; gelf_getsym(table, i, &sym); i++) {
		int type = GELF_ST_TYPE(sym.st_info);
		struct tmk_symbol symbol = {
			.start = sym.st_value,
			.end = sym.st_size ?
				       tmk_plus(sym.st_value, sym.st_size) :
				       0,
			.name = elf_strptr(elf->elf, strings, sym.st_name),
			.is_global = GELF_ST_BIND(sym.st_info) == STB_GLOBAL,
			.is_variable = type == STT_OBJECT && sym.st_size,
			.is_ifunc = type == STT_GNU_IFUNC,
		};

		if (!symbol.name || !*symbol.name || *symbol.name == '$' ||
		    sym.st_shndx == SHN_UNDEF || sym.st_shndx == SHN_ABS ||
		    type == STT_SECTION || type == STT_TLS)
			continue;
		symbol.is_code = type != STT_OBJECT && is_in_code(elf, &sym);
		g_array_append_val(symbols, symbol);
	}
}

bool tmk_elf_add_symbols(const struct tmk_elf *elf, GArray *symbols)
{
	Elf_Scn *section = NULL;
	bool has_symtab = false;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf->elf, section)) &&
	       gelf_getshdr(section, &header)) {
		/* A symbol with no size, such as _init, ends with its section. */
		struct tmk_symbol end = {
			.start = header.sh_addr + header.sh_size, .name = ""
		};

		has_symtab |= header.sh_type == SHT_SYMTAB;
		if (header.sh_type == SHT_SYMTAB ||
		    header.sh_type == SHT_DYNSYM)
			add_table(elf, elf_getdata(section, NULL),
				  header.sh_link, symbols);
		if (header.sh_flags & SHF_EXECINSTR)
			g_array_append_val(symbols, end);
	}
	return has_symtab;
}

const struct tmk_region *tmk_elf_region_of(const struct tmk_elf *elf,
					   u64 file_offset)
{
	const struct tmk_region *region;

	tmk_array_for_each(region, elf->regions)
		if (file_offset - region->file_offset < region->size)
			return region;
	return NULL;
}

bool tmk_build_ids_match(const char *recorded, const char *found)
{
	const char *rest;

	if (!found || !g_str_has_prefix(recorded, found))
		return found && g_str_has_prefix(found, recorded);
	rest = recorded + strlen(found);
	return !rest[strspn(rest, "0")];
}

bool tmk_elf_has_tag(const struct tmk_elf *elf, s64 tag)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Dyn entry;

	while ((section = elf_nextscn(elf->elf, section)) &&
	       gelf_getshdr(section, &header))
		for (int i = 0;
		     header.sh_type == SHT_DYNAMIC &&
		     gelf_getdyn(elf_getdata(section, NULL), i, &entry);
		     i++)
			if (entry.d_tag == tag)
				return true;
	return false;
}
