// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/system.h"

#define CPU_DIR "/sys/devices/system/cpu"
#define CPUFREQ_GLOB CPU_DIR "/cpufreq/policy*"

#define PAIR_TRIES 3
#define CALIBRATION_US 20000

u32 tmk_system_machine(void)
{
#if defined(__aarch64__)
	return EM_AARCH64;
#elif defined(__x86_64__)
	return EM_X86_64;
#else
	return EM_NONE;
#endif
}

char *tmk_system_read(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) :
							      NULL;
}

u64 tmk_system_number(const char *directory, const char *name)
{
	g_autofree char *text = tmk_system_read(directory, name);

	return text ? g_ascii_strtoull(text, NULL, 0) : 0;
}

char **tmk_system_glob(const char *pattern)
{
	char **paths;
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return g_new0(char *, 1);
	paths = g_strdupv(found.gl_pathv);
	globfree(&found);
	return paths;
}

int tmk_system_open_in(const char *type, const char *usual, const char *name,
		       int flags)
{
	g_autofree char *path = g_build_filename(usual, name, NULL);
	int fd = open(path, flags | O_CLOEXEC), context, root = -1;

	if (fd >= 0 || errno != ENOENT)
		return fd;
	context = fsopen(type, FSOPEN_CLOEXEC);
	if (context < 0)
		return -1;
	if (!fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = fsmount(context, FSMOUNT_CLOEXEC, 0);
	close(context);
	if (root < 0)
		return -1;
	fd = openat(root, name, flags | O_CLOEXEC);
	close(root);
	return fd;
}

GArray *tmk_system_parse_list(const char *list)
{
	g_auto(GStrv) words = g_strsplit(list ?: "", ",", 0);
	GArray *numbers = tmk_array_new(u32);

	for (char **word = words; *word; word++) {
		char *end;
		u32 number = strtoul(*word, &end, 10);
		u32 last = *end == '-' ? strtoul(end + 1, NULL, 10) : 0;

		do
			g_array_append_val(numbers, number);
		while (number++ < MIN(last, TMK_LISTED_CPUS - 1));
	}
	return numbers;
}

/* The performance governor asks for the top speed. Firmware may still give less. */
static u32 min_khz_of(const char *policy)
{
	g_autofree char *governor = tmk_system_read(policy, "scaling_governor");
	u64 khz = tmk_system_number(policy, "scaling_min_freq");

	if (!g_strcmp0(governor, "performance"))
		khz = MAX(khz,
			  tmk_system_number(policy, "scaling_max_freq") / 2);
	return khz;
}

u32 tmk_system_min_core_khz(void)
{
	g_auto(GStrv) policies = tmk_system_glob(CPUFREQ_GLOB);
	u32 lowest = 0;

	/* The files of a policy whose CPUs are offline cannot be read. */
	for (char **policy = policies; *policy; policy++) {
		u32 khz = min_khz_of(*policy);

		lowest = MIN(lowest ?: khz, khz ?: lowest);
	}
	return lowest;
}

u64 tmk_system_counter(void)
{
	u64 stamp = 0;

#if defined(__x86_64__)
	__builtin_ia32_lfence();
	stamp = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	asm volatile("isb; mrs %0, cntvct_el0" : "=r"(stamp) : : "memory");
#endif
	return stamp;
}

/* An interrupt between the reads makes a pair useless, so the best of a few is kept. */
struct tmk_clock_pair tmk_system_clock_pair(clockid_t clock)
{
	struct tmk_clock_pair best = { .error = UINT64_MAX };

	for (int i = 0; i < PAIR_TRIES; i++) {
		u64 before = tmk_system_counter(), error;
		struct timespec time;

		clock_gettime(clock, &time);
		error = (tmk_system_counter() - before) / 2 + 1;
		if (error < best.error)
			best = (struct tmk_clock_pair){
				time.tv_sec * NSEC_PER_SEC + time.tv_nsec,
				before + error, error
			};
	}
	return best;
}

u64 tmk_system_counter_hz(void)
{
#ifdef __aarch64__
	u64 hz;

	asm("mrs %0, cntfrq_el0" : "=r"(hz));
	return hz;
#else
	struct tmk_clock_pair from, to;

	from = tmk_system_clock_pair(CLOCK_MONOTONIC_RAW);
	g_usleep(CALIBRATION_US);
	to = tmk_system_clock_pair(CLOCK_MONOTONIC_RAW);
	return (__uint128_t)(to.stamp - from.stamp) * NSEC_PER_SEC /
	       MAX(to.ns - from.ns, 1);
#endif
}

u32 tmk_system_cpu_limit(const char *kind)
{
	g_autofree char *list = tmk_system_read(CPU_DIR, kind);
	g_autoptr(GArray) cpus = tmk_system_parse_list(list);

	return cpus->len ? g_array_index(cpus, u32, cpus->len - 1) + 1 :
			   (u32)sysconf(_SC_NPROCESSORS_CONF);
}

/* The event is disabled, so the kernel no longer writes to its page. */
static bool read_clock(const struct perf_event_mmap_page *page,
		       struct tmk_block_clock *clock)
{
	*clock = (struct tmk_block_clock){
		.shift = page->time_shift,
		.mult = page->time_mult,
		.zero = page->time_zero,
	};
	if (page->cap_user_time_short) {
		clock->cycles = page->time_cycles;
		clock->mask = page->time_mask;
	}
	return page->cap_user_time_zero;
}

static int open_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.type = PERF_TYPE_SOFTWARE;
	attr.size = sizeof(attr);
	attr.disabled = 1;
	attr.exclude_kernel = 1;
	return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

static int open_software_event(u64 config, pid_t pid, int cpu)
{
	return open_event((struct perf_event_attr){ .config = config }, pid,
			  cpu);
}

bool tmk_system_has_mmap_build_ids(void)
{
	int fd = open_event(
		(struct perf_event_attr){ .config = PERF_COUNT_SW_DUMMY,
					  .build_id = 1 },
		-1, sched_getcpu());

	return fd < 0 ? errno != EINVAL : !close(fd);
}

u64 tmk_system_unswapped_sample_type(void)
{
	struct perf_event_attr attr = {
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
		.inherit = 1,
	};
	int fd = open_event(attr, 0, -1);

	return fd >= 0 && !close(fd) ? attr.sample_type : 0;
}

int tmk_system_hold_perf_hooks(void)
{
	return open_software_event(PERF_COUNT_SW_DUMMY, 0, -1);
}

int tmk_system_hold_switch_counter(void)
{
	return open_software_event(PERF_COUNT_SW_CONTEXT_SWITCHES, -1,
				   sched_getcpu());
}

int tmk_system_try_perf(bool only_itself)
{
	int fd = open_software_event(PERF_COUNT_SW_DUMMY, only_itself ? 0 : -1,
				     sched_getcpu());

	if (fd < 0)
		return -errno;
	close(fd);
	return 0;
}

bool tmk_system_perf_clock(struct tmk_block_clock *clock)
{
	/* An event of a task would patch the scheduler for the next second. */
	int fd = open_software_event(PERF_COUNT_SW_DUMMY, -1, sched_getcpu());
	size_t size = sysconf(_SC_PAGESIZE);
	void *page;
	bool known;

	if (fd < 0)
		return false;
	page = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	if (page == MAP_FAILED)
		return false;
	known = read_clock(page, clock);
	munmap(page, size);
	return known;
}
