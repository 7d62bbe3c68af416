// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/layout.h"
#include "session/symfs.h"

/* The path comes from the capture, so neither ".." nor a link may lead out of it. */
static int link_as(const char *capture, const char *file, const char *path,
		   struct tmk_error *err)
{
	g_autofree char *whole = g_build_filename(TMK_DIR_SYMFS, path, NULL);
	g_auto(GStrv) parts = g_strsplit(whole, "/", 0);
	char **part = parts;
	int dir, ret = 0;

	if (g_strv_contains((const char *const *)parts, ".."))
		return 0;
	dir = open(capture, O_PATH | O_DIRECTORY | O_CLOEXEC);
	for (; dir >= 0 && part[1]; part++) {
		int parent = dir;

		mkdirat(parent, *part, 0700);
		dir = openat(parent, **part ? *part : ".",
			     O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		close(parent);
	}
	if (dir >= 0)
		unlinkat(dir, *part, 0);
	if (dir < 0 || linkat(AT_FDCWD, file, dir, *part, 0))
		ret = tmk_fail_errno(err, "cannot create %s/%s", capture,
				     whole);
	if (dir >= 0)
		close(dir);
	return ret;
}

/* perf's cache tells apart two files that had one path. */
static int link_by_id(const char *capture, const char *file, const char *id,
		      const char *name, struct tmk_error *err)
{
	g_autofree char *path = NULL;

	if (!file || !id || strlen(id) <= 2)
		return 0;
	path = g_strdup_printf(".debug/.build-id/%.2s/%s/%s", id, id + 2, name);
	return link_as(capture, file, path, err);
}

int tmk_symfs_link(const char *capture, const struct tmk_dso *dso,
		   const char *file, const char *debug, struct tmk_error *err)
{
	const char *id = dso->elf->build_id;
	int ret = g_path_is_absolute(dso->path) ?
			  link_as(capture, file, dso->path, err) :
			  0;

	ret = ret   ?:
		      link_by_id(capture, file, id,
				 strcmp(dso->path, "[vdso]") ? "elf" : "vdso",
				 err);
	return ret ?: link_by_id(capture, debug, id, "debug", err);
}
