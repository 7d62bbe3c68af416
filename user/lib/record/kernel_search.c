// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the code outside the kernel proper when no module can read the page
 * tables. What is not found here is missing from the capture, and the decoder
 * says so when a trace comes to it.
 */
#include <unistd.h>

#include "record/kernel.h"
#include "record/system.h"
#include "util/cursor.h"

/* Code is looked for this far from a symbol. A pack of BPF programs has 2 MiB for each node. */
#define MAX_REACH (16 << 20)

#define ITS_STATUS \
	"/sys/devices/system/cpu/vulnerabilities/indirect_target_selection"
#define X86_MODULES 0xffffffffa0000000
#define X86_CALL 0xe8
#define X86_JUMP 0xe9
#define X86_BRANCH_SIZE 5
#define X86_REX_B 0x41
/* "jmp *%reg; int3" */
#define IS_THUNK(bytes) (((bytes)&0xfff8ff) == 0xcce0ff)

struct symbol {
	u64 address;
	const char *owner;
	bool is_code;
};

static u64 page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

static struct tmk_text_range page_of(u64 address)
{
	u64 start = address & -page_size();

	return (struct tmk_text_range){ start, start + page_size() };
}

/* A line is "ADDRESS TYPE NAME\t[OWNER]". */
static GArray *parse_symbols(char **lines)
{
	GArray *symbols = tmk_array_new(struct symbol);

	for (char **line = lines; *line; line++) {
		char *type;
		struct symbol symbol = { strtoull(*line, &type, 16),
					 strchr(*line, '\t'), false };

		if (!symbol.owner || !(symbol.address >> 63) ||
		    !strcmp(symbol.owner, "\t[kpti]"))
			continue;
		symbol.is_code = strchr("tTwW", type[1]);
		g_array_append_val(symbols, symbol);
	}
	tmk_array_sort(symbols);
	return symbols;
}

/* BPF programs, trampolines and kprobes lie in areas that hold nothing but code. */
static bool is_of_module(const struct symbol *symbol)
{
	return strcmp(symbol->owner, "\t[bpf]") != 0 &&
	       !g_str_has_prefix(symbol->owner, "\t[__builtin__");
}

/* Each area of vmalloc ends with a guard page, which reads as zeros. */
static bool is_in_area(const struct tmk_kcore *kcore, u64 address)
{
	g_autofree u8 *page = tmk_kcore_load(kcore, page_of(address));

	return page && (*page || memcmp(page, page + 1, page_size() - 1) != 0);
}

/*
 * Before Linux 6.4, a module's constants and then its variables follow its code in
 * one area. Unless kallsyms lists those, one more page is all that is safe to copy.
 */
static u64 find_limit(const struct symbol *symbol, const struct symbol *next,
		      bool lists_data)
{
	u64 end = page_of(symbol->address).end;

	if (is_of_module(symbol) && !lists_data &&
	    (!next || strcmp(symbol->owner, next->owner) != 0))
		return end + page_size();
	return MIN(tmk_plus(end, MAX_REACH),
		   next ? page_of(next->address).start : UINT64_MAX);
}

/* Adds the pages around @symbol, up to @limit, that belong to its area. */
static void add_area(GArray *ranges, const struct symbol *symbol, u64 limit,
		     const struct tmk_kcore *kcore)
{
	struct tmk_text_range *last =
		tmk_array_last(ranges, struct tmk_text_range);
	struct tmk_text_range range = page_of(symbol->address);
	u64 floor = MAX(range.start - MAX_REACH, last ? last->end : 0);

	if (range.start >= floor && !is_in_area(kcore, range.start))
		return;
	/* Seccomp filters have no symbols, but share the packs of BPF programs. */
	while (!is_of_module(symbol) && range.start > floor &&
	       is_in_area(kcore, range.start - 1))
		range.start -= page_size();
	while (range.end < limit && is_in_area(kcore, range.end))
		range.end += page_size();
	if (last && last->end >= range.start)
		last->end = MAX(last->end, range.end);
	else
		g_array_append_val(ranges, range);
}

GArray *tmk_kernel_find_named_code(const char *kallsyms,
				   const struct tmk_kcore *kcore)
{
	g_auto(GStrv) lines = tmk_kernel_outside_lines(kallsyms);
	g_autoptr(GArray) symbols = parse_symbols(lines);
	const struct symbol *all = (void *)symbols->data;
	GArray *ranges = tmk_array_new(struct tmk_text_range);
	bool lists_data = tmk_kernel_address_of(kallsyms, "init_task");

	for (size_t i = 0; i < symbols->len; i++) {
		const struct symbol *next = i + 1 < symbols->len ? &all[i + 1] :
								   NULL;

		if (all[i].is_code)
			add_area(ranges, &all[i],
				 find_limit(&all[i], next, lists_data), kcore);
	}
	return ranges;
}

/* @segments are in the order of their addresses. */
static bool is_copied(const GArray *segments, u64 address)
{
	const struct tmk_text_segment *all = (void *)segments->data;
	size_t count = tmk_array_count_upto(segments, struct tmk_text_segment,
					    address, address);

	return count && address - all[count - 1].address < all[count - 1].size;
}

static bool is_thunk(const struct tmk_kcore *kcore, u64 address)
{
	u32 word = tmk_kcore_number(kcore, address, sizeof(u32));

	return IS_THUNK((u8)word == X86_REX_B ? word >> 8 : word);
}

/* Every byte is tried as the start of a branch, which counts only if it leads to a thunk. */
static void add_thunks(const struct tmk_text_segment *segment,
		       const GArray *segments, const struct tmk_kcore *kcore,
		       GHashTable *pages, GArray *ranges)
{
	for (size_t at = 0; at + X86_BRANCH_SIZE <= segment->size; at++) {
		struct tmk_cursor code =
			tmk_cursor(segment->bytes + at + 1, sizeof(u32));
		struct tmk_text_range page;
		u64 target;

		if (segment->bytes[at] != X86_CALL &&
		    segment->bytes[at] != X86_JUMP)
			continue;
		target = segment->address + at + X86_BRANCH_SIZE +
			 (s32)tmk_take_u32(&code);
		page = page_of(target);
		if (target < X86_MODULES || is_copied(segments, target) ||
		    g_hash_table_contains(pages,
					  GSIZE_TO_POINTER(page.start)) ||
		    !is_thunk(kcore, target))
			continue;
		g_hash_table_add(pages, GSIZE_TO_POINTER(page.start));
		g_array_append_val(ranges, page);
	}
}

/* x86's mitigation of ITS turns indirect branches into direct ones, to thunks with no symbols. */
GArray *tmk_kernel_find_thunks(const GArray *segments,
			       const struct tmk_kcore *kcore)
{
	g_autofree char *status = tmk_system_read(ITS_STATUS, NULL);
	g_autoptr(GHashTable) pages = g_hash_table_new(NULL, NULL);
	GArray *ranges = tmk_array_new(struct tmk_text_range);
	const struct tmk_text_segment *segment;

	if (status && strstr(status, "thunks"))
		tmk_array_for_each(segment, segments)
			add_thunks(segment, segments, kcore, pages, ranges);
	return ranges;
}
