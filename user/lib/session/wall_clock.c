// SPDX-License-Identifier: GPL-2.0-only
#include "session/wall_clock.h"

#include "capture/perf_copy.h"
#include <time.h>

#include "model/perf_data.h"
#include "util/file.h"
#include "util/text.h"

#define CLOCK_DATA_VERSION 1
/* A flight recorder reads the clock once, after its window. */
#define REACH_NS (600 * NSEC_PER_SEC)
/* chrony slews the clock by at most a twelfth. More than this part is a step. */
#define MAX_SLEW 10
#define READING_ERROR_NS 100000

struct reading {
	u64 time;
	u64 wall;
};

/* The readings of one clock, in order. */
struct scale {
	GArray *readings;
	u64 reach; /* how far before the first and after the last they hold */
};

enum lack {
	LACKS_READINGS,
	LACKS_TIME,
	IS_TOO_FAR,
	IS_IN_STEP,
	LACKS
};

static const char *const lacks[LACKS] = {
	[LACKS_READINGS] =
		"the capture does not tie their clock to the time of day (record with tidemark, or with perf's -k)",
	[LACKS_TIME] = "they have no time on perf's clock",
	[IS_TOO_FAR] = "the clock was not read within ten minutes of them",
	[IS_IN_STEP] = "the clock was set at about that time",
};

struct tmk_wall_clock {
	struct scale counter; /* converted as the stamps of trace are */
	struct scale named; /* the clock of perf record -k */
	const struct tmk_sideband *sideband;
	struct tmk_notes *notes;
	bool noted[LACKS];
};

static void add_reading(struct scale *scale, u64 time, u64 wall)
{
	g_array_append_vals(scale->readings, &(struct reading){ time, wall },
			    1);
}

static bool parse_number(const char *text, u64 *number)
{
	return g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, number,
					  NULL);
}

/* Returns false if the line is damaged. */
static bool read_line(struct tmk_wall_clock *wall, const char *line)
{
	const struct tmk_sideband *sideband = wall->sideband;
	g_auto(GStrv) fields = g_strsplit(line, "\t", 4);
	bool is_counter = !strcmp(fields[0], "counter");
	u64 time, ns;

	if (!is_counter && strcmp(fields[0], "raw") != 0)
		return true;
	if (g_strv_length(fields) < 3 || !parse_number(fields[1], &time) ||
	    !parse_number(fields[2], &ns))
		return false;
	if (is_counter && sideband->clock.is_perf)
		add_reading(&wall->counter,
			    tmk_clock_time(&sideband->clock, time), ns);
	if (!is_counter && sideband->perf_clockid == CLOCK_MONOTONIC_RAW)
		add_reading(&wall->named, time, ns);
	return true;
}

static int read_lines(struct tmk_wall_clock *wall, const struct tmk_file *file,
		      struct tmk_error *err)
{
	g_autofree char *text = tmk_file_load(file, 0, file->size, err);
	struct tmk_lines lines;
	char *line;

	if (!text || tmk_lines_init(&lines, text, file->size, file->name, err))
		return -EBADMSG;
	/* A crash can leave half of a number. */
	*(strrchr(lines.rest, '\n') ?: lines.rest) = '\0';
	if (g_strcmp0(tmk_lines_next(&lines), TMK_WALL_CLOCK_HEADER) != 0)
		return tmk_fail(err, EBADMSG, "%s: does not begin with '%s'",
				file->name, TMK_WALL_CLOCK_HEADER);
	while ((line = tmk_lines_next(&lines)))
		if (!read_line(wall, line))
			return tmk_fail(err, EBADMSG, "%s: line %u is damaged",
					file->name, lines.number);
	return 0;
}

static void read_file(struct tmk_wall_clock *wall, const char *capture)
{
	g_autofree char *path =
		g_build_filename(capture, TMK_FILE_WALL_CLOCK, NULL);
	struct tmk_error err;
	struct tmk_file *file;

	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return;
	file = tmk_file_open(path, &err);
	if (!file || read_lines(wall, file, &err))
		tmk_note_unreadable(wall->notes, &err);
	tmk_file_close(file);
}

/* perf reads both clocks once, when it starts. */
static void read_clock_data(struct tmk_wall_clock *wall,
			    const struct tmk_perf_file *original)
{
	g_autoptr(GString) data = g_string_new(NULL);
	struct tmk_error err;
	struct tmk_cursor c;
	u32 version, clockid;
	u64 ns, time;

	if (tmk_perf_copy_feature(original, TMK_FEATURE_CLOCK_DATA, data,
				  &err) < 0)
		tmk_note_unreadable(wall->notes, &err);
	c = tmk_cursor(data->str, data->len);
	version = tmk_take_u32(&c);
	clockid = tmk_take_u32(&c);
	ns = tmk_take_u64(&c);
	time = tmk_take_u64(&c);
	if (c.overrun || version != CLOCK_DATA_VERSION ||
	    (int)clockid != wall->sideband->perf_clockid)
		return;
	add_reading(&wall->named, time, ns);
	wall->named.reach = TMK_TIME_MAX;
}

struct tmk_wall_clock *tmk_wall_clock_create(const struct tmk_session *session,
					     struct tmk_notes *notes)
{
	struct tmk_wall_clock *wall = g_new(struct tmk_wall_clock, 1);

	*wall = (struct tmk_wall_clock){
		.counter = { tmk_array_new(struct reading), REACH_NS },
		.named = { tmk_array_new(struct reading), REACH_NS },
		.sideband = &session->capture->sideband,
		.notes = notes,
	};
	if (session->path)
		read_file(wall, session->path);
	if (session->capture->perf && !wall->named.readings->len)
		read_clock_data(wall, session->capture->perf);
	g_array_sort(wall->counter.readings, tmk_compare_u64);
	g_array_sort(wall->named.readings, tmk_compare_u64);
	return wall;
}

void tmk_wall_clock_destroy(struct tmk_wall_clock *wall)
{
	g_array_unref(wall->counter.readings);
	g_array_unref(wall->named.readings);
	g_free(wall);
}

static u64 unknown(struct tmk_wall_clock *wall, enum lack lack)
{
	tmk_note_once(wall->notes, &wall->noted[lack],
		      "rows have no wall_time where %s", lacks[lack]);
	return 0;
}

static u64 distance(u64 a, u64 b)
{
	return MAX(a, b) - MIN(a, b);
}

static u64 interpolate(struct tmk_wall_clock *wall, const struct reading *from,
		       u64 time)
{
	const struct reading *to = from + 1;
	u64 span = to->time - from->time, rise = to->wall - from->wall;

	if (distance(span, rise) > span / MAX_SLEW + READING_ERROR_NS)
		return unknown(wall, IS_IN_STEP);
	return from->wall +
	       (u64)((__uint128_t)(time - from->time) * rise / span);
}

u64 tmk_wall_time(struct tmk_wall_clock *wall, const struct tmk_event *event)
{
	bool is_named = event->source == TMK_SOURCE_SAMPLE &&
			wall->sideband->perf_clockid != TMK_NO_CLOCKID;
	const struct scale *scale = is_named ? &wall->named : &wall->counter;
	const GArray *all = scale->readings;
	const struct reading *near;
	size_t count;

	if (!(event->has & TMK_HAS_TIME))
		return unknown(wall, LACKS_TIME);
	if (!all->len)
		return unknown(wall, LACKS_READINGS);
	count = tmk_array_count_upto(all, struct reading, time, event->time);
	near = &g_array_index(all, struct reading, tmk_minus(count, 1));
	if (count && count < all->len)
		return interpolate(wall, near, event->time);
	if (distance(near->time, event->time) > scale->reach)
		return unknown(wall, IS_TOO_FAR);
	return near->wall + (event->time - near->time);
}

/* The notes speak of rows, and so are dropped. */
u64 tmk_wall_time_at(const struct tmk_session *session, u64 time)
{
	struct tmk_event event = { .has = TMK_HAS_TIME,
				   .source = TMK_SOURCE_SAMPLE,
				   .time = time };
	struct tmk_notes *notes = tmk_notes_create();
	struct tmk_wall_clock *wall = tmk_wall_clock_create(session, notes);

	time = tmk_wall_time(wall, &event);
	tmk_wall_clock_destroy(wall);
	tmk_notes_destroy(notes);
	return time;
}

struct tmk_period tmk_recorded_period(const struct tmk_sideband *sideband)
{
	struct tmk_period period = sideband->recorded;

	if (sideband->perf_times_unusable)
		return sideband->perf_recorded;
	if (sideband->perf_recorded.until) {
		tmk_period_add(&period, sideband->perf_recorded.from);
		tmk_period_add(&period, sideband->perf_recorded.until);
	}
	return period;
}
