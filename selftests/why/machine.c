// SPDX-License-Identifier: GPL-2.0-only
/* Incidents whose cause is the scheduler, the disk, memory or interrupts. */
#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <sys/vfs.h>

#include "server.h"

#define MIB (1L << 20)
#define FILE_SIZE (96 * MIB)
#define BACKUP_SIZE (8 * MIB)
#define ARENA_SIZE (256 * MIB)
/* Three times what the test's quota allows in a period. */
#define THROTTLED_WORK_NS (30 * MS)
/* The timer's handler has to tell this number squared of watchers. */
#define WATCHERS 128
#define TIMER_PAUSE_NS 50000

static sem_t hog_is_ready, hog_may_run;
static atomic_bool hog_is_done;
static int file, timer;
static char *memory;

/* Threads that start later stay there too. */
static void stay_on_this_cpu(void)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(sched_getcpu(), &set);
	must(sched_setaffinity(0, sizeof(set), &set));
}

static NAMED void *compress_logs(void *unused)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(CANNOT_PLANT, "cannot run in real time");
	truth->other_tid = gettid();
	sem_post(&hog_is_ready);
	sem_wait(&hog_may_run);
	/* The caller is to be back in its own code when it loses the CPU. */
	usleep(5000);
	compute(INCIDENT_NS);
	truth->planted_ns = INCIDENT_NS;
	hog_is_done = true;
	return NULL;
}

static void start_hog(void)
{
	stay_on_this_cpu();
	sem_init(&hog_is_ready, 0, 0);
	sem_init(&hog_may_run, 0, 0);
	start_thread(compress_logs, NULL, "hog");
	sem_wait(&hog_is_ready);
}

static NAMED void parse_request(bool is_slow)
{
	if (!is_slow)
		return;
	sem_post(&hog_may_run);
	while (!hog_is_done)
		spin(1000);
}

static const char *cgroup_file(const char *name)
{
	static char path[4096];

	snprintf(path, sizeof(path), "%s/%s", cgroup_directory, name);
	return path;
}

/* Versions 1 and 2 of cgroups have different names and units for it. */
static int64_t throttled_ns(void)
{
	int64_t ns = read_number(cgroup_file("cpu.stat"), "throttled_time");

	if (ns >= 0)
		return ns;
	return 1000 * read_number(cgroup_file("cpu.stat"), "throttled_usec");
}

static void join_cgroup(void)
{
	stay_on_this_cpu();
	must(write(must(open(cgroup_file("cgroup.procs"), O_WRONLY)), "0", 1));
}

static NAMED void resize_image(bool is_slow)
{
	int64_t before;

	if (!is_slow)
		return;
	before = throttled_ns();
	compute(THROTTLED_WORK_NS);
	truth->planted_ns = throttled_ns() - before;
}

static void write_file(void)
{
	static char block[MIB];
	struct statfs system;

	file = must(open(".", O_TMPFILE | O_RDWR, 0600));
	must(fstatfs(file, &system));
	if (system.f_type == TMPFS_MAGIC)
		errx(CANNOT_PLANT, "the temporary directory is not on a disk");
	memset(block, 1, sizeof(block));
	for (long size = 0; size < FILE_SIZE; size += MIB)
		must(write(file, block, sizeof(block)));
}

static NAMED void commit_log(bool is_slow)
{
	int64_t before;

	if (!is_slow)
		return;
	before = asleep_ns();
	must(fsync(file));
	truth->planted_ns = asleep_ns() - before;
}

/* A virtual disk that is idle can answer before the reader has gone to sleep. */
static void *keep_disk_busy(void *unused)
{
	void *buffer = aligned_alloc(MIB, BACKUP_SIZE);
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	fd = open(path, O_RDONLY | O_DIRECT);
	while (fd >= 0 && pread(fd, buffer, BACKUP_SIZE, 0) > 0)
		;
	return NULL;
}

static void map_cold_file(void)
{
	write_file();
	must(fsync(file));
	posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
	memory = mmap(NULL, FILE_SIZE, PROT_READ, MAP_SHARED, file, 0);
	must(memory);
	must(madvise(memory, FILE_SIZE, MADV_RANDOM));
	start_thread(keep_disk_busy, NULL, "backup");
}

static long major_faults(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_majflt;
}

static NAMED void scan_table(bool is_slow)
{
	int64_t end = read_clock(CLOCK_MONOTONIC) + INCIDENT_NS, before;
	long faults;

	if (!is_slow)
		return;
	faults = major_faults();
	before = asleep_ns();
	for (long at = 0; at < FILE_SIZE && read_clock(CLOCK_MONOTONIC) < end;
	     at += getpagesize())
		asm volatile("" : : "r"(memory[at]));
	if (major_faults() > faults)
		truth->planted_ns = asleep_ns() - before;
}

static void map_arena(void)
{
	memory = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(memory);
	madvise(memory, ARENA_SIZE, MADV_NOHUGEPAGE);
}

static NAMED void fill_cache(bool is_slow)
{
	int64_t before = read_clock(CLOCK_THREAD_CPUTIME_ID);
	long page = getpagesize();

	for (long at = 0; is_slow && at < ARENA_SIZE; at += page)
		memory[at] = 1;
	truth->planted_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - before;
}

/* A timer with many watchers has a slow handler, which runs on the CPU that set it. */
static void watch_timer(void)
{
	int copies[WATCHERS];

	stay_on_this_cpu();
	timer = must(timerfd_create(CLOCK_MONOTONIC, 0));
	for (int i = 0; i < WATCHERS; i++)
		copies[i] = must(dup(timer));
	for (int i = 0; i < WATCHERS; i++) {
		int poller = must(epoll_create1(0));

		for (int j = 0; j < WATCHERS; j++)
			must(epoll_ctl(
				poller, EPOLL_CTL_ADD, copies[j],
				&(struct epoll_event){ .events = EPOLLIN }));
	}
}

/* The time that the timer's handler takes shows as a jump of the clock. */
static NAMED void sum_column(bool is_slow)
{
	const struct itimerspec soon = { .it_value.tv_nsec = TIMER_PAUSE_NS };
	int64_t now, end, taken;

	if (!is_slow)
		return;
	taken = taken_ns();
	now = read_clock(CLOCK_MONOTONIC);
	for (end = now + INCIDENT_NS; now < end;) {
		int64_t before, due;

		must(timerfd_settime(timer, 0, &soon, NULL));
		now = read_clock(CLOCK_MONOTONIC);
		due = now + TIMER_PAUSE_NS * 3 / 2;
		do {
			before = now;
			spin(10000);
			now = read_clock(CLOCK_MONOTONIC);
			if (now - before > TIMER_PAUSE_NS)
				truth->planted_ns += now - before;
		} while (now < due);
	}
	truth->planted_ns -= taken_ns() - taken;
}

const struct incident machine_incidents[] = {
	{ "hog", "cpu-wait", "parse_request", parse_request, start_hog, NULL,
	  60 },
	{ "quota", "throttled", "resize_image", resize_image, NULL, join_cgroup,
	  60 },
	{ "fsync", "disk", "commit_log", commit_log, NULL, write_file, 60 },
	{ "major-faults", "disk", "scan_table", scan_table, map_cold_file, NULL,
	  60 },
	{ "minor-faults", "running", "fill_cache", fill_cache, map_arena, NULL,
	  90 },
	{ "interrupts", "interrupt", "sum_column", sum_column, watch_timer,
	  NULL, 60 },
	{}
};
