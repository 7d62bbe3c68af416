// SPDX-License-Identifier: GPL-2.0-only
/*
 * type_ctrl_c FILE COMMAND...
 *
 * Runs COMMAND on a terminal, types Ctrl-C once FILE has content, and passes on
 * the output and the status. Unlike kill, this is what a user's Ctrl-C does.
 */
#include <err.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void wait_for_content(const char *path, pid_t child)
{
	struct stat st;

	while (stat(path, &st) || !st.st_size) {
		if (waitpid(child, NULL, WNOHANG))
			errx(1, "the command ended before it wrote %s", path);
		usleep(20000);
	}
}

int main(int argc, char **argv)
{
	int terminal, status;
	char text[256];
	ssize_t size;
	pid_t child;

	if (argc < 3)
		errx(2, "needs a file and a command");
	child = forkpty(&terminal, NULL, NULL, NULL);
	if (child < 0)
		err(1, "forkpty");
	if (!child) {
		signal(SIGINT, SIG_DFL);
		execvp(argv[2], argv + 2);
		err(1, "%s", argv[2]);
	}

	wait_for_content(argv[1], child);
	if (write(terminal, "\003", 1) != 1)
		err(1, "write");
	while ((size = read(terminal, text, sizeof(text))) > 0)
		fwrite(text, 1, size, stdout);
	if (waitpid(child, &status, 0) != child)
		err(1, "waitpid");
	if (!WIFEXITED(status))
		errx(1, "the command was killed by signal %d",
		     WTERMSIG(status));
	return WEXITSTATUS(status);
}
