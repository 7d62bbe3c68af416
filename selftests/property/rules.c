// SPDX-License-Identifier: GPL-2.0-only
/* Rules of attribution that no random machine needs, on one fixed history. */
#include "machine.h"
#include "property.h"

#define ANN 100
#define BOB 102
#define ANN_LEAVES 2000
#define IN_ANN 1000
#define IN_IDLE 3000
#define IN_BOB 5000

struct fixture {
	struct machine machine;
	struct tmk_notes *notes;
	struct tmk_evidence_base base;
	struct tmk_attributor attributor;
};

static void add(GArray *switches, enum tmk_sched_kind kind, u64 time, u32 prev,
		u32 next)
{
	struct tmk_sched_event event = {
		.kind = kind,
		.begin = time,
		.end = time,
		.prev = { pid_of(prev), prev },
		.next = { pid_of(next), next },
	};

	g_array_append_val(switches, event);
}

static void set_up(struct fixture *f, const void *data)
{
	GArray *switches;

	machine_init(&f->machine, 3, (struct settings){ TMK_FROM_MARKERS });
	switches = g_array_set_size(f->machine.switches[TMK_FROM_MARKERS], 0);
	add(switches, TMK_SCHED_START, 100, ANN, ANN);
	add(switches, TMK_SCHED_SWITCH, ANN_LEAVES, ANN, TMK_IDLE_TID);
	add(switches, TMK_SCHED_SWITCH, 4000, TMK_IDLE_TID, BOB);
	add(switches, TMK_SCHED_STOP, 6000, BOB, BOB);
	machine_write_log(&f->machine, UINT32_MAX);
	f->notes = tmk_notes_create();
	tmk_evidence_init(&f->base, &f->machine.sideband, 1, f->notes);
	tmk_attributor_init(&f->attributor, &f->base);
}

static void tear_down(struct fixture *f, const void *data)
{
	tmk_attributor_deinit(&f->attributor);
	tmk_evidence_deinit(&f->base);
	tmk_notes_destroy(f->notes);
	machine_deinit(&f->machine);
}

static struct tmk_event event_at(u64 time, u8 mode)
{
	return (struct tmk_event){
		.has = TMK_HAS_IP | TMK_HAS_TIME | TMK_HAS_BOUNDS,
		.source = TMK_SOURCE_PT,
		.mode = mode,
		.time = time,
		.earliest = time,
		.latest = time,
	};
}

static u8 confidence_of(struct fixture *f, struct tmk_event event)
{
	struct tmk_row row;

	tmk_attribute(&f->attributor, &event, 1, &row);
	return tmk_row_confidence(&row);
}

/* The first event opens the fast path for those that follow. */
static void test_idle(struct fixture *f, const void *data)
{
	g_assert_cmpuint(confidence_of(f, event_at(IN_IDLE, TMK_MODE_KERNEL)),
			 ==, TMK_EXACT);
	g_assert_cmpuint(confidence_of(f, event_at(IN_IDLE, TMK_MODE_USER)), ==,
			 TMK_AMBIGUOUS);
}

static void test_only_cycles(struct fixture *f, const void *data)
{
	struct tmk_event event = event_at(IN_ANN, TMK_MODE_USER);

	g_assert_cmpuint(confidence_of(f, event), ==, TMK_EXACT);
	event.has |= TMK_IS_UNTRACED;
	g_assert_cmpuint(confidence_of(f, event), ==, TMK_UNKNOWN);
}

static bool holds(struct fixture *f, struct tmk_event event, u64 *until)
{
	struct tmk_row row;

	tmk_attribute(&f->attributor, &event, 1, &row);
	g_assert_cmpuint(tmk_row_confidence(&row), ==, TMK_EXACT);
	return tmk_attributor_holds(&f->attributor, &row, until);
}

static void test_holds_until_switch(struct fixture *f, const void *data)
{
	u64 until;

	g_assert_true(holds(f, event_at(IN_ANN, TMK_MODE_KERNEL), &until));
	g_assert_cmpuint(until, >=, ANN_LEAVES);
	g_assert_cmpuint(until, <=, ANN_LEAVES + TMK_ROUNDING);
}

/* Flow would not show the end of bob's run, so each kernel address may matter. */
static void test_holds_in_last_run(struct fixture *f, const void *data)
{
	u64 until;

	g_assert_true(holds(f, event_at(IN_BOB, TMK_MODE_USER), &until));
	g_assert_cmpuint(until, ==, 0);
	g_assert_false(holds(f, event_at(IN_BOB, TMK_MODE_KERNEL), &until));
}

static void add_rule(const char *path,
		     void (*test)(struct fixture *, const void *))
{
	g_test_add(path, struct fixture, NULL, set_up, test, tear_down);
}

void add_rule_tests(void)
{
	add_rule("/rules/idle-runs-no-user-code", test_idle);
	add_rule("/rules/untraced-cycles-have-no-owner", test_only_cycles);
	add_rule("/rules/owner-holds-until-the-switch",
		 test_holds_until_switch);
	add_rule("/rules/owner-holds-in-the-last-run", test_holds_in_last_run);
}
