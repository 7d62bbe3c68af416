// SPDX-License-Identifier: GPL-2.0-only
/*
 * sched against a simulated machine, whose records are cut, dropped and filtered.
 * Whatever it says must be true, and enough of it must be said.
 */
#include <stdlib.h>

#include "test.h"

#define CPUS 3
#define THREADS 7
#define TRACED 5 /* of those, in a recording of one command */
#define TICKS 300
#define TRIALS 60
#define FIRST_TID 100

#define TIME(tick) (1000000 + 1000 * (uint64_t)(tick))
#define TICK(time) (((time)-TIME(0)) / 1000)

enum state {
	RUNNING = 1,
	INTERRUPTED = 2,
	PREEMPTED = 4,
	WOKEN = 8,
	BLOCKED = 16,
	ON_CPU = RUNNING | INTERRUPTED,
	WAITING = PREEMPTED | WOKEN,
};

enum form {
	MARKERS,
	WHOLE_CPUS,
	ONE_COMMAND,
};

enum damage {
	NONE,
	FULL_RING,
	ONE_MISSING, /* and nothing says so */
	CUT,
	DAMAGES
};

struct machine {
	struct capture *c;
	GRand *rand;
	enum form form;
	enum damage damage;
	struct task tasks[THREADS];
	int running[CPUS]; /* -1 for the idle task */
	enum state now[THREADS];
	enum state truth[THREADS][TICKS];

	/* What is dropped: this CPU's records between two ticks. */
	unsigned int lossy_cpu;
	int loss_from;
	int loss_until;
	int dropped;
	int dropped_switches;
};

struct score {
	int figures;
	int told;
};

static int pick(struct machine *m, int below)
{
	return g_rand_int_range(m->rand, 0, below);
}

static const struct task *task_of(const struct machine *m, int thread)
{
	return thread < 0 ? &idle : &m->tasks[thread];
}

static void report_loss(struct machine *m, int tick)
{
	if (m->form == MARKERS)
		mark_lost(m->c, TIME(m->loss_from),
			  TIME(m->loss_until - 1) + 999, m->dropped_switches);
	else
		perf_lost(m->c, TIME(tick), &idle, m->dropped);
	m->dropped = 0;
}

/* Whether the next record reaches the file. */
static bool is_written(struct machine *m, int tick, bool is_switch)
{
	bool is_lossy = m->c->cpu == m->lossy_cpu && tick >= m->loss_from;

	if (is_lossy && m->damage == ONE_MISSING && is_switch && !m->dropped &&
	    pick(m, 2))
		return !++m->dropped;
	if (!is_lossy || m->damage != FULL_RING)
		return true;
	if (tick < m->loss_until) {
		m->dropped++;
		m->dropped_switches += is_switch;
		return false;
	}
	if (m->dropped)
		report_loss(m, tick);
	return true;
}

static void write_perf(struct machine *m, int tick, int self, int other,
		       uint16_t misc)
{
	GByteArray *body;

	if ((m->form == ONE_COMMAND && (self < 0 || self >= TRACED)) ||
	    !is_written(m, tick, true))
		return;
	body = g_byte_array_new();
	if (m->form == WHOLE_CPUS) {
		put32(body, task_of(m, other)->pid);
		put32(body, task_of(m, other)->tid);
	}
	perf_add(m->c,
		 m->form == WHOLE_CPUS ? PERF_RECORD_SWITCH_CPU_WIDE :
					 PERF_RECORD_SWITCH,
		 misc, TIME(tick), task_of(m, self), body);
}

static void change_task(struct machine *m, int tick, int next)
{
	int prev = m->running[m->c->cpu];
	bool sleeps = prev >= 0 && (next < 0 || pick(m, 2));

	if (prev == next)
		return;
	if (m->form != MARKERS) {
		write_perf(
			m, tick, prev, next,
			PERF_RECORD_MISC_SWITCH_OUT |
				(sleeps ? 0 :
					  PERF_RECORD_MISC_SWITCH_OUT_PREEMPT));
		write_perf(m, tick, next, prev, 0);
	} else if (is_written(m, tick, true)) {
		mark_switch_flagged(m->c, TIME(tick), TIME(tick),
				    task_of(m, prev), task_of(m, next),
				    sleeps ? MARK_SLEEPS : 0);
	}
	m->running[m->c->cpu] = next;
	if (prev >= 0)
		m->now[prev] = sleeps ? BLOCKED : PREEMPTED;
	if (next >= 0)
		m->now[next] = RUNNING;
}

static void wake(struct machine *m, int tick, int thread)
{
	m->now[thread] = WOKEN;
	if (m->form == MARKERS && is_written(m, tick, false))
		mark_wakeup(m->c, TIME(tick), NULL, task_of(m, thread));
}

/* It takes the first half of the tick. */
static void interrupt(struct machine *m, int tick)
{
	int thread = m->running[m->c->cpu];

	if (m->form != MARKERS)
		return;
	if (thread >= 0)
		m->truth[thread][tick] = INTERRUPTED;
	if (is_written(m, tick, false))
		mark_irq_entry(m->c, TIME(tick), "eth0");
	if (is_written(m, tick, false))
		mark_irq_exit(m->c, TIME(tick) + 500, "eth0");
}

static void take_turn(struct machine *m, int tick)
{
	int thread = pick(m, THREADS);

	m->c->cpu = pick(m, CPUS);
	if (m->now[thread] == BLOCKED)
		wake(m, tick, thread);
	else if (m->now[thread] & WAITING)
		change_task(m, tick, thread);
	else if (pick(m, 2))
		change_task(m, tick, -1);
	else
		interrupt(m, tick);
}

/* perf's samples show when it recorded. */
static void write_edge(struct machine *m, int tick)
{
	for (m->c->cpu = 0; m->c->cpu < CPUS; m->c->cpu++) {
		const struct task *task = task_of(m, m->running[m->c->cpu]);

		is_written(m, tick, false);
		if (m->form != MARKERS)
			perf_sample(m->c, TIME(tick), task,
				    kernel_pc("vfs_read"));
		else if (tick)
			mark_stop(m->c, TIME(tick), task);
		else
			mark_start(m->c, TIME(tick), task);
	}
}

static void simulate(struct machine *m)
{
	m->c->info_flags = INFO_STATES | INFO_WAKEUPS | INFO_IRQS;
	for (int i = 0; i < THREADS; i++) {
		m->tasks[i] = (struct task){ FIRST_TID, FIRST_TID + i, "t" };
		m->now[i] = i < CPUS ? RUNNING : pick(m, 2) ? BLOCKED : WOKEN;
	}
	for (int i = 0; i < CPUS; i++)
		m->running[i] = i;
	m->lossy_cpu = pick(m, CPUS);
	m->loss_from = 1 + pick(m, TICKS - 60);
	m->loss_until = m->loss_from + 1 + pick(m, 30);

	write_edge(m, 0);
	for (int tick = 0; tick < TICKS; tick++) {
		if (tick)
			take_turn(m, tick);
		for (int i = 0; i < THREADS; i++)
			m->truth[i][tick] = m->truth[i][tick] ?: m->now[i];
	}
	write_edge(m, TICKS);
	m->c->cpu = 0;
	capture_save(m->c);
}

static enum state states_named(const char *name)
{
	static const struct {
		const char *name;
		enum state states;
	} claims[] = {
		{ "running", ON_CPU },
		{ "preempted", PREEMPTED },
		{ "woken", WAITING },
		{ "sleeping", BLOCKED },
		{ "off-cpu", WAITING | BLOCKED },
		{ "unseen", ~0 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(claims); i++)
		if (!strcmp(name, claims[i].name))
			return claims[i].states;
	return 0;
}

static void check_stretch(const struct machine *m, char **cells)
{
	int thread = (int)strtol(cells[0], NULL, 10) - FIRST_TID;
	uint64_t begin = strtoull(cells[1], NULL, 10);
	uint64_t end = begin + strtoull(cells[2], NULL, 10);
	bool is_true = true;

	for (uint64_t time = begin; time < end; time = TIME(TICK(time) + 1))
		is_true &= !!(m->truth[thread][TICK(time)] &
			      states_named(cells[3]));
	expect(is_true, "%s not to be %s from %s", cells[0], cells[3],
	       cells[1]);
}

/* An interrupted tick counts half for each of its two states. */
static uint64_t true_ns(const struct machine *m, int thread, int from,
			int until, enum state states)
{
	uint64_t ns = 0;

	for (int tick = from; tick < until; tick++)
		if (m->truth[thread][tick] != INTERRUPTED)
			ns += m->truth[thread][tick] & states ? 1000 : 0;
		else
			ns += 500 * !!(states & RUNNING) +
			      500 * !!(states & INTERRUPTED);
	return ns;
}

/* A file that is cut ends early, and the row is then of less than the range. */
static void check_row(const struct machine *m, char **cells, int from,
		      int until, struct score *score)
{
	static const enum state columns[] = { RUNNING, WAITING, BLOCKED,
					      INTERRUPTED };
	int thread = (int)strtol(cells[0], NULL, 10) - FIRST_TID;

	if (strtoull(cells[1], NULL, 10) != TIME(until) - TIME(from))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
		uint64_t ns = true_ns(m, thread, from, until, columns[i]);
		const char *cell = cells[2 + i];

		score->told += *cell && (m->form == MARKERS || !i);
		expect(!*cell || strtoull(cell, NULL, 10) == ns,
		       "figure %zu of %s to be %" G_GUINT64_FORMAT, i, cells[0],
		       ns);
	}
}

static void check(struct machine *m, struct score *score)
{
	int length = 1 + pick(m, 100), from = pick(m, TICKS - length);
	int until = from + length;
	g_auto(GStrv) stretches = NULL, rows = NULL;

	run("tidemark sched capture --format csv --timeline --pid %d",
	    FIRST_TID);
	if (last.status && m->damage == CUT)
		return;
	expect_status(0);
	keep_columns("tid,time_ns,duration_ns,state");
	stretches = g_strsplit(g_strchomp(last.out), "\n", 0);
	for (char **line = stretches + 1; *line; line++) {
		g_auto(GStrv) cells = g_strsplit(*line, ",", 0);

		check_stretch(m, cells);
	}

	run_ok("tidemark sched capture --format csv --time 0.%09" G_GUINT64_FORMAT
	       ",0.%09" G_GUINT64_FORMAT,
	       TIME(from), TIME(until));
	keep_columns("tid,lifetime_ns,run_ns,wait_ns,blocked_ns,irq_ns");
	rows = g_strsplit(g_strchomp(last.out), "\n", 0);
	for (char **line = rows + 1; *line; line++) {
		g_auto(GStrv) cells = g_strsplit(*line, ",", 0);

		check_row(m, cells, from, until, score);
	}
	score->figures += m->form == MARKERS	? 4 * THREADS :
			  m->form == WHOLE_CPUS ? THREADS :
						  TRACED;
}

static void cut_file(struct machine *m)
{
	run_ok("file=capture/%s; truncate -s $(($(stat -c %%s $file) * %d / 1000)) $file",
	       m->form == MARKERS ? "markers" : "perf.data",
	       200 + pick(m, 800));
}

/* @floors has the least percentage of figures that are told, for each kind of damage. */
static void try_form(enum form form, const int *floors)
{
	for (enum damage damage = 0; damage < DAMAGES; damage++) {
		struct score score = {};

		for (int seed = 0; seed < TRIALS && !g_test_failed(); seed++) {
			g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
			struct capture c;
			struct machine m = { .c = &c,
					     .rand = rand,
					     .form = form,
					     .damage = damage };

			capture_init(&c);
			simulate(&m);
			if (damage == CUT)
				cut_file(&m);
			check(&m, &score);
			capture_deinit(&c);
			if (g_test_failed())
				g_test_message("with damage %d and seed %d",
					       damage, seed);
		}
		g_test_message("damage %d: %d of %d figures", damage,
			       score.told, score.figures);
		expect(100 * score.told >= floors[damage] * score.figures,
		       "%d%% of the figures", floors[damage]);
	}
}

TEST(history, each_figure_of_markers_is_true_or_empty)
{
	try_form(MARKERS, (int[]){ 100, 72, 78, 0 });
}

TEST(history, each_figure_of_whole_cpus_is_true_or_empty)
{
	try_form(WHOLE_CPUS, (int[]){ 100, 66, 98, 0 });
}

TEST(history, each_figure_of_one_command_is_true_or_empty)
{
	try_form(ONE_COMMAND, (int[]){ 100, 66, 73, 0 });
}
