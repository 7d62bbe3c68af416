/* SPDX-License-Identifier: GPL-2.0-only */
/* What the decoding commands have in common. */
#ifndef TMK_CLI_DECODE_H
#define TMK_CLI_DECODE_H

#include "cli.h"
#include "session/decode.h"

struct cli_decoder {
	const char *summary;
	const GOptionEntry *entries; /* its own options, or NULL */
	const char *formats; /* those it offers, the default first, or NULL */
	bool fits_width; /* its text table does */
	bool is_quiet; /* it does not count its rows at the end */
	bool streams; /* it prints while it decodes */
	struct tmk_output *(*create)(enum tmk_format format,
				     struct tmk_error *err);
	/* Instead of that, for a command that takes -o. @format may be NULL. */
	struct tmk_output *(*create_file)(const char *format,
					  struct tmk_error *err);
	bool seeks; /* so that its output must be a regular file */
	/* In place of create(), for a command that decodes no trace. */
	int (*run)(const struct tmk_options *options, enum tmk_format format,
		   struct tmk_notes *notes, struct tmk_summary *summary,
		   struct tmk_error *err);
};

int cli_decode(const struct cli_decoder *decoder, int argc, char **argv);

#endif /* TMK_CLI_DECODE_H */
