/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Holds a command back until its probes are in place. perf may be the one to
 * start it, so a shell takes its place first, tells its pid and waits.
 */
#ifndef TMK_FLIGHT_GATE_H
#define TMK_FLIGHT_GATE_H

#include "util/error.h"

struct tmk_gate {
	char **command; /* to run in place of the real one, or NULL */
	int pids[2]; /* a pipe that becomes readable when it waits */
	int answers[2];
};

/* Without a @command it does nothing. Call tmk_gate_deinit() also if this fails. */
int tmk_gate_init(struct tmk_gate *gate, char **command, struct tmk_error *err);
void tmk_gate_deinit(struct tmk_gate *gate);

u32 tmk_gate_read_pid(const struct tmk_gate *gate);
/* The shell then becomes the command, or exits. */
void tmk_gate_answer(const struct tmk_gate *gate, bool may_run);

#endif /* TMK_FLIGHT_GATE_H */
