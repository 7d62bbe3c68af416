// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "flight/live_perf.h"
#include "record/perf_record.h"
#include "record/system.h"
#include "record/trace_unit.h"

/*
 * Descriptor numbers in perf. Its stdout is the pipe, so the command gets our stdout
 * back from a copy.
 */
#define STDOUT_COPY 7
#define COMMANDS 8
#define ACKS 9
#define CONTROL "--control=fd:" G_STRINGIFY(COMMANDS) "," G_STRINGIFY(ACKS)
#define RESTORE_STDOUT "exec \"$@\" >&7 7>&- 8<&- 9>&-"

/* perf stops the trace while it writes a snapshot, so it should seldom wait for us. */
#define PIPE_SIZE (1 << 20)

/* How long perf may take to answer, or to go on with a snapshot. */
#define PATIENCE_US (10 * G_USEC_PER_SEC)

/* A restart pauses all units, so the next waits this many times as long as the last took. */
#define RESTART_SPACING 10

#define ANY_UNIT "\\b(arm_spe|cs_etm|intel_pt)"
#define SPE_UNIT "\\barm_spe"

static bool has_event(char **argv, const char *pattern)
{
	for (; *argv && strcmp(*argv, "--") != 0; argv++)
		if (!strcmp(*argv, "-e") &&
		    g_regex_match_simple(pattern, argv[1], G_REGEX_RAW, 0))
			return true;
	return false;
}

static char **command_line(const struct tmk_record_options *options)
{
	g_autoptr(GStrvBuilder) args = g_strv_builder_new();
	g_auto(GStrv) usual =
		tmk_perf_command_line(options, NULL, "-", CONTROL, NULL);

	g_strv_builder_addv(args, (const char **)usual);
	/* Without trace, perf refuses snapshot mode. */
	if (has_event(usual, ANY_UNIT))
		g_strv_builder_add(args, "--snapshot=e");
	if (options->command) {
		g_strv_builder_add_many(args, "--", "sh", "-c", RESTORE_STDOUT,
					"sh", NULL);
		g_strv_builder_addv(args, (const char **)options->command);
	}
	return g_strv_builder_end(args);
}

static int add_pipe(struct tmk_live_perf *perf, int *ours, bool perf_writes,
		    int number)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	*ours = ends[!perf_writes];
	perf->fds.ours[perf->fds.count] = ends[perf_writes];
	perf->fds.theirs[perf->fds.count++] = number;
	return fcntl(*ours, F_SETFL, O_NONBLOCK);
}

int tmk_live_perf_init(struct tmk_live_perf *perf,
		       const struct tmk_record_options *options,
		       struct tmk_error *err)
{
	const struct tmk_trace_problem *problem;

	*perf = (struct tmk_live_perf){ .recent = tmk_recent_perf_create(),
					.data = -1,
					.commands = -1,
					.acks = -1 };
	if (!options->perf)
		return 0;
	perf->argv = command_line(options);
	perf->has_trace = has_event(perf->argv, ANY_UNIT);
	perf->traces_cpus = options->all_cpus || options->cpus;
	problem = tmk_trace_flight_problem(options->perf,
					   has_event(perf->argv, SPE_UNIT));
	if (problem)
		return tmk_fail(err, ENOTSUP, "%s: %s", problem->cause,
				problem->remedy);
	perf->fds = (struct tmk_child_fds){
		1, { fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) }, { STDOUT_COPY }
	};
	if (add_pipe(perf, &perf->data, true, STDOUT_FILENO) ||
	    add_pipe(perf, &perf->commands, false, COMMANDS) ||
	    add_pipe(perf, &perf->acks, true, ACKS))
		return tmk_fail_errno(err, "cannot make pipes for perf");
	fcntl(perf->data, F_SETPIPE_SZ, PIPE_SIZE);
	perf->buffer = g_byte_array_set_size(g_byte_array_new(),
					     fcntl(perf->data, F_GETPIPE_SZ));
	return 0;
}

void tmk_live_perf_deinit(struct tmk_live_perf *perf)
{
	const int ours[] = { perf->data, perf->commands, perf->acks };

	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		if (ours[i] >= 0)
			close(ours[i]);
	for (size_t i = 0; i < perf->fds.count; i++)
		close(perf->fds.ours[i]);
	g_clear_pointer(&perf->buffer, g_byte_array_unref);
	g_strfreev(perf->argv);
	tmk_recent_perf_destroy(perf->recent);
}

static void send_command(struct tmk_live_perf *perf, const char *line)
{
	perf->unanswered += write(perf->commands, line, strlen(line)) > 0;
}

/* perf answers at once, and then does the work before it takes the next command. */
static void ask(struct tmk_live_perf *perf)
{
	struct tmk_trace_news *news = tmk_recent_perf_news(perf->recent);

	perf->asked = tmk_system_counter();
	perf->paused = perf->paused ?: news->stopped ?: perf->asked;
	news->stopped = 0;
	if (perf->has_trace)
		send_command(perf, "snapshot\n");
	send_command(perf, "ping\n");
	send_command(perf, "ping\n");
}

static void end_request(struct tmk_live_perf *perf, u64 now)
{
	struct tmk_trace_news *news = tmk_recent_perf_news(perf->recent);

	tmk_recent_perf_add_pause(perf->recent, perf->paused, now);
	news->has_spans = false;
	news->snapshots = 0;
	perf->whole_until = perf->asked;
	perf->next_restart = now + RESTART_SPACING * (now - perf->asked);
	perf->paused = 0;
	perf->asked = 0;
}

/*
 * A snapshot disables the trace's events and enables them again. The command "enable"
 * would not do: some kernels, such as 6.12, leave a stopped unit's event enabled.
 */
static void restart(struct tmk_live_perf *perf, u64 now)
{
	if (tmk_recent_perf_news(perf->recent)->stopped && perf->has_trace &&
	    !perf->asked && now >= perf->next_restart)
		ask(perf);
}

/*
 * Acks are read first. All that perf wrote before an ack is then in the data pipe,
 * which one read empties.
 */
static void read_pipes(struct tmk_live_perf *perf)
{
	u8 *bytes = perf->buffer->data;
	ssize_t size = read(perf->acks, bytes, perf->buffer->len);
	u64 now;

	while (size-- > 0)
		perf->unanswered -= bytes[size] == '\n';
	size = read(perf->data, bytes, perf->buffer->len);
	now = tmk_system_counter();
	if (size > 0)
		tmk_recent_perf_add(perf->recent, bytes, size, now);
	perf->is_stuck &= !!perf->unanswered;
	if (perf->asked && !perf->unanswered)
		end_request(perf, now);
}

void tmk_live_perf_read(struct tmk_live_perf *perf)
{
	if (!perf->buffer)
		return;
	read_pipes(perf);
	restart(perf, tmk_system_counter());
}

void tmk_live_perf_nudge(struct tmk_live_perf *perf)
{
	if (!perf->unanswered)
		send_command(perf, "ping\n");
}

static void await_answers(struct tmk_live_perf *perf, int ended)
{
	struct pollfd fds[] = { { ended, POLLIN, 0 },
				{ perf->data, POLLIN, 0 },
				{ perf->acks, POLLIN, 0 } };
	const struct tmk_trace_news *news = tmk_recent_perf_news(perf->recent);
	s64 now = g_get_monotonic_time(), deadline = now + PATIENCE_US;

	do {
		u64 trace_before = news->snapshots;

		poll(fds, ARRAY_SIZE(fds),
		     perf->is_stuck ? 0 : (int)((deadline - now) / 1000 + 1));
		read_pipes(perf);
		now = g_get_monotonic_time();
		if (news->snapshots != trace_before)
			deadline = now + PATIENCE_US;
		perf->has_ended = fds[0].revents;
		perf->is_stuck |= perf->unanswered && now >= deadline;
	} while (perf->unanswered && !perf->has_ended && !perf->is_stuck);
}

/* Triggers that a single stall caused share a snapshot, as each one stops the trace. */
void tmk_live_perf_snapshot(struct tmk_live_perf *perf, u64 until, int ended)
{
	if (!perf->buffer || perf->whole_until >= until)
		return;
	if (perf->is_stuck)
		read_pipes(perf);
	if (!perf->is_stuck && perf->asked < until)
		ask(perf);
	await_answers(perf, ended);
}

/* perf takes a last snapshot as it ends, unless it is killed or nothing was traced. */
static bool has_ended_well(const struct tmk_live_perf *perf)
{
	const struct tmk_trace_news *news = tmk_recent_perf_news(perf->recent);

	return perf->has_ended && (!perf->has_trace || news->snapshots ||
				   !(perf->traces_cpus || news->has_spans));
}

void tmk_live_perf_put_gap(const struct tmk_live_perf *perf,
			   const struct tmk_window *window, GString *to)
{
	u64 stopped = tmk_recent_perf_news(perf->recent)->stopped;

	if (!has_ended_well(perf))
		tmk_put_gap(to, window, TMK_NO_CPU, perf->whole_until,
			    window->until, "as perf did not answer");
	if (perf->has_ended && perf->paused < perf->asked)
		stopped = perf->paused;
	if (stopped)
		tmk_put_gap(to, window, TMK_NO_CPU, stopped, window->until,
			    "while the trace was stopped");
}
