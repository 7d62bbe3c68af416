// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the code that was made at run time. kallsyms lacks some of it, such as
 * the thunks of the ITS mitigation and seccomp filters. The page tables have all.
 */
#include <linux/mm.h>
#include <linux/pgtable.h>
#include <linux/sched.h>

#include "arch.h"
#include "internal.h"

/* Sets @size to that of the page or the hole that holds @address. */
static bool tmk_is_executable(unsigned long address, unsigned long *size)
{
	pgd_t *pgd = pgd_offset_pgd(tmk_arch_kernel_pgd(), address);
	p4d_t *p4d;
	pud_t *pud;
	pmd_t *pmd;
	pte_t pte;

	*size = PGDIR_SIZE;
	if (pgd_none(*pgd))
		return false;
	p4d = p4d_offset(pgd, address);
	*size = P4D_SIZE;
	if (p4d_none(*p4d))
		return false;
	pud = pud_offset(p4d, address);
	*size = PUD_SIZE;
	if (pud_none(*pud) || pud_leaf(*pud))
		return false;
	pmd = pmd_offset(pud, address);
	*size = PMD_SIZE;
	if (pmd_none(*pmd) || pmd_leaf(*pmd))
		return tmk_arch_is_executable(pmd_val(*pmd));
	pte = READ_ONCE(*pte_offset_kernel(pmd, address));
	*size = PAGE_SIZE;
	return tmk_arch_is_executable(pte_val(pte));
}

/* The first address from @address on whose answer is not @executable. */
static unsigned long tmk_text_skip(unsigned long address, bool executable)
{
	unsigned long size, next;
	bool same;

	for (; address < TMK_TEXT_END;
	     address = next <= address ? TMK_TEXT_END : next) {
		/* As in any lockless walk, this keeps a table from being freed. */
		local_irq_disable();
		same = tmk_is_executable(address, &size) == executable;
		local_irq_enable();
		if (!same)
			return address;
		next = round_down(address, size) + size;
		cond_resched();
	}
	return TMK_TEXT_END;
}

bool tmk_text_next(unsigned long *start, unsigned long *end)
{
	*start = tmk_text_skip(max_t(unsigned long, *start, MODULES_VADDR),
			       false);
	*end = tmk_text_skip(*start, true);
	return *start < TMK_TEXT_END;
}
