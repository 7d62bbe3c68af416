// SPDX-License-Identifier: GPL-2.0-only
#include "record/timebase.h"

#include "record/system.h"

#define PERIOD_US 20000
/* The last 80 seconds have all their readings, and earlier times ever fewer. */
#define MAX_READINGS 8192
/* Over a shorter time than this, the rate is lost in the error of the readings. */
#define LEAST_RATE_NS 5000000

/*
 * NTP and adjtime() may each change the rate by 500 ppm either way. That can bend
 * the clock away from a line by this part of its length, and leave no sign at the
 * line's ends.
 */
#define UNSEEN_BEND_PPM 500

struct tmk_timebase {
	GMutex lock;
	GCond quit;
	bool has_quit;
	GThread *thread;
	GArray *readings; /* struct tmk_clock_pair */
};

/* A wait may have begun at any time since the start. */
static void thin_out(GArray *readings)
{
	for (size_t i = 1; i <= MAX_READINGS / 4; i++)
		g_array_remove_index(readings, i);
}

static void take_reading(struct tmk_timebase *timebase)
{
	const struct tmk_clock_pair *last =
		tmk_array_last(timebase->readings, struct tmk_clock_pair);
	struct tmk_clock_pair now = tmk_system_clock_pair(CLOCK_MONOTONIC);

	/* The counters of two CPUs may disagree, but stamps must not go back. */
	if (last && now.stamp < last->stamp) {
		now.error += last->stamp - now.stamp;
		now.stamp = last->stamp;
	}
	if (timebase->readings->len == MAX_READINGS)
		thin_out(timebase->readings);
	g_array_append_val(timebase->readings, now);
}

static void *keep_reading(void *data)
{
	struct tmk_timebase *timebase = data;

	g_mutex_lock(&timebase->lock);
	while (!timebase->has_quit) {
		g_cond_wait_until(&timebase->quit, &timebase->lock,
				  g_get_monotonic_time() + PERIOD_US);
		take_reading(timebase);
	}
	g_mutex_unlock(&timebase->lock);
	return NULL;
}

struct tmk_timebase *tmk_timebase_create(void)
{
	struct tmk_timebase *timebase = g_new0(struct tmk_timebase, 1);

	g_mutex_init(&timebase->lock);
	g_cond_init(&timebase->quit);
	timebase->readings = tmk_array_new(struct tmk_clock_pair);
	take_reading(timebase);
	timebase->thread =
		g_thread_new("tidemark-clock", keep_reading, timebase);
	return timebase;
}

void tmk_timebase_destroy(struct tmk_timebase *timebase)
{
	g_mutex_lock(&timebase->lock);
	timebase->has_quit = true;
	g_cond_signal(&timebase->quit);
	g_mutex_unlock(&timebase->lock);
	g_thread_join(timebase->thread);
	g_array_unref(timebase->readings);
	g_cond_clear(&timebase->quit);
	g_mutex_clear(&timebase->lock);
	g_free(timebase);
}

static u64 slope_between(const struct tmk_clock_pair *a,
			 const struct tmk_clock_pair *b)
{
	return ((__uint128_t)(b->stamp - a->stamp) << TMK_SLOPE_SHIFT) /
	       MAX(b->ns - a->ns, 1);
}

static u64 counts_in(u64 ns, u64 slope)
{
	return (__uint128_t)ns * slope >> TMK_SLOPE_SHIFT;
}

/*
 * chrony changes the rate by up to a twelfth. That shows as a distance between the
 * reading after @from and the place where the earlier rate would have put it.
 */
static u64 seen_bend(const struct tmk_clock_pair *first,
		     const struct tmk_clock_pair *from)
{
	const struct tmk_clock_pair *before = from, *to = from + 1;
	u64 expected;

	while (before > first && from->ns - before->ns < LEAST_RATE_NS)
		before--;
	if (from->ns - before->ns < LEAST_RATE_NS)
		return 0;
	expected = from->stamp +
		   counts_in(to->ns - from->ns, slope_between(before, from));
	return MAX(expected, to->stamp) - MIN(expected, to->stamp);
}

static struct tmk_clock_line line_from(const struct tmk_clock_pair *first,
				       const struct tmk_clock_pair *from)
{
	const struct tmk_clock_pair *to = from + 1;

	return (struct tmk_clock_line){
		.from_ns = from->ns,
		.length_ns = to->ns - from->ns,
		.from_stamp = from->stamp,
		.slope = slope_between(from, to),
		.error =
			MAX(from->error, to->error) + seen_bend(first, from) +
			(to->stamp - from->stamp) / (1000000 / UNSEEN_BEND_PPM),
	};
}

/* A time before all readings takes their mean rate, which NTP may have changed. */
static struct tmk_clock_line line_before(const struct tmk_clock_pair *first,
					 const struct tmk_clock_pair *last,
					 u64 ns)
{
	u64 slope = slope_between(first, last);
	u64 counts = counts_in(first->ns - ns, slope);

	return (struct tmk_clock_line){
		.from_ns = ns,
		.length_ns = first->ns - ns,
		.from_stamp = tmk_minus(first->stamp, counts),
		.slope = slope,
		.error =
			first->error + counts / (1000000 / UNSEEN_BEND_PPM / 4),
	};
}

struct tmk_clock_line tmk_timebase_line(struct tmk_timebase *timebase, u64 ns)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&timebase->lock);
	GArray *readings = timebase->readings;
	const struct tmk_clock_pair *all;
	size_t count;

	if (readings->len < 2 ||
	    ns >= tmk_array_last(readings, struct tmk_clock_pair)->ns)
		take_reading(timebase);
	all = (void *)readings->data;
	count = tmk_array_count_upto(readings, struct tmk_clock_pair, ns, ns);
	if (!count)
		return line_before(all, &all[readings->len - 1], ns);
	return line_from(all, &all[MIN(count, readings->len - 1) - 1]);
}
