// SPDX-License-Identifier: GPL-2.0-only
/* Incidents whose cause is a thread of the program: the caller, or one that it waits for. */
#include <netinet/in.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "server.h"

#define LOCKS 3

static pthread_mutex_t locks[LOCKS] = { PTHREAD_MUTEX_INITIALIZER,
					PTHREAD_MUTEX_INITIALIZER,
					PTHREAD_MUTEX_INITIALIZER };
static sem_t is_held;
static void (*holders_work)(bool is_slow);
static int to_peer, from_peer;

static void take_blame(void)
{
	truth->tid = gettid();
	truth->began = read_clock(CLOCK_MONOTONIC);
}

static NAMED void rebuild_index(bool is_slow)
{
	if (!is_slow)
		return;
	take_blame();
	compute(INCIDENT_NS);
	truth->planted_ns = INCIDENT_NS;
}

static NAMED void back_off(bool is_slow)
{
	if (!is_slow)
		return;
	take_blame();
	must(nanosleep(&(struct timespec){ 0, INCIDENT_NS }, NULL));
	truth->planted_ns = INCIDENT_NS;
}

static NAMED void look_up(bool is_slow)
{
	pthread_mutex_lock(&locks[0]);
	pthread_mutex_unlock(&locks[0]);
}

/* Holds its lock while it waits for the next one, or at the end of the chain while it works. */
static void *hold(void *data)
{
	pthread_mutex_t *lock = data;

	pthread_mutex_lock(lock);
	sem_post(&is_held);
	if (lock == &locks[LOCKS - 1]) {
		holders_work(true);
	} else {
		pthread_mutex_lock(lock + 1);
		pthread_mutex_unlock(lock + 1);
	}
	pthread_mutex_unlock(lock);
	return NULL;
}

/* The whole chain is in place before the call begins. */
static void make_chain(void (*work)(bool is_slow))
{
	static const char *const names[LOCKS] = { "front", "relay", "holder" };

	holders_work = work;
	sem_init(&is_held, 0, 0);
	for (int i = LOCKS - 1; i >= 0; i--) {
		start_thread(hold, &locks[i], names[i]);
		sem_wait(&is_held);
	}
}

static void chain_to_computation(void)
{
	make_chain(rebuild_index);
}

static void chain_to_sleep(void)
{
	make_chain(back_off);
}

static NAMED void ask_peer(bool is_slow)
{
	must(write(to_peer, &is_slow, 1));
	must(read(from_peer, &is_slow, 1));
}

static void answer(int in, int out)
{
	bool is_slow = false;

	while (!is_slow && read(in, &is_slow, 1) == 1) {
		rebuild_index(is_slow);
		must(write(out, &is_slow, 1));
	}
}

static void *answer_on_pipes(void *data)
{
	const int *ends = data;

	answer(ends[0], ends[1]);
	return NULL;
}

static void start_pipe_peer(void)
{
	static int ends[2];
	int requests[2], replies[2];

	must(pipe(requests));
	must(pipe(replies));
	ends[0] = requests[0];
	ends[1] = replies[1];
	to_peer = requests[1];
	from_peer = replies[0];
	start_thread(answer_on_pipes, ends, "peer");
}

/* This peer is another process. */
static void start_tcp_peer(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = must(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof(address);

	must(bind(listener, (void *)&address, size));
	must(listen(listener, 1));
	must(getsockname(listener, (void *)&address, &size));
	if (!must(fork())) {
		int fd = must(accept(listener, NULL, NULL));

		prctl(PR_SET_NAME, "peer");
		answer(fd, fd);
		_exit(0);
	}
	to_peer = must(socket(AF_INET, SOCK_STREAM, 0));
	from_peer = to_peer;
	must(connect(to_peer, (void *)&address, size));
}

const struct incident thread_incidents[] = {
	{ "computation", "running", "rebuild_index", rebuild_index, NULL, NULL,
	  60 },
	{ "sleep", "timer", "back_off", back_off, NULL, NULL, 60 },
	{ "locks-computation", "running", "rebuild_index", look_up, NULL,
	  chain_to_computation, 60 },
	{ "locks-sleep", "timer", "back_off", look_up, NULL, chain_to_sleep,
	  60 },
	{ "pipe", "running", "rebuild_index", ask_peer, start_pipe_peer, NULL,
	  60 },
	{ "tcp", "running", "rebuild_index", ask_peer, start_tcp_peer, NULL,
	  60 },
	{}
};
