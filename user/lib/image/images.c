// SPDX-License-Identifier: GPL-2.0-only
#include "image/images.h"

#include <libiberty/demangle.h>

#include "image/debug.h"

#define CACHE_BITS 14
/* Addresses this near each other are mostly in one function. */
#define CACHE_GRAIN 32

struct cached {
	u32 pid;
	struct tmk_code code;
};

struct tmk_locator {
	struct tmk_images *images;
	struct tmk_code nowhere;
	/* Apart, since many processes would push out the kernel that all share. */
	struct cached user[1 << CACHE_BITS];
	struct cached kernel[1 << CACHE_BITS];
};

int tmk_images_init(struct tmk_images *images,
		    const struct tmk_kernel_paths *kernel_paths,
		    const struct tmk_dso_paths *dso_paths,
		    const struct tmk_sideband *sideband,
		    struct tmk_notes *notes, struct tmk_error *err)
{
	tmk_pokes_init(&images->pokes, sideband->pokes);
	tmk_dsos_init(&images->dsos, dso_paths, notes);
	tmk_jit_maps_init(&images->jit_maps, &images->dsos.paths, notes);
	images->spaces = tmk_spaces_create(sideband, &images->dsos);
	return tmk_kernel_image_init(&images->kernel_image, kernel_paths,
				     sideband, notes, err);
}

void tmk_images_deinit(struct tmk_images *images)
{
	tmk_kernel_image_deinit(&images->kernel_image);
	g_clear_pointer(&images->spaces, tmk_spaces_destroy);
	tmk_jit_maps_deinit(&images->jit_maps);
	tmk_dsos_deinit(&images->dsos);
	tmk_pokes_deinit(&images->pokes);
}

struct tmk_locator *tmk_locator_create(struct tmk_images *images)
{
	struct tmk_locator *locator = g_new0(struct tmk_locator, 1);

	locator->images = images;
	return locator;
}

void tmk_locator_destroy(struct tmk_locator *locator)
{
	g_free(locator);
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

/* For an answer that need not hold for the next address. */
static void confine(struct tmk_code *code, u64 address)
{
	code->start = address;
	code->end = tmk_plus(address, 1);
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
	name = g_intern_string(plain ?: symbol->name);
	__atomic_store_n(shown, name, __ATOMIC_RELEASE);
	return name;
}

static void in_kernel(struct tmk_images *images,
		      const struct tmk_mapping *mapping, u64 time, u64 address,
		      struct tmk_code *code)
{
	static const char kernel_dso[] = TMK_KERNEL_DSO;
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
		confine(code, address);
	}
}

static void in_file(struct tmk_images *images,
		    const struct tmk_mapping *mapping, u64 address,
		    struct tmk_code *code)
{
	u64 offset = address - mapping->start + mapping->offset;
	const struct tmk_region *region = NULL;
	struct tmk_dso *dso = mapping->dso;
	u64 start = 0, end = UINT64_MAX, inside;
	const struct tmk_symbol *symbol;

	code->location.dso = dso->path;
	if (!tmk_dso_load(&images->dsos, dso))
		return;
	region = tmk_elf_region_of(dso->elf, offset);
	if (!region) {
		confine(code, address);
		return;
	}
	inside = offset - region->file_offset + region->address;
	symbol = tmk_symtab_around(dso->symbols, inside, &start, &end);
	code->location.symbol = name_of(symbol);
	code->start = MAX(code->start, tmk_minus(address, inside - start));
	code->end = MIN(code->end, tmk_plus(address, end - inside));
	set_bytes(code, address, region, inside - region->address);
}

static void in_jit(struct tmk_images *images, const struct tmk_mapping *mapping,
		   u32 pid, u64 address, struct tmk_code *code)
{
	const struct tmk_jit_map *map = tmk_jit_map_of(&images->jit_maps, pid);
	const struct tmk_symbol *symbol = tmk_symtab_around(
		map->symbols, address, &code->start, &code->end);

	if (symbol)
		code->location =
			(struct tmk_location){ map->name, name_of(symbol) };
	else if (mapping)
		code->location.dso = mapping->dso->path;
}

static void resolve(struct tmk_images *images, u32 pid, u64 time, u64 address,
		    struct tmk_code *code)
{
	const struct tmk_mapping *mapping =
		tmk_spaces_find(images->spaces, pid, time, address, code);

	/* No stretch reaches from user space into the kernel. */
	if (address >> 63)
		code->start = MAX(code->start, BIT(63));
	else
		code->end = MIN(code->end, BIT(63));
	if (pid == TMK_NO_ID)
		in_kernel(images, mapping, time, address, code);
	else if (mapping && !mapping->dso->is_anonymous)
		in_file(images, mapping, address, code);
	else
		in_jit(images, mapping, pid, address, code);
}

static const struct tmk_code *look_up(struct tmk_locator *locator, u32 pid,
				      u64 time, u64 address)
{
	struct cached *cache = pid == TMK_NO_ID ? locator->kernel :
						  locator->user;
	struct cached *entry = &cache[tmk_hash(
		address / CACHE_GRAIN + ((u64)pid << 40), CACHE_BITS)];
	struct tmk_code *code = &entry->code;

	if (entry->pid != pid || address < code->start ||
	    address >= code->end || time < code->from || time > code->until) {
		entry->pid = pid;
		resolve(locator->images, pid, time, address, code);
	}
	return code;
}

const struct tmk_code *tmk_locate(struct tmk_locator *locator,
				  const struct tmk_event *event)
{
	u64 moment = tmk_event_moment(event);
	u32 pid = event->owner.pid;
	const struct tmk_code *code;

	if (event->mode == TMK_MODE_KERNEL)
		return look_up(locator, TMK_NO_ID, event->time ?: moment,
			       event->ip);
	if (event->mode == TMK_MODE_GUEST || pid == TMK_NO_ID) {
		confine(&locator->nowhere, event->ip);
		return &locator->nowhere;
	}
	/* With coarse time it may have run before an exec that came by then. */
	code = look_up(locator, pid, moment, event->ip);
	while (!code->location.dso && code->from > event->earliest)
		code = look_up(locator, pid, code->from - 1, event->ip);
	return code;
}

const char *tmk_locate_line(struct tmk_locator *locator,
			    const struct tmk_event *event)
{
	struct tmk_images *images = locator->images;
	const struct tmk_code *code = tmk_locate(locator, event);
	const struct tmk_mapping *mapping;
	const struct tmk_region *region;
	struct tmk_code unused;
	u64 offset;

	if (event->mode != TMK_MODE_USER || !code->bytes)
		return NULL;
	mapping = tmk_spaces_find(images->spaces, event->owner.pid, code->from,
				  event->ip, &unused);
	offset = event->ip - mapping->start + mapping->offset;
	region = tmk_elf_region_of(mapping->dso->elf, offset);
	return tmk_source_line(&images->dsos, mapping->dso,
			       offset - region->file_offset + region->address);
}
