// SPDX-License-Identifier: GPL-2.0-only
#include <glib.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pager.h"

static GPid pager;
static int terminal;

void cli_pager_start(void)
{
	g_autofree char *less = g_find_program_in_path("less");
	const char *command = g_getenv("PAGER") ?: less;
	const char *const argv[] = { "/bin/sh", "-c", command, NULL };
	int input;

	if (!isatty(STDOUT_FILENO) || !command || !*command)
		return;
	/* Leave at once if all fits on the screen, and do not fold long lines. */
	g_setenv("LESS", "FSX", FALSE);
	if (!g_spawn_async_with_pipes(NULL, (char **)argv, NULL,
				      G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
				      &pager, &input, NULL, NULL, NULL))
		return;
	terminal = dup(STDOUT_FILENO);
	dup2(input, STDOUT_FILENO);
	close(input);
}

void cli_pager_wait(void)
{
	if (!pager)
		return;
	dup2(terminal, STDOUT_FILENO);
	close(terminal);
	waitpid(pager, NULL, 0);
}
