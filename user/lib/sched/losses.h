/* SPDX-License-Identifier: GPL-2.0-only */
/* What a history has to know of the gaps of all CPUs, up to the step that it has come to. */
#ifndef TMK_SCHED_LOSSES_H
#define TMK_SCHED_LOSSES_H

#include "sched/step.h"

struct tmk_cpu_losses {
	bool is_lost;
	bool is_hidden;
	bool is_busy; /* a task may be waiting for it */
	u64 busy_since;
	u64 idle_since;
	struct tmk_period
		irqs; /* where the present run misses records of interrupts */
};

struct tmk_losses {
	struct tmk_cpu_losses *cpus; /* the first is for steps with no CPU */
	size_t cpu_count;
	/* The periods in which any thread may have run unseen. The last may never end. */
	GArray *periods;
	u64 until; /* the end of the last of those */
	u32 lost_cpus;
	u32 hidden_cpus;
	u64 wakeups_until; /* outside those periods, none is missing after this time */
};

/* If @misses_cpus, some CPU has no records at all. */
void tmk_losses_init(struct tmk_losses *losses, size_t cpus, bool misses_cpus);
void tmk_losses_deinit(struct tmk_losses *losses);

/* Wake-ups and interrupts are recorded only from @time on. */
void tmk_losses_delay_activity(struct tmk_losses *losses, u64 time);

void tmk_losses_follow(struct tmk_losses *losses, const struct tmk_step *step);

static inline struct tmk_cpu_losses *tmk_losses_of(struct tmk_losses *losses,
						   int cpu)
{
	return &losses->cpus[cpu == TMK_NO_CPU ? 0 : cpu + 1];
}

static inline bool tmk_may_miss_wakeup(const struct tmk_losses *losses,
				       u64 since)
{
	return losses->hidden_cpus || losses->wakeups_until > since;
}

/* Whether each CPU has been idle since then, so that no thread woken unseen still waits. */
bool tmk_losses_have_drained(const struct tmk_losses *losses);

#endif
