// SPDX-License-Identifier: GPL-2.0-only
#include "flight/gate.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* The shell opens our pipes through /proc, so the command inherits no descriptor. */
#define SCRIPT                                                       \
	"echo $$ >/proc/%d/fd/%d && read -r tmk </proc/%d/fd/%d && " \
	"[ \"$tmk\" = run ] && exec \"$@\""

int tmk_gate_init(struct tmk_gate *gate, char **command, struct tmk_error *err)
{
	g_autoptr(GStrvBuilder) args = g_strv_builder_new();
	g_autofree char *script = NULL;

	*gate = (struct tmk_gate){ NULL, { -1, -1 }, { -1, -1 } };
	if (!command)
		return 0;
	if (pipe2(gate->pids, O_CLOEXEC) || pipe2(gate->answers, O_CLOEXEC))
		return tmk_fail_errno(err, "cannot make a pipe");
	script = g_strdup_printf(SCRIPT, getpid(), gate->pids[1], getpid(),
				 gate->answers[0]);
	g_strv_builder_add_many(args, "/bin/sh", "-c", script, "tidemark",
				NULL);
	g_strv_builder_addv(args, (const char **)command);
	gate->command = g_strv_builder_end(args);
	return 0;
}

void tmk_gate_deinit(struct tmk_gate *gate)
{
	for (size_t i = 0; i < ARRAY_SIZE(gate->pids); i++) {
		close(gate->pids[i]);
		close(gate->answers[i]);
	}
	g_strfreev(gate->command);
}

u32 tmk_gate_read_pid(const struct tmk_gate *gate)
{
	char line[32] = "";

	return read(gate->pids[0], line, sizeof(line) - 1) > 0 ?
		       strtoul(line, NULL, 10) :
		       0;
}

void tmk_gate_answer(const struct tmk_gate *gate, bool may_run)
{
	dprintf(gate->answers[1], "%s\n", may_run ? "run" : "exit");
}
