// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/images.h"

#include "symbols/demangle.h"

int tmk_images_init(struct tmk_images *images,
		    const struct tmk_kernel_paths *kernel_paths,
		    const struct tmk_dso_paths *dso_paths,
		    const struct tmk_sideband *sideband,
		    struct tmk_notes *notes, struct tmk_error *err)
{
	const struct tmk_mapping *map;

	tmk_pokes_init(&images->pokes, sideband->pokes);
	tmk_dsos_init(&images->dsos, dso_paths, sideband, notes);
	tmk_jit_maps_init(&images->jit_maps, &images->dsos);
	images->is_bare_metal = !sideband->hook.present;
	tmk_array_for_each(map, sideband->maps)
		images->is_bare_metal &= map->pid != TMK_NO_ID;
	return tmk_kernel_image_init(&images->kernel_image, kernel_paths,
				     sideband, notes, err);
}

void tmk_images_deinit(struct tmk_images *images)
{
	tmk_kernel_image_deinit(&images->kernel_image);
	g_clear_pointer(&images->spaces, tmk_spaces_destroy);
	g_clear_pointer(&images->data_spaces, tmk_spaces_destroy);
	tmk_jit_maps_deinit(&images->jit_maps);
	tmk_dsos_deinit(&images->dsos);
	tmk_pokes_deinit(&images->pokes);
}

/* The byte at @address is @skip bytes into @region. */
static void set_bytes(struct tmk_code *code, u64 address,
		      const struct tmk_region *region, u64 skip)
{
	code->start = MAX(code->start, tmk_minus(address, skip));
	code->end = MIN(code->end, tmk_plus(address, region->size - skip));
	skip -= address - code->start;
	code->bytes = region->bytes + skip;
	code->size = region->size - skip;
}

/*
 * The recorder copies the kernel's code at the start and at the end. The memory
 * of a BPF program that came and went in between held other code both times.
 */
static bool is_transient(const struct tmk_images *images,
			 const struct tmk_mapping *mapping, u64 address)
{
	const struct tmk_mapping *last;
	struct tmk_code ignored;

	if (!mapping->time || mapping->file->module ||
	    !g_str_has_prefix(mapping->file->path, "bpf_prog_"))
		return false;
	last = tmk_spaces_find(images->spaces, TMK_NO_ID, TMK_TIME_MAX, address,
			       &ignored);
	return last != mapping;
}

static const struct tmk_symbol *
kernel_symbol(const struct tmk_kernel_image *image, u64 address,
	      struct tmk_code *code)
{
	const struct tmk_symbol *stub = tmk_symtab_around(
		image->stubs, address, &code->start, &code->end);

	return stub  ?:
		       tmk_symtab_around(image->kernel.symbols, address,
					 &code->start, &code->end);
}

void tmk_images_in_kernel(struct tmk_images *images, u64 time, u64 address,
			  struct tmk_code *code)
{
	static const char kernel_dso[] = TMK_KERNEL_DSO;
	struct tmk_names *names = images->dsos.sideband->names;
	const struct tmk_mapping *mapping =
		tmk_spaces_find(images->spaces, TMK_NO_ID, time, address, code);
	const struct tmk_kernel *kernel = &images->kernel_image.kernel;
	const struct tmk_region *text = (void *)kernel->text->data;
	size_t count = tmk_array_count_upto(kernel->text, struct tmk_region,
					    address, address);
	bool is_announced = mapping && mapping->file->is_symbol &&
			    *mapping->file->path;
	const struct tmk_symbol *symbol =
		is_announced ?
			NULL :
			kernel_symbol(&images->kernel_image, address, code);

	code->location.dso = kernel_dso;
	code->has_lines = images->kernel_image.vmlinux;
	if (!is_announced && !kernel->symbols->len)
		tmk_note_once(
			images->dsos.notes, &images->noted_kernel,
			"kernel code has no names, as no symbols of that kernel were found (try --kallsyms or --vmlinux)");
	if (is_announced)
		code->location = (struct tmk_location){
			mapping->file->module ?:
				g_str_has_prefix(mapping->file->path, "bpf_") ?
				tmk_names_intern(names, "[bpf]") :
				kernel_dso,
			tmk_names_intern(names, mapping->file->path)
		};
	else if (symbol)
		code->location = (struct tmk_location){
			symbol->module ?
				tmk_names_intern(names, symbol->module) :
				kernel_dso,
			tmk_symbol_name(names, symbol)
		};
	else if (mapping && !mapping->file->is_symbol &&
		 !g_str_has_prefix(mapping->file->path, kernel_dso))
		code->location.dso = mapping->file->path;

	if (is_announced && is_transient(images, mapping, address))
		return;
	if (count && address - text[count - 1].address < text[count - 1].size) {
		set_bytes(code, address, &text[count - 1],
			  address - text[count - 1].address);
		tmk_pokes_apply(&images->pokes, address, time, code);
	} else if (kernel->text->len) {
		tmk_code_confine(code, address);
	}
}

void tmk_images_in_file(struct tmk_images *images, struct tmk_dso *dso,
			u64 offset, struct tmk_code *code)
{
	u64 start = 0, end = UINT64_MAX, inside;
	const struct tmk_region *region;
	const struct tmk_symbol *symbol;

	*code = (struct tmk_code){ .end = UINT64_MAX,
				   .location.dso = dso->path };
	if (!tmk_dso_load(&images->dsos, dso))
		return;
	region = tmk_elf_region_of(dso->elf, offset);
	if (!region) {
		tmk_code_confine(code, offset);
		return;
	}
	inside = offset - region->file_offset + region->address;
	symbol = tmk_symtab_around(dso->symbols, inside, &start, &end);
	if (!symbol && dso->is_stripped)
		tmk_note_once(
			images->dsos.notes, &dso->noted_stripped,
			"%s is stripped and no debug file was found, so some of its code has no names",
			dso->path);
	code->location.symbol =
		tmk_symbol_name(images->dsos.sideband->names, symbol);
	code->has_lines = dso->has_lines;
	code->start = tmk_minus(offset, inside - start);
	code->end = tmk_plus(offset, end - inside);
	set_bytes(code, offset, region, inside - region->address);
}

void tmk_images_in_jit(struct tmk_images *images, const struct tmk_jit_map *map,
		       u64 address, struct tmk_code *code)
{
	const struct tmk_symbol *symbol;

	*code = (struct tmk_code){ .end = UINT64_MAX };
	symbol = tmk_symtab_around(map->symbols, address, &code->start,
				   &code->end);
	if (symbol)
		code->location = (struct tmk_location){
			map->name,
			tmk_symbol_name(images->dsos.sideband->names, symbol)
		};
	else
		tmk_note_once(
			images->dsos.notes, &images->noted_jit,
			"some code lies in anonymous or unrecorded memory and has no names: a JIT without its /tmp/perf-PID.map, or text that was moved to huge pages");
}
