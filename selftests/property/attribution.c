// SPDX-License-Identifier: GPL-2.0-only
/* Properties of attribution that hold on any random machine. */
#include "property.h"
#include "trial.h"

#define SEEDS 150

/* The naive model: time alone decides, if no bracket is near. */
static bool is_far(const struct machine *machine, const struct tmk_event *event)
{
	const struct bracket *bracket;

	tmk_array_for_each(bracket, machine->brackets)
		if (event->earliest <
			    bracket->end + machine->tick + TMK_ROUNDING &&
		    event->latest >= bracket->begin - TMK_ROUNDING)
			return false;
	return event->earliest && event->latest != TMK_TIME_MAX;
}

static void check_doubts(const struct scenario *scenario,
			 const struct trial *trial, u32 seed)
{
	const struct tmk_row *row;

	tmk_array_for_each(row, trial->rows) {
		if (tmk_row_confidence(row) != TMK_EXACT &&
		    !scenario->settings.fault &&
		    is_far(&trial->machine, row->event))
			g_error("seed %u: an event is far from any switch, but not exact",
				seed);
		if (tmk_row_confidence(row) == TMK_UNKNOWN)
			g_assert_cmpuint(row->who.owner.tid, ==, TMK_NO_ID);
		if (tmk_row_confidence(row) == TMK_AMBIGUOUS)
			g_assert_cmpuint(row->who.other_tid, !=,
					 row->who.owner.tid);
	}
}

static void test_scenario(const void *data)
{
	const struct scenario *scenario = data;
	size_t exact = 0, all = 0;

	for (u32 seed = 1; seed <= SEEDS; seed++) {
		struct trial trial;

		trial_run(&trial, scenario, seed);
		g_assert_cmpuint(trial.resyncs, ==, 0);
		check_doubts(scenario, &trial, seed);
		exact += trial_check_exact(&trial, seed);
		all += trial.events->len;
		trial_deinit(&trial);
	}
	/* Never being sure would pass all the rest. */
	trial_check_share("exact", exact, all, scenario->floor);
}

void add_attribution_tests(void)
{
	static const struct scenario scenarios[] = {
		{ "/samples/markers",
		  { TMK_FROM_MARKERS, NO_FAULT },
		  trial_sample,
		  false,
		  77 },
		{ "/samples/lost-markers",
		  { TMK_FROM_MARKERS, LOSES },
		  trial_sample,
		  false,
		  63 },
		{ "/samples/records",
		  { TMK_FROM_PERF, NO_FAULT },
		  trial_sample,
		  false,
		  57 },
		{ "/samples/lost-records",
		  { TMK_FROM_PERF, LOSES },
		  trial_sample,
		  false,
		  40 },
		{ "/context/markers",
		  { TMK_FROM_MARKERS, NO_FAULT },
		  trial_sample,
		  true,
		  86 },
		{ "/context/lost-markers",
		  { TMK_FROM_MARKERS, LOSES },
		  trial_sample,
		  true,
		  86 },
		{ "/context/records",
		  { TMK_FROM_PERF, NO_FAULT },
		  trial_sample,
		  true,
		  87 },
		{ "/context/lost-records",
		  { TMK_FROM_PERF, LOSES },
		  trial_sample,
		  true,
		  87 },
		{ "/flow/markers",
		  { TMK_FROM_MARKERS, NO_FAULT },
		  trial_follow,
		  false,
		  98 },
		{ "/flow/lost-markers",
		  { TMK_FROM_MARKERS, LOSES },
		  trial_follow,
		  false,
		  66 },
		{ "/flow/records",
		  { TMK_FROM_PERF, NO_FAULT },
		  trial_follow,
		  false,
		  99 },
		{ "/flow/lost-records",
		  { TMK_FROM_PERF, LOSES },
		  trial_follow,
		  false,
		  65 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		g_test_add_data_func(scenarios[i].name, &scenarios[i],
				     test_scenario);
}
