/* SPDX-License-Identifier: GPL-2.0-only */
/* Facts about the running machine that do not come from the module. */
#ifndef TMK_RECORD_SYSTEM_H
#define TMK_RECORD_SYSTEM_H

#include <time.h>

#include "capture/layout.h"
#include "util/types.h"

#define TMK_PMU_DIR "/sys/bus/event_source/devices"

/* The ELF machine of this program. */
u32 tmk_system_machine(void);

/* A small file without the space around it, or NULL. @name may be NULL. */
char *tmk_system_read(const char *directory, const char *name);
/* The number in such a file, or 0. */
u64 tmk_system_number(const char *directory, const char *name);
/* The paths that match. Free them with g_strfreev(). */
char **tmk_system_glob(const char *pattern);

/*
 * Opens @name in a file system of that @type, such as tracefs. If that is not
 * mounted at @usual, it gets a mount that ends with the descriptor.
 */
int tmk_system_open_in(const char *type, const char *usual, const char *name,
		       int flags);

/* The u32 of a list such as "0,4-7". Ranges end at TMK_LISTED_CPUS. @list may be NULL. */
#define TMK_LISTED_CPUS 8192
GArray *tmk_system_parse_list(const char *list);

/* The counter that markers are stamped with. */
u64 tmk_system_counter(void);

/* Its rate. Where the CPU does not tell, measuring that takes some milliseconds. */
u64 tmk_system_counter_hz(void);

/* A clock's time, and the counter at that moment. */
struct tmk_clock_pair {
	u64 ns;
	u64 stamp;
	u64 error; /* of @stamp, either way */
};

struct tmk_clock_pair tmk_system_clock_pair(clockid_t clock);

/* One more than the highest number among the "possible" or "present" CPUs. */
u32 tmk_system_cpu_limit(const char *kind);

/* The slowest that cpufreq now lets any core run, or 0 if that is not known. */
u32 tmk_system_min_core_khz(void);

/* False if the kernel offers no conversion from the counter to perf's clock. */
bool tmk_system_perf_clock(struct tmk_block_clock *clock);

/* Zero if this process may trace a whole CPU, or only itself; else a negative errno. */
int tmk_system_try_perf(bool only_itself);

/* The sample_type with which tasks never swap inherited events, or 0 before Linux 6.12. */
u64 tmk_system_unswapped_sample_type(void);

/* Keeps perf's hooks in the scheduler until the descriptor, or -1, is closed. */
int tmk_system_hold_perf_hooks(void);

/* The same for the code that counts context switches. */
int tmk_system_hold_switch_counter(void);

/* Whether the kernel can put build ids into its MMAP2 records. */
bool tmk_system_has_mmap_build_ids(void);

#endif /* TMK_RECORD_SYSTEM_H */
