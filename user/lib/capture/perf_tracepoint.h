/* SPDX-License-Identifier: GPL-2.0-only */
/* What a sample of one of the scheduler's or the interrupts' tracepoints says. */
#ifndef TMK_CAPTURE_PERF_TRACEPOINT_H
#define TMK_CAPTURE_PERF_TRACEPOINT_H

#include "capture/perf_formats.h"
#include "capture/perf_sample.h"

enum tmk_tracepoint_role {
	TMK_TP_SWITCH,
	TMK_TP_RUNTIME,
	TMK_TP_WAKING,
	TMK_TP_WAKEUP,
	TMK_TP_WAKEUP_NEW,
	TMK_TP_IRQ_ENTRY,
	TMK_TP_IRQ_EXIT,
	TMK_TP_SOFTIRQ_ENTRY,
	TMK_TP_SOFTIRQ_EXIT,
	TMK_TP_VECTOR_ENTRY, /* x86's timer and IPIs */
	TMK_TP_VECTOR_EXIT,
};

enum tmk_tracepoint_field {
	TMK_TP_FLAGS,
	TMK_TP_CURRENT,
	TMK_TP_TID, /* the task that it is about; of a switch, the next */
	TMK_TP_NAME, /* of that task, or of an interrupt */
	TMK_TP_VALUE, /* the state, run time, target CPU or softirq */
	TMK_TP_PREV_NAME,
	TMK_TP_FIELDS
};

struct tmk_tracepoint {
	enum tmk_tracepoint_role role;
	const struct tep_format_field *fields[TMK_TP_FIELDS]; /* NULL if unused */
	struct tmk_names *names; /* owns the names of interrupts */
	const char *vector; /* the name of the x86 vector, such as local_timer */
	/* The bits of prev_state, which differ between kernels. */
	struct {
		u64 blocked;
		u64 uninterruptible;
		u64 no_load;
		u64 dead;
	} states;
	bool is_used; /* it is complete enough to be evidence */
};

struct tmk_tracepoint_sample {
	struct tmk_sched_event event;
	u32 current; /* its tid in the first pid namespace */
	struct tmk_cursor name; /* of event.next */
	struct tmk_cursor current_name; /* only a switch has it */
	/* It may have been written for a waker on another CPU. */
	bool may_be_queued;
};

/* NULL if it has no such role, or lacks a field. The caller frees it. */
struct tmk_tracepoint *
tmk_tracepoint_create(const struct tmk_format_of_event *format,
		      struct tmk_names *names);

/* False if the sample is too short. Its event must have a tracepoint. */
bool tmk_tracepoint_read(const struct tmk_perf_sample *sample,
			 struct tmk_tracepoint_sample *to);

#endif
