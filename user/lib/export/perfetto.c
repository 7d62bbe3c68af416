// SPDX-License-Identifier: GPL-2.0-only
/*
 * A Perfetto trace. A sample is an instant on its thread's track. Calls are
 * slices on a track for each CPU under that: stamps are too coarse to keep the
 * calls of a thread that migrates properly nested on one.
 */
#include "analysis/stack.h"
#include "export/export.h"
#include "export/perfetto_tracks.h"
#include "model/trace.h"
#include "util/text.h"

/* A slice that has begun, and what ran in it outside its callees. */
struct call {
	u64 instructions;
	u64 cycles;
};

struct perfetto {
	bool has_flow;
	struct tmk_perfetto_tracks tracks; /* for what follows the rows */
	GHashTable *visits;
};

struct part {
	const struct perfetto *whole;
	struct tmk_perfetto_tracks tracks;
	struct tmk_stacks *stacks;
	struct tmk_namer *namer;
	GArray *callers;

	GArray *calls;
	u64 track; /* of those */
	u64 now; /* on that track */
	u64 until; /* its last block had begun by then */
};

static u64 thread_track(struct part *p, const struct tmk_row *row)
{
	g_hash_table_add(p->tracks.with_rows,
			 GUINT_TO_POINTER(tmk_owner_lifetime(&row->who.owner)));
	return tmk_perfetto_thread_track(&p->tracks, row->who.owner,
					 row->event->time);
}

static u64 call_track(struct part *p, const struct tmk_row *row)
{
	static const char title[] = "calls";

	return tmk_perfetto_titled_track(&p->tracks, thread_track(p, row),
					 title, row->event->cpu);
}

/* With several events, each has a track of its own under the thread's. */
static u64 sample_track(struct part *p, const struct tmk_row *row)
{
	u64 thread = thread_track(p, row);

	if (p->tracks.query->events->len < 2)
		return thread;
	return tmk_perfetto_titled_track(
		&p->tracks, thread, tmk_event_name(row->event), TMK_NO_CPU);
}

static void end_calls(struct part *p, size_t depth)
{
	for (; p->calls->len > depth; p->calls->len--) {
		const struct call *call = tmk_array_last(p->calls, struct call);
		struct tmk_perfetto_event event = {
			.type = TMK_PERFETTO_END,
			.time = p->now,
			.track = p->track,
			.arguments = {
				{ call->instructions ? "instructions" : NULL, call->instructions },
				{ call->cycles ? "cycles" : NULL, call->cycles },
			},
		};

		tmk_perfetto_event(&p->tracks.writer, &event);
	}
}

static void begin_call(struct part *p, struct tmk_frame *frame)
{
	struct tmk_perfetto_event event = {
		.type = TMK_PERFETTO_BEGIN,
		.time = p->now,
		.track = p->track,
		.name = tmk_perfetto_name_of(&p->tracks, frame->location),
	};

	tmk_perfetto_event(&p->tracks.writer, &event);
	g_array_append_vals(p->calls, &(struct call){}, 1);
	frame->data = p;
}

static void add_block(struct part *p, const struct tmk_row *row)
{
	bool follows;
	const struct tmk_stack *stack =
		tmk_stacks_step(p->stacks, row, &follows);
	size_t kept = MIN(stack->frames->len, p->calls->len);
	struct call *call;

	if (follows) {
		p->now = MAX(p->now, row->event->time);
		while (kept && !tmk_stack_frame(stack, kept - 1)->data)
			kept--;
		end_calls(p, kept);
	} else {
		/* Slices end at a switch or a gap, and begin anew after it. */
		if (row->event->link == TMK_LINK_SWITCH)
			p->now = MAX(p->now, MIN(row->event->time, p->until));
		end_calls(p, 0);
		p->track = call_track(p, row);
		p->now = row->event->time;
	}
	p->until = row->event->latest;
	while (p->calls->len < stack->frames->len)
		begin_call(p, tmk_stack_frame(stack, p->calls->len));
	call = &g_array_index(p->calls, struct call, p->calls->len - 1);
	call->instructions += row->event->has & TMK_HAS_INSTRUCTIONS ?
				      row->event->flow.instructions :
				      0;
	call->cycles +=
		row->event->has & TMK_HAS_CYCLES ? row->event->flow.cycles : 0;
}

static void add_sample(struct part *p, const struct tmk_row *row)
{
	g_autofree char *category =
		tmk_text_for_terminal(tmk_event_name(row->event));
	struct tmk_perfetto_event event = {
		.type = TMK_PERFETTO_INSTANT,
		.category = category,
		.time = row->event->time,
		.arguments[0] = { row->event->cpu != TMK_NO_CPU ? "cpu" : NULL,
				  row->event->cpu },
	};

	if (row->event->has & TMK_HAS_LATENCY(TMK_LATENCY_TOTAL)) {
		event.arguments[1].name = "latency";
		event.arguments[1].value =
			row->event->op.latency[TMK_LATENCY_TOTAL];
	} else if (row->event->has & TMK_HAS_PERIOD) {
		event.arguments[1].name = "period";
		event.arguments[1].value = row->event->period;
	}
	event.track = sample_track(p, row);
	event.name = tmk_perfetto_name_of(&p->tracks, row->location);
	tmk_list_callers(p->namer, row, p->callers);
	event.callers = p->callers;
	tmk_perfetto_event(&p->tracks.writer, &event);
}

static void *start(void *whole, struct tmk_namer *namer)
{
	struct part *p = g_new0(struct part, 1);

	p->whole = whole;
	tmk_perfetto_tracks_init(&p->tracks, p->whole->tracks.query);
	p->tracks.writer.is_perf_clock = p->whole->tracks.writer.is_perf_clock;
	p->stacks = tmk_stacks_create(p->whole->visits);
	p->namer = namer;
	p->calls = tmk_array_new(struct call);
	p->callers = tmk_array_new(struct tmk_caller);
	return p;
}

static void end_cpu(struct part *p)
{
	end_calls(p, 0);
	tmk_perfetto_tracks_restart(&p->tracks);
	tmk_stacks_destroy(p->stacks);
	p->stacks = tmk_stacks_create(p->whole->visits);
}

static void add(void *part, const struct tmk_rows *rows)
{
	struct part *p = part;

	p->tracks.writer.bytes = rows->bytes;
	if (rows->after_gap)
		tmk_stacks_gap(p->stacks);
	tmk_for_each_row(row, rows)
		if (!tmk_event_is_flow(row->event))
			add_sample(p, row);
		else if (!(row->event->has & TMK_IS_ONLY_CYCLES))
			add_block(p, row);
	if (rows->is_end && p->whole->has_flow)
		end_cpu(p);
}

static void finish(void *data, void *part)
{
	struct perfetto *whole = data;
	struct part *p = part;
	GHashTableIter iter;
	void *lifetime;

	g_hash_table_iter_init(&iter, p->tracks.with_rows);
	while (g_hash_table_iter_next(&iter, &lifetime, NULL))
		g_hash_table_add(whole->tracks.with_rows, lifetime);
	tmk_perfetto_tracks_deinit(&p->tracks);
	tmk_stacks_destroy(p->stacks);
	g_array_unref(p->calls);
	g_array_unref(p->callers);
	g_free(p);
}

static int write_trace(struct perfetto *whole, struct tmk_query *query,
		       struct tmk_error *err)
{
	const struct tmk_clock *clock = &query->sideband->clock;
	struct tmk_perfetto_writer *writer = &whole->tracks.writer;
	/* Samples come in many small pieces, and each would have to repeat the names. */
	struct tmk_pass pass = {
		.needs = { .parts = TMK_ROW_LOCATION | TMK_ROW_CHAIN,
			   .grain = TMK_GRAIN_BLOCK,
			   .order = whole->has_flow ? TMK_ORDER_BY_CPU :
						      TMK_ORDER_ALL },
		.data = whole,
		.start = start,
		.add = add,
		.finish = finish,
	};
	int ret = tmk_decode_prepare(query, &pass.needs, err);

	if (clock->is_perf || !clock->known)
		tmk_perfetto_use_perf_clock(writer);
	ret = ret ?: tmk_query_put(query, writer->bytes, err);
	ret = ret ?: tmk_decode(query, &pass, err);
	if (ret)
		return ret;
	writer->fd = query->fd;
	writer->err = err;
	tmk_perfetto_tracks_restart(&whole->tracks);
	tmk_perfetto_cpus(&whole->tracks);
	tmk_perfetto_history(&whole->tracks);
	tmk_perfetto_path(&whole->tracks);
	return writer->status ?: tmk_query_put(query, writer->bytes, err);
}

int tmk_export_perfetto(struct tmk_query *query, struct tmk_error *err)
{
	g_autoptr(GHashTable) visits = tmk_visits_create(query);
	g_autoptr(GString) bytes = g_string_new(NULL);
	struct perfetto whole = {
		.has_flow = tmk_streams_have_flow(query->capture->streams),
		.visits = visits,
	};
	int ret;

	tmk_perfetto_tracks_init(&whole.tracks, query);
	whole.tracks.writer.bytes = bytes;
	ret = write_trace(&whole, query, err);
	tmk_perfetto_tracks_deinit(&whole.tracks);
	return ret;
}
