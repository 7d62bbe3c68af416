/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's functions that tidemark knows by name, and what each name means. */
#ifndef TMK_MODEL_KERNEL_NAMES_H
#define TMK_MODEL_KERNEL_NAMES_H

#include "model/symtab.h"

/* The zones of a run. The arrival lasts from the change of current to its bracket's end. */
#define TMK_ZONE_ARRIVAL BIT(0)
/* The body lasts from there to the start of the next bracket. */
#define TMK_ZONE_BODY BIT(1)
/* The departure lasts from there to the next change of current. */
#define TMK_ZONE_DEPARTURE BIT(2)
#define TMK_ZONE_ANY (TMK_ZONE_ARRIVAL | TMK_ZONE_BODY | TMK_ZONE_DEPARTURE)
/* It runs in an arrival only if something, such as an NMI, leaves the usual path. */
#define TMK_ZONE_STRAY BIT(3)
/* It may run after CONTEXTIDR has changed, and before current has. */
#define TMK_ZONE_CONTEXT_AHEAD BIT(4)
/* It is not the kernel's own code. */
#define TMK_ZONE_OUTSIDE BIT(5)
/* It is ftrace's code, which another tracer can run before the switch too. */
#define TMK_ZONE_TRACER BIT(6)
/* Like memset(), it has so many callers that __switch_to() is an unlikely one. */
#define TMK_ZONE_COMMON BIT(7)

#define TMK_ZONES_UNKNOWN (TMK_ZONE_STRAY | TMK_ZONE_BODY | TMK_ZONE_DEPARTURE)
/* For an address that cannot be looked up, or proves nothing. */
#define TMK_ZONES_BLIND (TMK_ZONE_ANY | TMK_ZONE_STRAY | TMK_ZONE_CONTEXT_AHEAD)

/* The functions that code asks for one by one. */
enum tmk_kernel_fn {
	TMK_FN_NONE,
	/* A switch passes through these. */
	TMK_FN_SCHEDULE,
	TMK_FN_SWITCH_TO,
	TMK_FN_CPU_SWITCH_TO,
	TMK_FN_RET_FROM_FORK,
	TMK_FN_SCHEDULE_TAIL,
	TMK_FN_FINISH,
	TMK_FN_FTRACE_LIST,
	TMK_FN_HOOK, /* the module's, which is known by its address */
	TMK_SWITCH_FNS,

	TMK_FN_SOFTIRQ_LOOP,
	TMK_FN_STACK_FAIL, /* the stack protector's, which never returns */
	TMK_FN_RT_LOCK, /* only a PREEMPT_RT kernel has it */
	TMK_FN_SANITIZER, /* a kernel that has one calls it from everywhere */
};

/* What a function shows about the handling of interrupts. */
enum tmk_irq_role {
	TMK_IN_NONE,
	TMK_IN_TASK, /* it never runs in an interrupt */
	/* The same, but on PREEMPT_RT it may return into a softirq that was preempted. */
	TMK_IN_RT_SCHEDULER,
	TMK_IN_IRQ, /* it runs only in a hard interrupt */
	TMK_IN_IRQ_FRAME, /* the same, but what it calls last may be the task's work */
	TMK_IN_IRQ_EDGE, /* it serves NMIs and debug traps too */
	TMK_IN_SOFTIRQ,
	TMK_IN_SOFTIRQS, /* the loop over their handlers */
	/* The CPU enters the kernel at these. */
	TMK_IN_IRQ_VECTOR,
	TMK_IN_NMI_VECTOR,
	TMK_IN_FAULT_VECTOR,
};

/* What it means if a tracer has a probe on a function. */
enum tmk_probe_site {
	TMK_PROBE_UNKNOWN,
	TMK_PROBE_ELSEWHERE, /* no part of a switch calls it */
	TMK_PROBE_WATCHED, /* the module has a kprobe there, to notice other tracers */
	TMK_PROBE_ON_PATH, /* it may run between a switch and the module's hook */
};

/* Functions that mean the same. A member that is zero says nothing of them. */
struct tmk_kernel_name {
	const char *const
		*patterns; /* a star stands for any text; ends with NULL */
	unsigned int zones; /* in which they can run, in any build */
	enum tmk_kernel_fn fn;
	enum tmk_irq_role irq;
	enum tmk_probe_site probe;
	bool is_vector_table; /* arm64's, in which the offset tells the exception */
	int machine; /* the only one that needs them, or 0 for all */
	const char *loss; /* what is lost if a kernel has none of them */
};

/* The last row has no patterns. */
extern const struct tmk_kernel_name tmk_kernel_names[];

#define TMK_BEGINNING_BITS 12

/* An index of the table, for looking up all the symbols of a kernel. */
struct tmk_kernel_index {
	GHashTable *names;
	GArray *prefixes;
	bool beginnings[BIT(
		TMK_BEGINNING_BITS)]; /* by a hash of their first letters */
};

void tmk_kernel_index_init(struct tmk_kernel_index *index);
void tmk_kernel_index_deinit(struct tmk_kernel_index *index);

/* Never NULL. It ignores a compiler's suffix, and rows that tell only of probes. */
const struct tmk_kernel_name *
tmk_kernel_index_find(const struct tmk_kernel_index *index, const char *name);

/* The names that kernels have for @fn, the preferred one first. */
const char *const *tmk_kernel_fn_names(enum tmk_kernel_fn fn);
/* NULL if @symbols has none of those. */
const struct tmk_symbol *tmk_kernel_fn_find(const GArray *symbols,
					    enum tmk_kernel_fn fn);

enum tmk_probe_site tmk_kernel_probe_site(const char *name);

#endif
