// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/locator.h"

#include "symbols/debug.h"

#define SLOT_BITS 17
#define FUNCTIONS (BIT(SLOT_BITS) / 4)
#define SMALL_SHIFT 3
#define VIEW_BITS 8
/* Addresses this near each other are mostly in one function, or one mapping. */
#define FUNCTION_GRAIN 16
#define VIEW_GRAIN (256 << 10)
/* Within this, neighbouring code has neighbouring slots. */
#define SLOT_PAGE 4096
/* After so many slots with other code, the last is taken. */
#define PROBES 4
#define CACHE_LINE 64

/* What one process has at some addresses, for some time. */
struct view {
	u32 pid;
	struct tmk_code bounds;
	struct tmk_dso *file; /* one of the two */
	const struct tmk_jit_map *jit;
	u64 bias; /* from an address to an offset in that */
};

/* Cached by file, so that all the processes that map one share it. */
struct function {
	const void *image;
	u64 start;
	u64 end;
	const u8 *bytes;
	size_t size;
	struct tmk_location location;
	bool has_lines;
} __aligned(CACHE_LINE);

/* Few slots collide, and yet the entries lie close. A full one starts afresh. */
struct directory {
	u16 slots[1 << SLOT_BITS];
	u16 newest;
	u32 mask; /* of the slots that are in use; there is an entry for every four */
};

struct tmk_locator {
	struct function user[FUNCTIONS];
	struct tmk_code kernel[FUNCTIONS];
	struct directory user_directory;
	struct directory kernel_directory;
	struct view views[1 << VIEW_BITS];
	struct tmk_images *images;
	struct tmk_code found;
	struct tmk_code nowhere;
	bool trusts_withdrawn;
	void *memory;
};

/* Unlike an aligned allocation, calloc() leaves the pages untouched. */
struct tmk_locator *tmk_locator_create(struct tmk_images *images, bool is_small)
{
	char *memory = g_malloc0(sizeof(struct tmk_locator) + CACHE_LINE);
	struct tmk_locator *locator =
		(void *)(memory + -(uintptr_t)memory % CACHE_LINE);

	locator->images = images;
	locator->user_directory.mask =
		BIT(SLOT_BITS - (is_small ? SMALL_SHIFT : 0)) - 1;
	locator->kernel_directory.mask = locator->user_directory.mask;
	locator->memory = memory;
	return locator;
}

void tmk_locator_destroy(struct tmk_locator *locator)
{
	g_free(locator->memory);
}

void tmk_locator_trust(struct tmk_locator *locator, bool trusts)
{
	locator->trusts_withdrawn = trusts;
}

static bool holds(const struct tmk_code *code, u64 time, u64 address)
{
	return address >= code->start && address < code->end &&
	       time >= code->from && time <= code->until;
}

static u16 *slot_of(struct directory *directory, const void *image, u64 offset,
		    int probe)
{
	size_t page = tmk_hash(offset / SLOT_PAGE + (uintptr_t)image +
				       ((u64)probe << 48),
			       SLOT_BITS);

	return &directory->slots[(page + offset / FUNCTION_GRAIN) &
				 directory->mask];
}

/* Entry 0 stands for a free slot. */
static u16 reassign(struct directory *directory, u16 *slot)
{
	if (directory->newest == directory->mask / 4) {
		memset(directory->slots, 0,
		       (directory->mask + 1) * sizeof(*slot));
		directory->newest = 0;
	}
	*slot = ++directory->newest;
	return *slot;
}

static const struct tmk_code *in_kernel(struct tmk_locator *locator, u64 time,
					u64 address)
{
	struct tmk_code *code;
	int probe = 0;
	u16 *slot;

	do {
		slot = slot_of(&locator->kernel_directory, NULL, address,
			       probe);
		code = &locator->kernel[*slot];
		if (holds(code, time, address))
			return code;
	} while (*slot && ++probe < PROBES);
	code = &locator->kernel[reassign(&locator->kernel_directory, slot)];
	tmk_images_in_kernel(locator->images, time, address, code);
	return code;
}

static struct view *view_slot_of(struct tmk_locator *locator, u32 pid,
				 u64 address)
{
	return &locator->views[tmk_hash(address / VIEW_GRAIN + ((u64)pid << 40),
					VIEW_BITS)];
}

static const void *image_of(const struct view *view)
{
	return view->file ?: (const void *)view->jit;
}

static const struct view *find_view(struct tmk_locator *locator, u32 pid,
				    u64 time, u64 address)
{
	struct view *view = view_slot_of(locator, pid, address);
	const struct tmk_mapping *mapping;
	struct tmk_dso *dso;

	if (view->pid == pid && holds(&view->bounds, time, address))
		return view;
	*view = (struct view){ .pid = pid };
	mapping = tmk_spaces_find_last(locator->images->spaces, pid, time,
				       address, &view->bounds);
	dso = mapping ? tmk_dso_of(&locator->images->dsos, mapping) : NULL;
	view->bounds.location.dso = dso ? dso->path : NULL;
	if (dso && !dso->is_anonymous) {
		view->file = dso;
		view->bias = mapping->offset - mapping->start;
	} else if (!view->bounds.is_withdrawn) {
		view->jit = tmk_jit_map_of(&locator->images->jit_maps, pid);
	}
	return view;
}

static const struct function *find_function(struct tmk_locator *locator,
					    const struct view *view, u64 offset)
{
	const void *image = image_of(view);
	struct function *function;
	struct tmk_code code;
	int probe = 0;
	u16 *slot;

	do {
		slot = slot_of(&locator->user_directory, image, offset, probe);
		function = &locator->user[*slot];
		if (function->image == image && offset >= function->start &&
		    offset < function->end)
			return function;
	} while (*slot && ++probe < PROBES);
	function = &locator->user[reassign(&locator->user_directory, slot)];
	if (view->file)
		tmk_images_in_file(locator->images, view->file, offset, &code);
	else
		tmk_images_in_jit(locator->images, view->jit, offset, &code);
	*function = (struct function){ image,	      code.start, code.end,
				       code.bytes,    code.size,  code.location,
				       code.has_lines };
	return function;
}

static const struct tmk_code *withdraw(struct tmk_locator *locator,
				       const struct view *view)
{
	tmk_note_once(
		locator->images->dsos.notes, &locator->images->noted_lost_maps,
		"some code has no names, as records that perf lost may have replaced its mapping (record with a larger -m)");
	locator->found = view->bounds;
	locator->found.location.dso = NULL;
	locator->found.pid = view->pid;
	return &locator->found;
}

static const struct tmk_code *in_process(struct tmk_locator *locator, u32 pid,
					 u64 time, u64 address)
{
	const struct view *view = find_view(locator, pid, time, address);
	u64 offset = address + view->bias, skip;
	struct tmk_code *code = &locator->found;
	const struct function *function;

	if (view->bounds.is_withdrawn &&
	    !(view->file && locator->trusts_withdrawn))
		return withdraw(locator, view);
	function = find_function(locator, view, offset);
	code->is_withdrawn = view->bounds.is_withdrawn;
	code->start = MAX(view->bounds.start,
			  tmk_minus(address, offset - function->start));
	code->end = MIN(view->bounds.end,
			tmk_plus(address, MAX(function->end - offset, 1)));
	code->bias = view->bias;
	code->has_lines = function->has_lines;
	code->pid = pid;
	code->from = view->bounds.from;
	code->until = view->bounds.until;
	code->location.dso = function->location.dso ?:
						      view->bounds.location.dso;
	code->location.symbol = function->location.symbol;

	skip = offset - function->start - (address - code->start);
	code->bytes = function->bytes ? function->bytes + skip : NULL;
	code->size = function->bytes ? function->size - skip : 0;
	return code;
}

const struct tmk_code *tmk_locate(struct tmk_locator *locator,
				  const struct tmk_event *event, u32 pid)
{
	u64 moment = tmk_event_moment(event);
	const struct tmk_code *code;

	if (event->mode == TMK_MODE_KERNEL)
		return in_kernel(locator, event->time ?: moment, event->ip);
	/* Where there is no kernel, a program's mappings hold all of its code. */
	if (event->mode == TMK_MODE_GUEST || pid == TMK_NO_ID ||
	    (event->mode == TMK_MODE_FIRMWARE &&
	     !locator->images->is_bare_metal)) {
		tmk_code_confine(&locator->nowhere, event->ip);
		return &locator->nowhere;
	}
	/* With coarse stamps, the event may be from before an exec that dropped its mapping. */
	code = in_process(locator, pid, moment, event->ip);
	while (!code->location.dso && !code->is_withdrawn &&
	       code->from > event->earliest)
		code = in_process(locator, pid, code->from - 1, event->ip);
	return code;
}

/* tmk_locate() would tell too, but it leaves a note on an unmapped address. */
static bool is_mapped(struct tmk_locator *locator,
		      const struct tmk_event *event, u32 pid)
{
	const struct view *view =
		find_view(locator, pid, tmk_event_moment(event), event->ip);

	while (!view->bounds.location.dso && !view->bounds.is_withdrawn &&
	       view->bounds.from > event->earliest)
		view = find_view(locator, pid, view->bounds.from - 1,
				 event->ip);
	return view->bounds.location.dso && !view->bounds.is_withdrawn;
}

static bool lacks_mappings(const struct tmk_locator *locator,
			   const struct tmk_event *event, u32 pid)
{
	return pid != TMK_NO_ID &&
	       !tmk_spaces_knows_all(locator->images->spaces, pid,
				     tmk_event_moment(event));
}

/* This compares the bytes, as each container may have its own copy of a program. */
static bool is_same_code(const struct tmk_code *a, const struct tmk_code *b)
{
	size_t size = MIN(a->size, a->end - a->start);

	if (!a->bytes || !b->bytes)
		return a->bytes == b->bytes;
	return a->start == b->start && b->size >= size &&
	       (a->bytes == b->bytes || !memcmp(a->bytes, b->bytes, size));
}

const struct tmk_code *tmk_locate_in_any(struct tmk_locator *locator,
					 const struct tmk_event *event,
					 const u32 *pids, size_t count)
{
	struct tmk_code agreed = {};
	const u32 *first = NULL;

	for (size_t i = 0; count > 1 && i < count; i++) {
		const struct tmk_code *code;

		if (!is_mapped(locator, event, pids[i])) {
			if (lacks_mappings(locator, event, pids[i]))
				return tmk_locate(locator, event, TMK_NO_ID);
			continue;
		}
		code = tmk_locate(locator, event, pids[i]);
		if (!first) {
			first = &pids[i];
			agreed = *code;
		} else if (!is_same_code(&agreed, code)) {
			return tmk_locate(locator, event, TMK_NO_ID);
		}
	}
	return tmk_locate(locator, event, *(first ?: pids));
}

void tmk_locator_prefetch(struct tmk_locator *locator,
			  const struct tmk_event *event, u32 pid)
{
	const struct view *view;
	const u16 *slot;

	if (event->mode == TMK_MODE_KERNEL) {
		slot = slot_of(&locator->kernel_directory, NULL, event->ip, 0);
		__builtin_prefetch(&locator->kernel[*slot]);
		return;
	}
	view = view_slot_of(locator, pid, event->ip);
	slot = slot_of(&locator->user_directory, image_of(view),
		       event->ip + view->bias, 0);
	__builtin_prefetch(&locator->user[*slot]);
}

struct tmk_dso *tmk_locate_file(struct tmk_locator *locator, u32 pid,
				const struct tmk_code *code)
{
	return find_view(locator, pid, code->from, code->start)->file;
}
