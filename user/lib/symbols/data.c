// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/data.h"
#include "symbols/demangle.h"

struct access {
	struct tmk_images *images;
	u32 pid;
	u64 time;
	u64 address;
};

static const char *name_in_kernel(const struct tmk_images *images, u64 address)
{
	const GArray *variables = images->kernel_image.variables;
	/* Only vmlinux tells where a variable ends. */
	const struct tmk_symbol *symbol =
		variables ? tmk_symtab_variable(variables, address) : NULL;

	return tmk_symbol_name(images->dsos.sideband->names, symbol) ?:
								       "[kernel]";
}

/* The mapping of code that holds the address, or else is nearest on one side. */
static const struct tmk_mapping *find_code(const struct access *access,
					   bool below)
{
	const struct tmk_mapping *mapping;
	struct tmk_code gap;

	for (u64 address = access->address; !(address >> 63);
	     address = below ? gap.start - 1 : gap.end) {
		mapping = tmk_spaces_find(access->images->spaces, access->pid,
					  access->time, address, &gap);
		if (mapping || gap.is_withdrawn)
			return mapping;
	}
	return NULL;
}

/*
 * A file's variables lie at a fixed distance from its code. That finds them also
 * where they are in no file, as those that start as zero.
 */
static const char *find_variable(const struct access *access,
				 const struct tmk_mapping *code,
				 const struct tmk_mapping *data)
{
	struct tmk_dsos *dsos = &access->images->dsos;
	struct tmk_dso *dso = code ? tmk_dso_of(dsos, code) : NULL;
	const struct tmk_region *text;

	if (!dso || dso->is_anonymous)
		return NULL;
	/* Another file has taken the place of this one. */
	if (data && data->file->path != dso->path &&
	    !tmk_path_is_anonymous(data->file->path))
		return NULL;
	if (!tmk_dso_load(dsos, dso))
		return NULL;
	text = &dso->elf->text;
	if (code->offset >= text->file_offset + text->size ||
	    code->offset + code->size <= text->file_offset)
		return NULL;
	return tmk_symbol_name(
		dsos->sideband->names,
		tmk_symtab_variable(dso->symbols,
				    access->address - code->start +
					    code->offset - text->file_offset +
					    text->address));
}

const char *tmk_name_data(struct tmk_images *images, const struct tmk_row *row)
{
	const struct tmk_event *e = row->event;
	struct access access = { images, row->who.owner.pid,
				 tmk_event_moment(e),
				 e->op.address[TMK_ADDRESS_DATA] };
	const struct tmk_mapping *data, *code;
	struct tmk_code unused;
	const char *name;

	if (!(e->has & TMK_HAS_ADDRESS(TMK_ADDRESS_DATA)) ||
	    e->mode == TMK_MODE_GUEST || e->mode == TMK_MODE_FIRMWARE)
		return NULL;
	if (access.address >> 63)
		return name_in_kernel(images, access.address);
	if (access.pid == TMK_NO_ID)
		return NULL;

	data = tmk_spaces_find(images->data_spaces, access.pid, access.time,
			       access.address, &unused);
	name = find_variable(&access, find_code(&access, true), data) ?:
		       find_variable(&access, find_code(&access, false), data);
	if (name)
		return name;
	code = tmk_spaces_find(images->spaces, access.pid, access.time,
			       access.address, &unused);
	if (!data || (code && code->time > data->time))
		data = code;
	if (!data && !images->dsos.sideband->data_maps->len)
		tmk_note_once(
			images->dsos.notes, &images->noted_data_maps,
			"the capture has no data mappings, so heaps and stacks have no names (record with perf's --data)");
	if (!data)
		return NULL;
	return strcmp(data->file->path, "//anon") ? data->file->path : "[anon]";
}
