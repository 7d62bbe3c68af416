// SPDX-License-Identifier: GPL-2.0-only
/*
 * A counter may advance by many units at a time, and no register tells by how
 * many, so it is measured.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/gcd.h>
#include <linux/preempt.h>
#include <linux/workqueue.h>

#include "arch.h"
#include "internal.h"

#define TMK_STEP_ROUNDS 16
#define TMK_STEP_READS 64

static u64 tmk_step __ro_after_init;

static u64 __init tmk_counter_read(void)
{
	u64 count;

	preempt_disable();
	count = tmk_arch_counter_stable();
	preempt_enable();
	return count;
}

static long __init tmk_counter_measure(void *unused)
{
	unsigned long divisor = 0, smallest = ULONG_MAX;
	bool stood_still = false;
	unsigned int i;
	u64 last;

	last = tmk_counter_read();
	for (i = 1; i <= TMK_STEP_ROUNDS * TMK_STEP_READS; i++) {
		unsigned long delta = tmk_counter_read() - last;

		last += delta;
		if (delta) {
			divisor = gcd(divisor, delta);
			smallest = min(smallest, delta);
		} else {
			stood_still = true;
		}
		/* Keep the period of this loop from passing for the step. */
		if (i % TMK_STEP_READS == 0)
			usleep_range(20 + i / TMK_STEP_READS, 100);
	}

	/* A scaled counter steps unevenly: trust single steps where seen. */
	tmk_step = stood_still && divisor ? smallest : divisor;
	return 0;
}

/* On one CPU, since the counters of two may be a little apart. */
void __init tmk_counter_init(void)
{
	cpus_read_lock();
	work_on_cpu(raw_smp_processor_id(), tmk_counter_measure, NULL);
	cpus_read_unlock();
}

u64 tmk_counter_step(void)
{
	return tmk_step;
}
