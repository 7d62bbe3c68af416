/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells a thread's own work from the interrupts that ran on its time. For one thread of a decode. */
#ifndef TMK_ATTRIB_HANDLER_H
#define TMK_ATTRIB_HANDLER_H

#include "attrib/evidence.h"

#define TMK_MAX_LEVELS 16

/* What PT or ETM has shown of one CPU. */
struct tmk_nesting {
	int cpu;
	int top;
	struct tmk_level {
		u8 handler;
		bool is_exception; /* or else a softirq, which ends with a return */
		s32 calls;
	} levels[TMK_MAX_LEVELS];
	u64 resumed_at; /* the last instruction, if that left an exception; or 0 */
	bool has_trapped;
};

/* The records of interrupts around one CPU's samples. */
struct tmk_irq_window {
	int cpu;
	u32 part; /* of the CPU's index of states */
	GArray *marks;
};

struct tmk_handlers {
	const struct tmk_evidence_base *base;
	struct tmk_nesting nesting;
	struct tmk_irq_window window;
};

void tmk_handlers_init(struct tmk_handlers *handlers,
		       const struct tmk_evidence_base *base);
void tmk_handlers_deinit(struct tmk_handlers *handlers);

/* The next rows do not go on from those before. */
void tmk_handlers_gap(struct tmk_handlers *handlers);

/* The rows of PT and ETM must all come, and in order. */
void tmk_handlers_find(struct tmk_handlers *handlers, struct tmk_row *rows,
		       size_t count);

/* By the records of interrupts, in handler_samples.c. */
enum tmk_handler tmk_handler_of_sample(struct tmk_handlers *handlers,
				       const struct tmk_event *event,
				       enum tmk_irq_role role);

#endif
