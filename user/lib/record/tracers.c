// SPDX-License-Identifier: GPL-2.0-only
#include "record/tracers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "model/kernel_names.h"
#include "record/system.h"

static FILE *open_in(const char *type, const char *usual, const char *name)
{
	int fd = tmk_system_open_in(type, usual, name, O_RDONLY);

	return fd < 0 ? NULL : fdopen(fd, "r");
}

/* Lockdown never ends, and the kernel logs each refusal. */
static FILE *open_in_debugfs(const char *name)
{
	static atomic_bool is_locked_down;
	FILE *file;

	if (is_locked_down)
		return NULL;
	file = open_in("debugfs", "/sys/kernel/debug", name);
	is_locked_down = !file && errno == EPERM;
	return file;
}

static enum tmk_tracers classify(const char *function)
{
	enum tmk_probe_site site = tmk_kernel_probe_site(function);

	if (site == TMK_PROBE_UNKNOWN)
		return TMK_TRACERS_MAYBE_BEFORE;
	return site == TMK_PROBE_ELSEWHERE ? TMK_TRACERS_ELSEWHERE :
					     TMK_TRACERS_ON_PATH;
}

/* "FUNCTION (USERS) ...". Lines that go on from another begin with a blank. */
static enum tmk_tracers classify_ftrace(char **words, unsigned int own,
					const char **function)
{
	*function = words[0];
	if (!words[0] || !*words[0] || !words[1])
		return TMK_TRACERS_ELSEWHERE;
	if (g_str_has_prefix(words[0], *tmk_kernel_fn_names(TMK_FN_FINISH)) &&
	    strtoul(words[1] + 1, NULL, 10) == own)
		return TMK_TRACERS_ELSEWHERE;
	return classify(words[0]);
}

/* "ADDRESS  TYPE  FUNCTION+OFFSET ...". No kprobe runs ftrace's code on arm64. */
static enum tmk_tracers classify_kprobe(char **words, unsigned int own,
					const char **function)
{
	if (g_strv_length(words) < 5)
		return TMK_TRACERS_ON_PATH;
	*function = words[4];
	return tmk_kernel_probe_site(words[4]) == TMK_PROBE_ON_PATH ?
		       TMK_TRACERS_ON_PATH :
		       TMK_TRACERS_ELSEWHERE;
}

/* Raises @found to the worst of the lines of @file, and closes it. */
static void read_list(FILE *file,
		      enum tmk_tracers (*classify_line)(char **, unsigned int,
							const char **),
		      unsigned int own, enum tmk_tracers *found, char **name)
{
	g_autofree char *line = NULL;
	size_t size = 0;

	while (file && *found != TMK_TRACERS_ON_PATH &&
	       getline(&line, &size, file) > 0) {
		g_auto(GStrv) words = g_strsplit_set(line, " \t", 0);
		const char *function = NULL;
		enum tmk_tracers kind = classify_line(words, own, &function);

		if (kind > *found && name) {
			g_free(*name);
			*name = g_strdup(function);
		}
		*found = MAX(*found, kind);
	}
	if (!file || ferror(file))
		*found = TMK_TRACERS_ON_PATH;
	if (file)
		fclose(file);
}

/* The module's watch uses kprobes, so it sees no other tracer while they are disarmed. */
static bool kprobes_are_armed(void)
{
	FILE *file = open_in_debugfs("kprobes/enabled");
	bool armed = file && fgetc(file) == '1';

	if (file)
		fclose(file);
	return armed;
}

enum tmk_tracers tmk_tracers_find(unsigned int own, bool with_kprobes,
				  char **name)
{
	enum tmk_tracers found = TMK_TRACERS_ELSEWHERE;

	read_list(open_in("tracefs", "/sys/kernel/tracing",
			  "enabled_functions"),
		  classify_ftrace, own, &found, name);
	if (!with_kprobes)
		return found;
	read_list(open_in_debugfs("kprobes/list"), classify_kprobe, own, &found,
		  name);
	return kprobes_are_armed() ? found : TMK_TRACERS_ON_PATH;
}
