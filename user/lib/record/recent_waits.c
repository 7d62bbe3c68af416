// SPDX-License-Identifier: GPL-2.0-only
#include "record/recent_waits.h"

#include <sys/mman.h>

#include "util/file.h"

#define SLAB_SIZE (256 << 10)
/* A marker block is ended when it has this much, so that a query reads little. */
#define BLOCK_SIZE (256 << 10)

struct slab {
	/* The earliest and the latest end of its records. */
	u64 first;
	u64 last;
	u64 count;
	u64 lost;
	size_t size;
	u8 records[];
};

struct unwound {
	u64 last; /* a stamp */
	u64 count; /* with those that were lost */
	GString *blocks;
};

static const struct tmk_raw_header *record_at(const struct slab *slab,
					      size_t offset)
{
	return (const void *)(slab->records + offset);
}

/* Other programs' stacks must not end up in a core dump or a child of ours. */
static struct slab *create_slab(void)
{
	void *slab = mmap(NULL, SLAB_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (slab == MAP_FAILED)
		g_error("no memory for the records of waits");
	madvise(slab, SLAB_SIZE, MADV_DONTDUMP);
	madvise(slab, SLAB_SIZE, MADV_DONTFORK);
	return slab;
}

static void destroy_slab(void *slab)
{
	munmap(slab, SLAB_SIZE);
}

static void destroy_unwound(void *unwound)
{
	g_string_free(((struct unwound *)unwound)->blocks, TRUE);
	g_free(unwound);
}

void tmk_recent_waits_deinit(struct tmk_recent_waits *recent)
{
	g_queue_clear_full(&recent->slabs, destroy_slab);
	g_queue_clear_full(&recent->spare, destroy_slab);
	g_queue_clear_full(&recent->unwound, destroy_unwound);
}

static struct slab *find_room(struct tmk_recent_waits *recent, size_t size,
			      u64 time)
{
	struct slab *slab = g_queue_peek_tail(&recent->slabs);

	if (!slab || sizeof(*slab) + slab->size + size > SLAB_SIZE) {
		slab = g_queue_pop_tail(&recent->spare) ?: create_slab();
		*slab = (struct slab){ .first = time };
		g_queue_push_tail(&recent->slabs, slab);
	}
	slab->first = MIN(slab->first, time);
	slab->last = MAX(slab->last, time);
	return slab;
}

void tmk_recent_waits_add(struct tmk_recent_waits *recent,
			  const struct tmk_raw_header *raw)
{
	struct slab *slab = find_room(recent, raw->size, raw->end);

	memcpy(slab->records + slab->size, raw, raw->size);
	slab->size += raw->size;
	slab->count++;
}

void tmk_recent_waits_lose(struct tmk_recent_waits *recent, u64 count, u64 now)
{
	find_room(recent, 0, now)->lost += count;
}

static u64 last_stamp(const struct tmk_recent_waits *recent,
		      const struct slab *slab)
{
	return tmk_wait_blocks_stamp(recent->blocks, slab->last);
}

static void drop_unwound(struct tmk_recent_waits *recent)
{
	struct unwound *oldest = g_queue_pop_head(&recent->unwound);

	recent->unwound_bytes -= oldest->blocks->allocated_len;
	destroy_unwound(oldest);
}

static void unwind_oldest(struct tmk_recent_waits *recent)
{
	struct slab *slab = g_queue_pop_head(&recent->slabs);
	struct unwound *unwound = g_new(struct unwound, 1);

	*unwound = (struct unwound){ last_stamp(recent, slab),
				     slab->count + slab->lost,
				     g_string_new(NULL) };
	recent->blocks->edition++;
	for (size_t at = 0; at < slab->size; at += record_at(slab, at)->size)
		tmk_wait_blocks_add(recent->blocks, record_at(slab, at));
	tmk_wait_blocks_flush(recent->blocks, recent->flags, slab->lost,
			      unwound->blocks);
	recent->unwound_bytes += unwound->blocks->allocated_len;
	g_queue_push_tail(&recent->unwound, unwound);
	g_queue_push_tail(&recent->spare, slab);
}

void tmk_recent_waits_shrink(struct tmk_recent_waits *recent)
{
	while (recent->slabs.length > recent->max_bytes / SLAB_SIZE)
		unwind_oldest(recent);
	while (recent->unwound_bytes > recent->max_bytes) {
		const struct unwound *oldest =
			g_queue_peek_head(&recent->unwound);

		recent->dropped += oldest->count;
		recent->dropped_until = oldest->last;
		drop_unwound(recent);
	}
}

/* Under a steady load, slabs are used again. Those that were not go back to the kernel. */
void tmk_recent_waits_forget(struct tmk_recent_waits *recent, u64 horizon)
{
	const struct unwound *unwound;
	const struct slab *slab;

	g_queue_clear_full(&recent->spare, destroy_slab);
	if (recent->dropped_until < horizon)
		recent->dropped = 0;
	while ((unwound = g_queue_peek_head(&recent->unwound)) &&
	       unwound->last < horizon)
		drop_unwound(recent);
	while ((slab = g_queue_peek_head(&recent->slabs)) &&
	       last_stamp(recent, slab) < horizon)
		g_queue_push_tail(&recent->spare,
				  g_queue_pop_head(&recent->slabs));
}

u64 tmk_recent_waits_oldest(const struct tmk_recent_waits *recent, u64 now)
{
	const GList *head = recent->slabs.head;

	return head ? ((const struct slab *)head->data)->first : now;
}

static bool is_in(struct tmk_wait_blocks *blocks,
		  const struct tmk_wait_window *window,
		  const struct tmk_raw_header *raw)
{
	if (window->pids && raw->type != TMK_RAW_STEAL &&
	    !g_hash_table_contains(window->pids, GUINT_TO_POINTER(raw->pid)))
		return false;
	return tmk_wait_blocks_stamp(blocks, raw->end) >= window->from &&
	       tmk_wait_blocks_stamp(blocks, raw->begin ?: raw->end) <=
		       window->until;
}

static void put_slabs(struct tmk_recent_waits *recent,
		      const struct tmk_wait_window *window, GString *file)
{
	u64 lost = recent->dropped_until >= window->from ? recent->dropped : 0;
	struct tmk_wait_blocks *blocks = recent->blocks;

	for (const GList *link = recent->slabs.head; link; link = link->next) {
		const struct slab *slab = link->data;

		if (last_stamp(recent, slab) < window->from)
			continue;
		lost += slab->lost;
		for (size_t at = 0; at < slab->size;
		     at += record_at(slab, at)->size)
			if (is_in(blocks, window, record_at(slab, at)))
				tmk_wait_blocks_add(blocks,
						    record_at(slab, at));
		if (blocks->waits.records->len >= BLOCK_SIZE)
			tmk_wait_blocks_flush(blocks, recent->flags, 0, file);
	}
	tmk_wait_blocks_flush(blocks, recent->flags, lost, file);
}

/* The kernel keeps one write() apart from those of other threads. */
int tmk_recent_waits_write(struct tmk_recent_waits *recent,
			   const struct tmk_wait_window *window, int fd,
			   struct tmk_error *err)
{
	g_autoptr(GString) file = g_string_new(NULL);

	for (const GList *at = recent->unwound.head; at; at = at->next) {
		const struct unwound *unwound = at->data;

		if (unwound->last >= window->from)
			g_string_append_len(file, unwound->blocks->str,
					    (gssize)unwound->blocks->len);
	}
	put_slabs(recent, window, file);
	return tmk_write_all(fd, file->str, file->len) ?
		       tmk_fail_errno(err, "cannot write the markers") :
		       0;
}
