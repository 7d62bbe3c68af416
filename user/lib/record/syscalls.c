// SPDX-License-Identifier: GPL-2.0-only
#include "record/syscalls.h"

#include <sys/syscall.h>

/* The Makefile writes an entry for each SYS_* of the C library. */
static const char *const names[] = {
#include <syscall_list.h>
};

const char *tmk_syscall_name(u32 number)
{
	return number < ARRAY_SIZE(names) ? names[number] : NULL;
}

/* Calls that can wait on either of two descriptors, such as splice, are not listed. */
enum tmk_first_argument tmk_syscall_takes(const char *name)
{
	static const char *const of_descriptors[] = {
		"read",		"write",      "readv",
		"writev",	"pread64",    "pwrite64",
		"preadv",	"pwritev",    "preadv2",
		"pwritev2",	"recvfrom",   "sendto",
		"recvmsg",	"sendmsg",    "recvmmsg",
		"sendmmsg",	"accept",     "accept4",
		"connect",	"epoll_wait", "epoll_pwait",
		"epoll_pwait2", "fsync",      "fdatasync",
		"syncfs",	"fallocate",  "sync_file_range",
		"ftruncate",	"flock",      "fcntl",
		"ioctl",	"getdents64", "io_uring_enter",
		"readahead",	"vmsplice",   NULL
	};

	if (!strcmp(name, "futex") || !strcmp(name, "futex_wait"))
		return TMK_TAKES_FUTEX;
	return g_strv_contains(of_descriptors, name) ? TMK_TAKES_DESCRIPTOR :
						       TMK_TAKES_OTHER;
}
