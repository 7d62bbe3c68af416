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

bool cli_say_notes(const struct tidemark_table *table)
{
	const struct tidemark_note *note;
	bool has_loss = false;

	for (size_t i = 0; (note = tidemark_table_note(table, i)); i++) {
		cli_say("%s", note->text);
		has_loss |= note->kind != TIDEMARK_NOTE;
	}
	return has_loss;
}

int cli_fail(const struct tmk_error *err)
{
	if (err->code == TMK_EUSAGE)
		return cli_misuse("%s", err->message);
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
