// SPDX-License-Identifier: GPL-2.0-only
#include "record/wall_log.h"

#include <semaphore.h>
#include <unistd.h>

#include "session/wall_clock.h"
#include "record/directory.h"
#include "record/system.h"

#define TRIES 8

struct tmk_wall_log {
	const struct tmk_record_options *options;
	int fd;
	int ret;
	struct tmk_error err;
	sem_t quit; /* ThreadSanitizer cannot see GLib's locks */
	GThread *thread; /* may be NULL */
};

static u64 read_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/* The stamp is on CLOCK_MONOTONIC_RAW. The quickest try was not interrupted. */
static struct tmk_clock_pair pair_with_raw_clock(void)
{
	struct tmk_clock_pair best = { .error = UINT64_MAX };

	for (int i = 0; i < TRIES; i++) {
		u64 before = read_ns(CLOCK_MONOTONIC_RAW);
		u64 wall = read_ns(CLOCK_REALTIME);
		u64 error = (read_ns(CLOCK_MONOTONIC_RAW) - before) / 2;

		if (error < best.error)
			best = (struct tmk_clock_pair){ wall, before + error,
							error };
	}
	return best;
}

static void append(struct tmk_wall_log *log, const char *text)
{
	if (!log->ret)
		log->ret = tmk_directory_write(log->fd, TMK_FILE_WALL_CLOCK,
					       text, strlen(text), &log->err);
}

static void take_reading(struct tmk_wall_log *log)
{
	struct tmk_clock_pair counter = tmk_system_clock_pair(CLOCK_REALTIME);
	struct tmk_clock_pair raw = pair_with_raw_clock();
	g_autofree char *lines =
		g_strdup_printf("counter\t%" PRIu64 "\t%" PRIu64
				"\nraw\t%" PRIu64 "\t%" PRIu64 "\n",
				counter.stamp, counter.ns, raw.stamp, raw.ns);

	append(log, lines);
}

static bool quits_within_a_second(struct tmk_wall_log *log)
{
	struct timespec deadline;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec++;
	return !sem_clockwait(&log->quit, CLOCK_MONOTONIC, &deadline);
}

static void *keep_reading(void *data)
{
	struct tmk_wall_log *log = data;

	while (!quits_within_a_second(log))
		take_reading(log);
	return NULL;
}

static void open_log(struct tmk_wall_log *log,
		     const struct tmk_record_options *options, int dir)
{
	*log = (struct tmk_wall_log){ .options = options };
	log->fd =
		tmk_directory_create_file(dir, TMK_FILE_WALL_CLOCK, &log->err);
	log->ret = MIN(log->fd, 0);
	append(log, TMK_WALL_CLOCK_HEADER "\n");
	take_reading(log);
}

static void close_log(const struct tmk_wall_log *log)
{
	if (log->fd >= 0)
		close(log->fd);
	if (log->ret)
		log->options->warn("%s: wall_time may be empty",
				   log->err.message);
}

struct tmk_wall_log *
tmk_wall_log_start(const struct tmk_record_options *options, int dir)
{
	struct tmk_wall_log *log = g_new(struct tmk_wall_log, 1);

	open_log(log, options, dir);
	sem_init(&log->quit, 0, 0);
	log->thread =
		g_thread_try_new("tidemark-wall", keep_reading, log, NULL);
	return log;
}

void tmk_wall_log_finish(struct tmk_wall_log *log)
{
	sem_post(&log->quit);
	g_clear_pointer(&log->thread, g_thread_join);
	sem_destroy(&log->quit);
	take_reading(log);
	close_log(log);
	g_free(log);
}

void tmk_wall_log_save(const struct tmk_record_options *options, int dir)
{
	struct tmk_wall_log log;

	open_log(&log, options, dir);
	close_log(&log);
}
