// SPDX-License-Identifier: GPL-2.0-only
/* Properties of attribution that hold on any random machine. */
#include "machine.h"
#include "property.h"

#define SEEDS 150

struct trial {
	struct machine machine;
	GArray *events;
	GArray *truth; /* a step for each event */
};

struct scenario {
	const char *name;
	struct settings settings;
	void (*trace)(struct trial *trial);
	bool context;
};

static void add_event(struct trial *trial, const struct step *step,
		      struct tmk_event event)
{
	event.has |= TMK_HAS_BOUNDS;
	event.ip = event.ip ?: step->ip;
	event.mode = step->ip >> 63 ? TMK_MODE_KERNEL : TMK_MODE_USER;
	event.context = step->context;
	event.has |= TMK_HAS_IP | TMK_HAS_CONTEXT;
	g_array_append_val(trial->events, event);
	g_array_append_vals(trial->truth, step, 1);
}

/* Stamps are late, some without bound, and some operations never retire. */
static void sample(struct trial *trial)
{
	struct machine *machine = &trial->machine;
	const struct step *steps = (struct step *)machine->steps->data;
	size_t count = machine->steps->len;

	for (size_t i = 0; i < count; i += machine_random(machine, 1, 12)) {
		u64 oddity = machine_random(machine, 0, 50);
		u64 late = machine_random(machine, 0, oddity ? 60 : 2000);
		u64 time = machine_stamp(machine, steps[i].time + late);
		struct tmk_event event = {
			.source = TMK_SOURCE_SPE,
			.time = time,
			.earliest = oddity ? time - late : 0,
			.latest = time,
		};

		if (oddity == 1) {
			event.has = TMK_IS_SPECULATIVE;
			event.ip = steps[MIN(i + 15, count - 1)].ip;
		}
		add_event(trial, &steps[i], event);
	}
}

/* Stamps are further apart than switches, and the trace has a few gaps. */
static void follow(struct trial *trial)
{
	struct machine *machine = &trial->machine;
	const struct step *steps = (struct step *)machine->steps->data;
	size_t count = machine->steps->len, stamp = 0, next = 0;
	enum tmk_link link = TMK_LINK_NONE;

	for (size_t i = 0; i < count; i++) {
		struct tmk_event event = { .source = TMK_SOURCE_PT };

		if (!machine_random(machine, 0, 3000)) {
			i += machine_random(machine, 1, 400);
			link = TMK_LINK_LATER;
			continue;
		}
		while (next <= i) {
			stamp = next;
			next += machine_random(machine, 1, 600);
		}
		event.link = link;
		event.time = machine_stamp(machine, steps[stamp].time);
		event.earliest = event.time;
		event.latest = next < count ? machine_stamp(machine,
							    steps[next].time) :
					      TMK_TIME_MAX;
		add_event(trial, &steps[i], event);
		link = steps[i].switches ? TMK_LINK_SWITCH : TMK_LINK_SAME;
	}
}

/* The naive model: time alone decides, if no bracket is near. */
static bool is_plain(const struct machine *machine,
		     const struct tmk_event *event)
{
	const struct bracket *bracket;

	tmk_array_for_each(bracket, machine->brackets)
		if (event->earliest <
			    bracket->end + machine->tick + TMK_ROUNDING &&
		    event->latest >= bracket->begin - TMK_ROUNDING)
			return false;
	return event->earliest && event->latest != TMK_TIME_MAX;
}

/* Returns how many events are exact. */
static size_t check(const struct scenario *scenario, const struct trial *trial,
		    u32 seed)
{
	size_t exact = 0;

	for (size_t i = 0; i < trial->events->len; i++) {
		const struct tmk_event *event =
			&g_array_index(trial->events, struct tmk_event, i);
		u32 tid = g_array_index(trial->truth, struct step, i).tid;
		bool right = event->owner.tid == tid &&
			     event->owner.pid == pid_of(tid);

		if (event->confidence == TMK_EXACT && !right)
			g_error("seed %u: event %zu is exact for %u, but %u ran it",
				seed, i, event->owner.tid, tid);
		if (event->confidence != TMK_EXACT &&
		    !scenario->settings.loses &&
		    is_plain(&trial->machine, event))
			g_error("seed %u: event %zu is far from any switch, but not exact",
				seed, i);
		if (event->confidence == TMK_UNKNOWN)
			g_assert_cmpuint(event->owner.tid, ==, TMK_NO_ID);
		if (event->confidence == TMK_AMBIGUOUS)
			g_assert_cmpuint(event->other_tid, !=,
					 event->owner.tid);
		exact += event->confidence == TMK_EXACT;
	}
	return exact;
}

static void run_attributor(const struct scenario *scenario,
			   const struct tmk_evidence_base *base, GArray *events,
			   bool thorough)
{
	struct tmk_attributor attributor;

	tmk_attributor_init(&attributor, base, false);
	attributor.avoids_fast_path = thorough;
	attributor.ignores_context = !scenario->context;
	tmk_attribute(&attributor, (struct tmk_event *)events->data,
		      events->len);
	g_assert_cmpuint(attributor.judges[scenario->settings.origin].slips, ==,
			 0);
	tmk_attributor_deinit(&attributor);
}

static void attribute(const struct scenario *scenario, struct trial *trial)
{
	g_autoptr(GArray) thorough = g_array_copy(trial->events);
	struct tmk_evidence_base base;

	tmk_evidence_init(&base, &trial->machine.sideband);
	tmk_rule_init(&base.rule, &trial->machine.kernel,
		      &trial->machine.sideband);
	run_attributor(scenario, &base, trial->events, false);
	run_attributor(scenario, &base, thorough, true);
	for (size_t i = 0; i < thorough->len; i++) {
		const struct tmk_event *fast =
			&g_array_index(trial->events, struct tmk_event, i);
		const struct tmk_event *slow =
			&g_array_index(thorough, struct tmk_event, i);

		g_assert_cmpuint(fast->owner.tid, ==, slow->owner.tid);
		g_assert_cmpuint(fast->confidence, ==, slow->confidence);
	}
	tmk_evidence_deinit(&base);
}

static void test_scenario(const void *data)
{
	const struct scenario *scenario = data;
	size_t exact = 0, all = 0;

	for (u32 seed = 1; seed <= SEEDS; seed++) {
		struct trial trial = {
			.events = tmk_array_new(struct tmk_event),
			.truth = tmk_array_new(struct step),
		};

		machine_init(&trial.machine, seed, scenario->settings);
		scenario->trace(&trial);
		attribute(scenario, &trial);
		exact += check(scenario, &trial, seed);
		all += trial.events->len;

		machine_deinit(&trial.machine);
		g_array_unref(trial.events);
		g_array_unref(trial.truth);
	}
	/* Never being sure would pass all the rest. */
	g_test_message("%zu of %zu are exact", exact, all);
	g_assert_cmpuint(exact, >, all / 4);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "/samples/markers",
		  { TMK_FROM_MARKERS, false },
		  sample,
		  false },
		{ "/samples/lost-markers",
		  { TMK_FROM_MARKERS, true },
		  sample,
		  false },
		{ "/samples/records", { TMK_FROM_PERF, false }, sample, false },
		{ "/samples/lost-records",
		  { TMK_FROM_PERF, true },
		  sample,
		  false },
		{ "/context/markers",
		  { TMK_FROM_MARKERS, false },
		  sample,
		  true },
		{ "/context/lost-markers",
		  { TMK_FROM_MARKERS, true },
		  sample,
		  true },
		{ "/context/records", { TMK_FROM_PERF, false }, sample, true },
		{ "/context/lost-records",
		  { TMK_FROM_PERF, true },
		  sample,
		  true },
		{ "/flow/markers", { TMK_FROM_MARKERS, false }, follow, false },
		{ "/flow/lost-markers",
		  { TMK_FROM_MARKERS, true },
		  follow,
		  false },
		{ "/flow/records", { TMK_FROM_PERF, false }, follow, false },
		{ "/flow/lost-records", { TMK_FROM_PERF, true }, follow, false },
	};

	g_test_init(&argc, &argv, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		g_test_add_data_func(scenarios[i].name, &scenarios[i],
				     test_scenario);
	g_test_add_func("/spe/layouts", test_spe_layouts);
	g_test_add_func("/kallsyms/lookups", test_kallsyms_lookups);
	g_test_add_func("/kallsyms/digits", test_kallsyms_digits);
	g_test_add_func("/output/digits", test_digits);
	g_test_add_func("/spaces/mappings", test_spaces);
	g_test_add_func("/text/names", test_names);
	return g_test_run();
}
