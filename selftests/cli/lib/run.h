/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs commands, and checks what the last one did. A failure ends no test. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include <glib.h>

struct result {
	char *command;
	int status;
	char *out;
	char *err;
};

extern struct result last;

/* The command is a line for the shell. */
void run(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* As run(), and expects an exit status of 0. */
void run_ok(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Skips the test, and returns FALSE, if @name is not in PATH. */
gboolean require_program(const char *name);
/* The same unless perf is there, and may sample a command. */
gboolean require_sampling(void);
/* The same unless $TMK_CAPTURES is a directory. */
gboolean require_captures(void);

/* Cuts the output, a CSV without quotes, down to the columns in @names. */
void keep_columns(const char *names);

void expect(gboolean holds, const char *format, ...) G_GNUC_PRINTF(2, 3);
void expect_status(int status);
void expect_output(const char *text);

/* In a pattern, * stands for any text and | separates alternatives. */
void expect_message(const char *pattern);
void expect_no_message(const char *pattern);
/* One pattern for each line of output after the header. */
void expect_row_list(const char *const *patterns, size_t count);
void expect_row_count(size_t count);

#define LIST(...) ((const char *const[]){ __VA_ARGS__ })
#define expect_rows(...) \
	expect_row_list(LIST(__VA_ARGS__), G_N_ELEMENTS(LIST(__VA_ARGS__)))

#endif /* CLI_RUN_H */
