// SPDX-License-Identifier: GPL-2.0-only
#include "machine.h"

#include <elf.h>

#include "capture/marker_record.h"

#define TURNS 60
#define FIRST_TID 100
#define TASKS 4
#define GUEST_OFFSET 500000
#define STAMP_ERROR 150
#define USER_CODE 0x400000
#define KERNEL_CODE 0xffff800080000000
#define FUNCTION_SIZE 0x1000

enum function {
	WORK,
	NMI,
	SCHEDULE,
	PROBE,
	FPSIMD,
	SWITCH_TO,
	CPU_SWITCH_TO,
	RET_FROM_FORK,
	SCHEDULE_TAIL,
	FINISH,
	TRAMPOLINE,
	HOOK,
	USER
};

static const char *const names[] = {
	"work",
	"nmi",
	"__schedule",
	"probe",
	"fpsimd_thread_switch",
	"__switch_to",
	"cpu_switch_to",
	"ret_from_fork",
	"schedule_tail",
	"finish_task_switch.isra.0",
	"ftrace_caller",
	"hook",
};

struct run {
	struct machine *machine;
	struct step now;
	struct bracket bracket;
};

u64 machine_random(struct machine *machine, int low, int high)
{
	return g_rand_int_range(machine->rand, low, high + 1);
}

static u64 address_of(enum function function)
{
	return function == USER ? USER_CODE :
				  KERNEL_CODE + (u64)function * FUNCTION_SIZE;
}

/* Up to @most instructions, of which a few stall. */
static void execute(struct run *run, enum function function, int most)
{
	struct machine *machine = run->machine;

	for (u64 i = machine_random(machine, 1, most); i; i--) {
		run->now.time += machine_random(
			machine, 1, machine_random(machine, 0, 40) ? 3 : 200);
		run->now.ip = address_of(function) + 4 * i;
		g_array_append_val(machine->steps, run->now);
	}
}

static void maybe_interrupt(struct run *run)
{
	if (machine_random(run->machine, 0, 15))
		return;
	execute(run, NMI, 20);
	run->bracket.interrupted = true;
}

static void take_turn(struct run *run, enum tmk_origin origin, u32 next)
{
	struct machine *machine = run->machine;

	execute(run, WORK, 40);
	if (run->now.tid)
		execute(run, USER, 40);
	execute(run, WORK, 40);
	execute(run, SCHEDULE, 5);
	run->bracket = (struct bracket){
		.begin = machine_stamp(machine, run->now.time),
		.prev = run->now.tid,
		.next = next,
	};
	execute(run, origin == TMK_FROM_MARKERS ? PROBE : WORK, 5);
	execute(run, WORK, 20);
	maybe_interrupt(run);
	execute(run, FPSIMD, 10);
	run->now.context = next;
	execute(run, SWITCH_TO, 10);
	execute(run, CPU_SWITCH_TO, 5);
	g_array_index(machine->steps, struct step, machine->steps->len - 1)
		.switches = true;

	run->now.tid = next;
	execute(run, CPU_SWITCH_TO, 3);
	maybe_interrupt(run);
	execute(run, SWITCH_TO, 3);
	execute(run, SCHEDULE, 1);
	execute(run, FINISH, 3);
	execute(run, TRAMPOLINE, 5);
	if (machine->settings.fault == RUNS_FOREIGN_CODE)
		execute(run, WORK, 10);
	execute(run, origin == TMK_FROM_MARKERS ? HOOK : WORK, 10);
	run->bracket.end = machine_stamp(machine, run->now.time);
	g_array_append_val(machine->brackets, run->bracket);
	execute(run, FINISH, 10);
}

static void add(GArray *switches, enum tmk_sched_kind kind, u64 begin, u64 end,
		const struct bracket *bracket)
{
	struct tmk_sched_event event = {
		.kind = kind,
		.begin = begin,
		.end = end,
		.prev = { pid_of(bracket->prev), bracket->prev },
		.next = { pid_of(bracket->next), bracket->next },
		.flags = bracket->interrupted ? TMK_SCHED_DISTURBED : 0,
	};

	g_array_append_val(switches, event);
}

static size_t count_lost(struct machine *machine, struct settings settings,
			 size_t index)
{
	size_t count = machine_random(machine, 1, 4);

	if (settings.fault != LOSES || machine_random(machine, 0, 9))
		return 0;
	return MIN(count, TURNS - index);
}

static void write_markers(struct machine *machine, struct settings settings,
			  u64 start, u64 stop)
{
	GArray *switches = machine->switches[TMK_FROM_MARKERS];
	const struct bracket *all = (struct bracket *)machine->brackets->data;
	struct bracket ends = { .prev = all[TURNS - 1].next,
				.next = all->prev };

	add(switches, TMK_SCHED_START, start, start, &ends);
	for (size_t i = 0; i < TURNS;) {
		size_t lost = count_lost(machine, settings, i);

		add(switches, lost ? TMK_SCHED_LOST : TMK_SCHED_SWITCH,
		    all[i].begin, all[i + MAX(lost, 1) - 1].end, &all[i]);
		i += MAX(lost, 1);
	}
	add(switches, TMK_SCHED_STOP, stop, stop, &ends);
}

/* perf loses runs of records and says so; old kernels leave single ones out. */
static void write_records(struct machine *machine, struct settings settings)
{
	GArray *switches = machine->switches[TMK_FROM_PERF];
	const struct bracket *all = (struct bracket *)machine->brackets->data;

	for (size_t i = 0; i < TURNS; i++) {
		size_t lost = count_lost(machine, settings, i);
		u64 missing = settings.fault == LOSES ?
				      machine_random(machine, 0, 15) :
				      2;

		if (lost) {
			i += lost - 1;
			add(switches, TMK_SCHED_LOST, all[i].end, all[i].end,
			    &all[i]);
			continue;
		}
		if (missing != 0)
			add(switches, TMK_SCHED_OUT, all[i].begin, all[i].begin,
			    &all[i]);
		if (missing != 1)
			add(switches, TMK_SCHED_IN, all[i].end, all[i].end,
			    &all[i]);
	}
}

/* perf records the switches of one process, which is all that it means to trace. */
static void write_task_records(struct machine *machine)
{
	const struct tmk_ids traced = { FIRST_TID, FIRST_TID };
	GArray *switches = machine->switches[TMK_FROM_PERF];
	struct tmk_sideband *sideband = &machine->sideband;
	const struct bracket *bracket;

	sideband->traces_tasks = true;
	sideband->trace_is_unbounded = true;
	g_hash_table_add(sideband->traced, tmk_ids_key(traced));
	tmk_array_for_each(bracket, machine->brackets) {
		struct bracket seen = { .prev = bracket->prev,
					.next = TMK_NO_ID };

		if (pid_of(bracket->prev) == traced.pid)
			add(switches, TMK_SCHED_TASK_OUT, bracket->begin,
			    bracket->begin, &seen);
		seen = (struct bracket){ .prev = TMK_NO_ID,
					 .next = bracket->next };
		if (pid_of(bracket->next) == traced.pid)
			add(switches, TMK_SCHED_TASK_IN, bracket->end,
			    bracket->end, &seen);
	}
}

/* Good events lie between the damaged ones, so that the damage shows. */
static void damage(struct machine *machine)
{
	bool has_records = machine->settings.origin == TMK_FROM_PERF;
	GArray *switches = machine->switches[machine->settings.origin];

	for (size_t i = 2; i + 4 < switches->len;
	     i += 2 * machine_random(machine, 2, 6)) {
		struct tmk_sched_event *at =
			&g_array_index(switches, struct tmk_sched_event, i);
		struct tmk_sched_event event = *at;
		u64 offset = machine_random(machine, 0, 1) ? GUEST_OFFSET :
							     -GUEST_OFFSET;
		u64 stamps = machine_random(machine, 1, 3);

		if (machine->settings.fault == DROPS) {
			g_array_remove_range(switches, i, has_records ? 2 : 1);
		} else if (machine->settings.fault == SHIFTS_STAMPS) {
			at->begin += stamps & 1 ? offset : 0;
			at->end += stamps & 2 ? offset : 0;
		} else if (machine->settings.fault == REORDERS && has_records) {
			at[0] = at[3];
			at[3] = event;
		}
	}
}

/* Leaves each marker its first stamp, and moves that. They stay in order. */
static void blur(struct machine *machine)
{
	struct tmk_sched_event *event;
	u64 last = 0;

	machine->sideband.hook = (struct tmk_hook_info){
		.present = true,
		.stamp_error = STAMP_ERROR,
	};
	tmk_array_for_each(event, machine->switches[TMK_FROM_MARKERS]) {
		u64 stamp = event->begin +
			    STAMP_ERROR * machine_random(machine, 0, 2);

		last = MAX(last, tmk_minus(stamp, STAMP_ERROR));
		event->begin = last;
		event->end = last;
		event->flags = 0;
	}
}

/*
 * These logs lie in memory: each range's file is an array of events. The linker puts
 * this function in the place of the one that reads a marker file.
 */
typeof(tmk_marker_read_events)
	read_simulated_events __asm__("__wrap_tmk_marker_read_events");

int read_simulated_events(const struct tmk_switch_log *log,
			  const struct tmk_log_range *range, GArray *events,
			  struct tmk_error *err)
{
	const struct tmk_sched_event *all = (const void *)range->file;

	g_array_append_vals(events, all + range->offset, range->size);
	return 0;
}

static void write_log(struct tmk_switch_log *log, const GArray *switches,
		      u32 page_size)
{
	tmk_switch_log_clear(log);
	log->page_size = page_size;
	log->kind = TMK_LOG_MARKERS;
	for (size_t i = 0; i < switches->len; i++)
		tmk_switch_log_add(
			log, 0,
			&g_array_index(switches, struct tmk_sched_event, i),
			(struct tmk_log_range){ (void *)switches->data, i, 1 });
}

void machine_write_log(struct machine *machine, u32 page_size)
{
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		write_log(&machine->sideband.switches[origin],
			  machine->switches[origin], page_size);
}

static void describe(struct machine *machine, struct settings settings)
{
	struct tmk_sideband *sideband = &machine->sideband;

	machine->kernel.symbols = tmk_array_new(struct tmk_symbol);
	machine->kernel.text = tmk_array_new(struct tmk_region);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct tmk_symbol symbol = { .start = address_of(i),
					     .name = names[i],
					     .is_code = true };

		g_array_append_val(machine->kernel.symbols, symbol);
	}
	tmk_symtab_finish(machine->kernel.symbols);

	tmk_sideband_init(sideband);
	tmk_clock_set_rate(&sideband->clock, NSEC_PER_SEC, 0);
	sideband->machine = EM_AARCH64;
	sideband->counter_step = machine->tick;
	sideband->has_switch_records = settings.origin == TMK_FROM_PERF;
	if (settings.origin == TMK_FROM_MARKERS)
		sideband->hook = (struct tmk_hook_info){
			.present = true,
			.has_end_stamp = true,
			.is_ftrace = true,
			.ftrace_alone = settings.fault != RUNS_FOREIGN_CODE,
			.probe = address_of(PROBE),
			.hook = address_of(HOOK),
			.hook_caller = address_of(TRAMPOLINE) + 4,
		};
	for (u32 tid = FIRST_TID; tid < FIRST_TID + TASKS; tid++)
		tmk_sideband_see(sideband, settings.origin,
				 (struct tmk_ids){ pid_of(tid), tid }, 0);
}

void machine_init(struct machine *machine, u32 seed, struct settings settings)
{
	static const u64 ticks[] = { 1, 10, 40 };
	const u64 start = 1000000;
	struct run run = {
		.machine = machine,
		.now = { .time = start, .tid = FIRST_TID, .context = FIRST_TID },
	};

	*machine = (struct machine){
		.settings = settings,
		.switches = { tmk_array_new(struct tmk_sched_event),
			      tmk_array_new(struct tmk_sched_event) },
		.rand = g_rand_new_with_seed(seed),
		.tick = ticks[seed % ARRAY_SIZE(ticks)],
		.steps = tmk_array_new(struct step),
		.brackets = tmk_array_new(struct bracket),
	};
	while (machine->brackets->len < TURNS) {
		u64 pick = machine_random(machine, 0, TASKS);
		u32 next = pick == TASKS ? 0 : FIRST_TID + pick;

		if (settings.fault == CLOCK_GOES_BACK && !machine->reset_at &&
		    machine->brackets->len == TURNS / 2)
			machine->reset_at = run.now.time + 1;
		if (next != run.now.tid)
			take_turn(&run, settings.origin, next);
	}
	describe(machine, settings);
	if (settings.origin == TMK_FROM_MARKERS)
		write_markers(machine, settings, 1, 2 * run.now.time);
	else if (settings.fault == HAS_UNKNOWN_ATTRIBUTE)
		write_task_records(machine);
	else
		write_records(machine, settings);
	damage(machine);
	if (settings.fault == BLURS_STAMPS ||
	    settings.fault == BLURS_STAMPS_BESIDE_RECORDS)
		blur(machine);
	if (settings.fault == BLURS_STAMPS_BESIDE_RECORDS) {
		machine->sideband.has_switch_records = true;
		write_records(machine,
			      (struct settings){ TMK_FROM_PERF, LOSES });
	}
}

void machine_deinit(struct machine *machine)
{
	tmk_sideband_deinit(&machine->sideband);
	g_array_unref(machine->kernel.symbols);
	g_array_unref(machine->kernel.text);
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		g_array_unref(machine->switches[origin]);
	g_array_unref(machine->brackets);
	g_array_unref(machine->steps);
	g_rand_free(machine->rand);
}
