// SPDX-License-Identifier: GPL-2.0-only
/* What the flight recorder keeps, against a ring that is read as perf reads it. */
#include <sys/mman.h>
#include <unistd.h>

#include "flight/recent_markers.h"
#include "flight/recent_trace.h"
#include "model/perf_data.h"
#include "property.h"
#include "uapi/tidemark.h"

#define RING 4096
#define SNAPSHOTS 12
#define TRIALS 300
/* An SPE record up to its stamp: an address, and the stamp's header. */
#define RECORD_START "\xb0\xaa\xaa\xaa\xaa\xaa\xaa\xaa\x0a\x71"
#define RECORD_SIZE (sizeof(RECORD_START) - 1 + sizeof(u64))
/* After a gap, the first so many may go to finding a record's start. */
#define SYNC_RECORDS 6

enum reading {
	LIKE_SPE, /* the whole ring, once it has wrapped */
	LIKE_PT, /* the whole ring, if it was lapped since the last snapshot */
	LIKE_ETM, /* offsets grow, and whole laps are left out */
	READINGS
};

struct ring {
	enum reading reading;
	u8 bytes[RING];
	u64 head;
	u64 read;
	u64 now; /* each record has the next stamp */
	u64 lost_until; /* no later record was overwritten before it was read */
};

static void write_records(struct ring *ring, unsigned int count)
{
	u8 record[RECORD_SIZE] = RECORD_START;

	while (count--) {
		ring->now++;
		memcpy(record + RECORD_SIZE - sizeof(u64), &ring->now,
		       sizeof(u64));
		for (size_t i = 0; i < RECORD_SIZE; i++)
			ring->bytes[ring->head++ % RING] = record[i];
	}
}

static u64 snapshot_size(const struct ring *ring)
{
	u64 new = ring->head - ring->read;

	if (ring->reading == LIKE_ETM)
		return new > RING ? (new - 1) % RING + 1 : new;
	return (ring->reading == LIKE_SPE ? ring->head : new) >= RING ? RING :
									new;
}

static void take_snapshot(struct ring *ring, struct tmk_recent_trace *trace)
{
	g_autoptr(GString) record = g_string_new(NULL);
	u64 size = snapshot_size(ring), start = ring->head - size;

	if (!size)
		return;
	/* A ring that was nearly lapped cannot be told from one that was. */
	if (start > ring->read ||
	    (size == RING && start + SYNC_RECORDS * RECORD_SIZE > ring->read))
		ring->lost_until = start / RECORD_SIZE + 1;
	tmk_put_u64(record, 48ULL << 48 | TMK_PERF_AUXTRACE);
	tmk_put_u64(record, size + -size % 8);
	tmk_put_u64(record, ring->reading == LIKE_ETM ? start : start % RING);
	tmk_put_zeros(record, 24);
	for (u64 at = start; at < ring->head; at++)
		tmk_put(record, &ring->bytes[at % RING], 1);
	tmk_put_zeros(record, -size % 8);
	tmk_recent_trace_add(trace, tmk_cursor(record->str, record->len),
			     ring->now);
	ring->read = ring->head;
}

struct seen {
	u64 last;
	u64 in_window;
	bool has_gap;
};

static void see_trace(struct seen *seen, struct tmk_cursor c, u64 from)
{
	for (const u8 *at; (at = memmem(c.pos, c.left, RECORD_START,
					strlen(RECORD_START)));) {
		u64 stamp;

		tmk_take(&c, at - c.pos + strlen(RECORD_START));
		stamp = tmk_take_u64(&c);
		g_assert_cmpuint(stamp, >, seen->last);
		seen->last = stamp;
		seen->in_window += stamp > from;
	}
}

static void check_capture(const struct ring *ring,
			  const struct tmk_recent_trace *trace, u64 from)
{
	struct tmk_window window = { from, ring->now, 1000 };
	g_autoptr(GString) file = g_string_new(NULL);
	struct seen seen = {};

	tmk_recent_trace_put(trace, &window, file);
	for (struct tmk_cursor c = tmk_cursor(file->str, file->len); c.left;) {
		u64 header = tmk_take_u64(&c);
		struct tmk_cursor body = tmk_take(&c, (header >> 48) - 8);

		if ((u32)header == TMK_PERF_AUXTRACE)
			see_trace(&seen, tmk_take(&c, tmk_take_u64(&body)),
				  from);
		else
			seen.has_gap = true;
	}
	if (!seen.has_gap)
		g_assert_cmpuint(seen.in_window, ==, ring->now - from);
	/* Without AUX records, only its snapshot dates ETM's trace. */
	if (!ring->lost_until || (ring->reading != LIKE_ETM &&
				  ring->lost_until + SYNC_RECORDS < from))
		g_assert_false(seen.has_gap);
}

static void try_snapshots(GRand *rand, enum reading reading)
{
	struct tmk_recent_trace *trace = tmk_recent_trace_create(
		reading == LIKE_ETM ? TMK_SOURCE_ETM : TMK_SOURCE_SPE);
	int most = g_rand_int_range(rand, 2, 3 * RING / (int)RECORD_SIZE);
	struct ring ring = { .reading = reading };
	u64 reach = g_rand_int_range(rand, 1, 4 * most);

	for (int i = 0; i < SNAPSHOTS; i++) {
		/* As at an exit, a snapshot may follow with nothing new. */
		if (g_rand_int_range(rand, 0, 4))
			write_records(&ring, g_rand_int_range(rand, 1, most));
		take_snapshot(&ring, trace);
		check_capture(&ring, trace, tmk_minus(ring.now, reach));
		tmk_recent_trace_forget(trace, tmk_minus(ring.now, reach));
	}
	tmk_recent_trace_destroy(trace);
}

static void test_trace_once_or_a_gap(void)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	for (int i = 0; i < TRIALS * READINGS; i++)
		try_snapshots(rand, i % READINGS);
}

static void test_trace_is_bounded(void)
{
	struct tmk_recent_trace *trace =
		tmk_recent_trace_create(TMK_SOURCE_SPE);
	g_autoptr(GString) file = g_string_new(NULL);
	struct ring ring = { .reading = LIKE_SPE };

	while (ring.head < 3 << 20) {
		write_records(&ring, 200);
		take_snapshot(&ring, trace);
	}
	tmk_recent_trace_put(trace, &(struct tmk_window){ 0, ring.now, 1000 },
			     file);
	g_assert_cmpuint(file->len, <=, 1 << 20);
	g_assert_nonnull(memmem(file->str, file->len, "overwritten", 11));
	tmk_recent_trace_destroy(trace);
}

/* Thread N is woken, and runs from the stamp N on. */
static void add_switches(struct tmk_recent_markers *recent, u32 count)
{
	for (u32 i = 1; i <= count; i++) {
		struct {
			struct tmk_record_wakeup wakeup;
			struct tmk_record_sleep sleep;
			struct tmk_record_switch change;
		} r = {
			{ { TMK_RECORD_WAKEUP, sizeof(r.wakeup), 0 },
			  .stamp = i },
			{ { TMK_RECORD_SLEEP, sizeof(r.sleep), 0 },
			  .stamp = i },
			{ { TMK_RECORD_SWITCH, sizeof(r.change), 0 },
			  .begin = i,
			  .end = i,
			  .next_tid = i % 1000 },
		};

		tmk_recent_markers_add(recent, 0, &r, sizeof(r));
	}
}

/* Returns where the excerpt begins, which must be under the right thread. */
static u64 write_markers(const struct tmk_recent_markers *recent, u64 from,
			 u64 until)
{
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
	int fd = memfd_create("markers", MFD_CLOEXEC);
	struct tmk_record_task start;
	struct tmk_error err;

	g_assert_cmpint(tmk_recent_markers_write(recent, &from, until, pids, fd,
						 &err),
			==, 0);
	g_assert_cmpint(pread(fd, &start, sizeof(start),
			      sizeof(struct tmk_block_header)),
			==, sizeof(start));
	g_assert_cmpuint(start.header.type, ==, TMK_RECORD_START);
	g_assert_cmpuint(start.tid, ==, (from - 1) % 1000);
	close(fd);
	return from;
}

/* The docs promise 700,000 switches with their wake-ups, on one CPU with the default ring. */
static void test_markers_of_a_busy_cpu(void)
{
	struct tmk_recent_markers *recent = tmk_recent_markers_create(4 << 20);
	const u32 count = 1000000;

	add_switches(recent, count);
	g_assert_cmpuint(count - write_markers(recent, 1, count), >=, 700000);
	g_assert_cmpuint(count - write_markers(recent, 1, count), <, 750000);
	tmk_recent_markers_forget(recent, count - 1000);
	g_assert_cmpuint(write_markers(recent, count - 999, count), ==,
			 count - 999);
	g_assert_cmpuint(count - write_markers(recent, 1, count), <, 2000);
	tmk_recent_markers_destroy(recent);
}

void add_flight_tests(void)
{
	g_test_add_func("/flight/trace_once_or_a_gap",
			test_trace_once_or_a_gap);
	g_test_add_func("/flight/trace_is_bounded", test_trace_is_bounded);
	g_test_add_func("/flight/markers_of_a_busy_cpu",
			test_markers_of_a_busy_cpu);
}
