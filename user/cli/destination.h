/* SPDX-License-Identifier: GPL-2.0-only */
/* Where an output goes. A file appears whole or not at all. */
#ifndef TMK_CLI_DESTINATION_H
#define TMK_CLI_DESTINATION_H

#include "cli.h"

struct cli_destination {
	int fd;
	char *path; /* NULL for stdout */
	bool is_draft;
};

/*
 * A @path of NULL or "-" is stdout. No file of @capture or @inputs is replaced.
 * Returns 0 or an exit status. Call cli_destination_close() either way.
 */
int cli_destination_open(struct cli_destination *to, const char *path,
			 bool seeks, const char *capture,
			 const struct tidemark_options *inputs);

/* Puts the file in place if @status is success. Returns the exit status. */
int cli_destination_close(struct cli_destination *to, int status);

#endif /* TMK_CLI_DESTINATION_H */
