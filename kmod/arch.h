/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What differs between architectures:
 *
 * tmk_arch_counter()         the trace units' counter, fenced on both sides
 * tmk_arch_counter_stable()  the same with errata workarounds, which are calls
 * tmk_arch_counter_errata()  whether some CPU needs the latter
 * tmk_arch_counter_hz()
 * tmk_arch_has_nmis()        whether a switch can be interrupted at all
 * tmk_arch_nmi_count()       changes with each NMI while interrupts are off
 * tmk_arch_current_address() the per-CPU variable behind current, or 0
 *   tmk_arch_entry_alias()     a second mapping of the kernel's entry code, or 0
 *   tmk_arch_kernel_pgd()      page tables that map the kernel
 *   tmk_arch_is_executable()   whether the kernel can run what an entry maps
 *   TMK_TEXT_END               code that is made at run time lies below this
 */
#ifndef TMK_ARCH_H
#define TMK_ARCH_H

#include <linux/hardirq.h>
#include <linux/kernel_stat.h>
#include <linux/percpu.h>

#include "compat.h"

#if defined(CONFIG_ARM64)

#include <asm/arch_timer.h>
#include <asm/fixmap.h>
#include <asm/mmu.h>
#include <asm/vectors.h>

static __always_inline u64 tmk_arch_counter(void)
{
	u64 count;

	isb();
	count = read_sysreg(cntvct_el0);
	isb();
	return count;
}

static __always_inline u64 tmk_arch_counter_stable(void)
{
	u64 count;

	if (likely(!has_erratum_handler(read_cntvct_el0)))
		return tmk_arch_counter();
	count = __arch_counter_get_cntvct_stable();
	isb();
	return count;
}

static inline bool tmk_arch_counter_errata(void)
{
#ifdef CONFIG_ARM_ARCH_TIMER_OOL_WORKAROUND
	const struct arch_timer_erratum_workaround *workaround;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		workaround = per_cpu(timer_unstable_counter_workaround, cpu);
		if (workaround && workaround->read_cntvct_el0)
			return true;
	}
#endif
	return false;
}

static inline u64 tmk_arch_counter_hz(void)
{
	return arch_timer_get_cntfrq();
}

static __always_inline bool tmk_arch_has_nmis(void)
{
	return IS_ENABLED(CONFIG_ARM64_PSEUDO_NMI);
}

/* Pseudo-NMIs are accounted like any other interrupt. */
static __always_inline u32 tmk_arch_nmi_count(void)
{
	return READ_ONCE(raw_cpu_ptr(&kstat)->irqs_sum);
}

static inline unsigned long tmk_arch_current_address(void)
{
	return 0;
}

static inline unsigned long tmk_arch_entry_alias(void)
{
#ifdef CONFIG_UNMAP_KERNEL_AT_EL0
	if (arm64_kernel_unmapped_at_el0())
		return TRAMP_VALIAS;
#endif
	return 0;
}

#define TMK_TEXT_END VMALLOC_END

static inline pgd_t *tmk_arch_kernel_pgd(void)
{
	u64 table = read_sysreg(ttbr1_el1) & GENMASK_ULL(47, PAGE_SHIFT);

	return __va(table);
}

static inline bool tmk_arch_is_executable(u64 entry)
{
	return (entry & (PTE_VALID | PTE_PXN)) == PTE_VALID;
}

#elif defined(CONFIG_X86_64)

#include <asm/msr.h>
#include <asm/tsc.h>

static __always_inline u64 tmk_arch_counter(void)
{
	u64 count;

	barrier();
	count = rdtsc_ordered();
	/* That waits for earlier instructions; this holds back later ones. */
	asm volatile("lfence" ::: "memory");
	return count;
}

static __always_inline u64 tmk_arch_counter_stable(void)
{
	return tmk_arch_counter();
}

static inline bool tmk_arch_counter_errata(void)
{
	return false;
}

static inline u64 tmk_arch_counter_hz(void)
{
	return tsc_khz * 1000ULL;
}

static __always_inline bool tmk_arch_has_nmis(void)
{
	return true;
}

static __always_inline u32 tmk_arch_nmi_count(void)
{
	return this_cpu_read(TMK_X86_NMI_COUNT);
}

static inline unsigned long tmk_arch_current_address(void)
{
	return (__force unsigned long)&TMK_X86_CURRENT_TASK;
}

static inline unsigned long tmk_arch_entry_alias(void)
{
	return 0;
}

#define TMK_TEXT_END MODULES_END

static inline pgd_t *tmk_arch_kernel_pgd(void)
{
	return current->active_mm->pgd;
}

static inline bool tmk_arch_is_executable(u64 entry)
{
	return (entry & (_PAGE_PRESENT | _PAGE_NX)) == _PAGE_PRESENT;
}

#else
#error "tidemark runs on arm64 and x86-64 only"
#endif

/* Past ftrace's call, on an architecture whose kprobes would use that. */
#if defined(CONFIG_X86_64) && defined(CONFIG_KPROBES_ON_FTRACE)
#define TMK_KPROBE_OFFSET 5
#else
#define TMK_KPROBE_OFFSET 0
#endif
#define TMK_LANDING_PAD_SIZE 4

#endif /* TMK_ARCH_H */
