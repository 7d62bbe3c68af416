// SPDX-License-Identifier: GPL-2.0-only
#include "capture/marker_text.h"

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

void tmk_marker_add_text(struct tmk_sideband *sideband, struct tmk_cursor body)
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
	/* Unused memory does not run, so then the other code holds all the while. */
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

void tmk_marker_add_symbols(struct tmk_sideband *sideband,
			    struct tmk_cursor body)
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
