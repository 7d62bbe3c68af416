// SPDX-License-Identifier: GPL-2.0-only
#include "session/clock_check.h"

#include "session/worker.h"

/* Each stream is probed in a share of so many places, within these limits. */
#define PLACES 128
#define MIN_PLACES 2
#define MAX_PLACES 8

/*
 * A switch record that is missing without a word also leaves user code with no
 * task to run it, so it takes this many events, and one in so many.
 */
#define MIN_ORPHANS 4
#define ORPHAN_RATIO 50

struct findings {
	u64 longest_span; /* in ns */
	u64 worst_miss; /* by which a stamp lies outside its span */
	u64 user_events;
	u64 orphans; /* those of them that no task can have run at their time */
};

struct checker {
	struct tmk_owner_cursor cursor;
	const struct tmk_query *query;
	struct tmk_notes
		*notes; /* never shown: the decode finds the same damage */
	GByteArray *trace;
	struct findings found; /* in one stream */
};

/*
 * An offset that is longer than every span, as a guest's is, puts each stamp that
 * has it outside its span, and is withdrawn there. A shorter one leaves some inside.
 */
static void check_stamp(struct checker *c, const struct tmk_event *event)
{
	u64 time = tmk_clock_time(&c->query->capture->sideband.clock,
				  event->counter);
	u64 miss = MAX(tmk_minus(time, event->latest),
		       tmk_minus(event->earliest, time));

	if (event->has & TMK_HAS_COUNTER && miss <= c->found.longest_span)
		c->found.worst_miss = MAX(c->found.worst_miss, miss);
}

static void check_owner(struct checker *c, const struct tmk_event *event)
{
	const struct tmk_evidence_base *base = &c->query->evidence;
	struct tmk_matcher *matcher =
		&c->cursor.attributor.matchers[tmk_origin_for(base, event->cpu)];

	if (!tmk_is_user_code(event) || !(event->has & TMK_HAS_BOUNDS) ||
	    !tmk_matcher_select(matcher, base, event))
		return;
	c->found.user_events++;
	c->found.orphans += !tmk_cpu_admits_user_code(&matcher->cpu, event);
}

static int check_rows(void *data, struct tmk_row *rows, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (rows[i].event->has & TMK_IS_MISTIMED)
			check_stamp(data, rows[i].event);
		else
			check_owner(data, rows[i].event);
	return 0;
}

static int check_piece(struct checker *c, const struct tmk_work *work,
		       struct tmk_error *err)
{
	const struct tmk_source_ops *source =
		tmk_source(work->stream->unit->source);
	struct tmk_chunk chunk = tmk_chunk_of(c->query, work, c->notes);
	int ret = tmk_chunk_read(&chunk, c->trace, err);

	ret = ret ?: source->decode(&chunk, &c->cursor);
	return ret ?: tmk_owner_cursor_flush(&c->cursor);
}

static u64 longest_span(const struct tmk_stream *stream, u64 start)
{
	const struct tmk_span *span;
	u64 longest = 0;

	tmk_array_for_each(span, stream->spans) {
		longest = MAX(longest, tmk_minus(span->time, start));
		start = span->time ?: start;
	}
	return longest;
}

static bool judge(const struct findings *found, int cpu,
		  struct tmk_notes *notes)
{
	g_autofree char *sign = NULL;

	if (found->worst_miss)
		sign = g_strdup_printf(
			"stamps lie up to %" PRIu64
			" ns outside the time in which the kernel says they were written",
			found->worst_miss);
	else if (found->orphans >=
		 MAX(MIN_ORPHANS, found->user_events / ORPHAN_RATIO))
		sign = g_strdup_printf(
			"%" PRIu64 " of %" PRIu64
			" stamps of user code that were checked lie where no task can have run it",
			found->orphans, found->user_events);
	if (sign)
		tmk_note_damage(
			notes,
			"the trace is not on the kernel's clock, so its stamps are not used: on CPU %d, %s",
			cpu, sign);
	return !sign;
}

static int check_stream(struct checker *c, const struct tmk_stream *stream,
			bool *holds, struct tmk_error *err)
{
	const struct tmk_capture *capture = c->query->capture;
	u32 places = PLACES / capture->streams->len;
	g_autoptr(GArray) pieces = tmk_array_new(struct tmk_work);
	int ret = tmk_plan_pieces(stream, CLAMP(places, MIN_PLACES, MAX_PLACES),
				  pieces, c->notes, err);

	c->found = (struct findings){
		.longest_span =
			longest_span(stream, capture->sideband.recorded.from),
	};
	for (size_t i = 0; !ret && i < pieces->len; i++)
		ret = check_piece(c, &g_array_index(pieces, struct tmk_work, i),
				  err);
	*holds = judge(&c->found, stream->cpu, c->query->notes);
	return ret;
}

static void checker_init(struct checker *c, const struct tmk_query *query)
{
	*c = (struct checker){
		.query = query,
		.notes = tmk_notes_create(),
		.trace = g_byte_array_new(),
	};
	/* The addresses and stamps in the trace are enough, so no program is read. */
	tmk_owner_cursor_init(&c->cursor, &query->evidence, NULL, check_rows,
			      c);
}

static void checker_deinit(struct checker *c)
{
	tmk_owner_cursor_deinit(&c->cursor);
	tmk_notes_destroy(c->notes);
	g_byte_array_unref(c->trace);
}

int tmk_check_clock(const struct tmk_query *query, bool *holds,
		    struct tmk_error *err)
{
	const GPtrArray *streams = query->capture->streams;
	struct checker checker;
	int ret = 0;

	*holds = true;
	if (!streams->len || query->trusts_clock ||
	    !query->capture->sideband.clock.known)
		return 0;
	checker_init(&checker, query);
	for (unsigned int i = 0; !ret && *holds && i < streams->len; i++)
		ret = check_stream(&checker, streams->pdata[i], holds, err);
	checker_deinit(&checker);
	return ret;
}
