// SPDX-License-Identifier: GPL-2.0-only
#include "run.h"

#include <sys/wait.h>

#define MAX_SHOWN 1500

struct result last;

static void run_va(const char *format, va_list args)
{
	char *command = g_strdup_vprintf(format, args);
	const char *argv[4] = { "/bin/sh", "-c", command };
	g_autoptr(GError) error = NULL;
	int status;

	g_free(last.command);
	g_free(last.out);
	g_free(last.err);
	last.command = command;
	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_DEFAULT, NULL,
			  NULL, &last.out, &last.err, &status, &error))
		g_error("%s", error->message);
	last.status = WIFEXITED(status) ? WEXITSTATUS(status) :
					  128 + WTERMSIG(status);
}

void run(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	run_va(format, args);
	va_end(args);
}

void run_ok(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	run_va(format, args);
	va_end(args);
	expect_status(0);
}

gboolean require_program(const char *name)
{
	g_autofree char *path = g_find_program_in_path(name);

	if (!path)
		g_test_skip_printf("%s is not installed", name);
	return path != NULL;
}

static const char *cell_named(char **header, char **cells, const char *name)
{
	for (; *header && *cells; header++, cells++)
		if (!strcmp(*header, name))
			return *cells;
	return "(no such column)";
}

void keep_columns(const char *names)
{
	g_auto(GStrv) wanted = g_strsplit(names, ",", 0);
	g_auto(GStrv) lines = g_strsplit(last.out, "\n", 0);
	g_auto(GStrv) header = g_strsplit(*lines ?: "", ",", 0);
	GString *kept = g_string_new(NULL);

	for (char **line = lines; *line && **line; line++) {
		g_auto(GStrv) cells = g_strsplit(*line, ",", 0);

		for (char **name = wanted; *name; name++)
			g_string_append_printf(kept, "%s%c",
					       cell_named(header, cells, *name),
					       name[1] ? ',' : '\n');
	}
	g_free(last.out);
	last.out = g_string_free(kept, FALSE);
}

void expect(gboolean holds, const char *format, ...)
{
	g_autofree char *what = NULL;
	va_list args;

	if (holds)
		return;
	va_start(args, format);
	what = g_strdup_vprintf(format, args);
	va_end(args);
	g_test_message("expected %s\n$ %s\n%.*s%.*s", what, last.command,
		       MAX_SHOWN, last.out, MAX_SHOWN, last.err);
	g_test_fail();
}

void expect_status(int status)
{
	expect(last.status == status, "exit status %d, not %d", status,
	       last.status);
}

void expect_output(const char *text)
{
	expect(!strcmp(last.out, text), "the output:\n%.*s", MAX_SHOWN, text);
}

static gboolean matches(const char *pattern, const char *line)
{
	g_auto(GStrv) alternatives = g_strsplit(pattern, "|", 0);

	for (char **each = alternatives; *each; each++)
		if (g_pattern_match_simple(*each, line))
			return TRUE;
	return !*pattern && !*line;
}

static gboolean has_message(const char *pattern)
{
	g_autofree char *anywhere = g_strconcat("*", pattern, "*", NULL);
	g_auto(GStrv) lines = g_strsplit(last.err, "\n", 0);

	for (char **line = lines; *line; line++)
		if (matches(anywhere, *line))
			return TRUE;
	return FALSE;
}

void expect_message(const char *pattern)
{
	expect(has_message(pattern), "the message '%s'", pattern);
}

void expect_no_message(const char *pattern)
{
	expect(!has_message(pattern), "no message '%s'", pattern);
}

void expect_row_count(size_t count)
{
	size_t lines = 0;

	for (const char *c = last.out; *c; c++)
		lines += *c == '\n';
	expect(lines == count + 1, "a header and %zu rows, not %zu lines",
	       count, lines);
}

void expect_row_list(const char *const *patterns, size_t count)
{
	g_auto(GStrv) lines = g_strsplit(last.out, "\n", 0);
	size_t found = g_strv_length(lines);

	expect_row_count(count);
	for (size_t i = 0; i < count && i + 1 < found; i++)
		expect(matches(patterns[i], lines[i + 1]), "row %zu to be %s",
		       i + 1, patterns[i]);
}

gboolean require_sampling(void)
{
	if (!require_program("perf"))
		return FALSE;
	run("perf record -q -e cpu-clock:u -o probe.data true");
	if (last.status)
		g_test_skip("perf may not sample here");
	return !last.status;
}

gboolean require_captures(void)
{
	const char *path = g_getenv("TMK_CAPTURES");

	if (path && g_file_test(path, G_FILE_TEST_IS_DIR))
		return TRUE;
	g_test_skip("TMK_CAPTURES names no directory");
	return FALSE;
}
