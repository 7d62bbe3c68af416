// SPDX-License-Identifier: GPL-2.0-only
#include "destination.h"

#include <fcntl.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/layout.h"
#include "util/draft.h"

static bool is_file(const char *path, const struct stat *file)
{
	struct stat st;

	if (!path ||
	    (strcmp(path, "-") ? stat(path, &st) : fstat(STDIN_FILENO, &st)))
		return false;
	return st.st_dev == file->st_dev && st.st_ino == file->st_ino;
}

static bool holds_file(const char *directory, const struct stat *file)
{
	g_autoptr(GDir) dir = directory ? g_dir_open(directory, 0, NULL) : NULL;
	const char *name;

	while (dir && (name = g_dir_read_name(dir))) {
		g_autofree char *path = g_build_filename(directory, name, NULL);

		if (is_file(path, file))
			return true;
	}
	return false;
}

static bool is_input(const char *capture, const struct tidemark_options *inputs,
		     const struct stat *file)
{
	/* perf record --kcore makes it a directory. */
	g_autofree char *perf =
		capture ? g_build_filename(capture, TMK_FILE_PERF, NULL) : NULL;

	for (const char *const *raw = inputs->aux; raw && *raw; raw++) {
		const char *equals = strchr(*raw, '=');

		if (equals && is_file(equals + 1, file))
			return true;
	}
	return is_file(capture, file) || holds_file(capture, file) ||
	       holds_file(perf, file) || is_file(inputs->kallsyms, file) ||
	       is_file(inputs->vmlinux, file);
}

static int open_draft(struct cli_destination *to, struct tmk_error *err)
{
	to->fd = tmk_draft_open(to->path, err);
	to->is_draft = true;
	return MIN(to->fd, 0);
}

static int open_path(struct cli_destination *to, const char *path, bool seeks,
		     const char *capture, const struct tidemark_options *inputs,
		     struct tmk_error *err)
{
	struct stat st;

	*to = (struct cli_destination){ .fd = STDOUT_FILENO };
	if (!path || !strcmp(path, "-"))
		return seeks ? tmk_fail(err, TMK_EUSAGE,
					"name the file to write with -o") :
			       0;
	*to = (struct cli_destination){ .fd = -1, .path = g_strdup(path) };
	if (stat(path, &st))
		return open_draft(to, err);
	if (is_input(capture, inputs, &st))
		return tmk_fail(err, TMK_EUSAGE,
				"%s is part of the input; write elsewhere",
				path);
	if (S_ISREG(st.st_mode)) {
		/* A link stays, and what it points to is replaced. */
		g_free(to->path);
		to->path = realpath(path, NULL);
		return to->path ? open_draft(to, err) :
				  tmk_fail_errno(err, "%s", path);
	}
	if (seeks)
		return tmk_fail(err, EINVAL, "%s: not a regular file", path);
	to->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return to->fd < 0 ? tmk_fail_errno(err, "%s", path) : 0;
}

int cli_destination_open(struct cli_destination *to, const char *path,
			 bool seeks, const char *capture,
			 const struct tidemark_options *inputs)
{
	struct tmk_error err;

	return open_path(to, path, seeks, capture, inputs, &err) ?
		       cli_fail(&err) :
		       0;
}

int cli_destination_close(struct cli_destination *to, int status)
{
	struct tmk_error err;

	if (!status && to->is_draft &&
	    tmk_draft_publish(to->fd, to->path, &err))
		status = cli_fail(&err);
	if (to->path && to->fd >= 0 && close(to->fd) && !status) {
		tmk_fail_errno(&err, "%s", to->path);
		status = cli_fail(&err);
	}
	g_free(to->path);
	return status;
}
