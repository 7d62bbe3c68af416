// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdlib.h>

#include "cli.h"
#include "session/pack.h"

static char *symfs;
static struct tmk_pack_result result;

static const GOptionEntry entries[] = { { "symfs", 0, 0, G_OPTION_ARG_FILENAME,
					  &symfs, "Look for programs under DIR",
					  "DIR" },
					{} };

static int pack_all(struct tmk_query *query, struct tmk_error *err)
{
	return tmk_pack(query, true, &result, err);
}

static int pack(const char *path)
{
	g_autofree char *size = NULL;
	struct tmk_error err;

	if (tmk_pack_check(path, &err) ||
	    cli_run_query(path, symfs, true, pack_all, &err))
		return cli_fail(&err);
	size = g_format_size(result.bytes);
	cli_say("packed %u file%s (%s) into %s", result.files,
		result.files == 1 ? "" : "s", size, path);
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
	signal(SIGXFSZ, SIG_IGN);
	return pack(argc == 2 ? argv[1] : DEFAULT_CAPTURE);
}
