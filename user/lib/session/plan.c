// SPDX-License-Identifier: GPL-2.0-only
#include "session/plan.h"

#include "decode/source.h"
#include "session/window.h"

#define FIRST_SYNC_WINDOW 1024
#define SYNC_WINDOW 8192
/* So that a sync pattern across two windows is found in the second. */
#define SYNC_OVERLAP 64
/* Trace with no sync point for this long is cut anyway. */
#define MAX_CHUNK_SIZE (16 << 20)
/* A piece for tmk_plan_pieces() reaches this far to either side of its place. */
#define PIECE_REACH (8 << 10)

#define ENDS_RUN (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL)

struct planner {
	const struct tmk_source_ops *source;
	struct tmk_work work;
	GArray *plan;
	struct tmk_error *err;
};

/* Moves @cut forward to a sync point, or else to @limit. */
static int find_cut(const struct planner *p, u64 *cut, u64 limit)
{
	u8 window[SYNC_WINDOW];

	for (size_t most = FIRST_SYNC_WINDOW; *cut + SYNC_OVERLAP < limit;
	     most = SYNC_WINDOW) {
		size_t size = MIN(most, limit - *cut), sync;
		int ret = tmk_stream_read(p->work.stream, *cut, window, size,
					  p->err);

		if (ret)
			return ret;
		sync = p->source->find_sync(window, size);
		if (sync < size) {
			*cut += sync;
			return 0;
		}
		*cut += size - SYNC_OVERLAP;
	}
	*cut = limit;
	return 0;
}

/* A stream's times never go back, whatever its records say. */
static void set_drained(struct tmk_work *work)
{
	const GArray *spans = work->stream->spans;
	size_t index = tmk_array_count_upto(spans, struct tmk_span, end,
					    work->position);
	u64 time =
		index < spans->len ?
			g_array_index(spans, struct tmk_span, index).time :
			tmk_stream_extent(work->stream, work->position)->taken;

	work->drained = MAX(work->drained, time);
}

static int cut_section(struct planner *p, const struct tmk_work *section)
{
	u64 begin = section->position,
	    end = begin + section->size + section->after;

	p->work.continues = false;
	p->work.before = 0;
	while (begin < end) {
		u64 cut = begin + p->source->chunk_size;
		int ret = find_cut(p, &cut, MIN(end, begin + MAX_CHUNK_SIZE));

		if (ret)
			return ret;
		p->work.position = begin;
		p->work.size = cut - begin;
		p->work.overlap = MIN(p->source->overlap, end - cut);
		p->work.after = end - cut;
		set_drained(&p->work);
		g_array_append_val(p->plan, p->work);
		p->work.before += p->work.size;
		p->work.continues = true;
		begin = cut;
	}
	return 0;
}

static GArray *find_breaks(const struct planner *p)
{
	const struct tmk_stream *stream = p->work.stream;
	bool always = p->source->spans_stand_alone && !stream->unit->snapshots;
	GArray *breaks = tmk_array_new(u64);
	const struct tmk_extent *extent;
	const struct tmk_span *span;
	u64 end = 0;

	tmk_array_for_each(extent, stream->extents) {
		if (!extent->continues || always)
			g_array_append_val(breaks, extent->position);
		end = extent->position + extent->size;
	}
	tmk_array_for_each(span, stream->spans)
		if (always || span->flags & ENDS_RUN)
			g_array_append_val(breaks, span->end);
	g_array_append_val(breaks, end);
	g_array_sort(breaks, tmk_compare_u64);
	return breaks;
}

/* A section is trace with nothing missing inside. Each stands as its first bytes. */
static GArray *find_sections(const struct planner *p)
{
	g_autoptr(GArray) breaks = find_breaks(p);
	GArray *sections = tmk_array_new(struct tmk_work);
	const u64 *all = (const u64 *)breaks->data;

	for (size_t i = 1; i < breaks->len; i++) {
		struct tmk_work section = p->work;

		section.position = all[i - 1];
		section.size =
			MIN(all[i] - section.position, p->source->chunk_size);
		section.after = all[i] - section.position - section.size;
		if (section.size)
			g_array_append_val(sections, section);
	}
	return sections;
}

static bool has_stamps(const struct planner *p, struct tmk_notes *notes)
{
	return !p->source->stamps_are_usable ||
	       p->source->stamps_are_usable(p->work.stream->unit, notes);
}

static int plan_stream(const struct tmk_stream *stream, bool clock_holds,
		       GArray *plan, struct tmk_notes *notes,
		       struct tmk_error *err)
{
	struct planner p = {
		.source = tmk_source(stream->unit->source),
		.work.stream = stream,
		.plan = plan,
		.err = err,
	};
	g_autoptr(GArray) sections = NULL;
	int ret = 0;

	if (!p.source)
		return tmk_fail(
			err, ENOTSUP,
			"this tidemark was built without libipt, which this trace needs");
	ret = p.source->check ? p.source->check(stream->unit, err) : 0;
	if (ret)
		return ret;
	p.work.stamps_are_usable = has_stamps(&p, notes) && clock_holds;
	sections = find_sections(&p);

	for (size_t i = 0; !ret && i < sections->len; i++)
		ret = cut_section(&p,
				  &g_array_index(sections, struct tmk_work, i));
	return ret;
}

/* Adds the part of @section between @from and @to, from its first sync point on. */
static int add_piece(struct planner *p, const struct tmk_work *section,
		     u64 from, u64 to)
{
	struct tmk_work piece = p->work;
	int ret;

	to = MIN(to, section->position + section->size + section->after);
	piece.position = MAX(from, section->position);
	ret = from > section->position ? find_cut(p, &piece.position, to) : 0;
	piece.before = piece.position - section->position;
	piece.size = tmk_minus(to, piece.position);
	if (!ret && piece.size)
		g_array_append_val(p->plan, piece);
	return ret;
}

/* Both lists take in their first and last place. The result is sorted. */
static GArray *find_places(const struct tmk_stream *stream, u64 size, u32 count)
{
	const struct tmk_span *spans = (const void *)stream->spans->data;
	GArray *places = tmk_array_new(u64);

	for (u64 i = 0; i < count; i++) {
		u64 place = size / (count - 1) * i;

		g_array_append_val(places, place);
		if (!stream->spans->len)
			continue;
		place = spans[(stream->spans->len - 1) * i / (count - 1)].end;
		g_array_append_val(places, place);
	}
	g_array_sort(places, tmk_compare_u64);
	return places;
}

static int add_pieces(struct planner *p, const GArray *sections, u32 count)
{
	const struct tmk_work *section = (const void *)sections->data;
	const struct tmk_work *last = section + sections->len - 1;
	g_autoptr(GArray) places =
		find_places(p->work.stream,
			    last->position + last->size + last->after, count);
	const u64 *place;
	u64 to = 0;
	int ret = 0;

	tmk_array_for_each(place, places) {
		u64 from = MAX(to, tmk_minus(*place, PIECE_REACH));

		to = *place + PIECE_REACH;
		while (section < last && section[1].position <= from)
			section++;
		for (const struct tmk_work *each = section;
		     !ret && each <= last && each->position < to; each++)
			ret = add_piece(p, each, from, to);
	}
	return ret;
}

int tmk_plan_pieces(const struct tmk_stream *stream, u32 places, GArray *plan,
		    struct tmk_notes *notes, struct tmk_error *err)
{
	struct planner p = {
		.source = tmk_source(stream->unit->source),
		.work = { .stream = stream, .stamps_are_usable = true },
		.plan = plan,
		.err = err,
	};
	g_autoptr(GArray) sections = NULL;
	/* tmk_plan() reports this, if the stream is wanted. */
	struct tmk_error refusal;

	if (!p.source ||
	    (p.source->check && p.source->check(stream->unit, &refusal)) ||
	    !has_stamps(&p, notes))
		return 0;
	sections = find_sections(&p);
	return sections->len ? add_pieces(&p, sections, places) : 0;
}

static u64 place_in_file(const struct tmk_work *work)
{
	const struct tmk_extent *extent =
		tmk_stream_extent(work->stream, work->position);

	return extent->file_offset + work->position - extent->position;
}

static int compare_drained(const void *left, const void *right)
{
	const struct tmk_work *a = left, *b = right;

	if (a->drained != b->drained)
		return tmk_compare(a->drained, b->drained);
	return tmk_compare(place_in_file(a), place_in_file(b));
}

static bool mixes_cpus(const struct tmk_stream *stream)
{
	const struct tmk_source_ops *source = tmk_source(stream->unit->source);

	return source && source->mixes_cpus && source->mixes_cpus(stream);
}

int tmk_plan(const struct tmk_capture *capture, const struct tmk_filter *filter,
	     bool clock_holds, GArray *plan, struct tmk_notes *notes,
	     struct tmk_error *err)
{
	const struct tmk_perf_segment *segment;
	bool mixed = false;
	int ret = 0;

	for (unsigned int i = 0; !ret && i < capture->streams->len; i++) {
		const struct tmk_stream *stream = capture->streams->pdata[i];

		if (!tmk_filter_wants_event(
			    filter, tmk_source_names[stream->unit->source]))
			continue;
		mixed |= mixes_cpus(stream);
		if (mixes_cpus(stream) ||
		    tmk_filter_wants_cpu(filter, stream->cpu))
			ret = plan_stream(stream, clock_holds, plan, notes,
					  err);
	}
	/* A CPU's trace is then in order only as the sink gave it out. */
	if (mixed)
		g_array_sort(plan, compare_drained);
	tmk_array_for_each(segment, capture->samples)
		g_array_append_vals(
			plan, &(struct tmk_work){ .samples = segment }, 1);
	return ret   ?:
		       tmk_plan_narrow(plan, filter, &capture->sideband.clock,
				       err);
}

static bool has_stacks(const struct tmk_work *work)
{
	return work->stream && work->stream->unit->source != TMK_SOURCE_SPE;
}

GArray *tmk_plan_items(const GArray *plan, bool by_stream)
{
	const struct tmk_work *all = (const struct tmk_work *)plan->data;
	GArray *items = tmk_array_new(u32);
	bool mixed = false;

	for (u32 i = 0; i < plan->len; i++)
		mixed |= all[i].stream && mixes_cpus(all[i].stream);
	for (u32 i = 0; i < plan->len; i++)
		if (!by_stream || !i || !has_stacks(&all[i]) ||
		    (!mixed && all[i].stream != all[i - 1].stream))
			g_array_append_val(items, i);
	return g_array_append_val(items, plan->len);
}
