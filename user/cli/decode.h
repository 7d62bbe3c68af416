/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that read a capture have in common. They are clients of tidemark.h. */
#ifndef TMK_CLI_DECODE_H
#define TMK_CLI_DECODE_H

#include "cli.h"

/* The command line fills these in. */
extern struct tidemark_options cli_options;
extern struct tidemark_request cli_request;

gboolean cli_set_flag(const char *option, const char *value, void *data,
		      GError **error);

/* clang-format off */
/* An option that sets the request's flag of that name. */
#define CLI_FLAG(name, help) \
	{ name, 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, cli_set_flag, help, NULL }
/* G_OPTION_ARG_FILENAME is GLib's name for bytes in no particular encoding. */
#define CLI_TEXT(name, letter, to, what, help) \
	{ name, letter, 0, G_OPTION_ARG_FILENAME, to, help, what }
/* clang-format on */

struct cli_decoder {
	const char *summary;
	const GOptionEntry *entries; /* its own options, or NULL */
	const char *formats; /* those it offers, the default first, or NULL */
	/* Optional: looks at the options. Returns 0 or an exit status. @format may be NULL. */
	int (*check)(const char *format);

	const char *table;
	bool fits_width; /* its text table does */
	bool is_quiet; /* it does not count its rows at the end */
	bool streams; /* it prints while it decodes */

	/* In place of a table, for a command that takes -o. As tidemark_query(). */
	int (*write)(struct tidemark_capture *capture, int fd,
		     struct tidemark_table **table);
	bool seeks; /* so that its output must be a regular file */
};

int cli_decode(const struct cli_decoder *decoder, int argc, char **argv);

#endif /* TMK_CLI_DECODE_H */
