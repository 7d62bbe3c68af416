// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdlib.h>

#include "cli.h"
#include "session/pack.h"

static struct tmk_options options;

static const GOptionEntry entries[] = {
	{ "symfs", 0, 0, G_OPTION_ARG_FILENAME, &options.symfs,
	  "Look for programs under DIR", "DIR" },
	{}
};

static int pack(void)
{
	struct tmk_notes *notes = tmk_notes_create();
	struct tmk_pack_result result;
	struct tmk_error err;
	int ret = tmk_pack(&options, true, notes, &result, &err);
	g_auto(GStrv) lines = tmk_notes_list(notes);
	g_autofree char *size = g_format_size(result.bytes);

	ret = tmk_notes_check(notes, &err) ?: ret;
	tmk_notes_destroy(notes);
	for (char **line = lines; *line; line++)
		cli_say("%s", *line);
	if (ret)
		return cli_fail(&err);
	cli_say("packed %u file%s (%s) into %s", result.files,
		result.files == 1 ? "" : "s", size, options.capture);
	return EXIT_SUCCESS;
}

int cmd_pack(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new("[CAPTURE]");
	int status;

	g_option_context_set_summary(
		context,
		"Copy into a capture directory the programs, debug files and JIT maps that it\n"
		"needs, so that it decodes on another machine.");
	g_option_context_add_main_entries(context, entries, NULL);
	status = cli_parse(context, &argc, &argv);
	if (status)
		return status;
	if (argc > 2)
		return cli_misuse("name one capture directory");
	options.capture = argc == 2 ? argv[1] : DEFAULT_CAPTURE;
	signal(SIGXFSZ, SIG_IGN);
	return pack();
}
