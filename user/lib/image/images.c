// SPDX-License-Identifier: GPL-2.0-only
#include "image/images.h"

#include <libiberty/demangle.h>

#include "base/text.h"

int tmk_images_init(struct tmk_images *images,
		    const struct tmk_dso_paths *dso_paths,
		    const struct tmk_sideband *sideband,
		    struct tmk_notes *notes, struct tmk_error *err)
{
	const struct tmk_map_event *map;

	tmk_pokes_init(&images->pokes, sideband->pokes);
	tmk_dsos_init(&images->dsos, dso_paths, notes);
	tmk_jit_maps_init(&images->jit_maps, &images->dsos.paths, notes);
	images->spaces = tmk_spaces_create(sideband, &images->dsos);
	images->is_bare_metal = !sideband->hook.present;
	tmk_array_for_each(map, sideband->maps)
		images->is_bare_metal &= map->pid != TMK_NO_ID;
	return tmk_kernel_image_fit(&images->kernel_image, sideband, notes,
				    err);
}

void tmk_images_deinit(struct tmk_images *images)
{
	tmk_kernel_image_deinit(&images->kernel_image);
	g_clear_pointer(&images->spaces, tmk_spaces_destroy);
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

/* Names are interned, so that equal ones are grouped by their pointers. */
static const char *name_of(const struct tmk_symbol *symbol)
{
	g_autofree char *plain = NULL;
	const char **shown, *name;

	if (!symbol)
		return NULL;
	/* Threads that race here store the same pointer. */
	shown = (const char **)&symbol->shown;
	name = __atomic_load_n(shown, __ATOMIC_ACQUIRE);
	if (name)
		return name;
	if (g_str_has_prefix(symbol->name, "_Z") ||
	    g_str_has_prefix(symbol->name, "_R"))
		plain = cplus_demangle(symbol->name, DMGL_AUTO);
	name = tmk_intern_name(plain ?: symbol->name);
	__atomic_store_n(shown, name, __ATOMIC_RELEASE);
	return name;
}

void tmk_images_in_kernel(struct tmk_images *images, u64 time, u64 address,
			  struct tmk_code *code)
{
	static const char kernel_dso[] = TMK_KERNEL_DSO;
	const struct tmk_mapping *mapping =
		tmk_spaces_find(images->spaces, TMK_NO_ID, time, address, code);
	const struct tmk_kernel *kernel = &images->kernel_image.kernel;
	const struct tmk_region *text = (void *)kernel->text->data;
	size_t count = tmk_array_count_upto(kernel->text, struct tmk_region,
					    address, address);
	const struct tmk_symbol *symbol = tmk_symtab_around(
		kernel->symbols, address, &code->start, &code->end);

	code->location.dso = kernel_dso;
	if (symbol)
		code->location =
			(struct tmk_location){ symbol->module ?: kernel_dso,
					       name_of(symbol) };
	else if (mapping && !g_str_has_prefix(mapping->dso->path, kernel_dso))
		code->location.dso = mapping->dso->path;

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
	code->location.symbol = name_of(symbol);
	code->start = tmk_minus(offset, inside - start);
	code->end = tmk_plus(offset, end - inside);
	set_bytes(code, offset, region, inside - region->address);
}

void tmk_images_in_jit(const struct tmk_jit_map *map, u64 address,
		       struct tmk_code *code)
{
	const struct tmk_symbol *symbol;

	*code = (struct tmk_code){ .end = UINT64_MAX };
	symbol = tmk_symtab_around(map->symbols, address, &code->start,
				   &code->end);
	if (symbol)
		code->location =
			(struct tmk_location){ map->name, name_of(symbol) };
}
