// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

static const char *const examples[] = {
	"tidemark record -g -- ./server",
	"tidemark record -a --wakeups -- sleep 1",
	"tidemark record --flight --trigger 'handle_request>5ms' -- ./server",
	"tidemark status",
	"tidemark doctor",
	"tidemark validate",
	"tidemark script --comm 'worker*' -F time_ns,tid,symbol",
	"tidemark report --by comm,symbol --percent-limit 1",
	"tidemark report --children --cgroup /system.slice",
	"tidemark sched --comm 'worker*'",
	"tidemark sched --timeline --tid 1234",
	"tidemark why",
	"tidemark why --tid 1234 --time 12.5,12.75",
	"tidemark compare tidemark.data",
	"tidemark counters --by process",
	"tidemark inject -o threads.data",
	"tidemark export --format folded -o stacks.txt",
	"tidemark pack tidemark.data",
};

/* The completion takes a line that is indented by two for a command or an option. */
char *cli_examples(const char *command)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
		if (g_str_has_prefix(examples[i], command))
			g_string_append_printf(text, "%s    %s\n",
					       text->len ? "" : "Examples:\n",
					       examples[i]);
	return g_string_free(text, FALSE);
}
