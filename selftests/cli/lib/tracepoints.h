/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracepoints as perf records them: their formats, and their raw samples. */
#ifndef CLI_TRACEPOINTS_H
#define CLI_TRACEPOINTS_H

#include "capture.h"

enum tracepoint {
	TP_SWITCH,
	TP_RUNTIME,
	TP_WAKING,
	TP_WAKEUP,
	TP_IRQ_ENTRY,
	TP_IRQ_EXIT,
	TP_SOFTIRQ_ENTRY,
	TP_SOFTIRQ_EXIT,
	TRACEPOINTS
};

#define TP(name) (1 << TP_##name)
#define TP_IRQS \
	(TP(IRQ_ENTRY) | TP(IRQ_EXIT) | TP(SOFTIRQ_ENTRY) | TP(SOFTIRQ_EXIT))

/* Of common_flags. */
#define IN_HARDIRQ 0x08
#define IN_SOFTIRQ 0x10

/* The values of prev_state, as the print fmt of Linux 4.9 and of 6.1 lists them. */
#define OLD_STATES                                                                   \
	"{ 1, \"S\"} , { 2, \"D\" }, { 16, \"Z\" }, { 64, \"x\" }, { 128, \"K\" }, " \
	"{ 1024, \"N\" }"
#define NEW_STATES                                                  \
	"{ 0x0001, \"S\" }, { 0x0002, \"D\" }, { 0x0010, \"X\" }, " \
	"{ 0x0020, \"Z\" }, { 0x0040, \"P\" }, { 0x0080, \"I\" }"

/* Adds an event for each TP() in @set, to a capture with no trace or switch records. */
void tp_record(struct capture *c, unsigned int set, const char *states);
struct perf_event_attr *tp_attr(struct capture *c, enum tracepoint which);
int tp_event(const struct capture *c, enum tracepoint which);

/* Moves the tracing data into a record, which holds it if @inside, as simpleperf's does. */
void tp_data_to_record(struct capture *c, bool inside);

/* In these, a task's tid for the tracepoint is its own plus this. */
extern uint32_t tp_tid_offset;

void tp_switch(struct capture *c, uint64_t time, const struct task *prev,
	       uint64_t state, const struct task *next);
/* A wake-up's @value is the target CPU. */
void tp_about(struct capture *c, enum tracepoint which, uint64_t time,
	      const struct task *current, uint8_t flags,
	      const struct task *task, uint64_t value);
/* Its name is eth0, or its vector NET_RX. */
void tp_irq(struct capture *c, enum tracepoint which, uint64_t time,
	    const struct task *current);

#endif /* CLI_TRACEPOINTS_H */
