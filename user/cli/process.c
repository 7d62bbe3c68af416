// SPDX-License-Identifier: GPL-2.0-only
/* Makes a lack of memory, or a broken stdout, end in a message and status 1. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli.h"
#include "util/file.h"

static void exit_out_of_memory(void)
{
	static const char message[] = "tidemark: out of memory\n";

	tmk_write_all(STDERR_FILENO, message, strlen(message));
	_exit(EXIT_FAILURE);
}

static void on_glib_error(const char *domain, GLogLevelFlags level,
			  const char *message, void *data)
{
	if (strstr(message, "allocat"))
		exit_out_of_memory();
	g_log_default_handler(domain, level, message, data);
}

/* Libraries abort when they cannot allocate even the text of that error. */
static void on_abort(int number)
{
	if (errno == ENOMEM)
		exit_out_of_memory();

	raise(number);
}

static void check_stdout(void)
{
	if (!fflush(stdout) && !ferror(stdout))
		return;
	cli_say("writing the output: %s", g_strerror(errno ?: EIO));
	_exit(EXIT_FAILURE);
}

/* Otherwise a file that is opened later would take the place of stdout. */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null",
			     fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

void cli_guard_process(void)
{
	const struct sigaction action = { .sa_handler = on_abort,
					  .sa_flags = SA_RESETHAND };

	reserve_standard_descriptors();
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL,
			  on_glib_error, NULL);
	sigaction(SIGABRT, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	atexit(check_stdout);
}
