// SPDX-License-Identifier: GPL-2.0-only
#include "util/file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define COPY_SIZE (1 << 16)
#define MAX_LOAD_SIZE (512 << 20)

static struct tmk_file *wrap(const char *name, int fd, u64 size)
{
	struct tmk_file *file = g_new(struct tmk_file, 1);

	*file = (struct tmk_file){ .name = g_strdup(name),
				   .fd = fd,
				   .size = size };
	return file;
}

struct tmk_file *tmk_file_open(const char *path, struct tmk_error *err)
{
	struct stat st;
	int fd;

	/* Merely opening a device can have effects, so look first. */
	if (stat(path, &st)) {
		tmk_fail_errno(err, "%s", path);
		return NULL;
	}
	if (!S_ISREG(st.st_mode)) {
		tmk_fail(err, EINVAL, "%s: not a regular file", path);
		return NULL;
	}
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0) {
		tmk_fail_errno(err, "%s", path);
		return NULL;
	}
	return wrap(path, fd, st.st_size);
}

struct tmk_file_identity tmk_file_identify(const struct tmk_file *file)
{
	struct statx st = {};
	long generation = 0;

	statx(file->fd, "", AT_EMPTY_PATH,
	      STATX_INO | STATX_MTIME | STATX_BTIME, &st);
	ioctl(file->fd, FS_IOC_GETVERSION, &generation);
	return (struct tmk_file_identity){ st.stx_ino, generation,
					   MAX(st.stx_mtime.tv_sec,
					       st.stx_btime.tv_sec) };
}

static u64 find_room(int fd)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
	struct statvfs fs;

	getrlimit(RLIMIT_FSIZE, &limit);
	if (fstatvfs(fd, &fs) || !fs.f_blocks)
		return limit.rlim_cur;
	return MIN(limit.rlim_cur, (u64)fs.f_bavail * fs.f_frsize / 2);
}

struct tmk_file *tmk_file_create_scratch(const char *name,
					 struct tmk_error *err)
{
	g_autofree char *path =
		g_build_filename(g_get_tmp_dir(), "tidemark-XXXXXX", NULL);
	int fd = mkostemp(path, O_CLOEXEC);
	struct tmk_file *file;

	if (fd < 0) {
		tmk_fail_errno(err, "%s: no temporary file in %s (set TMPDIR)",
			       name, g_get_tmp_dir());
		return NULL;
	}
	unlink(path);
	file = wrap(name, fd, 0);
	file->room = find_room(fd);
	return file;
}

static struct tmk_file *spool(const char *name, int fd, const char *magic,
			      struct tmk_error *err)
{
	struct tmk_file *file = tmk_file_create_scratch(name, err);
	g_autofree void *buffer = g_malloc(COPY_SIZE);
	ssize_t size;

	if (!file)
		return NULL;
	while ((size = TEMP_FAILURE_RETRY(read(fd, buffer, COPY_SIZE)))) {
		if (size < 0 ? tmk_fail_errno(err, "%s", name) :
			       tmk_file_append(file, buffer, size, err)) {
			tmk_file_close(file);
			return NULL;
		}
		if (strncmp(buffer, magic, MIN((size_t)size, strlen(magic))) !=
		    0)
			break;
		magic += MIN((size_t)size, strlen(magic));
	}
	return file;
}

struct tmk_file *tmk_file_open_input(const char *path, const char *magic,
				     struct tmk_error *err)
{
	struct tmk_file *file;
	struct stat st;
	int fd;

	if (!strcmp(path, "-"))
		return spool("standard input", STDIN_FILENO, magic, err);
	/* Files in /proc claim to be empty. */
	if (stat(path, &st) ||
	    !(S_ISFIFO(st.st_mode) || (S_ISREG(st.st_mode) && !st.st_size)))
		return tmk_file_open(path, err);

	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		tmk_fail_errno(err, "%s", path);
		return NULL;
	}
	file = spool(path, fd, magic, err);
	close(fd);
	return file;
}

void tmk_file_close(struct tmk_file *file)
{
	if (!file)
		return;
	close(file->fd);
	g_free(file->name);
	g_free(file);
}

int tmk_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t n = TEMP_FAILURE_RETRY(
			write(fd, (const u8 *)data + done, size - done));

		if (n < 0)
			return -errno;
		done += n;
	}
	return 0;
}

int tmk_write_text(int fd, GString *text, struct tmk_error *err)
{
	int ret = tmk_write_all(fd, text->str, text->len);

	g_string_truncate(text, 0);
	return ret ? tmk_fail_errno(err, "writing the output") : 0;
}

int tmk_file_append(struct tmk_file *file, const void *data, size_t size,
		    struct tmk_error *err)
{
	if (size > file->room - file->size)
		return tmk_fail(err, EFBIG,
				"%s: over the limit of %" PRIu64
				" MiB for a copy in %s (set TMPDIR)",
				file->name, file->room >> 20, g_get_tmp_dir());
	if (tmk_write_all(file->fd, data, size))
		return tmk_fail_errno(err, "%s: writing a copy in %s",
				      file->name, g_get_tmp_dir());
	file->size += size;
	return 0;
}

static int cut_short(const struct tmk_file *file, struct tmk_error *err)
{
	return tmk_fail(err, ENODATA, "%s: cut short at byte %" PRIu64,
			file->name, file->size);
}

int tmk_file_read(const struct tmk_file *file, u64 offset, void *to,
		  size_t size, struct tmk_error *err)
{
	if (!tmk_file_holds(file, offset, size))
		return cut_short(file, err);
	for (size_t done = 0; done < size;) {
		ssize_t n = TEMP_FAILURE_RETRY(pread(file->fd, (u8 *)to + done,
						     size - done,
						     (off_t)(offset + done)));

		if (n < 0)
			return tmk_fail_errno(err, "%s", file->name);
		if (!n)
			return tmk_fail(err, ENODATA,
					"%s: shrank while it was being read",
					file->name);
		done += n;
	}
	return 0;
}

int tmk_file_check_size(const struct tmk_file *file, u64 size,
			struct tmk_error *err)
{
	if (size <= MAX_LOAD_SIZE)
		return 0;
	return tmk_fail(err, EFBIG,
			"%s: a part of it is over the limit of %d MiB",
			file->name, MAX_LOAD_SIZE >> 20);
}

void *tmk_file_load(const struct tmk_file *file, u64 offset, u64 size,
		    struct tmk_error *err)
{
	g_autofree u8 *data = NULL;

	if (!tmk_file_holds(file, offset, size)) {
		cut_short(file, err);
		return NULL;
	}
	if (tmk_file_check_size(file, size, err))
		return NULL;
	data = g_malloc(size + 1);
	tmk_prefer_huge_pages(data, size);
	data[size] = '\0';
	if (tmk_file_read(file, offset, data, size, err))
		return NULL;
	return g_steal_pointer(&data);
}
