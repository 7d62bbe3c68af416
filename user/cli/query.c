// SPDX-License-Identifier: GPL-2.0-only
/* For the commands that decode a capture for a purpose of their own. */
#include "api/handles.h"
#include "cli.h"

int cli_run_query(const char *path, const char *symfs, bool says_notes,
		  int (*run)(struct tmk_query *query, struct tmk_error *err),
		  struct tmk_error *err)
{
	struct tidemark_options options = { .size = sizeof(options),
					    .symfs = symfs };
	struct tidemark_capture *capture;
	struct tidemark_table *table;
	int ret;

	cli_open(path, options, &capture);
	ret = tmk_table_run(capture, NULL, -1, run, &table);
	if (says_notes)
		cli_say_notes(table);
	*err = table->result.err;
	tidemark_table_close(table);
	tidemark_close(capture);
	return ret;
}
