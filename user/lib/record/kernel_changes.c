// SPDX-License-Identifier: GPL-2.0-only
/* Kernel code and symbols that come or change during a recording. */
#include "capture/marker_writer.h"
#include "record/kernel.h"
#include "record/system.h"

/* Changed bytes this near each other go into one marker block. */
#define MAX_GAP 16
/* Most of the code is as it was, and is compared in pieces of this size. */
#define STRIDE 256

struct comparison {
	struct tmk_block_text times;
	int fd;
	struct tmk_error *err;
};

/* @old is NULL for memory that was not executable before. */
static int write_text(const struct comparison *c, u64 address, const u8 *old,
		      const u8 *new, size_t size)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct tmk_block_text block = c->times;

	block.address = address;
	block.old_size = old ? size : 0;
	block.new_size = size;
	g_byte_array_append(bytes, old, block.old_size);
	g_byte_array_append(bytes, new, size);
	return tmk_markers_write_parts(c->fd, TMK_BLOCK_TEXT, &block,
				       sizeof(block), bytes->data, bytes->len,
				       c->err);
}

static int write_differences(const struct comparison *c, u64 address,
			     const u8 *old, const u8 *new, size_t size)
{
	int ret = 0;

	for (size_t at = 0, end; !ret && at < size; at = end) {
		end = at + 1;
		if (!(at % STRIDE) &&
		    !memcmp(old + at, new + at, MIN(STRIDE, size - at)))
			end = at + STRIDE;
		if (old[at] == new[at])
			continue;
		for (size_t i = end; i < MIN(size, end + MAX_GAP); i++)
			end = old[i] != new[i] ? i + 1 : end;
		/* Whole words, so that the decoder can tell an arm64 trap from code. */
		at -= at % sizeof(u32);
		end = MIN(size,
			  (end + sizeof(u32) - 1) / sizeof(u32) * sizeof(u32));
		ret = write_text(c, address + at, old + at, new + at, end - at);
	}
	return ret;
}

static int compare_segment(const struct comparison *c,
			   const struct tmk_text_segment *now,
			   const GArray *before)
{
	u64 at = now->address, end = at + now->size;
	const struct tmk_text_segment *old;
	int ret = 0;

	tmk_array_for_each(old, before) {
		u64 from = MAX(at, old->address),
		    until = MIN(end, old->address + old->size);

		if (ret || from >= until)
			continue;
		if (at < from)
			ret = write_text(c, at, NULL,
					 now->bytes + (at - now->address),
					 from - at);
		ret = ret   ?:
			      write_differences(
				      c, from,
				      old->bytes + (from - old->address),
				      now->bytes + (from - now->address),
				      until - from);
		at = until;
	}
	return ret || at == end ?
		       ret :
		       write_text(c, at, NULL, now->bytes + (at - now->address),
				  end - at);
}

static int write_new_symbols(const struct comparison *c, const char *before,
			     const char *now)
{
	g_auto(GStrv) old_lines = tmk_kernel_outside_lines(before);
	g_auto(GStrv) lines = tmk_kernel_outside_lines(now);
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) text = g_string_new(NULL);

	for (char **line = old_lines; *line; line++)
		g_hash_table_add(known, *line);
	for (char **line = lines; *line; line++)
		if (**line && !g_hash_table_contains(known, *line))
			g_string_append_printf(text, "%s\n", *line);
	if (!text->len)
		return 0;
	return tmk_markers_write_parts(c->fd, TMK_BLOCK_SYMBOLS,
				       &c->times.after, sizeof(u64), text->str,
				       text->len, c->err);
}

static bool has_other_ranges(const struct tmk_kernel_copy *copy)
{
	g_autoptr(GArray) ranges = tmk_array_new(struct tmk_text_range);

	tmk_kernel_list_ranges(copy, ranges);
	return ranges->len != copy->ranges->len ||
	       (ranges->len &&
		memcmp(ranges->data, copy->ranges->data,
		       ranges->len * sizeof(struct tmk_text_range)) != 0);
}

int tmk_kernel_save_changes(struct tmk_kernel_copy *copy, bool thorough, int fd,
			    struct tmk_error *err)
{
	struct comparison c = { .times.after = copy->stamp,
				.fd = fd,
				.err = err };
	const struct tmk_text_segment *segment;
	struct tmk_kernel_copy now = *copy;
	int ret = 0;

	if (!copy->kallsyms)
		return 0;
	/*
	 * kallsyms is slow to read, and BPF programs have records from perf. But
	 * without the module, only kallsyms tells where their code is.
	 */
	if (has_other_ranges(copy) ||
	    (thorough && copy->segments && !copy->has_module)) {
		ret = tmk_kernel_read_symbols(&now, err);
	} else if (thorough) {
		now.kallsyms = g_strdup(copy->kallsyms);
		now.ranges = g_array_ref(copy->ranges);
		now.segments = NULL;
		now.stamp = tmk_system_counter();
	} else {
		return 0;
	}
	ret = ret ?: copy->segments ? tmk_kernel_read_text(&now, err) : 0;
	c.times.before = tmk_system_counter();
	ret = ret ?: write_new_symbols(&c, copy->kallsyms, now.kallsyms);
	if (now.segments && copy->segments)
		tmk_array_for_each(segment, now.segments)
			ret = ret   ?:
				      compare_segment(&c, segment,
						      copy->segments);
	tmk_kernel_copy_deinit(copy);
	*copy = now;
	return ret;
}
