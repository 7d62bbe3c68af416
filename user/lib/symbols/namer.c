// SPDX-License-Identifier: GPL-2.0-only
#include "arch/a64.h"
#include "arch/x86.h"
#include "symbols/lines.h"
#include "symbols/namer.h"
#include "symbols/unwinder.h"

#define CACHE_BITS 12

/* What is known of one address in a process. Successive samples share most frames. */
struct site {
	u64 ip;
	u32 pid;
	bool has_source; /* these two say whether it was looked for */
	bool has_rule;
	/* The time in which this holds. It is empty if the site must not be reused. */
	struct tmk_period period;
	struct tmk_dso *dso; /* NULL unless @place has a program */
	struct tmk_place place;
	const struct tmk_frame_rule *rule;
};

struct tmk_namer {
	struct tmk_images *images;
	struct tmk_locator *locator;

	const struct tmk_row *row; /* that is being unwound */
	GArray *ips;
	/* The sample whose stack fits the mappings on record. */
	const struct tmk_event *trusted;
	u64 trusted_number;

	struct site sites[BIT(CACHE_BITS)];
	/* The tables of lines are shared, so asking them takes a lock. */
	struct known_source {
		const struct tmk_program *program;
		u64 address;
		const struct tmk_source_line *source;
	} sources[BIT(CACHE_BITS)];
	struct known_size {
		const u8 *bytes;
		size_t size;
	} sizes[BIT(CACHE_BITS)];
};

static const struct tmk_source_line *find_source(struct tmk_namer *n,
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
						 &n->images->dsos);
	*known = (struct known_source){ place->program, place->address,
					tmk_lines_table_find(*table,
							     place->address) };
	pthread_mutex_unlock(&n->images->dsos.lock);
	return known->source;
}

static void place_in_kernel(struct tmk_namer *n, bool with_source,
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

static void place_in_file(struct site *site, struct tmk_dso *dso, u64 offset)
{
	const struct tmk_region *region =
		dso && dso->elf ? tmk_elf_region_of(dso->elf, offset) : NULL;

	if (!region)
		return;
	site->dso = dso;
	site->place.program = &dso->program;
	site->place.address = offset - region->file_offset + region->address;
}

static const struct tmk_code *locate(struct tmk_namer *n,
				     const struct tmk_row *row, u64 ip,
				     enum tmk_mode mode)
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

static struct site *find_site(struct tmk_namer *n, const struct tmk_row *row,
			      u64 ip, enum tmk_mode mode)
{
	u64 moment = tmk_event_moment(row->event);
	u32 pid = row->who.owner.pid;
	struct site *site =
		&n->sites[tmk_hash(ip + ((u64)pid << 40), CACHE_BITS)];
	const struct tmk_code *code;

	if (site->ip == ip && site->pid == pid && mode == TMK_MODE_USER &&
	    site->period.until && moment >= site->period.from &&
	    moment <= site->period.until)
		return site;
	code = locate(n, row, ip, mode);
	*site = (struct site){ .ip = ip,
			       .pid = pid,
			       .place = { .location = code->location,
					  .address = ip } };
	if (code->location.dso && !code->is_withdrawn && mode == TMK_MODE_USER)
		site->period = (struct tmk_period){ code->from, code->until };
	if (code->bytes)
		place_in_file(site, tmk_locate_file(n->locator, pid, code),
			      ip + code->bias);
	return site;
}

struct tmk_place tmk_namer_place(struct tmk_namer *n, const struct tmk_row *row,
				 u64 ip, enum tmk_mode mode, bool with_source)
{
	struct site *site;

	if (mode == TMK_MODE_KERNEL) {
		struct tmk_place place = {
			.location = locate(n, row, ip, mode)->location,
			.address = ip
		};

		place_in_kernel(n, with_source, &place);
		return place;
	}
	site = find_site(n, row, ip, mode);
	if (with_source && site->dso && !site->has_source)
		site->place.source =
			find_source(n, &site->place, &site->dso->lines,
				    site->dso->debug ?: site->dso->elf);
	site->has_source |= with_source;
	return site->place;
}

static const struct tmk_frame_rule *find_rule(void *data, u64 ip)
{
	struct tmk_namer *n = data;
	struct site *site = find_site(n, n->row, ip, TMK_MODE_USER);
	struct tmk_dsos *dsos = &n->images->dsos;
	struct tmk_dso *dso = site->dso;

	if (!dso || site->has_rule)
		return site->rule;
	pthread_mutex_lock(&dsos->lock);
	dso->cfi = dso->cfi ?:
			      tmk_cfi_create(dso->elf, dso->debug, dso->path,
					     dsos->notes);
	site->rule = tmk_cfi_find(dso->cfi, site->place.address);
	pthread_mutex_unlock(&dsos->lock);
	site->has_rule = true;
	return site->rule;
}

static bool unwind_once(struct tmk_namer *n, const struct tmk_stack_copy *copy)
{
	n->ips->len = 0;
	return tmk_unwind_copy(copy, n->images->dsos.sideband->machine,
			       find_rule, n, n->ips);
}

/*
 * After a loss of records any mapping may have been replaced. The unwinding rules
 * of the wrong file would not reach the outermost frame, so a stack that does
 * reach it shows that its mappings still hold.
 */
const GArray *tmk_namer_unwind(struct tmk_namer *n, const struct tmk_row *row,
			       const struct tmk_stack_copy *copy,
			       bool *is_whole)
{
	n->row = row;
	if (n->images->dsos.sideband->lost_maps->len) {
		n->trusted = row->event;
		n->trusted_number = row->event->sample.number;
		*is_whole = unwind_once(n, copy) && n->ips->len > 1;
		if (*is_whole)
			return n->ips;
		n->trusted = NULL;
	}
	*is_whole = unwind_once(n, copy);
	return n->ips;
}

#ifdef TMK_HAVE_LIBIPT
static u64 skip_x86(struct tmk_namer *n, const struct tmk_row *row, u64 ip,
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
	return MIN(ip, row->event->flow.last_ip);
}
#endif

u64 tmk_namer_skip(struct tmk_namer *n, const struct tmk_row *row, u64 ip,
		   u64 count)
{
#ifdef TMK_HAVE_LIBIPT
	if (row->event->source == TMK_SOURCE_PT && count)
		return skip_x86(n, row, ip, count);
#endif
	return ip + count * A64_SIZE;
}

struct tmk_namer *tmk_namer_create(struct tmk_images *images,
				   struct tmk_locator *locator)
{
	struct tmk_namer *n = g_new0(struct tmk_namer, 1);

	n->ips = tmk_array_new(u64);
	n->images = images;
	n->locator = locator;
	return n;
}

void tmk_namer_destroy(struct tmk_namer *namer)
{
	g_array_unref(namer->ips);
	g_free(namer);
}
