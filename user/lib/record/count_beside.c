// SPDX-License-Identifier: GPL-2.0-only
/*
 * 'perf stat' notes the time just before each read, but from an origin that it
 * does not tell. So a read lies between that time, taken from the earliest that
 * the origin can be, and the arrival of its first line.
 */
#include "record/count.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/layout.h"
#include "record/directory.h"
#include "record/system.h"
#include "util/file.h"

#define INTERVAL_MS "100"
/* perf never reaches the end of its interval if it is woken every millisecond. */
#define PING_US 2000
#define ANSWER_SECONDS 60
#define SOCKET_OF_CPU \
	"/sys/devices/system/cpu/cpu%d/topology/physical_package_id"

/* The fields of perf's line for one socket and event. */
enum {
	STAT_TIME,
	STAT_SOCKET,
	STAT_COUNT = 3,
	STAT_UNIT,
	STAT_EVENT,
	STAT_RUNNING = 7,
	STAT_FIELDS
};

struct tmk_count_beside {
	int file;
	FILE *perf; /* a socket that is its input, output and stderr */
	pid_t pid;
	pthread_t thread;
	int stopping;
	/* In microseconds on the monotonic clock. */
	s64 awake; /* no read that is still to come is before this */
	s64 origin;
	s64 last_read; /* since the origin; 0 before the first */
	int ret;
	struct tmk_error err;
};

static int append(const struct tmk_count_beside *beside, const GString *text,
		  struct tmk_error *err)
{
	return tmk_directory_write(beside->file, TMK_FILE_INTERVALS, text->str,
				   text->len, err);
}

static int write_header(const struct tmk_count_beside *beside,
			struct tmk_error *err)
{
	g_autoptr(GString) text = g_string_new(TMK_INTERVALS_HEADER "\n");
	long cpus = sysconf(_SC_NPROCESSORS_CONF);

	for (int cpu = 0; cpu < cpus; cpu++) {
		g_autofree char *path = g_strdup_printf(SOCKET_OF_CPU, cpu);
		g_autofree char *id = NULL;

		if (g_file_get_contents(path, &id, NULL, NULL) && *id != '-')
			g_string_append_printf(text, "cpu\t%d\t%s\n", cpu,
					       g_strchomp(id));
	}
	return append(beside, text, err);
}

static void add_read(struct tmk_count_beside *beside, s64 time, GString *text)
{
	u64 stamp = tmk_system_counter();
	s64 skew;

	if (!beside->last_read)
		beside->origin = beside->awake - time;
	beside->last_read = time;
	/* Each of the clock's values was cut to whole microseconds. */
	skew = g_get_monotonic_time() - (beside->origin + time) + 2;
	g_string_append_printf(text, "read\t%" PRIu64 "\t%" PRId64 "\n", stamp,
			       skew * 1000);
}

static int add_count(struct tmk_count_beside *beside, char **fields,
		     struct tmk_error *err)
{
	s64 time =
		(s64)(g_ascii_strtod(fields[STAT_TIME], NULL) * G_USEC_PER_SEC);
	g_autoptr(GString) text = g_string_new(NULL);

	if (time != beside->last_read)
		add_read(beside, time, text);
	g_string_append_printf(text, "count\t%s\t%s\t%s\t%s\t%s\n",
			       fields[STAT_SOCKET] + 1, fields[STAT_EVENT],
			       *fields[STAT_COUNT] == '<' ? "" :
							    fields[STAT_COUNT],
			       fields[STAT_UNIT], fields[STAT_RUNNING]);
	return append(beside, text, err);
}

/* Takes perf's lines up to an acknowledgement, or to their end. */
static int take_lines(struct tmk_count_beside *beside, struct tmk_error *err)
{
	g_autofree char *message = g_strdup("it gave no reason");
	g_autofree char *buffer = NULL;
	size_t size = 0;
	int ret = 0;

	while (!ret && getline(&buffer, &size, beside->perf) > 0) {
		/* A NUL follows each acknowledgement. */
		char *line = buffer + (!*buffer && !feof(beside->perf));
		g_auto(GStrv) fields = g_strsplit(line, "\t", 0);

		if (!strcmp(g_strchomp(line), "ack"))
			return 0;
		if (g_strv_length(fields) >= STAT_FIELDS &&
		    *fields[STAT_SOCKET] == 'S') {
			ret = add_count(beside, fields, err);
		} else if (*line) {
			g_free(message);
			message = g_strdup(line);
		}
	}
	if (ret || g_atomic_int_get(&beside->stopping))
		return ret;
	return tmk_fail(err, EIO, "'perf stat' stopped counting: %s", message);
}

/*
 * Pings perf until its first read. perf does one thing at a time, so a read that
 * follows an answer was made after that ping was sent.
 */
static int find_origin(struct tmk_count_beside *beside, struct tmk_error *err)
{
	static const char ping[] = "ping\n";
	int ret = 0;

	while (!ret && !beside->last_read) {
		s64 sent;

		g_usleep(PING_US);
		sent = g_get_monotonic_time();
		/* If perf has gone, its last words say more than this error. */
		send(fileno(beside->perf), ping, strlen(ping), MSG_NOSIGNAL);
		ret = take_lines(beside, err);
		beside->awake = sent;
	}
	return ret;
}

static void *take_intervals(void *data)
{
	struct tmk_count_beside *beside = data;

	beside->ret = take_lines(beside, &beside->err);
	return NULL;
}

/* perf must survive Ctrl-C for the last read, and die with this process. */
static void prepare_perf(void *unused)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static int spawn_perf(struct tmk_count_beside *beside, const char *perf,
		      const char *events, struct tmk_error *err)
{
	const char *const argv[] = { perf,	     "stat",	   "-a",
				     "--per-socket", "--no-scale", "-x",
				     "\t",	     "-I",	   INTERVAL_MS,
				     "--control",    "fd:0,1",	   "-e",
				     events,	     NULL };
	g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "LC_ALL", "C", 1);
	const struct timeval patience = { .tv_sec = ANSWER_SECONDS };
	g_autoptr(GError) error = NULL;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return tmk_fail_errno(err, "cannot talk to 'perf stat'");
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience,
		   sizeof(patience));
	beside->perf = fdopen(ends[0], "r");
	g_spawn_async_with_fds(NULL, (char **)argv, env,
			       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
			       prepare_perf, NULL, &beside->pid, ends[1],
			       ends[1], ends[1], &error);
	close(ends[1]);
	return error ? tmk_fail(err, ENOEXEC, "%s", error->message) : 0;
}

static void destroy(struct tmk_count_beside *beside)
{
	if (beside->pid > 0) {
		kill(beside->pid, SIGKILL);
		waitpid(beside->pid, NULL, 0);
	}
	if (beside->perf)
		fclose(beside->perf);
	if (beside->file >= 0)
		close(beside->file);
	g_free(beside);
}

int tmk_count_beside_start(const char *perf, const char *events, int dir,
			   struct tmk_count_beside **beside,
			   struct tmk_error *err)
{
	struct tmk_count_beside *new = g_new0(struct tmk_count_beside, 1);
	int ret;

	new->awake = g_get_monotonic_time();
	new->file = tmk_directory_create_file(dir, TMK_FILE_INTERVALS, err);
	ret = new->file < 0 ? new->file : write_header(new, err);
	ret = ret ?: spawn_perf(new, perf, events, err);
	ret = ret ?: find_origin(new, err);
	if (!ret && pthread_create(&new->thread, NULL, take_intervals, new))
		ret = tmk_fail(err, EAGAIN, "cannot start a thread");
	if (ret)
		destroy(new);
	else
		*beside = new;
	return ret;
}

int tmk_count_beside_finish(struct tmk_count_beside *beside,
			    struct tmk_error *err)
{
	int ret;

	g_atomic_int_set(&beside->stopping, true);
	kill(beside->pid, SIGINT);
	pthread_join(beside->thread, NULL);
	ret = beside->ret;
	if (ret)
		*err = beside->err;
	destroy(beside);
	return ret;
}
