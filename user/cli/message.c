// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"
#include "util/text.h"

static void __printf(1, 0) say(const char *fmt, va_list args)
{
	g_autofree char *line = g_strdup_vprintf(fmt, args);
	g_autofree char *safe = tmk_text_for_terminal(line);

	fprintf(stderr, "tidemark: %s\n", safe);
}

void cli_say(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(fmt, args);
	va_end(args);
}

int cli_fail(const struct tmk_error *err)
{
	cli_say("%s", err->message);
	return EXIT_FAILURE;
}

int cli_misuse(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(fmt, args);
	va_end(args);
	fprintf(stderr, "Try '%s --help'.\n", g_get_prgname());
	return EXIT_USAGE;
}

int cli_parse(GOptionContext *context, int *argc, char ***argv)
{
	g_autoptr(GError) error = NULL;
	const char *about = g_option_context_get_description(context);
	g_autofree char *examples = cli_examples(g_get_prgname());
	g_autofree char *both = g_strjoin("\n", examples, about, NULL);

	g_option_context_set_description(context, both);
	if (!g_option_context_parse(context, argc, argv, &error))
		return cli_misuse("%s", error->message);
	return 0;
}
