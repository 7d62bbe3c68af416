// SPDX-License-Identifier: GPL-2.0-only
#include "capture/marker_timed.h"

#include "capture/layout.h"
#include "model/symtab.h"

#define X86_TRAP 0xcc
#define A64_TRAP 0xd4202000

/* The kernel fills unused executable memory with zeros or traps. */
static bool is_unused(struct tmk_cursor code)
{
	while (code.left >= sizeof(u32)) {
		u32 word = tmk_take_u32(&code);

		if (word && word != (u32)TMK_BYTES(X86_TRAP) &&
		    word != A64_TRAP)
			return false;
	}
	return true;
}

/* On x86-64 perf may have recorded the same change, with its exact time. */
static bool perf_has_seen(const struct tmk_sideband *sideband,
			  const struct tmk_poke *change)
{
	const struct tmk_poke *poke;

	tmk_array_for_each(poke, sideband->pokes) {
		if (poke->unsure_from)
			return false;
		if (poke->address + poke->new_size > change->address &&
		    poke->address < change->address + change->new_size)
			return true;
	}
	return false;
}

static void add_text(struct tmk_sideband *sideband, struct tmk_cursor body)
{
	struct tmk_cursor both, old, new;
	struct tmk_block_text block;
	struct tmk_poke poke;

	tmk_copy_padded(tmk_take(&body, sizeof(block)), &block, sizeof(block));
	both = tmk_take(&body, (u64)block.old_size + block.new_size);
	if (body.overrun || !block.new_size)
		return;
	poke = (struct tmk_poke){
		.time = tmk_clock_time(&sideband->clock, block.before),
		.unsure_from = tmk_clock_time(&sideband->clock, block.after) ?:
									       1,
		.address = block.address,
		.old_size = block.old_size,
		.new_size = block.new_size,
		.bytes = (u8 *)g_string_chunk_insert_len(sideband->strings,
							 (const char *)both.pos,
							 (gssize)both.left),
	};
	old = tmk_take(&both, block.old_size);
	new = both;
	if (!block.old_size) {
		g_array_append_vals(sideband->new_text,
				    &(struct tmk_region){ block.address,
							  block.new_size, 0,
							  poke.bytes },
				    1);
		return;
	}
	if (perf_has_seen(sideband, &poke))
		return;
	/* Unused memory cannot have run, so the other version serves for the whole period. */
	if (is_unused(old))
		poke.time = poke.unsure_from;
	else if (is_unused(new))
		poke.unsure_from = poke.time;
	g_array_append_val(sideband->pokes, poke);
}

static void add_symbol(struct tmk_sideband *sideband, u64 time,
		       const struct tmk_symbol *symbol)
{
	struct tmk_mapped_file file = { .path = symbol->name,
					.is_symbol = true,
					.module = symbol->module };
	struct tmk_mapping map = { .time = time,
				   .start = symbol->start,
				   .size = symbol->end - symbol->start,
				   .pid = TMK_NO_ID };

	if (symbol->is_code)
		tmk_sideband_add_map(sideband, map, &file);
}

static void add_symbols(struct tmk_sideband *sideband, struct tmk_cursor body)
{
	u64 time = tmk_clock_time(&sideband->clock, tmk_take_u64(&body));
	g_autofree char *text = g_strndup((const char *)body.pos, body.left);
	g_autoptr(GArray) symbols = tmk_array_new(struct tmk_symbol);
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
	const struct tmk_symbol *symbol;

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = g_strsplit_set(*line, " \t", 0);
		struct tmk_symbol next = { .start = g_ascii_strtoull(
						   *line, NULL, 16) };

		if (g_strv_length(words) < 4 || *words[2] == '$')
			continue;
		next.name = tmk_names_intern(sideband->names, words[2]);
		next.module = tmk_names_intern(sideband->names, words[3]);
		next.is_code = strchr("tTwW", *words[1]);
		g_array_append_val(symbols, next);
	}
	tmk_symtab_finish(symbols);
	tmk_array_for_each(symbol, symbols)
		add_symbol(sideband, time, symbol);
}

static void add_calls(struct tmk_sideband *sideband, struct tmk_cursor body,
		      struct tmk_notes *notes)
{
	const struct tmk_clock *clock = &sideband->clock;
	struct tmk_call_record record;
	struct tmk_block_calls block;
	struct tmk_timed_call call;

	tmk_copy_padded(tmk_take(&body, sizeof(block)), &block, sizeof(block));
	call.trigger =
		tmk_intern(tmk_take(&body, block.text_size), sideband->strings);
	call.limit = block.limit_ns;
	if (body.overrun || block.record_size < sizeof(record)) {
		tmk_note_damage(notes, "a block of timed calls is damaged");
		return;
	}
	tmk_note_loss(notes, TMK_NO_CPU, "calls that a trigger could not time",
		      block.lost);
	while (body.left >= block.record_size) {
		tmk_copy_padded(tmk_take(&body, block.record_size), &record,
				sizeof(record));
		call.period.from = tmk_clock_time(clock, record.begin);
		call.period.until = tmk_clock_time(clock, record.end);
		call.ids = (struct tmk_ids){ record.pid, record.tid };
		g_array_append_val(sideband->calls, call);
	}
}

void tmk_marker_add_timed(struct tmk_sideband *sideband, u16 type,
			  struct tmk_cursor body, struct tmk_notes *notes)
{
	if (type == TMK_BLOCK_TEXT)
		add_text(sideband, body);
	else if (type == TMK_BLOCK_SYMBOLS)
		add_symbols(sideband, body);
	else
		add_calls(sideband, body, notes);
}

GHashTable *tmk_marker_list_mapped(const struct tmk_sideband *sideband)
{
	GHashTable *pids = g_hash_table_new(NULL, NULL);
	const struct tmk_task_event *task;
	const struct tmk_mapping *map;

	tmk_array_for_each(map, sideband->maps)
		g_hash_table_add(pids, GUINT_TO_POINTER(map->pid));
	tmk_array_for_each(task, sideband->tasks)
		if (task->news->origin == TMK_FROM_PERF &&
		    task->news->kind == TMK_TASK_FORK)
			g_hash_table_add(pids, GUINT_TO_POINTER(task->ids.pid));
	return pids;
}

void tmk_marker_add_mapping(struct tmk_sideband *sideband,
			    struct tmk_cursor body, GHashTable *mapped)
{
	struct tmk_block_mapping block;
	struct tmk_mapped_file file = {};
	struct tmk_mapping map;

	tmk_copy_padded(tmk_take(&body, sizeof(block)), &block, sizeof(block));
	if (body.overrun || block.pid == TMK_NO_ID ||
	    g_hash_table_contains(mapped, GUINT_TO_POINTER(block.pid)))
		return;
	file.path = tmk_intern(body, sideband->strings);
	file.build_id =
		tmk_intern(tmk_cursor(block.build_id, sizeof(block.build_id)),
			   sideband->strings);
	/* It becomes a part of paths. */
	if (strlen(file.build_id) < 4 ||
	    file.build_id[strspn(file.build_id, "0123456789abcdef")]) {
		file.build_id = NULL;
		file.inode = block.inode;
		file.generation = block.generation;
	}
	/* A time of 0 would say that these are all that the process had. */
	map = (struct tmk_mapping){
		.time = tmk_clock_time(&sideband->clock, block.stamp) ?: 1,
		.start = block.start,
		.size = block.size,
		.offset = block.offset,
		.pid = block.pid
	};
	tmk_sideband_add_map(sideband, map, &file);
}
