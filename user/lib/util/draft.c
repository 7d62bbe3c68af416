// SPDX-License-Identifier: GPL-2.0-only
#include "util/draft.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define COPY_SIZE (1 << 30)

int tmk_draft_open(const char *path, struct tmk_error *err)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *name = g_strconcat(path, ".XXXXXX", NULL);
	int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	/* NFS, for one, has no O_TMPFILE. */
	if (fd < 0 && errno == EOPNOTSUPP) {
		fd = mkostemp(name, O_CLOEXEC);
		if (fd >= 0)
			unlink(name);
	}
	return fd < 0 ? tmk_fail_errno(err, "%s", path) : fd;
}

static int copy_to(int from, const char *name)
{
	int to = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	off_t offset = 0;
	ssize_t size;

	if (to < 0)
		return -1;
	do
		size = sendfile(to, from, &offset, COPY_SIZE);
	while (size > 0);
	return close(to) || size ? -1 : 0;
}

/* A link cannot replace a file, so the draft has another name for a moment. */
int tmk_draft_publish(int fd, const char *path, struct tmk_error *err)
{
	g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *name =
		g_strdup_printf("%s.%08x", path, g_random_int());
	sigset_t all, before;
	int ret = 0;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	if ((linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) &&
	     copy_to(fd, name)) ||
	    rename(name, path)) {
		ret = tmk_fail_errno(err, "%s", path);
		unlink(name);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return ret;
}
