// SPDX-License-Identifier: GPL-2.0-only
/*
 * server INCIDENT [CGROUP]: serves many quick calls and a slow one, and prints
 * as JSON what made that slow. If by its own accounts something else took too
 * much of the call, it says so and exits with DISTURBED.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "server.h"

#define QUICK_CALLS 100
/* The tests set their trigger between these two. */
#define MAX_QUICK_NS (40 * MS)
#define MIN_SLOW_NS (60 * MS)
#define DISTURBED 3

/* A probe's time lies between what the function and its caller measure. */
struct times {
	int64_t inner;
	int64_t outer;
	int64_t began;
};

struct truth *truth;
const char *cgroup_directory;
static int task_clock;

static const char *read_text(const char *path)
{
	static char text[4096];
	FILE *file = fopen(path, "r");

	if (!file)
		err(CANNOT_PLANT, "%s", path);
	text[fread(text, 1, sizeof(text) - 1, file)] = 0;
	fclose(file);
	return text;
}

int64_t read_number(const char *path, const char *key)
{
	const char *at = strstr(read_text(path), key);

	return at ? strtoll(at + strlen(key), NULL, 10) : -1;
}

static int64_t stolen_ns(void)
{
	char *at = strchr(read_text("/proc/stat"), ' ');
	int64_t ticks = 0;

	for (int column = 0; column < 8; column++)
		ticks = strtoll(at, &at, 10);
	return ticks * 1000 * MS / sysconf(_SC_CLK_TCK);
}

static int64_t runnable_ns(void)
{
	return read_number("/proc/thread-self/schedstat", " ");
}

int64_t taken_ns(void)
{
	return runnable_ns() + stolen_ns();
}

/* Unlike the thread's CPU clock, perf's task clock includes stolen time. */
static void open_task_clock(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_TASK_CLOCK };

	task_clock = must(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
}

int64_t asleep_ns(void)
{
	int64_t on_cpu;

	must(read(task_clock, &on_cpu, sizeof(on_cpu)));
	return read_clock(CLOCK_MONOTONIC) - on_cpu - runnable_ns();
}

void start_thread(void *(*function)(void *), void *data, const char *name)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, data))
		errx(1, "cannot start %s", name);
	pthread_setname_np(thread, name);
}

static NAMED void handle_request(const struct incident *incident, bool is_slow,
				 struct times *times)
{
	times->began = read_clock(CLOCK_MONOTONIC);
	spin(20000);
	incident->serve(is_slow);
	times->inner = read_clock(CLOCK_MONOTONIC) - times->began;
}

static struct times time_call(const struct incident *incident, bool is_slow)
{
	int64_t before = read_clock(CLOCK_MONOTONIC);
	struct times times;

	handle_request(incident, is_slow, &times);
	times.outer = read_clock(CLOCK_MONOTONIC) - before;
	return times;
}

/* Returns their mean. */
static int64_t serve_quick_calls(const struct incident *incident)
{
	int64_t sum = 0;

	for (int i = 0; i < QUICK_CALLS; i++) {
		int64_t ns = time_call(incident, false).outer;

		if (ns > MAX_QUICK_NS)
			errx(DISTURBED, "a quick call took %" PRId64 " ms",
			     ns / MS);
		sum += ns;
	}
	return sum / QUICK_CALLS;
}

static void check_share(const struct incident *incident, struct times slow)
{
	int64_t ns = truth->planted_ns;

	if (truth->began && truth->began < slow.began)
		ns -= slow.began - truth->began;
	if (slow.inner < MIN_SLOW_NS ||
	    100 * ns < incident->least_share * slow.outer)
		errx(DISTURBED,
		     "the incident took %" PRId64 " ms of a call of %" PRId64,
		     ns / MS, slow.outer / MS);
	truth->planted_ns = ns;
}

static void print_truth(const struct incident *incident, struct times slow,
			int64_t usual)
{
	printf("{\"cause\": \"%s\", \"function\": \"%s\", ", incident->cause,
	       incident->function);
	printf("\"tid\": %d, \"other_tid\": %d, ", truth->tid,
	       truth->other_tid);
	printf("\"inner_ns\": %" PRId64 ", \"outer_ns\": %" PRId64 ", ",
	       slow.inner, slow.outer);
	printf("\"planted_ns\": %" PRId64 ", \"usual_ns\": %" PRId64 "}\n",
	       truth->planted_ns, usual);
}

static const struct incident *find_in(const struct incident *list,
				      const char *name)
{
	while (list->name && strcmp(list->name, name) != 0)
		list++;
	return list->name ? list : NULL;
}

static const struct incident *find_incident(const char *name)
{
	const struct incident *incident =
		find_in(thread_incidents, name) ?:
			find_in(machine_incidents, name);

	if (!incident)
		errx(2, "no incident is called %s", name);
	return incident;
}

/* Otherwise a build beside the test would be the true cause. */
static void outweigh_others(void)
{
	int fd;

	if (setpriority(PRIO_PROCESS, 0, -20))
		err(CANNOT_PLANT, "setpriority");
	/* With autogroups, it is sessions that share the CPU. */
	fd = setsid() < 0 ? -1 : open("/proc/self/autogroup", O_WRONLY);
	if (fd >= 0)
		must(write(fd, "-20", 3));
}

int main(int argc, char **argv)
{
	const struct incident *incident;
	struct times slow;
	int64_t usual;

	if (argc < 2)
		errx(2, "usage: server INCIDENT [CGROUP]");
	incident = find_incident(argv[1]);
	cgroup_directory = argv[2];
	truth = mmap(NULL, sizeof(*truth), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	must(truth);
	truth->tid = gettid();
	outweigh_others();
	open_task_clock();

	if (incident->set_up)
		incident->set_up();
	usual = serve_quick_calls(incident);
	if (incident->arm)
		incident->arm();
	slow = time_call(incident, true);
	check_share(incident, slow);
	print_truth(incident, slow, usual);
	return 0;
}
