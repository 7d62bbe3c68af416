// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the code that was made at run time. kallsyms lacks some of it, such as
 * the thunks of the ITS mitigation and seccomp filters. The page tables have all.
 *
 * A PMD or PTE table is freed when a huge mapping takes its place. A module can
 * take no lock against that. Disabling interrupts does not help either, since
 * arm64, some hypervisors and new AMD CPUs flush TLBs with no IPI. So the walk
 * holds a reference to each such table. The tables above them are never freed.
 */
#include <linux/mm.h>
#include <linux/pgtable.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>

#include "arch.h"
#include "internal.h"

/* Only a kernel that kept no counts for its tables would use these up. */
#define TMK_TEXT_ATTEMPTS 100

/* From the address that was looked up to @last, memory is all of one kind. */
struct tmk_span {
	unsigned long last;
	bool executable;
};

static int tmk_span_set(struct tmk_span *span, unsigned long address,
			unsigned long size, bool executable)
{
	*span = (struct tmk_span){ address | (size - 1), executable };
	return 0;
}

/*
 * @table may be free by now, or in other use, as in a lockless lookup in the
 * page cache. An entry is changed before its table is freed, so if @entry still
 * has @value once the reference is held, the page is that table.
 */
static bool tmk_table_get(struct page *table, const void *entry, u64 value)
{
	/* If this succeeds, it is a full barrier. */
	if (!get_page_unless_zero(table))
		return false;
	if (READ_ONCE(*(const u64 *)entry) == value)
		return true;
	put_page(table);
	return false;
}

static bool tmk_pte_is_executable(const pte_t *ptep)
{
	return tmk_arch_is_executable(pte_val(READ_ONCE(*ptep)));
}

static void tmk_walk_ptes(const pte_t *ptep, unsigned long address,
			  struct tmk_span *span)
{
	tmk_span_set(span, address, PAGE_SIZE, tmk_pte_is_executable(ptep));
	while (!IS_ALIGNED(span->last + 1, PMD_SIZE) &&
	       tmk_pte_is_executable(++ptep) == span->executable)
		span->last += PAGE_SIZE;
}

static int tmk_walk_pmd(const pmd_t *pmdp, unsigned long address,
			struct tmk_span *span)
{
	pmd_t pmd = READ_ONCE(*pmdp);

	if (!pmd_present(pmd) || pmd_leaf(pmd))
		return tmk_span_set(span, address, PMD_SIZE,
				    tmk_arch_is_executable(pmd_val(pmd)));
	if (!tmk_table_get(pmd_page(pmd), pmdp, *(u64 *)&pmd))
		return -EAGAIN;
	tmk_walk_ptes(pte_offset_kernel(&pmd, address), address, span);
	put_page(pmd_page(pmd));
	return 0;
}

static int tmk_walk_pud(pud_t *pudp, unsigned long address,
			struct tmk_span *span)
{
	pud_t pud = READ_ONCE(*pudp);
	int err;

	if (CONFIG_PGTABLE_LEVELS == 2)
		return tmk_walk_pmd(pmd_offset(pudp, address), address, span);
	if (!pud_present(pud) || pud_leaf(pud))
		return tmk_span_set(span, address, PUD_SIZE, false);
	if (!tmk_table_get(pud_page(pud), pudp, *(u64 *)&pud))
		return -EAGAIN;
	err = tmk_walk_pmd(pmd_offset(&pud, address), address, span);
	put_page(pud_page(pud));
	return err;
}

/* Fails with -EAGAIN if a table went away meanwhile. */
static int tmk_walk(unsigned long address, struct tmk_span *span)
{
	pgd_t *pgdp = pgd_offset_pgd(tmk_arch_kernel_pgd(), address);
	p4d_t *p4dp;

	if (pgd_none(READ_ONCE(*pgdp)))
		return tmk_span_set(span, address, PGDIR_SIZE, false);
	p4dp = p4d_offset(pgdp, address);
	if (p4d_none(READ_ONCE(*p4dp)))
		return tmk_span_set(span, address, P4D_SIZE, false);
	return tmk_walk_pud(pud_offset(p4dp, address), address, span);
}

static int tmk_span_at(unsigned long address, struct tmk_span *span)
{
	int attempts = TMK_TEXT_ATTEMPTS, err;

	do {
		cond_resched();
		rcu_read_lock();
		err = tmk_walk(address, span);
		rcu_read_unlock();
	} while (err && --attempts);
	return err;
}

/* Advances @address for as long as its answer is @executable. */
static int tmk_text_skip(unsigned long *address, bool executable)
{
	struct tmk_span span;
	int err;

	while (*address < TMK_TEXT_END) {
		err = tmk_span_at(*address, &span);
		if (err || span.executable != executable)
			return err;
		*address =
			min_t(unsigned long, span.last, TMK_TEXT_END - 1) + 1;
	}
	return 0;
}

int tmk_text_next(unsigned long *start, unsigned long *end)
{
	int err;

	*start = max_t(unsigned long, *start, MODULES_VADDR);
	/* A range is empty if its code was freed between the two walks. */
	do {
		err = tmk_text_skip(start, false);
		*end = *start;
		err = err ?: tmk_text_skip(end, true);
	} while (!err && *start == *end && *start < TMK_TEXT_END);
	return err ?: *start < TMK_TEXT_END;
}
