// SPDX-License-Identifier: GPL-2.0-only
#include "decode/owner_cursor.h"
#include "session/decode.h"
#include "session/naming.h"
#include "symbols/data.h"

#define SORTED_AT_ONCE 64

/* A whole stack shows that its mappings still hold after a loss. */
static bool confirm_mappings(const struct tmk_naming *naming,
			     const struct tmk_row *row)
{
	const struct tmk_event *e = row->event;
	bool is_whole = false;

	if (e->has & TMK_HAS_CHAIN && e->mode == TMK_MODE_USER &&
	    naming->images->dsos.sideband->lost_maps->len)
		tmk_namer_unwind(naming->namer, row, &e->sample.chain->copy,
				 &is_whole);
	return is_whole;
}

static void locate(const struct tmk_naming *naming, struct tmk_row *row)
{
	row->location = (struct tmk_location){};
	if (confirm_mappings(naming, row))
		row->location = tmk_namer_place(naming->namer, row,
						row->event->ip, TMK_MODE_USER,
						false)
					.location;
	else if (row->event->has & TMK_HAS_IP)
		row->location = tmk_locate(naming->locator, row->event,
					   row->who.owner.pid)
					->location;
}

/* Sorted by mode, so that the CPU can predict the path and overlap the misses. */
static void locate_all(const struct tmk_naming *naming, struct tmk_row *rows,
		       size_t count)
{
	struct tmk_row *sorted[SORTED_AT_ONCE];

	for (size_t done = 0, size; done < count; done += size) {
		size_t front = 0;

		size = MIN(count - done, ARRAY_SIZE(sorted));
		for (size_t i = 0; i < size; i++) {
			struct tmk_row *row = &rows[done + i];

			sorted[front] = row;
			sorted[size - 1 - (i - front)] = row;
			front += row->event->mode == TMK_MODE_KERNEL;
		}
		for (size_t i = 0; i < size; i++)
			if (sorted[i]->event->has & TMK_HAS_IP)
				tmk_locator_prefetch(naming->locator,
						     sorted[i]->event,
						     sorted[i]->who.owner.pid);
		for (size_t i = 0; i < size; i++)
			locate(naming, sorted[i]);
	}
}

static void find_line(const struct tmk_naming *naming, struct tmk_row *row)
{
	const struct tmk_event *e = row->event;
	const struct tmk_source_line *source =
		e->has & TMK_HAS_IP ? tmk_namer_place(naming->namer, row, e->ip,
						      e->mode, true)
					      .source :
				      NULL;

	row->line = source ? source->text : NULL;
}

static u64 memory_of(const struct tmk_naming *naming, const struct tmk_event *e)
{
	if (e->source == TMK_SOURCE_SAMPLE && e->has & TMK_HAS_DATA_SOURCE)
		return e->op.data_source;
	return tmk_spe_data_source(naming->cores, e);
}

void tmk_name_rows(const struct tmk_naming *naming, struct tmk_row *rows,
		   size_t count)
{
	if (naming->parts & TMK_ROW_LOCATION)
		locate_all(naming, rows, count);
	for (size_t i = 0; naming->parts & TMK_ROW_LINE && i < count; i++) {
		confirm_mappings(naming, &rows[i]);
		find_line(naming, &rows[i]);
	}
	for (size_t i = 0; naming->parts & TMK_ROW_MEMORY && i < count; i++)
		rows[i].memory = memory_of(naming, rows[i].event);
	for (size_t i = 0; naming->parts & TMK_ROW_DATA && i < count; i++)
		rows[i].data = tmk_name_data(naming->images, &rows[i]);
}

static u64 share_of(u64 sum, u64 index, u64 count)
{
	return sum / count + (index < sum % count);
}

void tmk_split_block(const struct tmk_naming *naming,
		     const struct tmk_row *block,
		     void (*fn)(void *data, const struct tmk_row *row),
		     void *data)
{
	const struct tmk_flow_part *whole = &block->event->flow;
	struct tmk_kept_row one;

	if (!(block->event->has & TMK_HAS_INSTRUCTIONS) ||
	    !(block->event->has & TMK_HAS_IP)) {
		fn(data, block);
		return;
	}
	tmk_keep_row(&one, block);
	one.event.flow.instructions = 1;
	for (u64 i = 0; i < whole->instructions; i++) {
		one.event.ip =
			tmk_namer_skip(naming->namer, block, one.event.ip, !!i);
		one.event.flow.last_ip = one.event.ip;
		one.event.flow.cycles =
			share_of(whole->cycles, i, whole->instructions);
		one.event.flow.doubtful_cycles = share_of(
			whole->doubtful_cycles, i, whole->instructions);
		if (naming->parts & TMK_ROW_LINE)
			find_line(naming, &one.row);
		fn(data, &one.row);
	}
}
