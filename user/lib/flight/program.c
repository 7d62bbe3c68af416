// SPDX-License-Identifier: GPL-2.0-only
#include "flight/program.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/system.h"
#include "symbols/plt.h"

/* How far past an instruction that cannot be probed the next place is sought. */
#define MAX_SKIPPED 16

static void add_fde(struct tmk_program *program, const Dwarf_CIE *cie,
		    const Dwarf_FDE *fde, u64 address)
{
	struct tmk_cursor fields =
		tmk_cursor(fde->start, fde->end - fde->start);
	struct tmk_part part = {
		.start = address + (s32)tmk_take_u32(&fields),
		.has_handlers = strchr(cie->augmentation, 'L'),
	};

	part.end = part.start + tmk_take_u32(&fields);
	/* The encoding of addresses comes last, and is this one but in the large code model. */
	if (cie->augmentation_data_size && strchr(cie->augmentation, 'R') &&
	    cie->augmentation_data[cie->augmentation_data_size - 1] ==
		    (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		g_array_append_val(program->parts, part);
}

static void read_eh_frame(struct tmk_program *program)
{
	const u8 *ident = (const u8 *)elf_getident(program->elf->elf, NULL);
	Dwarf_CFI_Entry entry, cie;
	Dwarf_Off next, unused;
	GElf_Shdr header;
	Elf_Data *data = tmk_elf_section(program->elf, ".eh_frame", &header);

	for (Dwarf_Off at = 0;
	     data && !dwarf_next_cfi(ident, data, true, at, &next, &entry);
	     at = next)
		if (!dwarf_cfi_cie_p(&entry) &&
		    !dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer,
				    &unused, &cie) &&
		    dwarf_cfi_cie_p(&cie))
			add_fde(program, &cie.cie, &entry.fde,
				header.sh_addr +
					(entry.fde.start - (u8 *)data->d_buf));
}

/* A symbol gives the bounds of code that .eh_frame does not describe, such as Go's. */
static void find_parts(struct tmk_program *program)
{
	g_autoptr(GArray) more = tmk_array_new(struct tmk_part);
	const struct tmk_symbol *symbol;

	read_eh_frame(program);
	tmk_array_sort(program->parts);
	tmk_array_for_each(symbol, program->symbols) {
		struct tmk_part part = { symbol->start, symbol->end,
					 tmk_program_is_go(program,
							   symbol->start) };

		if (symbol->is_code && part.end > part.start &&
		    !tmk_program_part_at(program, part.start))
			g_array_append_val(more, part);
	}
	g_array_append_vals(program->parts, more->data, more->len);
	tmk_array_sort(program->parts);
}

static void read_symbols(struct tmk_program *program)
{
	const struct tmk_symbol *symbol;

	program->is_stripped =
		!tmk_elf_add_symbols(program->elf, program->symbols);
	program->mini_debug = tmk_elf_open_mini_debug(program->elf);
	if (program->mini_debug)
		tmk_elf_add_symbols(program->mini_debug, program->symbols);
	tmk_plt_add_symbols(program->elf, program->symbols);
	tmk_array_for_each(symbol, program->symbols) {
		if (!strcmp(symbol->name, "runtime.text"))
			program->go_start = symbol->start;
		if (!strcmp(symbol->name, "runtime.etext"))
			program->go_end = symbol->start;
	}
}

static void close_program(struct tmk_program *program)
{
	dwarf_cfi_end(program->cfi);
	tmk_elf_close(program->mini_debug);
	tmk_elf_close(program->elf);
	g_array_unref(program->symbols);
	g_array_unref(program->parts);
	close(program->fd);
	g_free(program->path);
	g_free(program);
}

static int read_program(struct tmk_program *program, struct tmk_error *err)
{
	g_autofree char *path =
		g_strdup_printf("/proc/self/fd/%d", program->fd);
	GElf_Ehdr header;

	program->elf = tmk_elf_open(path, err);
	if (!program->elf || !gelf_getehdr(program->elf->elf, &header))
		return tmk_fail(err, ENOEXEC, "%s: not a readable ELF file",
				program->path);
	if (header.e_machine != tmk_system_machine() ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		return tmk_fail(err, ENOEXEC,
				"%s is not a 64-bit program for this machine",
				program->path);
	program->cfi = dwarf_getcfi_elf(program->elf->elf);
	read_symbols(program);
	find_parts(program);
	return 0;
}

GPtrArray *tmk_programs_create(void)
{
	return tmk_ptr_array_new(close_program);
}

static gboolean is_same_file(const void *program, const void *fd)
{
	struct stat a, b;

	return !fstat(((const struct tmk_program *)program)->fd, &a) &&
	       !fstat(*(const int *)fd, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

struct tmk_program *tmk_programs_open(GPtrArray *programs, const char *path,
				      struct tmk_error *err)
{
	int fd = open(path, O_PATH | O_CLOEXEC);
	struct tmk_program *program;
	unsigned int index;

	if (fd < 0) {
		tmk_fail_errno(err, "%s", path);
		return NULL;
	}
	if (g_ptr_array_find_with_equal_func(programs, &fd, is_same_file,
					     &index)) {
		close(fd);
		return programs->pdata[index];
	}
	program = g_new(struct tmk_program, 1);
	*program = (struct tmk_program){
		.path = g_strdup(path),
		.fd = fd,
		.symbols = tmk_array_new(struct tmk_symbol),
		.parts = tmk_array_new(struct tmk_part),
	};
	if (read_program(program, err))
		g_clear_pointer(&program, close_program);
	else
		g_ptr_array_add(programs, program);
	return program;
}

u64 tmk_program_offset_of(const struct tmk_program *program, u64 address)
{
	const struct tmk_region *region;

	tmk_array_for_each(region, program->elf->regions)
		if (address - region->address < region->size)
			return address - region->address + region->file_offset;
	return 0;
}

const struct tmk_part *tmk_program_part_at(const struct tmk_program *program,
					   u64 address)
{
	size_t count = tmk_array_count_upto(program->parts, struct tmk_part,
					    start, address);
	const struct tmk_part *parts = (void *)program->parts->data;

	return count && address < parts[count - 1].end ? &parts[count - 1] :
							 NULL;
}

static struct tmk_cursor code_of(const struct tmk_program *program,
				 const struct tmk_part *part)
{
	const struct tmk_region *region;

	tmk_array_for_each(region, program->elf->regions)
		if (part->start >= region->address &&
		    part->end - region->address <= region->size)
			return tmk_cursor(region->bytes + part->start -
						  region->address,
					  part->end - part->start);
	return tmk_cursor(NULL, 0);
}

const struct tmk_insn *tmk_insn_at(const GArray *insns, u64 address)
{
	return bsearch(&address, insns->data, insns->len,
		       sizeof(struct tmk_insn), tmk_compare_u64);
}

GArray *tmk_program_decode(const struct tmk_program *program,
			   const struct tmk_part *part)
{
	g_autoptr(GArray) insns = tmk_array_new(struct tmk_insn);
	struct tmk_cursor code = code_of(program, part);
	const struct tmk_insn *branch;
	bool is_exclusive = false;
	struct tmk_insn insn;

	for (u64 at = part->start; at < part->end; at += insn.size) {
		if (!tmk_insn_decode(code, at, &insn))
			return NULL;
		tmk_take(&code, insn.size);
		/* A trap after an exclusive load would make its store fail for ever. */
		is_exclusive |= insn.kind == TMK_INSN_LOAD_EXCLUSIVE;
		is_exclusive &= insn.kind != TMK_INSN_STORE_EXCLUSIVE;
		insn.can_probe &= !is_exclusive;
		g_array_append_val(insns, insn);
	}
	tmk_array_for_each(branch, insns)
		if (branch->target >= part->start &&
		    branch->target < part->end &&
		    !tmk_insn_at(insns, branch->target))
			return NULL;
	return g_steal_pointer(&insns);
}

u64 tmk_program_place(const struct tmk_program *program, u64 address)
{
	const struct tmk_part *part = tmk_program_part_at(program, address);
	struct tmk_cursor code =
		code_of(program,
			&(struct tmk_part){ address, part ? part->end : address,
					    false });
	struct tmk_insn insn;

	for (int i = 0; i < MAX_SKIPPED; i++, address += insn.size) {
		if (!tmk_insn_decode(code, address, &insn))
			break;
		if (insn.can_probe)
			return address;
		if (insn.kind != TMK_INSN_PLAIN || insn.moves_stack)
			break;
		tmk_take(&code, insn.size);
	}
	return 0;
}

bool tmk_program_has_frame(const struct tmk_program *program, u64 address)
{
	g_autofree Dwarf_Frame *frame = NULL;
	Dwarf_Op *cfa;
	size_t count;

	if (!program->cfi ||
	    dwarf_cfi_addrframe(program->cfi, address, &frame) ||
	    dwarf_frame_cfa(frame, &cfa, &count) || count != 1 ||
	    cfa->atom != DW_OP_bregx)
		return false;
	return cfa->number != TMK_DWARF_SP || cfa->number2 != TMK_ENTRY_CFA;
}

static bool is_among(const GArray *addresses, u64 address)
{
	const u64 *other;

	tmk_array_for_each(other, addresses)
		if (*other == address)
			return true;
	return false;
}

/* Only the few parts that pass this test have to be decoded. */
static bool may_call(const struct tmk_program *program,
		     const struct tmk_part *part, const GArray *callees)
{
	struct tmk_cursor code = code_of(program, part);

	for (u64 at = part->start; code.left; at++, tmk_take(&code, 1)) {
		u64 callee = tmk_insn_guess_callee(code, at);

		if (callee && is_among(callees, callee))
			return true;
	}
	return false;
}

static void add_returns(const struct tmk_program *program,
			const struct tmk_part *part, const GArray *callees,
			GArray *returns)
{
	g_autoptr(GArray) insns = tmk_program_decode(program, part);
	const struct tmk_insn *insn;
	bool has_pointer = false;

	if (!insns)
		return;
	tmk_array_for_each(insn, insns) {
		bool is_ours = is_among(callees, insn->target ?: insn->operand);
		u64 next = insn->address + insn->size;

		/* Once a callee's address is in a register, any indirect call may go there. */
		if (insn->kind == TMK_INSN_INDIRECT_CALL)
			is_ours |= has_pointer && !insn->operand;
		else if (insn->kind == TMK_INSN_PLAIN)
			has_pointer |= is_ours;
		if (is_ours && next < part->end &&
		    (insn->kind == TMK_INSN_CALL ||
		     insn->kind == TMK_INSN_INDIRECT_CALL))
			g_array_append_val(returns, next);
	}
}

GArray *tmk_program_find_returns(const struct tmk_program *program,
				 const GArray *callees)
{
	GArray *returns = tmk_array_new(u64);
	const struct tmk_part *part;

	tmk_array_for_each(part, program->parts)
		if (callees->len && may_call(program, part, callees))
			add_returns(program, part, callees, returns);
	return returns;
}
