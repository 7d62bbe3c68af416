// SPDX-License-Identifier: GPL-2.0-only
#include "arch/a64.h"
#include "arch/x86.h"
#include "symbols/lines.h"
#include "symbols/namer.h"
#include "symbols/unwinder.h"

#define CACHE_BITS 12

struct namer {
	struct tmk_namer namer;
	struct tmk_images *images;
	struct tmk_locator *locator;

	const struct tmk_row *row; /* that is being unwound */
	GArray *ips;
	const struct tmk_event
		*trusted; /* its stack fits the mappings on record */
	u64 trusted_number;

	/* The tables of lines and rules are shared, so asking them takes a lock. */
	struct known_source {
		const struct tmk_program *program;
		u64 address;
		const struct tmk_source_line *source;
	} sources[BIT(CACHE_BITS)];
	struct known_rule {
		const struct tmk_dso *dso;
		u64 offset;
		const struct tmk_frame_rule *rule;
	} rules[BIT(CACHE_BITS)];
	struct known_size {
		const u8 *bytes;
		size_t size;
	} sizes[BIT(CACHE_BITS)];
};

static const struct tmk_source_line *find_source(struct namer *n,
						 const struct tmk_place *place,
						 struct tmk_lines_table **table,
						 const struct tmk_elf *elf)
{
	struct known_source *known = &n->sources[tmk_hash(
		place->address + (uintptr_t)place->program, CACHE_BITS)];

	if (known->program == place->program &&
	    known->address == place->address)
		return known->source;
	pthread_mutex_lock(&n->images->dsos.lock);
	*table = *table ?:
			  tmk_lines_table_create(elf, place->program->path,
						 n->images->dsos.notes);
	*known = (struct known_source){ place->program, place->address,
					tmk_lines_table_find(*table,
							     place->address) };
	pthread_mutex_unlock(&n->images->dsos.lock);
	return known->source;
}

static void place_in_kernel(struct namer *n, bool with_source,
			    struct tmk_place *place)
{
	struct tmk_kernel_image *image = &n->images->kernel_image;

	if (!image->variables ||
	    strcmp(place->location.dso, TMK_KERNEL_DSO) != 0)
		return;
	place->program = &image->program;
	place->address -= image->shift;
	if (with_source)
		place->source =
			find_source(n, place, &image->lines, image->vmlinux);
}

static void place_in_file(struct namer *n, struct tmk_dso *dso, u64 offset,
			  bool with_source, struct tmk_place *place)
{
	const struct tmk_region *region =
		dso && dso->elf ? tmk_elf_region_of(dso->elf, offset) : NULL;

	if (!region)
		return;
	place->program = &dso->program;
	place->address = offset - region->file_offset + region->address;
	if (with_source)
		place->source = find_source(n, place, &dso->lines,
					    dso->debug ?: dso->elf);
}

static const struct tmk_code *locate(struct namer *n, const struct tmk_row *row,
				     u64 ip, enum tmk_mode mode)
{
	struct tmk_event there = *row->event;
	const struct tmk_code *code;

	there.ip = ip;
	there.mode = mode;
	tmk_locator_trust(n->locator,
			  row->event == n->trusted &&
				  there.sample.number == n->trusted_number);
	code = tmk_locate(n->locator, &there, row->who.owner.pid);
	tmk_locator_trust(n->locator, false);
	return code;
}

static struct tmk_place find_place(struct tmk_namer *namer,
				   const struct tmk_row *row, u64 ip,
				   enum tmk_mode mode, bool with_source)
{
	struct namer *n = (struct namer *)namer;
	const struct tmk_code *code = locate(n, row, ip, mode);
	struct tmk_place place = { .location = code->location, .address = ip };

	if (mode == TMK_MODE_KERNEL)
		place_in_kernel(n, with_source, &place);
	else if (code->bytes)
		place_in_file(n,
			      tmk_locate_file(n->locator, row->who.owner.pid,
					      code),
			      ip + code->bias, with_source, &place);
	return place;
}

static const struct tmk_frame_rule *read_rule(struct tmk_dsos *dsos,
					      struct tmk_dso *dso, u64 offset)
{
	const struct tmk_region *region = tmk_elf_region_of(dso->elf, offset);
	const struct tmk_frame_rule *rule;

	if (!region)
		return NULL;
	pthread_mutex_lock(&dsos->lock);
	dso->cfi = dso->cfi ?:
			      tmk_cfi_create(dso->elf, dso->debug, dso->path,
					     dsos->notes);
	rule = tmk_cfi_find(dso->cfi,
			    offset - region->file_offset + region->address);
	pthread_mutex_unlock(&dsos->lock);
	return rule;
}

static const struct tmk_frame_rule *find_rule(void *data, u64 ip)
{
	struct namer *n = data;
	const struct tmk_code *code = locate(n, n->row, ip, TMK_MODE_USER);
	u64 offset = ip + code->bias;
	struct tmk_dso *dso =
		code->bytes ? tmk_locate_file(n->locator, n->row->who.owner.pid,
					      code) :
			      NULL;
	struct known_rule *known =
		&n->rules[tmk_hash(offset + (uintptr_t)dso, CACHE_BITS)];

	if (!dso || !dso->elf)
		return NULL;
	if (known->dso != dso || known->offset != offset)
		*known = (struct known_rule){
			dso, offset, read_rule(&n->images->dsos, dso, offset)
		};
	return known->rule;
}

static bool unwind_once(struct namer *n, const struct tmk_stack_copy *copy)
{
	n->ips->len = 0;
	return tmk_unwind_copy(copy, n->images->dsos.sideband->machine,
			       find_rule, n, n->ips);
}

/*
 * After a loss of records any mapping may have been replaced. But the rules of
 * the wrong file would not lead from frame to frame, all the way to the outermost.
 */
static const GArray *unwind(struct tmk_namer *namer, const struct tmk_row *row,
			    const struct tmk_stack_copy *copy, bool *is_whole)
{
	struct namer *n = (struct namer *)namer;

	n->row = row;
	n->trusted = row->event;
	n->trusted_number = row->event->sample.number;
	*is_whole = unwind_once(n, copy) && n->ips->len > 1;
	if (*is_whole)
		return n->ips;
	n->trusted = NULL;
	*is_whole = unwind_once(n, copy);
	return n->ips;
}

#ifdef TMK_HAVE_LIBIPT
static u64 skip_x86(struct namer *n, const struct tmk_row *row, u64 ip,
		    u64 count)
{
	const struct tmk_code *code = locate(n, row, ip, row->event->mode);
	const struct tmk_dso *dso =
		row->event->mode == TMK_MODE_USER && code->bytes ?
			tmk_locate_file(n->locator, row->who.owner.pid, code) :
			NULL;
	unsigned int bits =
		dso && dso->elf && gelf_getclass(dso->elf->elf) == ELFCLASS32 ?
			32 :
			64;
	struct tmk_cursor rest = tmk_cursor(code->bytes, code->size);
	struct tmk_x86_insn insn;

	tmk_take(&rest, code->bytes ? ip - code->start : 1);
	for (; count && rest.left; count--) {
		struct known_size *known =
			&n->sizes[(uintptr_t)rest.pos % BIT(CACHE_BITS)];

		if (known->bytes != rest.pos)
			*known = (struct known_size){
				rest.pos, tmk_x86_decode(rest, bits, &insn) ?
						  insn.size :
						  0
			};
		tmk_take(&rest, known->size);
		ip += known->size;
	}
	return MIN(ip, row->event->block.last_ip);
}
#endif

static u64 skip(struct tmk_namer *namer, const struct tmk_row *row, u64 ip,
		u64 count)
{
#ifdef TMK_HAVE_LIBIPT
	if (row->event->source == TMK_SOURCE_PT && count)
		return skip_x86((struct namer *)namer, row, ip, count);
#endif
	return ip + count * A64_SIZE;
}

struct tmk_namer *tmk_namer_create(struct tmk_images *images,
				   struct tmk_locator *locator)
{
	struct namer *n = g_new0(struct namer, 1);

	n->namer = (struct tmk_namer){ find_place, skip, unwind };
	n->ips = tmk_array_new(u64);
	n->images = images;
	n->locator = locator;
	return &n->namer;
}

void tmk_namer_destroy(struct tmk_namer *namer)
{
	g_array_unref(((struct namer *)namer)->ips);
	g_free(namer);
}
