// SPDX-License-Identifier: GPL-2.0-only
#include "validate/validate.h"

#include "session/decode.h"
#include "validate/samples.h"
#include "validate/workload.h"

#define MIN_ROWS 50
#define MIN_PERCENT_EXACT 95
/* A stamp may be taken a little after the loop that it belongs to has ended. */
#define LAP_SLACK_NS 2000

struct scorer {
	const struct tmk_query *query;
	struct tmk_truth truth;
	u32 sources; /* a bit for each that has rows */

	/* Of the rows in the threads' own loops. */
	u64 rows;
	u64 exact;
	u64 wrong;
	u64 stamped;
	u64 mistimed;
	u64 instructions[TMK_VALIDATE_THREADS];

	/* Of all rows for which the markers name one thread. */
	u64 with_context;
	u64 against_context;
	u64 with_records;
	u64 against_records;

	/* Of the SAMPLE records in the threads' own loops. */
	GArray *witnesses;
	u64 mistimed_samples;
	struct tmk_agreement agreement;
};

/* The event's range of time has to touch a lap of its thread. */
static bool is_in_lap(const struct scorer *s, const GArray *laps,
		      const struct tmk_event *event)
{
	const struct tmk_clock *clock = &s->query->sideband->clock;
	const struct tmk_lap *all = (void *)laps->data;
	size_t low = 0, high = laps->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (tmk_clock_time(clock, all[middle].end) + LAP_SLACK_NS <
		    event->earliest)
			low = middle + 1;
		else
			high = middle;
	}
	return !(event->has & TMK_IS_MISTIMED) && low < laps->len &&
	       tmk_clock_time(clock, all[low].begin) <=
		       tmk_plus(event->latest, LAP_SLACK_NS);
}

static void score_loop(struct scorer *s, const struct tmk_row *row,
		       size_t index)
{
	const struct tmk_truth_thread *thread = &s->truth.threads[index];
	const struct tmk_event *event = row->event;
	bool is_right = row->who.owner.tid == thread->tid;

	s->rows++;
	s->exact += tmk_row_confidence(row) == TMK_EXACT;
	s->wrong += !is_right && tmk_row_confidence(row) != TMK_UNKNOWN;
	if (is_right && event->has & TMK_HAS_INSTRUCTIONS)
		s->instructions[index] += event->flow.instructions;
	/* A context packet can hide that the markers name another thread. */
	s->wrong += is_right &&
		    row->by_method[TMK_METHOD_MARKERS] != TMK_NO_ID &&
		    row->by_method[TMK_METHOD_MARKERS] != thread->tid;
	if (event->has & TMK_HAS_COUNTER && event->has & TMK_HAS_BOUNDS) {
		s->stamped++;
		s->mistimed += !is_in_lap(s, thread->laps, event);
	}
}

static void score_methods(struct scorer *s, const struct tmk_row *row)
{
	const u32 *tids = row->by_method;

	if (tids[TMK_METHOD_MARKERS] == TMK_NO_ID ||
	    (tmk_row_confidence(row) != TMK_EXACT && !row->who.contested))
		return;
	if (tids[TMK_METHOD_CONTEXT] != TMK_NO_ID && !row->who.context_ahead) {
		s->with_context++;
		s->against_context += tids[TMK_METHOD_CONTEXT] !=
				      tids[TMK_METHOD_MARKERS];
	}
	if (tids[TMK_METHOD_RECORDS] != TMK_NO_ID) {
		s->with_records++;
		s->against_records += tids[TMK_METHOD_RECORDS] !=
				      tids[TMK_METHOD_MARKERS];
	}
}

static void add_witness(struct scorer *s, const struct tmk_event *event,
			const struct tmk_truth_thread *thread)
{
	struct tmk_witness witness = { event->time, event->cpu,
				       event->sample.ids.tid };

	if (!(event->has & TMK_HAS_IDS) || !(event->has & TMK_HAS_BOUNDS) ||
	    !s->query->sideband->clock.is_perf)
		return;
	g_array_append_val(s->witnesses, witness);
	s->mistimed_samples += !is_in_lap(s, thread->laps, event);
}

static void score_row(struct scorer *s, const struct tmk_row *row)
{
	const struct tmk_event *event = row->event;
	bool is_sample = event->source == TMK_SOURCE_SAMPLE;

	/* The kernel itself names the owner of a SAMPLE record. */
	if (!is_sample) {
		s->sources |= BIT(event->source);
		score_methods(s, row);
	}
	for (size_t i = 0; i < TMK_VALIDATE_THREADS; i++) {
		const struct tmk_truth_thread *thread = &s->truth.threads[i];

		if (event->ip < thread->code_start ||
		    event->ip >= thread->code_end)
			continue;
		if (is_sample)
			add_witness(s, event, thread);
		else
			score_loop(s, row, i);
	}
}

static void score_rows(void *part, const struct tmk_rows *rows)
{
	tmk_for_each_row(row, rows)
		if (row->event->has & TMK_HAS_IP &&
		    !(row->event->has & TMK_IS_SPECULATIVE))
			score_row(part, row);
}

static void __printf(5, 6)
	add(GArray *checks, const char *name, bool is_essential,
	    enum tmk_outcome outcome, const char *fmt, ...)
{
	struct tmk_check check = { .name = name,
				   .outcome = outcome,
				   .is_essential = is_essential };
	va_list args;

	va_start(args, fmt);
	g_vsnprintf(check.text, sizeof(check.text), fmt, args);
	va_end(args);
	g_array_append_val(checks, check);
}

static void check_owners(const struct scorer *s, GArray *checks)
{
	if (s->rows < MIN_ROWS)
		add(checks, "owners", true, TMK_NOT_RUN,
		    s->sources ?
			    "too little of the trace lies in the workload" :
			    "there is no hardware trace");
	else
		add(checks, "owners", true,
		    s->wrong || 100 * s->exact < MIN_PERCENT_EXACT * s->rows ?
			    TMK_FAILED :
			    TMK_PASSED,
		    "%" PRIu64 " of %" PRIu64
		    " rows have the wrong thread, and %" PRIu64 " are exact",
		    s->wrong, s->rows, s->exact);
	if (s->stamped < MIN_ROWS)
		add(checks, "clocks", true, TMK_NOT_RUN,
		    "too few rows have a stamp that can be used");
	else
		add(checks, "clocks", true,
		    s->mistimed ? TMK_FAILED : TMK_PASSED,
		    "%" PRIu64 " of %" PRIu64
		    " stamps lie outside the time in which their loop ran",
		    s->mistimed, s->stamped);
}

/* Lost trace makes the count too low, and says nothing of the decoder. */
static void check_instructions(const struct scorer *s, bool has_loss,
			       GArray *checks)
{
	u64 found = 0, ran = 0;
	bool is_short = false, is_over = false;

	for (size_t i = 0; i < TMK_VALIDATE_THREADS; i++) {
		found += s->instructions[i];
		ran += s->truth.threads[i].instructions;
		is_short |= s->instructions[i] <
			    s->truth.threads[i].instructions;
		is_over |= s->instructions[i] >
			   s->truth.threads[i].instructions;
	}
	if (!(s->sources & (BIT(TMK_SOURCE_PT) | BIT(TMK_SOURCE_ETM))))
		add(checks, "instructions", false, TMK_NOT_RUN,
		    "only PT and ETM count them");
	else if (is_short && !is_over && has_loss)
		add(checks, "instructions", true, TMK_NOT_RUN,
		    "trace was lost, and %" PRIu64 " of %" PRIu64 " are left",
		    found, ran);
	else
		add(checks, "instructions", true,
		    is_short || is_over ? TMK_FAILED : TMK_PASSED,
		    "%" PRIu64 " were decoded, and %" PRIu64 " ran", found,
		    ran);
}

static void check_methods(const struct scorer *s, GArray *checks)
{
	g_autoptr(GString) perf = g_string_new(NULL);

	if (s->with_records)
		g_string_printf(perf,
				"; perf's method differs from them in %.2f%%",
				100.0 * (double)s->against_records /
					(double)s->with_records);
	if (s->with_context < MIN_ROWS)
		add(checks, "context", false, TMK_NOT_RUN,
		    "there are no context packets to check the markers with%s",
		    perf->str);
	else
		add(checks, "context", false,
		    s->against_context ? TMK_FAILED : TMK_PASSED,
		    "%" PRIu64 " of %" PRIu64
		    " context packets contradict the markers%s",
		    s->against_context, s->with_context, perf->str);
}

static void check_samples(const struct scorer *s, GArray *checks)
{
	if (s->agreement.compared < MIN_ROWS)
		add(checks, "samples", false, TMK_NOT_RUN,
		    "too few of the timer's samples can be compared with the switches");
	else
		add(checks, "samples", false,
		    s->agreement.contradicted || s->mistimed_samples ?
			    TMK_FAILED :
			    TMK_PASSED,
		    "%" PRIu64 " of %" PRIu64
		    " samples of the timer contradict the switches, and %" PRIu64
		    " lie outside the time in which their loop ran",
		    s->agreement.contradicted, s->agreement.compared,
		    s->mistimed_samples);
}

int tmk_validate(struct tmk_query *query, GArray *checks, struct tmk_error *err)
{
	g_autoptr(GArray) witnesses = tmk_array_new(struct tmk_witness);
	struct scorer s = { .query = query, .witnesses = witnesses };
	struct tmk_pass pass = { .needs = { .parts = TMK_ROW_METHODS,
					    .order = TMK_ORDER_ALL },
				 .data = &s,
				 .add = score_rows };
	int ret = tmk_truth_read(&s.truth, query->session->path, err);

	/* A wrong clock has to show as a failure, and not as doubt. */
	query->trusts_clock = true;
	ret = ret ?: tmk_decode(query, &pass, err);
	ret = ret ?: tmk_decode_explain(query, err);
	if (!ret) {
		s.agreement = tmk_compare_samples(query, witnesses);
		check_owners(&s, checks);
		check_instructions(&s, tmk_notes_have_loss(query->notes),
				   checks);
		check_methods(&s, checks);
		if (!s.sources)
			check_samples(&s, checks);
	}
	tmk_truth_deinit(&s.truth);
	return ret;
}
