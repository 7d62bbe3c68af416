/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WHY_SERVER_H
#define WHY_SERVER_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000L
#define INCIDENT_NS (200 * MS)

/* The exit status if this machine cannot have the incident, as in kselftest. */
#define CANNOT_PLANT 4

/* A function that a verdict names, so the compiler has to leave it whole. */
#define NAMED __attribute__((noipa))

#define must(call)                           \
	({                                   \
		long result = (long)(call);  \
		if (result == -1)            \
			err(1, "%s", #call); \
		result;                      \
	})

struct incident {
	const char *name;
	const char *cause;
	const char *function;
	/* The part of a call that is this incident's. */
	void (*serve)(bool is_slow);
	/* These two may be NULL. They run before the first call, and the slow one. */
	void (*set_up)(void);
	void (*arm)(void);
	/* The percentage of the call that it must take to be certain of the first row. */
	int least_share;
};

/* What the program knows of the slow call. A child process shares it. */
struct truth {
	pid_t tid;
	pid_t other_tid;
	int64_t began; /* if that may be before the call */
	int64_t planted_ns; /* how long the incident took, by the kernel's accounts */
};

extern struct truth *truth;
extern const char *cgroup_directory;
/* Each ends with an entry that has no name. */
extern const struct incident thread_incidents[], machine_incidents[];

/* The time that others have taken from this thread: other tasks, and the hypervisor. */
int64_t taken_ns(void);
/* Between two readings, it grows by the time for which the main thread slept. */
int64_t asleep_ns(void);
/* The number that follows the first @key in a file, or -1. */
int64_t read_number(const char *path, const char *key);
void start_thread(void *(*function)(void *), void *data, const char *name);

/* A quota takes effect when the CPU clock is read, so this must have no frame of its own. */
static inline __attribute__((always_inline)) int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(int steps)
{
	for (int i = 0; i < steps; i++)
		asm volatile("");
}

/* Uses @ns of CPU time, nearly all of it in the caller's own code. */
static inline __attribute__((always_inline)) void compute(int64_t ns)
{
	int64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end)
		spin(500000);
}

#endif /* WHY_SERVER_H */
