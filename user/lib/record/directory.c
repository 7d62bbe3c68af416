// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/layout.h"
#include "session/wall_clock.h"
#include "record/directory.h"
#include "util/file.h"

#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

static const char *const capture_files[] = {
	TMK_FILE_MARKERS,    TMK_FILE_KALLSYMS,
	TMK_FILE_KCORE,	     TMK_FILE_VDSO,
	TMK_FILE_PERF,	     TMK_FILE_INTERVALS,
	TMK_DIR_PROGRAMS,    TMK_FILE_TRUTH,
	TMK_FILE_WALL_CLOCK, NULL,
};

/* NULL if @name is no directory that we can read. Follows no symlink. */
static DIR *open_directory(int parent, const char *name)
{
	int fd = openat(parent, name, DIRECTORY_FLAGS);

	return fd < 0 ? NULL : fdopendir(fd);
}

static const char *next_name(DIR *dir)
{
	const struct dirent *entry;

	while ((entry = readdir(dir)))
		if (!g_str_equal(entry->d_name, ".") &&
		    !g_str_equal(entry->d_name, ".."))
			return entry->d_name;
	return NULL;
}

static bool has_file(DIR *dir, const char *name)
{
	return !faccessat(dirfd(dir), name, F_OK, AT_SYMLINK_NOFOLLOW);
}

/* A perf.data is no sign, since it may be the user's own. */
static bool is_capture(const char *path)
{
	DIR *dir = open_directory(AT_FDCWD, path);
	bool found;

	if (!dir)
		return false;
	found = has_file(dir, TMK_FILE_MARKERS) ||
		has_file(dir, TMK_FILE_WALL_CLOCK);
	closedir(dir);
	return found;
}

static void remove_directory(int parent, const char *inner)
{
	DIR *dir = open_directory(parent, inner);
	const char *name;

	if (!dir)
		return;
	while ((name = next_name(dir)))
		unlinkat(dirfd(dir), name, 0);
	closedir(dir);
	unlinkat(parent, inner, AT_REMOVEDIR);
}

/* Leaves @path alone unless all that it holds is what a recording writes. */
static void empty_capture(const char *path)
{
	DIR *dir = is_capture(path) ? open_directory(AT_FDCWD, path) : NULL;
	const char *name;

	if (!dir)
		return;
	do
		name = next_name(dir);
	while (name && g_strv_contains(capture_files, name));

	if (!name) {
		/* perf.data is a directory when perf records with threads. */
		remove_directory(dirfd(dir), TMK_FILE_PERF);
		remove_directory(dirfd(dir), TMK_DIR_PROGRAMS);
		for (size_t i = 0; capture_files[i]; i++)
			unlinkat(dirfd(dir), capture_files[i], 0);
	}
	closedir(dir);
}

static int keep_old(const char *path, struct tmk_error *err)
{
	g_autofree char *old = g_strconcat(path, ".old", NULL);

	empty_capture(old);
	if (!rename(path, old))
		return 0;
	return tmk_fail(
		err, errno,
		"cannot keep the last capture as %s (%s): move that away, or choose another directory with -o",
		old, g_strerror(errno));
}

static bool is_ours_and_empty(DIR *dir)
{
	struct stat st;

	if (fstat(dirfd(dir), &st) || st.st_uid != geteuid() || next_name(dir))
		return false;
	/* Others could add to it until now, so look again. */
	if (fchmod(dirfd(dir), 0700))
		return false;
	rewinddir(dir);
	return !next_name(dir);
}

static int take_over(const char *path, struct tmk_error *err)
{
	DIR *dir = open_directory(AT_FDCWD, path);
	int fd = -1;

	if (dir) {
		if (is_ours_and_empty(dir))
			fd = fcntl(dirfd(dir), F_DUPFD_CLOEXEC, 0);
		closedir(dir);
	}
	if (fd >= 0)
		return fd;
	return tmk_fail(
		err, EEXIST,
		"%s exists, and is neither a capture nor an empty directory of yours: choose another with -o",
		path);
}

int tmk_directory_create(const char *path, struct tmk_error *err)
{
	/* A trailing slash would follow a symlink, and spoil the old name. */
	g_autofree char *name = g_strdup(path);
	int ret;

	for (size_t end = strlen(name); end > 1 && name[end - 1] == '/'; end--)
		name[end - 1] = '\0';

	if (is_capture(name)) {
		ret = keep_old(name, err);
		if (ret)
			return ret;
	}
	if (mkdir(name, 0700) && errno != EEXIST)
		return tmk_fail_errno(err, "cannot create %s", name);
	return take_over(name, err);
}

int tmk_directory_create_file(int dir, const char *name, struct tmk_error *err)
{
	int fd = openat(dir, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? tmk_fail_errno(err, "cannot create %s", name) : fd;
}

int tmk_directory_write(int fd, const char *name, const void *data, size_t size,
			struct tmk_error *err)
{
	return tmk_write_all(fd, data, size) ?
		       tmk_fail_errno(err, "cannot write %s", name) :
		       0;
}

int tmk_directory_save(int dir, const char *name, const void *data, size_t size,
		       struct tmk_error *err)
{
	int fd = tmk_directory_create_file(dir, name, err), ret;

	if (fd < 0)
		return fd;
	ret = tmk_directory_write(fd, name, data, size, err);
	close(fd);
	if (ret)
		unlinkat(dir, name, 0);
	return ret;
}
