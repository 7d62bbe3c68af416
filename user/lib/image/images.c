// SPDX-License-Identifier: GPL-2.0-only
#include "image/images.h"

#define CACHE_BITS 14

struct cached {
	u64 address;
	u32 pid;
	bool used;
	struct tmk_period valid;
	struct tmk_location location;
};

struct tmk_locator {
	struct tmk_images *images;
	struct cached cache[1 << CACHE_BITS];
};

int tmk_images_init(struct tmk_images *images,
		    const struct tmk_kernel_paths *paths, const char *symfs,
		    const struct tmk_sideband *sideband,
		    struct tmk_notes *notes, struct tmk_error *err)
{
	tmk_dsos_init(&images->dsos, symfs, paths->build_id_cache, notes);
	images->spaces = tmk_spaces_create(sideband, &images->dsos);
	return tmk_kernel_image_init(&images->kernel_image, paths, sideband,
				     notes, err);
}

void tmk_images_deinit(struct tmk_images *images)
{
	tmk_kernel_image_deinit(&images->kernel_image);
	g_clear_pointer(&images->spaces, tmk_spaces_destroy);
	tmk_dsos_deinit(&images->dsos);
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

static struct tmk_location in_kernel(const struct tmk_images *images,
				     const struct tmk_mapping *mapping,
				     u64 address)
{
	const struct tmk_symbol *symbol =
		tmk_symtab_at(images->kernel_image.kernel.symbols, address);
	static const char kernel[] = TMK_KERNEL_DSO;

	if (symbol)
		return (struct tmk_location){ symbol->module ?: kernel,
					      symbol->name };
	if (mapping && !g_str_has_prefix(mapping->dso->path, kernel))
		return (struct tmk_location){ .dso = mapping->dso->path };
	return (struct tmk_location){ .dso = kernel };
}

static struct tmk_location in_file(struct tmk_images *images,
				   const struct tmk_mapping *mapping,
				   u64 address)
{
	u64 offset = address - mapping->start + mapping->offset;
	struct tmk_dso *dso = mapping->dso;
	const struct tmk_region *region = NULL;
	const struct tmk_symbol *symbol = NULL;

	if (tmk_dso_load(&images->dsos, dso))
		region = tmk_elf_region_of(dso->elf, offset);
	if (region)
		symbol = tmk_symtab_at(dso->symbols,
				       offset - region->file_offset +
					       region->address);
	return (struct tmk_location){ dso->path, symbol ? symbol->name : NULL };
}

static void resolve(struct tmk_images *images, u32 pid, u64 time, u64 address,
		    struct cached *entry)
{
	const struct tmk_mapping *mapping;

	*entry =
		(struct cached){ .address = address, .pid = pid, .used = true };
	mapping = tmk_spaces_find(images->spaces, pid, time, address,
				  &entry->valid);
	if (pid == TMK_NO_ID)
		entry->location = in_kernel(images, mapping, address);
	else if (mapping)
		entry->location = in_file(images, mapping, address);
}

static struct tmk_location locate(struct tmk_locator *locator,
				  const struct tmk_event *event)
{
	u32 pid = event->mode == TMK_MODE_KERNEL ? TMK_NO_ID : event->owner.pid;
	u64 time = tmk_event_moment(event);
	struct cached *entry =
		&locator->cache[tmk_hash(event->ip + pid, CACHE_BITS)];

	if (!(event->has & TMK_HAS_IP) || event->mode == TMK_MODE_GUEST ||
	    (event->mode == TMK_MODE_USER && pid == TMK_NO_ID))
		return (struct tmk_location){};
	if (!entry->used || entry->address != event->ip || entry->pid != pid ||
	    time < entry->valid.from || time > entry->valid.until)
		resolve(locator->images, pid, time, event->ip, entry);
	return entry->location;
}

void tmk_locate(struct tmk_locator *locator, struct tmk_event *events,
		size_t count)
{
	for (size_t i = 0; i < count; i++)
		events[i].location = locate(locator, &events[i]);
}
