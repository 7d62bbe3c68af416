// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_chain.h"

#define CONTEXT_USER_DEFERRED ((u64)-640)
/* Intel's LBR holds 16 calls, or a higher power of two. */
#define MIN_LBR_DEPTH 16

struct deferred {
	u64 cookie;
	u64 tid;
	struct tmk_log_range ips;
};

struct tmk_set *tmk_perf_deferred_create(void)
{
	return tmk_set_new(struct deferred, ips);
}

bool tmk_perf_add_deferred(struct tmk_perf_file *perf,
			   const struct tmk_file *file,
			   const struct tmk_perf_record *record,
			   const struct tmk_perf_sample *trailer)
{
	struct tmk_cursor body = record->body;
	struct deferred key = { tmk_take_u64(&body), trailer->ids.tid, {} };
	size_t size =
		tmk_take_array(&body, tmk_take_u64(&body), sizeof(u64)).left;
	struct deferred *deferred;

	if (body.overrun)
		return false;
	deferred = tmk_set_get(perf->deferred, &key);
	deferred->ips = (struct tmk_log_range){
		file,
		record->offset + sizeof(struct perf_event_header) +
			2 * sizeof(u64),
		size
	};
	perf->sideband->events++;
	return true;
}

/* Takes the mark and its cookie off the end of @ips, if they are there. */
static bool take_cookie(struct tmk_cursor *ips, u64 *cookie)
{
	struct tmk_cursor end = *ips;

	tmk_take(&end, end.left - 2 * sizeof(u64));
	if (tmk_take_u64(&end) != CONTEXT_USER_DEFERRED)
		return false;
	*cookie = tmk_take_u64(&end);
	ips->left -= 2 * sizeof(u64);
	return true;
}

static struct tmk_cursor load_deferred(const struct tmk_perf_file *perf,
				       const struct deferred *key,
				       GPtrArray *memory,
				       struct tmk_notes *notes)
{
	const struct deferred *deferred = tmk_set_find(perf->deferred, key);
	struct tmk_error err;
	void *ips;

	if (!deferred)
		return tmk_cursor(NULL, 0);
	ips = tmk_file_load(deferred->ips.file, deferred->ips.offset,
			    deferred->ips.size, &err);
	if (!ips) {
		tmk_note_damage(notes, "%s", err.message);
		return tmk_cursor(NULL, 0);
	}
	g_ptr_array_add(memory, ips);
	return tmk_cursor(ips, deferred->ips.size);
}

static bool is_full(struct tmk_cursor ips, const struct perf_event_attr *attr)
{
	size_t limit = attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH;
	size_t count = 0;

	if (ips.left < limit * sizeof(u64))
		return false;
	while (ips.left)
		count += tmk_take_u64(&ips) < PERF_CONTEXT_MAX;
	return count == limit;
}

/* A file may not give the LBR's depth, so the event's deepest stack is taken for it. */
static bool fills_lbr(const struct tmk_perf_event *event, size_t size)
{
	size_t count = size / sizeof(struct perf_branch_entry);

	return size == event->most_branch_bytes && count >= MIN_LBR_DEPTH &&
	       !(count & (count - 1));
}

static u8 *keep(struct tmk_cursor *part, u8 *to)
{
	if (part->left)
		part->pos = memcpy(to, part->pos, part->left);
	return to + part->left;
}

const struct tmk_chain *
tmk_perf_keep_chain(const struct tmk_perf_file *perf,
		    const struct tmk_perf_sample *sample, GPtrArray *memory,
		    struct tmk_notes *notes)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	size_t size = sample->chain.left + sample->branches.left +
		      sample->copy.registers.left + sample->copy.bytes.left;
	struct deferred key = { .tid = sample->ids.tid };
	struct tmk_chain *chain;
	u8 *to;

	if (!size)
		return NULL;
	chain = g_malloc(sizeof(*chain) + size);
	g_ptr_array_add(memory, chain);
	*chain = (struct tmk_chain){
		.ips = sample->chain,
		.branches = sample->branches,
		.branches_are_calls = attr->branch_sample_type &
				      PERF_SAMPLE_BRANCH_CALL_STACK,
		.ips_are_cut = is_full(sample->chain, attr),
		.branches_are_cut =
			fills_lbr(sample->event, sample->branches.left),
		.copy = sample->copy,
	};
	if (take_cookie(&chain->ips, &key.cookie)) {
		chain->deferred = load_deferred(perf, &key, memory, notes);
		chain->ips_are_cut = !chain->deferred.pos ||
				     is_full(chain->deferred, attr);
	}
	to = keep(&chain->ips, (u8 *)(chain + 1));
	to = keep(&chain->branches, to);
	to = keep(&chain->copy.registers, to);
	keep(&chain->copy.bytes, to);
	return chain;
}
