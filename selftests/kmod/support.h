/* SPDX-License-Identifier: GPL-2.0-only */
/* A reader of the module that is written from uapi/ alone. */
#ifndef TMK_SELFTEST_SUPPORT_H
#define TMK_SELFTEST_SUPPORT_H

#include <errno.h>
#include <fcntl.h>
#include <netlink/genl/genl.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "uapi/tidemark.h"
#include "uapi/tidemark_netlink.h"

#define DEVICE "/dev/" TMK_DEVICE_NAME
#define HOOK_PARAMETER "/sys/module/tidemark/parameters/hook"
#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"
#define LARGE_RING (4 << 20)
#define PAGE ((size_t)getpagesize())
#define NO_MODULE "needs root, and the module loaded"

union record {
	struct tmk_record_header header;
	struct tmk_record_switch sw;
	struct tmk_record_lost lost;
	struct tmk_record_task task;
	struct tmk_record_wakeup wakeup;
	struct tmk_record_sleep sleep;
	struct tmk_record_irq irq;
};

/* What has been read from one ring, without the padding. */
struct stream {
	struct tmk_ring_control *control;
	union record *records;
	size_t count;
};

struct recording {
	int fd;
	size_t ring_size;
	struct stream cpus[CPU_SETSIZE];
};

#define for_each_record(record, stream)                                  \
	for ((record) = (stream)->records;                               \
	     (record) && (record) < (stream)->records + (stream)->count; \
	     (record)++)

/* The optional TMK_START_* of the recordings that follow. */
extern __u32 start_flags;

#define ACTIVITY (TMK_START_WAKEUPS | TMK_START_IRQS)

/* These return 0 or a negative errno. */
int start_ioctl(int fd, size_t ring_size);
int recording_start(struct recording *recording, size_t ring_size);
int recording_drain(struct recording *recording);
int recording_stop(struct recording *recording);
int write_file(const char *path, const char *text);
int pin_to(int cpu);
/* Makes twice @rounds switches, with a child that inherits our affinity. */
int ping_pong(int rounds);

/* Loads the file that the environment @variable names. */
int load_module(const char *variable, const char *parameters);
int unload_module(const char *name);

void recording_close(struct recording *recording);

/* The last record of @type about @tid on any CPU, or NULL. */
const struct tmk_record_task *find_task(const struct recording *recording,
					enum tmk_record_type type, pid_t tid);

/* The counter, as user space reads it. */
__u64 read_counter(void);

/* Runs @function in a child, and gives its result as an exit status, or -1. */
int in_child(int (*function)(void));
/* Starts a child that runs @function on @cpu, and exits with 1 if that fails. */
pid_t spawn_on(int cpu, int (*function)(void));

/* Runs @function after giving up a privilege, like in_child(). */
int without_capabilities(int (*function)(void));
int in_namespace(int clone_flag, int (*function)(void));

/* Netlink: these return 0 or a negative libnl error. */
int query(int cmd, int flags, int attribute, nl_recvmsg_msg_cb_t parse,
	  void *data);
/* Fills @values by attribute number; absent ones are zero. */
int query_info(__u64 values[TMK_A_INFO_MAX + 1]);
/* An enum tmk_hook. */
int hook_in_use(void);
/* Like query_info(), summed over the CPUs. A flag counts as one. */
int query_counts(__u64 values[TMK_A_CPU_MAX + 1]);

#endif /* TMK_SELFTEST_SUPPORT_H */
