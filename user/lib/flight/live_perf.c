// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "flight/live_perf.h"
#include "record/perf_record.h"
#include "record/system.h"

/* As perf has them. Its stdout is the pipe, so the command gets ours back from another number. */
#define STDOUT_COPY 7
#define COMMANDS 8
#define ACKS 9
#define RESTORE_STDOUT "exec \"$@\" >&7 7>&- 8<&- 9>&-"

#define READ_SIZE (64 << 10)

/* Without trace, perf refuses snapshot mode. */
static bool has_trace(char **argv)
{
	for (; *argv && strcmp(*argv, "--") != 0; argv++)
		if (!strcmp(*argv, "-e") &&
		    g_regex_match_simple("\\b(arm_spe|cs_etm|intel_pt)",
					 argv[1], G_REGEX_RAW, 0))
			return true;
	return false;
}

static char **command_line(const struct tmk_record_options *options)
{
	struct tmk_record_options bare = *options;
	g_autoptr(GStrvBuilder) args = g_strv_builder_new();
	g_auto(GStrv) usual = NULL;

	bare.command = NULL;
	usual = tmk_perf_command_line(&bare, NULL, "-");
	g_strv_builder_addv(args, (const char **)usual);
	g_strv_builder_add(args, "--control=fd:" G_STRINGIFY(
					 COMMANDS) "," G_STRINGIFY(ACKS));
	if (has_trace(usual))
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
	*perf = (struct tmk_live_perf){ .recent = tmk_recent_perf_create(),
					.data = -1,
					.commands = -1,
					.acks = -1 };
	if (!options->perf)
		return 0;
	perf->argv = command_line(options);
	perf->fds = (struct tmk_child_fds){
		1, { fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) }, { STDOUT_COPY }
	};
	if (add_pipe(perf, &perf->data, true, STDOUT_FILENO) ||
	    add_pipe(perf, &perf->commands, false, COMMANDS) ||
	    add_pipe(perf, &perf->acks, true, ACKS))
		return tmk_fail_errno(err, "cannot make pipes for perf");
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
	g_strfreev(perf->argv);
	tmk_recent_perf_destroy(perf->recent);
}

/* Acks first: what perf wrote before one is then in the pipe. */
void tmk_live_perf_read(struct tmk_live_perf *perf)
{
	char bytes[READ_SIZE];
	ssize_t size;

	while ((size = read(perf->acks, bytes, sizeof(bytes))) > 0)
		while (size--)
			perf->unanswered -= bytes[size] == '\n';
	while ((size = read(perf->data, bytes, sizeof(bytes))) > 0)
		tmk_recent_perf_add(perf->recent, bytes, size,
				    tmk_system_counter());
}

static void send_command(struct tmk_live_perf *perf, const char *line)
{
	perf->unanswered += write(perf->commands, line, strlen(line)) > 0;
}

void tmk_live_perf_nudge(struct tmk_live_perf *perf)
{
	if (!perf->unanswered)
		send_command(perf, "ping\n");
}

/* perf answers at once, and then does the work before it takes the next command. */
void tmk_live_perf_snapshot(struct tmk_live_perf *perf, int ended)
{
	struct pollfd fds[] = { { ended, POLLIN, 0 },
				{ perf->data, POLLIN, 0 },
				{ perf->acks, POLLIN, 0 } };

	if (!perf->argv)
		return;
	if (has_trace(perf->argv))
		send_command(perf, "snapshot\n");
	send_command(perf, "ping\n");
	send_command(perf, "ping\n");
	while (perf->unanswered && !fds[0].revents &&
	       (poll(fds, ARRAY_SIZE(fds), -1) >= 0 || errno == EINTR))
		tmk_live_perf_read(perf);
}
