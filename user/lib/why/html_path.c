// SPDX-License-Identifier: GPL-2.0-only
/*
 * The critical path, in a lane for each thread. The size of the drawing does not grow
 * with the path: parts that are narrower than a pixel are merged into cells.
 */
#include "why/html_draw.h"
#include "why/html_lanes.h"

#define TOP 26
#define LANE 54
#define BAR_TOP 24
#define BAR 20
#define LEAST_WIDTH 2
#define CELL 10
#define CELLS (TMK_HTML_PLOT / CELL + 1)
#define MAX_ARROWS 10
#define MAX_TICKS 8
/* The width of a character, with some to spare, since the reader's font is not known. */
#define LETTER 8
#define LEAST_LETTERS 6
/* The characters of a stack that a part's tooltip may have for each pixel, and at most. */
#define STACK_PER_PIXEL 100
#define MAX_STACK 1500

/* The narrow parts of one lane that begin within CELL pixels. */
struct cell {
	u64 count;
	u64 duration;
	u64 by_cause[TMK_WHY_CAUSES];
	struct tmk_period period;
	/* The lane's time so far at both ends of @period, which counts wide parts too. */
	u64 busy_before;
	u64 busy_after;
	const struct tmk_why_row *longest;
};

/* The parts within CELL pixels that follow one in another lane. */
struct handovers {
	size_t count;
	const struct tmk_why_row *parts[MAX_ARROWS];
};

/* Parts that look like one bar, since no more than a tick or the like comes between them. */
struct label {
	const struct tmk_why_row *first;
	u64 until;
	u64 duration;
};

struct drawing {
	const struct tmk_why *why;
	GString *to;
	u64 duration;
	struct tmk_lanes lanes;
	u64 by_cause[TMK_WHY_CAUSES];
	struct cell cells[TMK_MAX_LANES][CELLS];
	struct handovers handovers[CELLS];
};

static int x_of(const struct drawing *d, u64 time)
{
	return TMK_HTML_LEFT +
	       tmk_html_scale(tmk_minus(time, d->why->period.from), d->duration,
			      TMK_HTML_PLOT);
}

static int top_of(int lane)
{
	return TOP + lane * LANE;
}

static bool is_narrow(const struct drawing *d, const struct tmk_why_row *part)
{
	return !tmk_html_scale(part->duration, d->duration, TMK_HTML_PLOT);
}

static void add_to_cell(struct cell *cell, const struct tmk_why_row *part,
			u64 busy)
{
	if (!cell->count++) {
		cell->period.from = part->time;
		cell->busy_before = busy;
	}
	cell->busy_after = busy + part->duration;
	cell->period.until = part->time + part->duration;
	cell->duration += part->duration;
	cell->by_cause[part->cause] += part->duration;
	if (!cell->longest || part->duration > cell->longest->duration)
		cell->longest = part;
}

static void add_handover(struct handovers *all, const struct tmk_why_row *part)
{
	if (all->count < MAX_ARROWS)
		all->parts[all->count] = part;
	all->count++;
}

static void fill_cells(struct drawing *d)
{
	const struct tmk_why_row *part;
	u64 busy[TMK_MAX_LANES] = {};
	int last_lane = -1;

	tmk_array_for_each(part, d->why->timeline) {
		int column = (x_of(d, part->time) - TMK_HTML_LEFT) / CELL;
		int lane = tmk_lane_of(&d->lanes, part);

		d->by_cause[part->cause] += part->duration;
		if (is_narrow(d, part))
			add_to_cell(&d->cells[lane][column], part, busy[lane]);
		busy[lane] += part->duration;
		if (last_lane >= 0 && lane != last_lane)
			add_handover(&d->handovers[column], part);
		last_lane = lane;
	}
}

static void draw_lane(const struct drawing *d, int index)
{
	const struct tmk_lane *lane = &d->lanes.lanes[index];
	int top = top_of(index);

	g_string_append_printf(
		d->to,
		"<rect class='band' y='%d' width='%d' height='%d' rx='4'/><path class='guide' d='M%d %dh%d'/><text class='name' x='10' y='%d'>",
		top, TMK_HTML_WIDTH, LANE - 3, TMK_HTML_LEFT,
		top + BAR_TOP + BAR / 2, TMK_HTML_PLOT, top + 22);
	if (lane->threads > 1)
		tmk_html_count(d->to, lane->threads, "other");
	else
		tmk_html_text(d->to,
			      tmk_owner_comm(&lane->owner) ?: "[unknown]",
			      TMK_HTML_LEFT / LETTER - 2);
	g_string_append_printf(
		d->to, "</text><text class='soft' x='10' y='%d'>", top + 39);
	if (lane->threads == 1 && lane->owner.tid != TMK_NO_ID)
		g_string_append_printf(d->to, "tid %u · ", lane->owner.tid);
	tmk_html_percent(d->to, lane->duration, d->duration);
	g_string_append(d->to, "</text>\n");
}

/* 1, 2 or 5 times a power of ten. */
static u64 tick_step(u64 duration)
{
	u64 power = 1;

	while (duration / power >= 5ULL * MAX_TICKS)
		power *= 10;
	if (duration / power < MAX_TICKS)
		return power;
	return duration / power < 2ULL * MAX_TICKS ? 2 * power : 5 * power;
}

static void draw_axis(const struct drawing *d)
{
	u64 step = tick_step(d->duration);

	for (u64 i = 0; i <= d->duration / step; i++) {
		int x = x_of(d, d->why->period.from + i * step);

		g_string_append_printf(
			d->to,
			"<path class='grid' d='M%d %dV%d'/><text class='soft middle' x='%d' y='%d'>",
			x, TOP - 6, top_of(d->lanes.count) - 3, x, TOP - 12);
		tmk_html_round_duration(d->to, i * step, step);
		g_string_append(d->to, "</text>\n");
	}
}

/* Opens the tooltip too. */
static void begin_bar(const struct drawing *d, enum tmk_why_cause cause,
		      int lane, struct tmk_period period, int height)
{
	int x = x_of(d, period.from);

	g_string_append_printf(
		d->to,
		"<rect class='part %s' x='%d' y='%d' width='%d' height='%d'><title>",
		tmk_why_causes[cause], x, top_of(lane) + BAR_TOP + BAR - height,
		MAX(x_of(d, period.until) - x, LEAST_WIDTH), height);
}

static void describe(const struct drawing *d, const struct tmk_why_row *part,
		     int width)
{
	tmk_html_thread(d->to, part->owner);
	g_string_append_printf(d->to, ": %s, ", tmk_why_causes[part->cause]);
	tmk_html_duration(d->to, part->duration);
	g_string_append(d->to, " from ");
	tmk_html_duration(d->to, part->time - d->why->period.from);
	if (part->story) {
		g_string_append_c(d->to, '\n');
		tmk_html_text(d->to, part->story, TMK_HTML_STORY);
	}
	if (part->stack) {
		g_string_append(d->to, "\n\n");
		tmk_html_stack(d->to, part->stack,
			       MIN(STACK_PER_PIXEL * (width + 2), MAX_STACK));
	}
}

static void draw_part(const struct drawing *d, const struct tmk_why_row *part)
{
	struct tmk_period period = { part->time, part->time + part->duration };
	int width = x_of(d, period.until) - x_of(d, period.from);
	int lane = tmk_lane_of(&d->lanes, part);

	begin_bar(d, part->cause, lane, period, BAR);
	describe(d, part, width);
	g_string_append(d->to, "</title></rect>\n");
}

/* It has the cause with the most time, and is as high as the lane is busy in its span. */
static void draw_cell(const struct drawing *d, const struct cell *cell,
		      int lane)
{
	int height = tmk_html_scale(cell->busy_after - cell->busy_before,
				    cell->period.until - cell->period.from,
				    BAR);
	enum tmk_why_cause most = cell->longest->cause;

	for (int i = 0; i < TMK_WHY_CAUSES; i++)
		if (cell->by_cause[i] > cell->by_cause[most])
			most = i;
	begin_bar(d, most, lane, cell->period, MAX(height, LEAST_WIDTH));
	tmk_html_count(d->to, cell->count, "short part");
	g_string_append(d->to, ", together ");
	tmk_html_duration(d->to, cell->duration);
	g_string_append(d->to, ". The longest:\n");
	describe(d, cell->longest, 0);
	g_string_append(d->to, "</title></rect>\n");
}

static void draw_cells(const struct drawing *d, int lane)
{
	for (int i = 0; i < CELLS; i++) {
		const struct cell *cell = &d->cells[lane][i];

		if (cell->count == 1)
			draw_part(d, cell->longest);
		else if (cell->count)
			draw_cell(d, cell, lane);
	}
}

/* From the part before @part. */
static void draw_handover(const struct drawing *d,
			  const struct tmk_why_row *part)
{
	int from = tmk_lane_of(&d->lanes, part - 1);
	int to = tmk_lane_of(&d->lanes, part);

	g_string_append_printf(d->to,
			       "<path class='handover' d='M%d %dV%d'/>\n",
			       x_of(d, part->time),
			       top_of(from) + BAR_TOP + (from < to ? BAR : 0),
			       top_of(to) + BAR_TOP + (from < to ? 0 : BAR));
}

/* Where a cell has more arrows than can be told apart, it gets none. */
static void draw_handovers(const struct drawing *d)
{
	for (int i = 0; i < CELLS; i++) {
		const struct handovers *all = &d->handovers[i];

		if (all->count <= MAX_ARROWS)
			for (size_t j = 0; j < all->count; j++)
				draw_handover(d, all->parts[j]);
	}
}

/* The function if there is room, and the cause if there is more. */
static void draw_label(const struct drawing *d, const struct label *label)
{
	const struct tmk_why_row *part = label->first;
	const char *cause = tmk_why_causes[part->cause];
	const char *symbol = part->symbol ?: "";
	int x = x_of(d, part->time);
	size_t room = (x_of(d, label->until) - x) / LETTER;
	bool has_cause = strlen(cause) + strlen(symbol) < room;

	if (label->duration <= (label->until - part->time) / 2 ||
	    (!has_cause && (!*symbol || room < LEAST_LETTERS)))
		return;
	g_string_append_printf(
		d->to, "<text x='%d' y='%d'><tspan>%s</tspan> ", x + 6,
		top_of(tmk_lane_of(&d->lanes, part)) + BAR_TOP - 6,
		has_cause ? cause : "");
	tmk_html_text(d->to, symbol, room);
	g_string_append(d->to, "</text>\n");
}

static bool is_alike(const struct tmk_why_row *a, const struct tmk_why_row *b)
{
	return a->task == b->task && a->cause == b->cause &&
	       !g_strcmp0(a->symbol, b->symbol);
}

static void draw_labels(const struct drawing *d)
{
	const struct tmk_why_row *part;
	struct label label = {};

	tmk_array_for_each(part, d->why->timeline) {
		u64 until = part->time + part->duration;

		if (label.first && !is_alike(label.first, part)) {
			if (x_of(d, until) - x_of(d, label.until) <=
			    LEAST_WIDTH)
				continue;
			draw_label(d, &label);
			label = (struct label){};
		}
		label.first = label.first ?: part;
		label.until = until;
		label.duration += part->duration;
	}
	if (label.first)
		draw_label(d, &label);
}

static void draw_legend(const struct drawing *d)
{
	int x = TMK_HTML_LEFT, y = top_of(d->lanes.count) + 10;

	/* The cause unknown comes last. */
	for (int i = 1; i <= TMK_WHY_CAUSES; i++) {
		enum tmk_why_cause cause = i % TMK_WHY_CAUSES;

		if (!d->by_cause[cause])
			continue;
		g_string_append_printf(
			d->to,
			"<rect class='%s' x='%d' y='%d' width='16' height='16' rx='2'/><text x='%d' y='%d'>%s</text>\n",
			tmk_why_causes[cause], x, y, x + 22, y + 13,
			tmk_why_causes[cause]);
		x += (int)strlen(tmk_why_causes[cause]) * 6 + 46;
	}
}

static void draw_parts(const struct drawing *d)
{
	const struct tmk_why_row *part;

	for (int lane = 0; lane < d->lanes.count; lane++)
		draw_cells(d, lane);
	tmk_array_for_each(part, d->why->timeline)
		if (!is_narrow(d, part))
			draw_part(d, part);
}

void tmk_html_path(const struct tmk_why *why, GString *to)
{
	g_autofree struct drawing *d = g_new0(struct drawing, 1);

	d->why = why;
	d->to = to;
	d->duration = why->period.until - why->period.from;
	tmk_lanes_init(&d->lanes, why);
	fill_cells(d);
	g_string_append_printf(
		to,
		"<svg id='path' viewBox='0 0 %d %d' role='img' aria-label='The critical path'>\n",
		TMK_HTML_WIDTH, top_of(d->lanes.count) + 30);
	tmk_html_fills(to);
	for (int lane = 0; lane < d->lanes.count; lane++)
		draw_lane(d, lane);
	draw_axis(d);
	draw_handovers(d);
	draw_parts(d);
	draw_labels(d);
	draw_legend(d);
	g_string_append(to, "</svg>\n");
	tmk_lanes_deinit(&d->lanes);
}
