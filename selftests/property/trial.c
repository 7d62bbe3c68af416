// SPDX-License-Identifier: GPL-2.0-only
#include "trial.h"

#include "decode/owner_cursor.h"

static void add_event(struct trial *trial, const struct step *step,
		      struct tmk_event event)
{
	event.has |= TMK_HAS_BOUNDS;
	event.ip = event.ip ?: step->ip;
	event.mode = step->ip >> 63 ? TMK_MODE_KERNEL : TMK_MODE_USER;
	event.context = step->context;
	/* An event with no lower bound may be from before the markers began. */
	if (trial->machine.settings.fault == MISNAMES && event.earliest &&
	    event.latest != TMK_TIME_MAX &&
	    !machine_random(&trial->machine, 0, 9))
		event.context = STRANGER;
	event.has |= TMK_HAS_IP | (trial->with_context ? TMK_HAS_CONTEXT : 0);
	g_array_append_val(trial->events, event);
	g_array_append_vals(trial->truth, step, 1);
}

/* Stamps are late, some without bound, and some operations never retire. */
void trial_sample(struct trial *trial)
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
void trial_follow(struct trial *trial)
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
		event.latest = MAX(event.latest, event.earliest);
		add_event(trial, &steps[i], event);
		link = steps[i].switches ? TMK_LINK_SWITCH : TMK_LINK_SAME;
	}
}

static void swap_neighbours(struct trial *trial)
{
	struct tmk_event *events = (void *)trial->events->data;
	struct step *truth = (void *)trial->truth->data;

	for (size_t i = 1; i < trial->events->len;
	     i += machine_random(&trial->machine, 1, 6)) {
		struct tmk_event event = events[i];
		struct step step = truth[i];

		events[i] = events[i - 1];
		events[i - 1] = event;
		truth[i] = truth[i - 1];
		truth[i - 1] = step;
	}
}

/* Asks at each entry to user code, as a decoder does, with only the events before it. */
static void look_ahead(struct trial *trial,
		       const struct tmk_attributor *attributor, u32 seed)
{
	const struct tmk_event *events = (void *)trial->events->data;
	struct tmk_owner_cursor cursor;
	u32 pids[TMK_MAX_PIDS];

	g_assert_cmpuint(trial->events->len, <=, TMK_FLUSH_MAX);
	tmk_owner_cursor_init(&cursor, attributor->base, NULL, NULL, NULL);
	cursor.attributor.avoids_fast_path = attributor->avoids_fast_path;
	tmk_owner_cursor_restart(&cursor, TMK_NO_ID);
	for (size_t i = 1; i < trial->events->len; i++) {
		u32 pid =
			pid_of(g_array_index(trial->truth, struct step, i).tid);
		size_t count;

		cursor.events[cursor.count++] = events[i - 1];
		if (events[i].mode != TMK_MODE_USER ||
		    events[i - 1].mode == TMK_MODE_USER)
			continue;
		count = tmk_owner_cursor_pids(&cursor, &events[i], pids);
		trial->questions++;
		trial->answers += pids[0] != TMK_NO_ID;
		while (count && pids[count - 1] != pid)
			count--;
		if (!count && pids[0] != TMK_NO_ID)
			g_error("seed %u: event %zu would be read from the code of %u, but %u ran it",
				seed, i, pids[0], pid);
	}
	tmk_owner_cursor_deinit(&cursor);
}

static void read_evidence(struct machine *machine, u32 page_size,
			  struct tmk_evidence_base *base,
			  struct tmk_notes *notes)
{
	machine_write_log(machine, page_size);
	tmk_evidence_init(base, &machine->sideband, 1, notes);
	tmk_rule_init(&base->rule, &machine->kernel, &machine->sideband);
}

static GArray *attribute(struct trial *trial,
			 const struct tmk_evidence_base *base,
			 bool avoids_fast_path, u32 seed)
{
	GArray *rows = g_array_set_size(tmk_array_new(struct tmk_row),
					trial->events->len);
	struct tmk_attributor attributor;

	tmk_attributor_init(&attributor, base);
	attributor.avoids_fast_path = avoids_fast_path;
	if (!avoids_fast_path && tmk_event_is_flow((void *)trial->events->data))
		look_ahead(trial, &attributor, seed);
	tmk_attribute(&attributor, (void *)trial->events->data, rows->len,
		      (void *)rows->data);
	for (int origin = 0; origin < TMK_ORIGINS; origin++)
		trial->resyncs += attributor.matchers[origin].resyncs;
	tmk_attributor_deinit(&attributor);
	return rows;
}

static void check_same(const struct tmk_row *a, const struct tmk_row *b)
{
	g_assert_cmpuint(a->who.owner.pid, ==, b->who.owner.pid);
	g_assert_cmpuint(a->who.owner.tid, ==, b->who.owner.tid);
	g_assert_cmpuint(tmk_owner_lifetime(&a->who.owner), ==,
			 tmk_owner_lifetime(&b->who.owner));
	g_assert_cmpstr(tmk_owner_comm(&a->who.owner), ==,
			tmk_owner_comm(&b->who.owner));
	g_assert_cmpuint(a->who.other_tid, ==, b->who.other_tid);
	g_assert_cmpuint(tmk_row_confidence(a), ==, tmk_row_confidence(b));
	g_assert_cmpuint(a->who.evidence, ==, b->who.evidence);
	g_assert_cmpuint(a->who.context_ahead, ==, b->who.context_ahead);
	g_assert_cmpuint(a->who.contested, ==, b->who.contested);
}

static void attribute_both_ways(struct trial *trial, u32 seed)
{
	struct tmk_evidence_base paged = {}, whole = {};
	struct tmk_notes *notes = tmk_notes_create();
	g_autoptr(GArray) plain = NULL;

	read_evidence(&trial->machine, 1 + seed % 7, &paged, notes);
	trial->rows = attribute(trial, &paged, false, seed);
	read_evidence(&trial->machine, UINT32_MAX, &whole, notes);
	plain = attribute(trial, &whole, true, seed);
	for (size_t i = 0; i < plain->len; i++)
		check_same(&g_array_index(trial->rows, struct tmk_row, i),
			   &g_array_index(plain, struct tmk_row, i));
	tmk_evidence_deinit(&paged);
	tmk_evidence_deinit(&whole);
	tmk_notes_destroy(notes);
}

void trial_run(struct trial *trial, const struct scenario *scenario, u32 seed)
{
	*trial = (struct trial){
		.with_context = scenario->context,
		.events = tmk_array_new(struct tmk_event),
		.truth = tmk_array_new(struct step),
	};
	machine_init(&trial->machine, seed, scenario->settings);
	scenario->trace(trial);
	if (scenario->settings.fault == REORDERS &&
	    scenario->trace == trial_sample)
		swap_neighbours(trial);
	attribute_both_ways(trial, seed);
}

void trial_deinit(struct trial *trial)
{
	machine_deinit(&trial->machine);
	g_array_unref(trial->events);
	g_array_unref(trial->truth);
	g_array_unref(trial->rows);
}

size_t trial_check_exact(const struct trial *trial, u32 seed)
{
	size_t exact = 0;

	for (size_t i = 0; i < trial->rows->len; i++) {
		const struct tmk_row *row =
			&g_array_index(trial->rows, struct tmk_row, i);
		u32 tid = g_array_index(trial->truth, struct step, i).tid;

		if (tmk_row_confidence(row) != TMK_EXACT)
			continue;
		if (row->who.owner.tid != tid ||
		    row->who.owner.pid != pid_of(tid))
			g_error("seed %u: event %zu is exact for %u, but %u ran it",
				seed, i, row->who.owner.tid, tid);
		exact++;
	}
	return exact;
}

void trial_check_share(const char *what, size_t part, size_t all, int floor)
{
	g_test_message("%zu of %zu are %s", part, all, what);
	g_assert_cmpuint(100 * part, >=, floor * all);
}
