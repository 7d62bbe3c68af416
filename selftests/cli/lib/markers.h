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

#define OBJECT_FUTEX 1
#define OBJECT_PIPE 2
#define OBJECT_SOCKET 3
#define OBJECT_FILE 4
#define OBJECT_DESCRIPTOR 5

#define WAKE_TIMER 1
#define WAKE_DISK 2
#define WAKE_NETWORK 3
#define WAKE_OWN_SEND 4

/* The innermost first, with PERF_CONTEXT_* marks. */
#define IPS(...) ((const uint64_t[]){ __VA_ARGS__, 0 })

/* Every field is optional. */
struct marked_wait {
	const uint64_t *stack; /* from IPS() */
	bool is_cut;
	const char *syscall;
	uint64_t argument;
	uint8_t object;
	uint8_t wake_source;
	bool is_iowait;
	int priority; /* 0 for none */
};

/* From a departure to the next arrival. @until is 0 if there was none. */
void mark_wait(struct capture *c, uint64_t from, uint64_t until,
	       const struct task *task, struct marked_wait wait);
void mark_throttle(struct capture *c, uint64_t from, uint64_t until,
		   const struct task *task, const char *cgroup);
void mark_stack_sample(struct capture *c, uint64_t time,
		       const struct task *task, uint32_t period_ns,
		       const uint64_t *stack);
/* On the present CPU. */
void mark_steal(struct capture *c, uint64_t from, uint64_t until);

void markers_save(const struct capture *c, const char *path);

#endif /* CLI_MARKERS_H */
