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

#define CPUFREQ_GLOB "/sys/devices/system/cpu/cpufreq/policy*/cpuinfo_min_freq"
#define TRACEFS_DIR "/sys/kernel/tracing"
#define FTRACE_LIST "enabled_functions"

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

static u32 read_number(const char *path)
{
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return 0;
	return g_ascii_strtoull(text, NULL, 10);
}

u32 tmk_system_min_core_khz(void)
{
	u32 lowest = UINT32_MAX;
	glob_t found;

	if (glob(CPUFREQ_GLOB, 0, NULL, &found))
		return 0;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		u32 khz = read_number(found.gl_pathv[i]);

		lowest = MIN(lowest, khz);
	}
	globfree(&found);
	return lowest;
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

static int open_dummy_event(pid_t pid, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
	};

	return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

int tmk_system_hold_perf_hooks(void)
{
	return open_dummy_event(0, -1);
}

int tmk_system_try_perf(void)
{
	int fd = open_dummy_event(-1, sched_getcpu());

	if (fd < 0)
		return -errno;
	close(fd);
	return 0;
}

bool tmk_system_perf_clock(struct tmk_block_clock *clock)
{
	/* An event of a task would patch the scheduler for the next second. */
	int fd = open_dummy_event(-1, sched_getcpu());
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

int tmk_system_open_tracefs(void)
{
	int context, root = -1;

	if (!access(TRACEFS_DIR "/" FTRACE_LIST, F_OK))
		return open(TRACEFS_DIR, O_PATH | O_CLOEXEC);

	/* A mount that is attached nowhere ends with its descriptor. */
	context = fsopen("tracefs", FSOPEN_CLOEXEC);
	if (context < 0)
		return -1;
	if (!fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = fsmount(context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return root;
}

bool tmk_system_ftrace_alone(int tracefs)
{
	int fd = openat(tracefs, FTRACE_LIST, O_RDONLY | O_CLOEXEC);
	const char *newline;
	char text[1024];
	ssize_t size;

	if (fd < 0)
		return false;
	size = read(fd, text, sizeof(text) - 1);
	close(fd);
	if (size <= 0)
		return false;
	text[size] = '\0';

	/* A line for each function: its name, then "(users)". */
	newline = strchr(text, '\n');
	return newline && !newline[1] &&
	       g_str_has_prefix(text, "finish_task_switch") &&
	       strstr(text, " (1)");
}
