// SPDX-License-Identifier: GPL-2.0-only
/*
 * Has the kernel free page tables, by putting a huge mapping where small pages
 * were. Reading a freed table need not fault, so there are two other signs:
 *
 * A write to "spoil" fills the freed tables with entries for code, which a walk
 * through them would report. A write to "catch" stalls a walk on CPU 0 inside a
 * table, and succeeds if that walk is then the last to hold the table.
 */
#include <linux/delay.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/smp.h>
#include <linux/vmalloc.h>

/* So many that a walk spends a good part of its time in them. */
#define TABLES 64
#define SIZE (TABLES * PMD_SIZE)
/* QEMU's window for PCI devices. It is mapped, and never read or written. */
#define WINDOW SZ_256M
#define TRIES 200
#define MAX_STALL_MS 10000

static struct page *tables[TABLES];
static struct page *held;
static enum {
	ASKED,
	STALLED,
	RUNNING
} state;

static struct page *table_of(unsigned long address)
{
	pgd_t *root =
		__va(read_sysreg(ttbr1_el1) & GENMASK_ULL(47, PAGE_SHIFT));
	p4d_t *p4d = p4d_offset(pgd_offset_pgd(root, address), address);

	return pmd_page(*pmd_offset(pud_offset(p4d, address), address));
}

static void unmap(void __iomem *address)
{
	iounmap(address);
	/* This lets the next mapping have the same address. */
	vm_unmap_aliases();
}

/* Misaligned memory gets small pages, whose tables outlast the mapping. */
static int leave_empty_tables(void)
{
	void __iomem *small = ioremap(WINDOW + PAGE_SIZE, SIZE);
	int i;

	if (!small)
		return -ENOMEM;
	for (i = 0; i < TABLES; i++)
		tables[i] = table_of((unsigned long)small + i * PMD_SIZE);
	unmap(small);
	return 0;
}

static void stall_if_in_a_table(void *unused)
{
	ktime_t end = ktime_add_ms(ktime_get(), MAX_STALL_MS);
	int i;

	held = NULL;
	for (i = 0; i < TABLES; i++)
		if (page_count(tables[i]) > 1)
			held = tables[i];
	/* Pairs with catch_a_walk(), which then reads @held. */
	smp_store_release(&state, held ? STALLED : RUNNING);
	while (READ_ONCE(state) == STALLED && ktime_before(ktime_get(), end))
		cpu_relax();
}

static bool catch_a_walk(void)
{
	int i;

	for (i = 0; i < TRIES; i++) {
		usleep_range(500, 1000);
		WRITE_ONCE(state, ASKED);
		smp_call_function_single(0, stall_if_in_a_table, NULL, false);
		/* Pairs with stall_if_in_a_table(). */
		if (smp_cond_load_acquire(&state, VAL != ASKED) == STALLED)
			return true;
	}
	return false;
}

static int free_under_walk(const char *value, const struct kernel_param *param)
{
	int err = leave_empty_tables();
	void __iomem *huge;

	if (err || !catch_a_walk())
		return err ?: -EAGAIN;
	huge = ioremap(WINDOW, SIZE);
	err = page_count(held) == 1 ? 0 : -EAGAIN;
	WRITE_ONCE(state, RUNNING);
	if (huge)
		unmap(huge);
	return err;
}
module_param_call(catch, free_under_walk, NULL, NULL, 0200);

/* A page that was just freed is among the first to be handed out. */
static void spoil_free_pages(void)
{
	static u64 *pages[2 * TABLES];
	int i;

	for (i = 0; i < ARRAY_SIZE(pages); i++) {
		pages[i] = (u64 *)__get_free_page(GFP_KERNEL);
		if (pages[i])
			memset64(pages[i], pgprot_val(PAGE_KERNEL_EXEC),
				 PTRS_PER_PTE);
	}
	while (i--)
		free_page((unsigned long)pages[i]);
}

static int spoil(const char *value, const struct kernel_param *param)
{
	void __iomem *huge = leave_empty_tables() ? NULL :
						    ioremap(WINDOW, SIZE);

	if (!huge)
		return -ENOMEM;
	spoil_free_pages();
	unmap(huge);
	return 0;
}
module_param_call(spoil, spoil, NULL, NULL, 0200);

MODULE_DESCRIPTION("Frees page tables for the selftests of tidemark");
MODULE_LICENSE("GPL");
