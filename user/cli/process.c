// SPDX-License-Identifier: GPL-2.0-only
/* Makes a lack of memory, or a broken stdout, end in a message and status 1. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli.h"
#include "util/file.h"

/* libdw takes a third of this to read a table of lines. */
#define STACK_RESERVE (512 << 10)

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

/* A stack that cannot grow, under ulimit -v, is a segmentation fault. So it grows now. */
static __attribute__((noinline)) void reserve_stack(void)
{
	struct rlimit limit = {};
	size_t size;

	getrlimit(RLIMIT_STACK, &limit);
	size = MIN(STACK_RESERVE, limit.rlim_cur / 2);
	if (munmap(mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			0),
		   size))
		exit_out_of_memory();
	explicit_bzero(g_alloca(size), 1);
}

void cli_guard_process(void)
{
	const struct sigaction action = { .sa_handler = on_abort,
					  .sa_flags = SA_RESETHAND };

	reserve_standard_descriptors();
	reserve_stack();
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL,
			  on_glib_error, NULL);
	sigaction(SIGABRT, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	atexit(check_stdout);
}
