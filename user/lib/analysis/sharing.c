// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/sharing.h"

struct touch {
	struct tmk_line_key line;
	u32 tid;
	u32 lifetime;
	/* A bit for each byte at which an access began. */
	u64 touched;
	u64 written;
};

struct tmk_set *tmk_touches_create(void)
{
	return tmk_set_new(struct touch, touched);
}

static void add(struct tmk_set *touches, const struct touch *more)
{
	struct touch *touch = tmk_set_get(touches, more);

	touch->touched |= more->touched;
	touch->written |= more->written;
}

/* One sample can change a verdict, so only those count whose thread is certain. */
static bool counts(const struct tmk_row *row)
{
	const struct tmk_event *e = row->event;

	return e->has & TMK_HAS_ADDRESS(TMK_ADDRESS_DATA) &&
	       tmk_event_is_class(e, TMK_CLASS_MEMORY) &&
	       !(e->has & TMK_IS_SPECULATIVE) && e->mode <= TMK_MODE_KERNEL &&
	       tmk_row_confidence(row) == TMK_EXACT;
}

void tmk_touches_add(struct tmk_set *touches, const struct tmk_row *rows,
		     size_t count)
{
	for (const struct tmk_row *row = rows; row < rows + count; row++) {
		u64 byte = BIT(row->event->op.address[TMK_ADDRESS_DATA] %
			       TMK_CACHE_LINE);

		if (counts(row))
			add(touches,
			    &(struct touch){
				    tmk_line_of(row), row->who.owner.tid,
				    tmk_owner_lifetime(&row->who.owner), byte,
				    tmk_event_is_load(row->event) ? 0 : byte });
	}
}

void tmk_touches_merge(struct tmk_set *into, const struct tmk_set *from)
{
	const struct touch *touch;

	tmk_set_for_each(touch, from)
		add(into, touch);
}

static int compare_touches(const void *left, const void *right)
{
	const struct touch *a = left, *b = right;

	return memcmp(&a->line, &b->line, sizeof(a->line)) ?:
		       tmk_compare(a->tid, b->tid);
}

static const char *list_tids(const struct touch *touches, size_t count,
			     bool only_writers, GStringChunk *strings)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (size_t i = 0; i < count; i++)
		if (touches[i].written || !only_writers)
			g_string_append_printf(list, " %u", touches[i].tid);
	return list->len ? g_string_chunk_insert_const(strings, list->str + 1) :
			   NULL;
}

static const char *judge(const struct touch *touches, size_t count)
{
	u64 touched = 0, shared = 0, written = 0;

	for (size_t i = 0; i < count; i++) {
		shared |= touched & touches[i].touched;
		touched |= touches[i].touched;
		written |= touches[i].written;
	}
	if (shared & written)
		return "true";
	return count > 1 && written ? "false" : "none";
}

struct tmk_set *tmk_touches_judge(const struct tmk_set *touches,
				  GStringChunk *strings)
{
	struct tmk_set *lines = tmk_set_new(struct tmk_shared_line, threads);
	g_autoptr(GArray) sorted = tmk_array_new(struct touch);
	const struct touch *touch;

	tmk_set_for_each(touch, touches)
		g_array_append_vals(sorted, touch, 1);
	g_array_sort(sorted, compare_touches);
	for (size_t first = 0, count; first < sorted->len; first += count) {
		struct tmk_shared_line *line;

		touch = &g_array_index(sorted, struct touch, first);
		for (count = 1; first + count < sorted->len &&
				!memcmp(&touch[count].line, &touch->line,
					sizeof(touch->line));)
			count++;
		line = tmk_set_get(lines, touch);
		line->threads = list_tids(touch, count, false, strings);
		line->writers = list_tids(touch, count, true, strings);
		line->sharing = judge(touch, count);
	}
	return lines;
}
