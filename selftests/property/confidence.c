// SPDX-License-Identifier: GPL-2.0-only
/*
 * False confidence. Each scenario breaks one premise, in a way that leaves a
 * sign in the capture. No row may then be both wrong and exact.
 */
#include "property.h"
#include "trial.h"

#define SEEDS 60

enum {
	SAMPLES,
	CONTEXT,
	FLOW,
	FLOW_CONTEXT,
	TRACES
};

/*
 * Doubt has to stay near its cause, so the floors lie just below what is measured.
 * They are in percent, for each kind of trace.
 */
static const struct breakage {
	const char *name;
	struct settings settings;
	int exact[TRACES];
	int followed[2]; /* entries to user code whose program is read, for flow */
} breakages[] = {
	{ "none",
	  { TMK_FROM_MARKERS, NO_FAULT },
	  { 77, 86, 98, 99 },
	  { 99, 99 } },
	{ "lost-markers",
	  { TMK_FROM_MARKERS, LOSES },
	  { 63, 86, 65, 95 },
	  { 59, 99 } },
	{ "lost-records",
	  { TMK_FROM_PERF, LOSES },
	  { 40, 87, 65, 95 },
	  { 58, 99 } },
	{ "false-contexts",
	  { TMK_FROM_MARKERS, MISNAMES },
	  { 78, 77, 98, 89 },
	  { 99, 89 } },
	{ "shifted-stamps",
	  { TMK_FROM_MARKERS, SHIFTS_STAMPS },
	  { 64, 86, 76, 96 },
	  { 65, 99 } },
	{ "clock-goes-back",
	  { TMK_FROM_MARKERS, CLOCK_GOES_BACK },
	  { 0, 87, 0, 88 },
	  { 0, 99 } },
	{ "dropped-markers",
	  { TMK_FROM_MARKERS, DROPS },
	  { 62, 86, 68, 95 },
	  { 52, 99 } },
	{ "dropped-records",
	  { TMK_FROM_PERF, DROPS },
	  { 35, 87, 37, 92 },
	  { 20, 99 } },
	{ "foreign-code-at-hook",
	  { TMK_FROM_MARKERS, RUNS_FOREIGN_CODE },
	  { 61, 86, 98, 99 },
	  { 99, 99 } },
	{ "foreign-code-in-records",
	  { TMK_FROM_PERF, RUNS_FOREIGN_CODE },
	  { 55, 88, 99, 99 },
	  { 99, 99 } },
	{ "unknown-attribute",
	  { TMK_FROM_PERF, HAS_UNKNOWN_ATTRIBUTE },
	  { 17, 87, 0, 88 },
	  { 0, 99 } },
	{ "reordered-with-markers",
	  { TMK_FROM_MARKERS, REORDERS },
	  { 77, 86, 98, 99 },
	  { 99, 99 } },
	{ "reordered-with-records",
	  { TMK_FROM_PERF, REORDERS },
	  { 57, 87, 99, 99 },
	  { 99, 99 } },
	{ "stamp-error",
	  { TMK_FROM_MARKERS, BLURS_STAMPS },
	  { 27, 87, 91, 99 },
	  { 99, 99 } },
	{ "stamp-error-beside-records",
	  { TMK_FROM_MARKERS, BLURS_STAMPS_BESIDE_RECORDS },
	  { 47, 87, 85, 98 },
	  { 97, 99 } },
};

static const struct scenario traces[TRACES] = {
	{ .name = "samples", .trace = trial_sample },
	{ .name = "context", .trace = trial_sample, .context = true },
	{ .name = "flow", .trace = trial_follow },
	{ .name = "flow-context", .trace = trial_follow, .context = true },
};

/* A row is contested if its context is false, and with no other fault only then. */
static void check_contested(const struct trial *trial)
{
	const struct tmk_row *row;

	tmk_array_for_each(row, trial->rows) {
		if (row->who.contested)
			g_assert_cmpuint(tmk_row_confidence(row), ==,
					 TMK_AMBIGUOUS);
		if (trial->machine.settings.fault == MISNAMES &&
		    trial->with_context)
			g_assert_cmpuint(row->who.contested, ==,
					 row->event->context == STRANGER);
	}
}

static void test_breakage(const void *data)
{
	size_t exact = 0, all = 0, answers = 0, questions = 0;
	const struct breakage *b = &breakages[GPOINTER_TO_SIZE(data) / TRACES];
	size_t kind = GPOINTER_TO_SIZE(data) % TRACES;
	struct scenario scenario = traces[kind];

	scenario.settings = b->settings;
	for (u32 seed = 1; seed <= SEEDS; seed++) {
		struct trial trial;

		trial_run(&trial, &scenario, seed);
		check_contested(&trial);
		exact += trial_check_exact(&trial, seed);
		all += trial.events->len;
		answers += trial.answers;
		questions += trial.questions;
		trial_deinit(&trial);
	}
	trial_check_share("exact", exact, all, b->exact[kind]);
	if (kind >= FLOW)
		trial_check_share("followed", answers, questions,
				  b->followed[kind - FLOW]);
}

void add_confidence_tests(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(breakages) * TRACES; i++) {
		g_autofree char *name = g_strdup_printf(
			"/confidence/%s/%s", breakages[i / TRACES].name,
			traces[i % TRACES].name);

		g_test_add_data_func(name, GSIZE_TO_POINTER(i), test_breakage);
	}
}
