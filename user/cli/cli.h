/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_CLI_H
#define TMK_CLI_H

#include <glib.h>
#include <stdbool.h>
#include <tidemark.h>

struct tmk_error;
struct tmk_query;

#define EXIT_USAGE 2
#define DEFAULT_CAPTURE "tidemark.data"

/* argv[0] is the command's name. Each returns the exit status. */
int cmd_record(int argc, char **argv);
int cmd_status(int argc, char **argv);
int cmd_doctor(int argc, char **argv);
int cmd_script(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_sched(int argc, char **argv);
int cmd_why(int argc, char **argv);
int cmd_compare(int argc, char **argv);
int cmd_counters(int argc, char **argv);
int cmd_inject(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_pack(int argc, char **argv);
int cmd_validate(int argc, char **argv);

/* Copies into the capture @dir the programs that its rows need. */
void cli_keep_programs(int dir);

/* As tidemark_open(), with the user's build-id cache and debuginfod servers. */
int cli_open(const char *path, struct tidemark_options options,
	     struct tidemark_capture **capture);

/* Opens @path, and calls @run with a query for all of it. @symfs may be NULL. */
int cli_run_query(const char *path, const char *symfs, bool says_notes,
		  int (*run)(struct tmk_query *query, struct tmk_error *err),
		  struct tmk_error *err);

/* Returns whether one of them tells of loss or damage. */
bool cli_say_notes(const struct tidemark_table *table);

void cli_guard_process(void);

/* One line on stderr, after the program's name, made safe for a terminal. */
void cli_say(const char *fmt, ...) G_GNUC_PRINTF(1, 2);

/* These say what went wrong, and return the exit status for it. */
int cli_fail(const struct tmk_error *err);
int cli_misuse(const char *fmt, ...) G_GNUC_PRINTF(1, 2);

/* For the help of @command, such as "tidemark report". The caller frees it. */
char *cli_examples(const char *command);

/*
 * Takes the options of @context out of @argv, which then holds the command's
 * name and its operands. Returns 0 or EXIT_USAGE.
 */
int cli_parse(GOptionContext *context, int *argc, char ***argv);

#endif /* TMK_CLI_H */
