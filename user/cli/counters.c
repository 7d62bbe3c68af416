// SPDX-License-Identifier: GPL-2.0-only
#include "counters/counters.h"

#include <unistd.h>

#include "decode.h"

static char *key;
static gboolean only_command;

static const GOptionEntry entries[] = {
	{ "by", 0, 0, G_OPTION_ARG_FILENAME, &key,
	  "Sum by thread (the default) or process, or list uncore events by interval",
	  "KEY" },
	{ "command", 0, 0, G_OPTION_ARG_NONE, &only_command,
	  "Only the recorded command and its descendants", NULL },
	{}
};

static int run(const struct tmk_options *options, enum tmk_format format,
	       struct tmk_notes *notes, struct tmk_summary *summary,
	       struct tmk_error *err)
{
	struct tmk_counters_view view = { .format = format,
					  .only_command = only_command };

	if (!g_strcmp0(key, "process"))
		view.by = TMK_COUNTERS_BY_PROCESS;
	else if (!g_strcmp0(key, "interval"))
		view.by = TMK_COUNTERS_BY_INTERVAL;
	else if (key && strcmp(key, "thread") != 0)
		return tmk_fail(err, TMK_EUSAGE,
				"--by takes thread|process|interval, not '%s'",
				key);
	if (options->filter.events)
		return tmk_fail(
			err, TMK_EUSAGE,
			"counters shows each event apart: drop --event");
	if (options->raw)
		return tmk_fail(err, TMK_EUSAGE,
				"raw buffers hold no counters: drop --aux");
	return tmk_counters_report(options, &view, STDOUT_FILENO, notes,
				   summary, err);
}

int cmd_counters(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary = "Sum up the counters of a capture for each thread.",
		.entries = entries,
		.formats = "text|csv|json|jsonl",
		.run = run,
	};

	return cli_decode(&decoder, argc, argv);
}
