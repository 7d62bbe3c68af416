// SPDX-License-Identifier: GPL-2.0-only
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "ring.h"

DEFINE_PER_CPU_ALIGNED(struct tmk_ring, tmk_rings);

/* A ring that is too large is the caller's mistake: no OOM kill, no splat. */
#define TMK_RING_GFP (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

static DECLARE_WAIT_QUEUE_HEAD(tmk_readers);
static size_t tmk_ring_size;
/* The reader's. A CPU that comes online gets its ring from a kernel thread. */
static struct mem_cgroup *tmk_ring_memcg;

void tmk_rings_wake(void)
{
	wake_up_interruptible(&tmk_readers);
}

static void tmk_ring_wakeup(struct irq_work *work)
{
	tmk_rings_wake();
}

/*
 * Forgets the last recording. Until tmk_rings_free(), rings have @size bytes
 * and are charged to the caller.
 */
void tmk_rings_reset(size_t size)
{
	unsigned int cpu;

	tmk_ring_size = size;
	tmk_ring_memcg = get_mem_cgroup_from_mm(current->mm);
	for_each_possible_cpu(cpu) {
		struct tmk_ring *ring = per_cpu_ptr(&tmk_rings, cpu);

		memset(ring, 0, sizeof(*ring));
		ring->mask = size - 1;
		ring->departure.header.type = TMK_RECORD_SWITCH;
		ring->departure.header.size = sizeof(struct tmk_record_switch);
		ring->woken_tail = U64_MAX;
		init_irq_work(&ring->wakeup, tmk_ring_wakeup);
	}
}

static unsigned long tmk_ring_pages(void)
{
	return 1 + (tmk_ring_size >> PAGE_SHIFT);
}

static void tmk_pages_free(struct page **pages, unsigned long count)
{
	while (count--) {
		__free_page(pages[count]);
		cond_resched();
	}
	kvfree(pages);
}

static struct page **tmk_pages_alloc(unsigned long count, int node)
{
	struct page **pages;
	unsigned long i;

	/* Do not empty every cache for a request that is bound to fail. */
	if (count > si_mem_available())
		return NULL;
	pages = kvmalloc_array(count, sizeof(*pages), TMK_RING_GFP);
	if (!pages)
		return NULL;
	for (i = 0; i < count; i++) {
		pages[i] = fatal_signal_pending(current) ?
				   NULL :
				   alloc_pages_node(
					   node, TMK_RING_GFP | __GFP_ZERO, 0);
		if (!pages[i]) {
			tmk_pages_free(pages, i);
			return NULL;
		}
		cond_resched();
	}
	return pages;
}

/* Gives @cpu its memory, unless it has it. */
int tmk_ring_alloc(unsigned int cpu)
{
	struct tmk_ring *ring = per_cpu_ptr(&tmk_rings, cpu);
	unsigned long count = tmk_ring_pages();
	struct mem_cgroup *old_memcg;
	struct page **pages;
	void *memory;

	if (ring->control)
		return 0;
	old_memcg = tmk_set_active_memcg(tmk_ring_memcg);
	pages = tmk_pages_alloc(count, cpu_to_node(cpu));
	tmk_set_active_memcg(old_memcg);
	if (!pages)
		return -ENOMEM;
	memory = vmap(pages, count, VM_MAP, PAGE_KERNEL);
	if (!memory) {
		tmk_pages_free(pages, count);
		return -ENOMEM;
	}
	ring->pages = pages;
	ring->data = memory + PAGE_SIZE;
	/* Pairs with tmk_ring_control(): a CPU may come up at any time. */
	smp_store_release(&ring->control, memory);
	return 0;
}

static struct tmk_ring_control *tmk_ring_control(unsigned int cpu)
{
	/* Pairs with tmk_ring_alloc(). */
	return smp_load_acquire(&per_cpu_ptr(&tmk_rings, cpu)->control);
}

/* No hook may be running. The counts stay, for netlink to report. */
void tmk_rings_free(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct tmk_ring *ring = per_cpu_ptr(&tmk_rings, cpu);

		if (!ring->control)
			continue;
		irq_work_sync(&ring->wakeup);
		vunmap(ring->control);
		tmk_pages_free(ring->pages, tmk_ring_pages());
		ring->pages = NULL;
		ring->control = NULL;
		ring->data = NULL;
	}
	mem_cgroup_put(tmk_ring_memcg);
	tmk_ring_memcg = NULL;
}

/* A ring without memory counts its records as lost, as a full one does. */
void tmk_ring_open(struct tmk_ring *ring)
{
	ring->departure.begin = 0;
	ring->live = true;
	WRITE_ONCE(ring->had_no_memory, !ring->control);
	if (!ring->control)
		ring->gap_causes |= TMK_LOST_NO_RING;
}

void tmk_ring_close(struct tmk_ring *ring)
{
	ring->live = false;
	ring->limit = 0;
}

void tmk_rings_poll_wait(struct file *file, poll_table *wait)
{
	poll_wait(file, &tmk_readers, wait);
}

bool tmk_rings_are_filling(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct tmk_ring_control *control = tmk_ring_control(cpu);
		struct tmk_ring *ring = per_cpu_ptr(&tmk_rings, cpu);

		if (control &&
		    tmk_ring_above_watermark(ring, READ_ONCE(control->tail)))
			return true;
	}
	return false;
}

/*
 * Linux 5.10's vm_insert_pages() refuses pages that are charged to a cgroup.
 * These need no references: the mapping holds the file, and so the rings.
 */
static int tmk_pages_map(struct vm_area_struct *vma, struct page **pages)
{
	unsigned long i;
	int err = 0;

	for (i = 0; !err && i < vma_pages(vma); i++) {
		err = remap_pfn_range(vma, vma->vm_start + i * PAGE_SIZE,
				      page_to_pfn(pages[i]), PAGE_SIZE,
				      vma->vm_page_prot);
		cond_resched();
	}
	return err;
}

int tmk_rings_mmap(struct vm_area_struct *vma)
{
	unsigned long pages = tmk_ring_pages();
	unsigned long cpu = vma->vm_pgoff / pages;

	if (!(vma->vm_flags & VM_MAYSHARE) || vma_pages(vma) != pages ||
	    vma->vm_pgoff % pages || cpu >= nr_cpu_ids)
		return -EINVAL;
	if (!cpu_possible(cpu) || !tmk_ring_control(cpu))
		return -ENXIO;

	/* A child that inherited the mapping would keep the recording alive. */
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	return tmk_pages_map(vma, per_cpu_ptr(&tmk_rings, cpu)->pages);
}
