// SPDX-License-Identifier: GPL-2.0-only
/* Makes a lack of memory, or a broken stdout, end in a message and status 1. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli.h"
#include "util/file.h"

#define SIGNAL_STACK_SIZE (64 << 10)
/* More than a stack grows by at once. */
#define PROBE_SIZE (1 << 20)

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

/*
 * Libraries abort when they cannot allocate even the text of that error, and libdw
 * follows null pointers. A stack that cannot grow is a segmentation fault too.
 */
static void on_crash(int number)
{
	if (errno == ENOMEM ||
	    mmap(NULL, PROBE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		 0) == MAP_FAILED)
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
	static char room[SIGNAL_STACK_SIZE];
	const stack_t stack = { .ss_sp = room, .ss_size = sizeof(room) };
	const struct sigaction action = {
		.sa_handler = on_crash, .sa_flags = SA_RESETHAND | SA_ONSTACK
	};

	reserve_standard_descriptors();
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL,
			  on_glib_error, NULL);
	sigaltstack(&stack, NULL);
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGABRT, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	atexit(check_stdout);
}
