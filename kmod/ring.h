/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One CPU's ring. Only that CPU writes to it, with interrupts off.
 *
 * The writing side is all inline, because the decoder goes by the function that an
 * address is in to tell the old task from the new, and a task from an interrupt.
 */
#ifndef TMK_RING_H
#define TMK_RING_H

#include <linux/irq_work.h>
#include <linux/minmax.h>
#include <linux/percpu.h>
#include <linux/poll.h>

#include "uapi/tidemark.h"

/* Kept free for a LOST and a STOP record, and the padding they may need. */
#define TMK_RING_SPARE \
	(2 * (sizeof(struct tmk_record_lost) + sizeof(struct tmk_record_task)))

/* The writer looks at the reader's cache line at least once in this many bytes. */
#define TMK_RING_STRIDE 8192

struct tmk_counts {
	u64 switches;
	u64 others;
};

/* The half of a switch that is known before it, laid out to be copied in pairs. */
struct tmk_departure {
	struct tmk_record_header header;
	u64 begin; /* zero when no switch is under way */
	u32 pid;
	u32 tid;
	u32 nmi_count;
};

struct tmk_ring {
	unsigned long lap; /* plus @head is an address, up to @limit */
	struct tmk_ring_control *control;
	u64 head;
	u64 limit; /* @head may grow to here without any other check */
	struct tmk_departure departure;
	struct tmk_counts written;

	void *data;
	u64 mask;
	struct page **pages; /* those of @control and @data */
	bool live; /* between START and STOP */
	bool had_no_memory; /* when its CPU last came online */
	u64 woken_tail; /* the tail for which the reader was last woken */
	struct tmk_counts lost;
	struct tmk_counts gap; /* lost, and not yet told by a record */
	u32 gap_causes;
	u64 gap_begin;
	u64 gap_end;
	struct irq_work wakeup;
};

DECLARE_PER_CPU_ALIGNED(struct tmk_ring, tmk_rings);

void tmk_rings_reset(size_t size);
void tmk_rings_free(void);
void tmk_rings_wake(void);
void tmk_rings_poll_wait(struct file *file, poll_table *wait);
bool tmk_rings_are_filling(void);
int tmk_rings_mmap(struct vm_area_struct *vma);

int tmk_ring_alloc(unsigned int cpu);
void tmk_ring_open(struct tmk_ring *ring);
void tmk_ring_close(struct tmk_ring *ring);

static __always_inline void *tmk_ring_next(struct tmk_ring *ring)
{
	return ring->data + (ring->head & ring->mask);
}

static __always_inline void tmk_ring_publish(struct tmk_ring *ring,
					     struct tmk_ring_control *control,
					     u64 head)
{
	ring->head = head;
	/* B in the contract: pairs with the reader's acquire of the head. */
	smp_store_release(&control->head, head);
}

static __always_inline void tmk_ring_commit(struct tmk_ring *ring, u16 type,
					    u16 size, u32 flags, void *record)
{
	struct tmk_record_header *header = record;

	header->type = type;
	header->size = size;
	header->flags = flags;
	tmk_ring_publish(ring, ring->control, ring->head + size);
}

static __always_inline bool tmk_ring_has_gap(const struct tmk_ring *ring)
{
	return ring->gap.switches || ring->gap.others;
}

static __always_inline void tmk_ring_lose(struct tmk_ring *ring, u32 cause,
					  bool is_switch, u64 begin, u64 end)
{
	if (!ring->live)
		return;
	if (!tmk_ring_has_gap(ring))
		ring->gap_begin = begin;
	ring->gap_end = end;
	ring->gap_causes |= cause;
	if (is_switch) {
		ring->gap.switches++;
		ring->lost.switches++;
	} else {
		ring->gap.others++;
		ring->lost.others++;
	}
	ring->limit = 0;
}

static __always_inline void tmk_ring_write_gap(struct tmk_ring *ring)
{
	struct tmk_record_lost *record = tmk_ring_next(ring);

	record->begin = ring->gap_begin;
	record->end = ring->gap_end;
	record->switches = ring->gap.switches;
	record->others = ring->gap.others;
	ring->gap.switches = 0;
	ring->gap.others = 0;
	tmk_ring_commit(ring, TMK_RECORD_LOST, sizeof(*record),
			ring->gap_causes, record);
	ring->gap_causes = 0;
}

/* True if @size bytes can be written without tmk_ring_make_room(). */
static __always_inline bool tmk_ring_has_room(struct tmk_ring *ring, u64 size)
{
	return ring->head + size <= ring->limit;
}

/*
 * Prepares for a record of @size bytes that leaves @spare bytes free, by first
 * writing any padding and LOST record that must precede it.
 */
static __always_inline bool tmk_ring_make_room(struct tmk_ring *ring, u64 size,
					       u64 spare)
{
	u64 capacity = ring->mask + 1, need = size, tail, used, pad;
	u64 stride = min_t(u64, capacity / 8, TMK_RING_STRIDE);

	if (!ring->live || !ring->control)
		return false;
	if (tmk_ring_has_gap(ring))
		need += sizeof(struct tmk_record_lost);
	pad = capacity - (ring->head & ring->mask);
	if (pad >= need)
		pad = 0;

	/* A in the contract: pairs with the reader's release of the tail. */
	tail = smp_load_acquire(&ring->control->tail);
	used = ring->head - tail;
	if (used > capacity || capacity - used < pad + need + spare)
		return false;

	if (pad)
		tmk_ring_commit(ring, TMK_RECORD_PAD, pad, 0,
				tmk_ring_next(ring));
	if (tmk_ring_has_gap(ring))
		tmk_ring_write_gap(ring);
	ring->lap = (unsigned long)tmk_ring_next(ring) - ring->head;
	/* The end of the ring is a multiple of the stride too. */
	ring->limit = min_t(u64, round_up(ring->head + size, stride),
			    tail + capacity - TMK_RING_SPARE);
	return true;
}

static __always_inline bool tmk_ring_above_watermark(struct tmk_ring *ring,
						     u64 tail)
{
	return READ_ONCE(ring->head) - tail > ring->mask / 4;
}

/*
 * A wake-up would deadlock on the runqueue lock, so it is deferred. It also
 * causes switches, so a reader that makes no progress gets only one.
 */
static __always_inline void tmk_ring_kick(struct tmk_ring *ring)
{
	u64 tail;

	if (!ring->live || !ring->control)
		return;
	tail = READ_ONCE(ring->control->tail);
	if (tail == ring->woken_tail || !tmk_ring_above_watermark(ring, tail))
		return;
	ring->woken_tail = tail;
	irq_work_queue(&ring->wakeup);
}

/*
 * Call outside a switch. A departure that is still open then was missed by the
 * hook, as when kprobes are disarmed, and must not go unreported.
 */
static __always_inline void tmk_ring_check_hook(struct tmk_ring *ring, u64 now)
{
	if (!ring->departure.begin)
		return;
	tmk_ring_lose(ring, TMK_LOST_UNHOOKED, true, ring->departure.begin,
		      now);
	ring->departure.begin = 0;
}

/* For all records but switches. */
static __always_inline void tmk_ring_write(const void *record, u64 size,
					   u64 stamp)
{
	const struct tmk_record_header *header = record;
	struct tmk_ring *ring = this_cpu_ptr(&tmk_rings);
	u64 spare = header->type == TMK_RECORD_STOP ? 0 : TMK_RING_SPARE;

	lockdep_assert_irqs_disabled();
	tmk_ring_check_hook(ring, stamp);
	if (tmk_ring_has_room(ring, size) ||
	    tmk_ring_make_room(ring, size, spare)) {
		memcpy(tmk_ring_next(ring), record, size);
		tmk_ring_publish(ring, ring->control, ring->head + size);
		ring->written.others++;
	} else {
		tmk_ring_lose(ring, TMK_LOST_FULL, false, stamp, stamp);
	}
	tmk_ring_kick(ring);
}

#endif /* TMK_RING_H */
