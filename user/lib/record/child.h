/* SPDX-License-Identifier: GPL-2.0-only */
/* The process that a recording waits for, and the signals that end it. */
#ifndef TMK_RECORD_CHILD_H
#define TMK_RECORD_CHILD_H

#include "util/error.h"

/*
 * From here on SIGINT, SIGTERM and SIGHUP do not kill this process, but wait
 * for the functions below. Call it before starting any thread.
 */
void tmk_child_hold_signals(void);

/* The number of such a signal, or 0 if none has come and @wait is false. */
int tmk_child_take_signal(bool wait);

/* Sends this process such a signal. Any thread may call it. */
void tmk_child_ask_to_stop(void);

/* What @argv prints, or NULL if it cannot be run. Free it with g_free(). */
char *tmk_child_output(char **argv);

/* Descriptors of this process, and their numbers in a child. */
struct tmk_child_fds {
	size_t count;
	int ours[4];
	int theirs[4];
};

/*
 * Runs @argv to its end, passing those signals on to it, and gives its status as
 * a shell would. If @tied, it is interrupted when this process dies.
 */
int tmk_child_run(char **argv, bool tied, const struct tmk_child_fds *fds,
		  int *status, struct tmk_error *err);

/* A process that waits to run its command. */
struct tmk_held_child {
	pid_t pid;
	int gate; /* -1 once it is released */
};

/* It has the name @comm by the time this returns, and ends with this process. */
int tmk_child_hold(char **argv, const char *comm, struct tmk_held_child *child,
		   struct tmk_error *err);
void tmk_child_release(struct tmk_held_child *child);

/* Until one of the two has ended, or a signal asks to stop. @other may be 0. */
void tmk_child_await(pid_t one, pid_t other);

/* Waits, passing signals on, and returns its status as a shell would. */
int tmk_child_reap(pid_t pid);

#endif /* TMK_RECORD_CHILD_H */
