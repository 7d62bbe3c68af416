/* SPDX-License-Identifier: GPL-2.0-only */
/* Version 1 of the marker file. Its numbers are spelled out here to pin them. */
#ifndef CLI_MARKERS_H
#define CLI_MARKERS_H

#include "capture.h"

#define MARK_INTERRUPTED 1
#define MARK_DEAD 4
#define MARK_SLEEPS 8
#define MARK_UNINTERRUPTIBLE 16

#define INFO_STATES 4
#define INFO_WAKEUPS 8
#define INFO_IRQS 16

void mark_existing(struct capture *c, const struct task *task);
void mark_start(struct capture *c, uint64_t time, const struct task *task);
void mark_stop(struct capture *c, uint64_t time, const struct task *task);
void mark_rename(struct capture *c, uint64_t time, const struct task *task);
void mark_fork(struct capture *c, uint64_t time, const struct task *task);
void mark_exit(struct capture *c, uint64_t time, const struct task *task);
void mark_switch(struct capture *c, uint64_t begin, uint64_t end,
		 const struct task *prev, const struct task *next);
void mark_switch_flagged(struct capture *c, uint64_t begin, uint64_t end,
			 const struct task *prev, const struct task *next,
			 uint32_t flags);
void mark_lost(struct capture *c, uint64_t begin, uint64_t end,
	       uint64_t switches);

/* A @waker of NULL is a hard interrupt. */
void mark_wakeup(struct capture *c, uint64_t time, const struct task *waker,
		 const struct task *task);
void mark_sleep(struct capture *c, uint64_t time, uint64_t user_ip);
/* A @name of NULL is the softirq NET_RX. */
void mark_irq_entry(struct capture *c, uint64_t time, const char *name);
void mark_irq_exit(struct capture *c, uint64_t time, const char *name);

void markers_save(const struct capture *c, const char *path);

#endif /* CLI_MARKERS_H */
