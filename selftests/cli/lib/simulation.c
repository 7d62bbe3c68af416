// SPDX-License-Identifier: GPL-2.0-only
/* One thing happens in each tick. A thread never leaves its CPU for another. */
#include "simulation.h"

#include "markers.h"

#define CPU_OF(thread) ((thread) % SIM_CPUS)

enum state {
	RUNNING,
	RUNNABLE,
	THROTTLED,
	ASLEEP,
};

struct thread {
	struct task task;
	enum state state;
	/* These describe its present time off the CPU. */
	int left_at;
	int throttled_until;
	struct marked_wait wait;
};

struct machine {
	struct simulation *simulation;
	struct capture *c;
	GRand *rand;
	int tick;
	struct thread threads[SIM_THREADS];
	int running[SIM_CPUS];
	bool has_switched[SIM_CPUS];

	enum sim_damage damage;
	unsigned int lossy_cpu;
	int loss_from;
	int loss_until;
	int dropped;
	int dropped_switches;
};

static int pick(struct machine *m, int below)
{
	return g_rand_int_range(m->rand, 0, below);
}

static const struct task *task_of(const struct machine *m, int thread)
{
	return thread == SIM_NOBODY ? &idle : &m->threads[thread].task;
}

/* Whether the next record of this CPU's ring reaches the file. */
static bool fits_in_ring(struct machine *m)
{
	if (m->damage != SIM_FULL_RING || m->c->cpu != m->lossy_cpu ||
	    m->tick < m->loss_from)
		return true;
	if (m->tick < m->loss_until) {
		m->dropped++;
		return false;
	}
	if (m->dropped)
		mark_lost(m->c, SIM_TIME(m->loss_from), SIM_TIME(m->loss_until),
			  m->dropped_switches);
	m->dropped = 0;
	return true;
}

/*
 * Nothing could show that two switches are missing which undo each other, so only
 * one goes.
 */
static bool writes_switch(struct machine *m)
{
	if (m->damage == SIM_SWITCHES_MISSING && m->tick >= m->loss_from &&
	    !m->dropped++)
		return false;
	if (fits_in_ring(m))
		return true;
	m->dropped_switches++;
	return false;
}

/* Before a CPU's first switch, an interrupt may have begun before the markers did. */
static bool writes_entry(struct machine *m)
{
	if (m->damage == SIM_ENTRIES_MISSING && m->has_switched[m->c->cpu] &&
	    !pick(m, 4))
		return false;
	return fits_in_ring(m);
}

static void write_wait(struct machine *m, struct thread *thread, uint64_t until)
{
	uint64_t from = SIM_TIME(thread->left_at);

	if (m->damage == SIM_WAITS_LOST && !pick(m, 4)) {
		m->c->lost_waits++;
		return;
	}
	mark_wait(m->c, from, until, &thread->task, thread->wait);
	if (thread->throttled_until)
		mark_throttle(m->c, from, SIM_TIME(thread->throttled_until),
			      &thread->task, "/limited");
}

static void switch_to(struct machine *m, int next)
{
	static const enum state departures[] = {
		ASLEEP, ASLEEP, ASLEEP, THROTTLED, RUNNABLE, RUNNABLE
	};
	enum state state = departures[pick(m, next == SIM_NOBODY ? 4 : 6)];
	int prev = m->running[m->c->cpu];
	uint64_t now = SIM_TIME(m->tick);

	if (prev == next)
		return;
	if (writes_switch(m))
		mark_switch_flagged(m->c, now, now, task_of(m, prev),
				    task_of(m, next),
				    prev != SIM_NOBODY && state == ASLEEP ?
					    MARK_SLEEPS :
					    0);
	m->running[m->c->cpu] = next;
	m->has_switched[m->c->cpu] = true;
	if (prev != SIM_NOBODY)
		m->threads[prev] = (struct thread){
			.task = m->threads[prev].task,
			.state = state,
			.left_at = m->tick,
			.throttled_until = state == THROTTLED ? SIM_TICKS : 0,
		};
	if (next == SIM_NOBODY)
		return;
	write_wait(m, &m->threads[next], now);
	m->threads[next].state = RUNNING;
}

/* @waker is NULL in a hard interrupt. The whole sleep then gets its @reason. */
static void wake(struct machine *m, int thread, const struct task *waker,
		 struct sim_moment reason)
{
	for (int tick = m->threads[thread].left_at; tick < m->tick; tick++)
		m->simulation->truth[thread][tick] = reason;
	m->threads[thread].state = RUNNABLE;
	/* Without its first one, a thread would look as if it had always been runnable. */
	if (m->damage == SIM_WAKEUPS_MISSING && m->threads[thread].left_at &&
	    !pick(m, 4))
		return;
	if (fits_in_ring(m))
		mark_wakeup(m->c, SIM_TIME(m->tick), waker, task_of(m, thread));
}

static void take_tick(struct machine *m, const char *cause)
{
	int thread = m->running[m->c->cpu];

	if (thread != SIM_NOBODY)
		m->simulation->truth[thread][m->tick] =
			(struct sim_moment){ cause, SIM_NOBODY };
}

/* It takes the whole tick, from a thread that has nothing to do with it. */
static void wake_by_interrupt(struct machine *m, int thread)
{
	bool is_disk = pick(m, 2);
	const char *name = is_disk ? "nvme0q1" : "local_timer";

	take_tick(m, "interrupt");
	m->threads[thread].wait = (struct marked_wait){
		.wake_source = is_disk ? WAKE_DISK : WAKE_TIMER,
		.is_iowait = is_disk,
	};
	if (writes_entry(m))
		mark_irq_entry(m->c, SIM_TIME(m->tick), name);
	wake(m, thread, NULL,
	     (struct sim_moment){ is_disk ? "disk" : "timer", SIM_NOBODY });
	if (fits_in_ring(m))
		mark_irq_exit(m->c, SIM_TIME(m->tick + 1), name);
}

static void end_sleep(struct machine *m, int thread)
{
	int waker;

	m->c->cpu = pick(m, SIM_CPUS);
	waker = m->running[m->c->cpu];
	if (waker == SIM_NOBODY || !pick(m, 4))
		wake_by_interrupt(m, thread);
	else
		wake(m, thread, task_of(m, waker),
		     (struct sim_moment){ NULL, waker });
}

static void steal(struct machine *m)
{
	take_tick(m, "stolen");
	mark_steal(m->c, SIM_TIME(m->tick), SIM_TIME(m->tick + 1));
}

static void take_turn(struct machine *m)
{
	int number = pick(m, SIM_THREADS);
	struct thread *thread = &m->threads[number];

	m->c->cpu = CPU_OF(number);
	if (thread->state == ASLEEP) {
		end_sleep(m, number);
	} else if (thread->state == RUNNABLE) {
		switch_to(m, number);
	} else if (thread->state == THROTTLED) {
		thread->state = RUNNABLE;
		thread->throttled_until = m->tick;
	} else if (pick(m, 4)) {
		switch_to(m, SIM_NOBODY);
	} else {
		steal(m);
	}
}

static void note_truth(struct machine *m)
{
	static const char *const causes[] = { [RUNNING] = "running",
					      [RUNNABLE] = "cpu-wait",
					      [THROTTLED] = "throttled",
					      [ASLEEP] = NULL };

	for (int i = 0; i < SIM_THREADS; i++) {
		struct sim_moment *moment = &m->simulation->truth[i][m->tick];
		enum state state = m->threads[i].state;

		if (moment->cause)
			continue;
		moment->cause = causes[state];
		moment->other = state == RUNNABLE ? m->running[CPU_OF(i)] :
						    SIM_NOBODY;
	}
}

static void start(struct machine *m)
{
	m->c->info_flags = INFO_STATES | INFO_WAKEUPS | INFO_IRQS;
	m->c->lacks_trace = true;
	for (int i = 0; i < SIM_THREADS; i++) {
		m->threads[i] = (struct thread){
			.task = { SIM_FIRST_TID, SIM_FIRST_TID + i, "t" },
			.state = i < SIM_CPUS ? RUNNING : ASLEEP,
		};
		mark_existing(m->c, task_of(m, i));
	}
	for (int cpu = 0; cpu < SIM_CPUS; cpu++) {
		m->c->cpu = cpu;
		m->running[cpu] = cpu;
		mark_start(m->c, SIM_TIME(0), task_of(m, cpu));
	}
	m->lossy_cpu = pick(m, SIM_CPUS);
	m->loss_from = 1 + pick(m, SIM_TICKS - 100);
	m->loss_until = m->loss_from + 1 + pick(m, 40);
}

static void stop(struct machine *m)
{
	for (m->c->cpu = 0; m->c->cpu < SIM_CPUS; m->c->cpu++) {
		fits_in_ring(m);
		mark_stop(m->c, SIM_TIME(SIM_TICKS),
			  task_of(m, m->running[m->c->cpu]));
	}
	m->c->cpu = 0;
	for (int i = 0; i < SIM_THREADS; i++)
		if (m->threads[i].state != RUNNING)
			write_wait(m, &m->threads[i], 0);
}

void simulate_machine(struct simulation *simulation, struct capture *c,
		      GRand *rand, enum sim_damage damage)
{
	struct machine m = {
		.simulation = simulation, .c = c, .rand = rand, .damage = damage
	};

	*simulation = (struct simulation){};
	start(&m);
	for (; m.tick < SIM_TICKS; m.tick++) {
		if (m.tick)
			take_turn(&m);
		note_truth(&m);
	}
	stop(&m);
}
