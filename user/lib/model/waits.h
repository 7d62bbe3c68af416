/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a capture tells of a thread's long times off its CPU, beyond the switches.
 * It also has samples of running threads' stacks, and the time that was stolen.
 */
#ifndef TMK_MODEL_WAITS_H
#define TMK_MODEL_WAITS_H

#include "model/tasks.h"

/* Addresses as in perf's call chains: the innermost first, with PERF_CONTEXT_* marks. */
struct tmk_ips {
	u32 count;
	bool is_cut; /* outer frames are missing */
	u64 ip[];
};

/* What the system call waited on. */
enum tmk_object {
	TMK_OBJECT_NONE,
	TMK_OBJECT_FUTEX,
	TMK_OBJECT_PIPE,
	TMK_OBJECT_SOCKET,
	TMK_OBJECT_FILE,
	TMK_OBJECT_DESCRIPTOR, /* of another kind, such as epoll's */
};

/* What an interrupt or softirq was handling when it ended a sleep. */
enum tmk_wake_source {
	TMK_WAKE_UNKNOWN,
	TMK_WAKE_TIMER,
	TMK_WAKE_DISK,
	TMK_WAKE_NETWORK, /* a packet from a device */
	TMK_WAKE_OWN_SEND, /* a packet that the task under the softirq has just sent */
};

/* From a thread's departure to its next arrival, whether it slept or stayed runnable. */
struct tmk_wait {
	struct tmk_period period; /* @until is 0 if the capture does not tell */
	const struct tmk_task *task;
	const struct tmk_ips
		*stack; /* may be NULL; equal stacks have one pointer */
	const char *
		syscall; /* its name, or NULL if it was in none that is known */
	u64 argument; /* the address of a futex, or a descriptor */
	u8 object;
	u8 wake_source;
	bool is_iowait;
	bool has_priority;
	int16_t priority; /* the kernel's: 120 is usual, and less is more urgent */
};

/* A thread was runnable, and a CPU quota held it back. */
struct tmk_throttle {
	struct tmk_period period;
	const struct tmk_task *task;
	const char *cgroup; /* whose quota it was */
};

struct tmk_stack_sample {
	u64 time;
	const struct tmk_task *task;
	const struct tmk_ips *stack;
	u32 period_ns;
};

/* The hypervisor did not run @cpu. It is placed just before the kernel counted it. */
struct tmk_steal {
	struct tmk_period period;
	int cpu;
};

/* Each list is in the order of its times. Those of one thread, or one CPU, do not overlap. */
struct tmk_waits {
	/*
	 * Every time off a CPU that is longer has a wait, and its throttles, unless they
	 * were lost. It is 0 if the capture promises none, and so cannot show a quota.
	 */
	u64 least_ns;
	bool has_steal;
	GHashTable *by_task; /* a GArray of struct tmk_wait */
	GHashTable *throttles; /* by task: a GArray of struct tmk_throttle */
	GArray *samples;
	GArray *steals;
	GHashTable *stacks; /* owns them */
};

void tmk_waits_init(struct tmk_waits *waits);
void tmk_waits_deinit(struct tmk_waits *waits);

/* The one copy of these addresses. */
const struct tmk_ips *tmk_waits_stack(struct tmk_waits *waits, const u64 *ips,
				      u32 count, bool is_cut);
void tmk_waits_add(struct tmk_waits *waits, const struct tmk_wait *wait);
void tmk_waits_add_throttle(struct tmk_waits *waits,
			    const struct tmk_throttle *throttle);
/* Call this after the last addition. */
void tmk_waits_sort(struct tmk_waits *waits);

/* The wait that holds @off, a stretch in which @task had no CPU; or NULL. */
const struct tmk_wait *tmk_waits_find(const struct tmk_waits *waits,
				      const struct tmk_task *task,
				      struct tmk_period off);

/* The last throttle of @task that began before @time, or NULL. */
const struct tmk_throttle *tmk_throttle_before(const struct tmk_waits *waits,
					       const struct tmk_task *task,
					       u64 time);

#endif
