// SPDX-License-Identifier: GPL-2.0-only
/*
 * Waits in the way that its argument names, in a function of that name, with a secret
 * on its stack. It prints its tid.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 10
#define ROUND_US 10000
#define DESCRIPTOR 42

static int word;

static void in_sleep(void)
{
	for (int i = 0; i < ROUNDS; i++)
		usleep(ROUND_US);
}

static void in_short_sleeps(void)
{
	for (int i = 0; i < 400; i++)
		usleep(100);
}

static void in_futex(void)
{
	struct timespec limit = { .tv_nsec = ROUND_US * 1000L };

	fprintf(stderr, "%p\n", (void *)&word);
	for (int i = 0; i < ROUNDS; i++)
		syscall(SYS_futex, &word, FUTEX_WAIT, 0, &limit);
}

static void in_epoll(void)
{
	struct epoll_event event;

	dup2(epoll_create1(0), DESCRIPTOR);
	for (int i = 0; i < ROUNDS; i++)
		epoll_wait(DESCRIPTOR, &event, 1, ROUND_US / 1000);
}

static void read_from_child(int ours, int theirs)
{
	char byte = 0;

	if (!fork()) {
		for (int i = 0; i < ROUNDS; i++)
			if (usleep(ROUND_US) || write(theirs, &byte, 1) != 1)
				_exit(1);
		_exit(0);
	}
	close(theirs);
	dup2(ours, DESCRIPTOR);
	while (read(DESCRIPTOR, &byte, 1) == 1)
		;
	wait(NULL);
}

static void in_pipe(void)
{
	int ends[2];

	if (pipe(ends))
		err(1, "pipe");
	read_from_child(ends[0], ends[1]);
}

static void in_socket(void)
{
	struct sockaddr_in place = { .sin_family = AF_INET,
				     .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int server = socket(AF_INET, SOCK_STREAM, 0);
	int client = socket(AF_INET, SOCK_STREAM, 0);
	struct sockaddr *address = (struct sockaddr *)&place;
	socklen_t size = sizeof(place);

	if (server < 0 || client < 0 || bind(server, address, size) ||
	    listen(server, 1) || getsockname(server, address, &size) ||
	    connect(client, address, size))
		err(1, "loopback");
	read_from_child(accept(server, NULL, NULL), client);
}

static void in_fsync(void)
{
	static char block[1 << 20];

	dup2(open("written", O_WRONLY | O_CREAT, 0600), DESCRIPTOR);
	for (int i = 0; i < 2 * ROUNDS; i++)
		if (pwrite(DESCRIPTOR, block, sizeof(block), 0) < 0 ||
		    fsync(DESCRIPTOR))
			err(1, "written");
}

static void in_spin(void)
{
	clock_t end = clock() + CLOCKS_PER_SEC / 10;

	while (clock() < end)
		for (int i = 0; i < 100000; i++)
			asm volatile("");
}

/* Each wake-up finds the quota spent, if another thread of the group spins. */
static void in_naps(void)
{
	for (int i = 0; i < ROUNDS; i++)
		usleep(2 * ROUND_US);
}

static const struct {
	const char *name;
	void (*run)(void);
} ways[] = {
	{ "sleep", in_sleep }, { "short_sleeps", in_short_sleeps },
	{ "futex", in_futex }, { "epoll", in_epoll },
	{ "pipe", in_pipe },   { "socket", in_socket },
	{ "fsync", in_fsync }, { "spin", in_spin },
	{ "naps", in_naps },
};

int main(int argc, char **argv)
{
	char secret[64];

	/* It is made here, since the capture has a copy of the program. */
	for (size_t i = 0; i < sizeof(secret); i++)
		secret[i] = (char)('a' + i % 8 * 3);
	asm volatile("" : : "r"(secret) : "memory");
	printf("%d\n", getpid());
	fflush(stdout);
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
		if (argc == 2 && !strcmp(argv[1], ways[i].name))
			ways[i].run();
	return !secret[0];
}
