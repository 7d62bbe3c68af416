// SPDX-License-Identifier: GPL-2.0-only
/*
 * False confidence. Each scenario breaks one premise, in a way that leaves a
 * sign in the capture. No row may then be both wrong and exact.
 */
#include "property.h"
#include "trial.h"

#define SEEDS 60

static const struct {
	const char *name;
	struct settings settings;
} faults[] = {
	{ "shifted-stamps", { TMK_FROM_MARKERS, SHIFTS_STAMPS } },
	{ "clock-goes-back", { TMK_FROM_MARKERS, CLOCK_GOES_BACK } },
	{ "dropped-markers", { TMK_FROM_MARKERS, DROPS } },
	{ "dropped-records", { TMK_FROM_PERF, DROPS } },
	{ "foreign-code-at-hook", { TMK_FROM_MARKERS, RUNS_FOREIGN_CODE } },
	{ "foreign-code-in-records", { TMK_FROM_PERF, RUNS_FOREIGN_CODE } },
	{ "unknown-attribute", { TMK_FROM_PERF, HAS_UNKNOWN_ATTRIBUTE } },
	{ "reordered-with-markers", { TMK_FROM_MARKERS, REORDERS } },
	{ "reordered-with-records", { TMK_FROM_PERF, REORDERS } },
	{ "stamp-error", { TMK_FROM_MARKERS, BLURS_STAMPS } },
	{ "stamp-error-beside-records",
	  { TMK_FROM_MARKERS, BLURS_STAMPS_BESIDE_RECORDS } },
};

static void test_fault(const void *data)
{
	const struct scenario *scenario = data;
	enum fault fault = scenario->settings.fault;
	size_t exact = 0, all = 0;

	for (u32 seed = 1; seed <= SEEDS; seed++) {
		struct trial trial;

		trial_run(&trial, scenario, seed);
		exact += trial_check_exact(&trial, seed);
		all += trial.events->len;
		trial_deinit(&trial);
	}
	/* Doubt has to stay near its cause, unless that affects the whole recording. */
	g_test_message("%zu of %zu are exact", exact, all);
	if (fault == BLURS_STAMPS)
		g_assert_cmpuint(exact, >, all / 4);
	else if (fault != CLOCK_GOES_BACK && fault != HAS_UNKNOWN_ATTRIBUTE)
		g_assert_cmpuint(exact, >, all / 3);
}

void add_confidence_tests(void)
{
	static const struct scenario traces[] = {
		{ .name = "samples", .trace = trial_sample },
		{ .name = "context", .trace = trial_sample, .context = true },
		{ .name = "flow", .trace = trial_follow },
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(traces); j++) {
			struct scenario *scenario =
				g_memdup2(&traces[j], sizeof(*scenario));
			g_autofree char *name =
				g_strdup_printf("/confidence/%s/%s",
						faults[i].name, scenario->name);

			scenario->settings = faults[i].settings;
			g_test_add_data_func_full(name, scenario, test_fault,
						  g_free);
		}
	}
}
