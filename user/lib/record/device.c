// SPDX-License-Identifier: GPL-2.0-only
/* Markers from the module: a recording on /dev/tidemark. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/netlink.h"
#include "record/tracers.h"

#define DEVICE_PATH "/dev/" TMK_DEVICE_NAME

struct tmk_device {
	struct tmk_rings base;
	u32 cpus;
	size_t page_size;
	size_t ring_size;
	int vouched; /* the module's count of changes at the last vouching */
	struct tmk_ring_control *rings[]; /* NULL until the CPU has one */
};

static int open_and_start(struct tmk_device *device, struct tmk_error *err)
{
	struct tmk_start request = {
		.size = sizeof(request),
		.flags = device->base.flags,
		.ring_size = device->ring_size,
	};

	device->base.fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (device->base.fd < 0 && (errno == EACCES || errno == EPERM))
		return tmk_module_fail_permission(err);
	if (device->base.fd < 0)
		return tmk_fail_errno(err, "cannot open " DEVICE_PATH);
	if (!ioctl(device->base.fd, TMK_IOC_START, &request))
		return 0;
	/* Without the watch, the decoder only draws fewer conclusions. */
	request.flags &= ~TMK_START_WATCH;
	device->base.flags = request.flags;
	if (errno == EOPNOTSUPP &&
	    !ioctl(device->base.fd, TMK_IOC_START, &request))
		return 0;

	switch (errno) {
	case EBUSY:
		return tmk_fail(
			err, EBUSY,
			"another recording is running: wait for it, or stop the process that has " DEVICE_PATH
			" open");
	case ENOMEM:
		return tmk_fail(
			err, ENOMEM,
			"the kernel has no memory for the rings: choose a smaller --ring-size");
	case EOPNOTSUPP:
		return tmk_fail(
			err, EOPNOTSUPP,
			"the module cannot attach to the scheduler: see dmesg, and check that /sys/module/tidemark/parameters/hook is 'auto'");
	default:
		return tmk_fail_errno(err, "cannot start the recording");
	}
}

static void device_destroy(struct tmk_rings *rings)
{
	struct tmk_device *device = (struct tmk_device *)rings;

	for (u32 cpu = 0; cpu < device->cpus; cpu++)
		if (device->rings[cpu])
			munmap(device->rings[cpu],
			       device->page_size + device->ring_size);
	if (rings->fd >= 0)
		close(rings->fd);
	g_free(device);
}

/*
 * After the watch has seen another tracer change, the module flags each marker until
 * the recorder has checked the tracers and vouched for them. So a tracer on the path
 * of a switch need not be reported here.
 */
static bool is_ftrace_alone(struct tmk_device *device)
{
	unsigned int own = device->base.info.hook == TMK_HOOK_FTRACE;
	enum tmk_tracers tracers;
	int changes;

	if (!(device->base.flags & TMK_START_WATCH))
		return tmk_tracers_find(own, false, NULL) ==
		       TMK_TRACERS_ELSEWHERE;
	changes = ioctl(device->base.fd, TMK_IOC_CHANGES, 0UL);
	if (changes < 0 || changes == device->vouched)
		return true;
	tracers = tmk_tracers_find(own, true, NULL);
	if (tracers != TMK_TRACERS_ON_PATH &&
	    !ioctl(device->base.fd, TMK_IOC_VOUCH, (unsigned long)changes))
		device->vouched = changes;
	return tracers != TMK_TRACERS_MAYBE_BEFORE;
}

static void device_update_info(struct tmk_rings *rings,
			       struct tmk_block_info *info)
{
	if (!is_ftrace_alone((struct tmk_device *)rings))
		info->flags &= ~TMK_INFO_FTRACE_ALONE;
}

static int device_get_tasks(struct tmk_rings *rings, GArray *tasks,
			    struct tmk_error *err)
{
	return tmk_module_get_tasks(tasks, err);
}

static int device_get_counts(struct tmk_rings *rings, GArray *counts,
			     struct tmk_error *err)
{
	return tmk_module_get_cpus(counts, err);
}

/* A CPU gets its ring when it first comes online, which may be never. */
static int map_ring(struct tmk_device *device, u32 cpu, struct tmk_error *err)
{
	size_t size = device->page_size + device->ring_size;
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			  device->base.fd, (off_t)(cpu * size));

	if (ring != MAP_FAILED)
		device->rings[cpu] = ring;
	else if (errno != ENXIO)
		return tmk_fail_errno(err, "cannot map the ring of CPU %u",
				      cpu);
	return 0;
}

static int drain_ring(struct tmk_device *device, u32 cpu, tmk_records_fn take,
		      void *to, struct tmk_error *err)
{
	struct tmk_ring_control *control = device->rings[cpu];
	const u8 *data = (u8 *)control + device->page_size;
	/* Barrier C of uapi/tidemark.h: the records below the head are whole. */
	u64 head = __atomic_load_n(&control->head, __ATOMIC_ACQUIRE);
	u64 tail = control->tail;

	while (tail != head) {
		u64 offset = tail & (device->ring_size - 1);
		u64 size = MIN(head - tail, device->ring_size - offset);
		int ret = take(to, cpu, data + offset, size, err);

		if (ret)
			return ret;
		tail += size;
		/* Barrier D of uapi/tidemark.h: the module may now reuse those bytes. */
		__atomic_store_n(&control->tail, tail, __ATOMIC_RELEASE);
	}
	return 0;
}

static int device_drain(struct tmk_rings *rings, tmk_records_fn take, void *to,
			struct tmk_error *err)
{
	struct tmk_device *device = (struct tmk_device *)rings;
	int ret = 0;

	for (u32 cpu = 0; cpu < device->cpus && !ret; cpu++) {
		if (!device->rings[cpu])
			ret = map_ring(device, cpu, err);
		if (device->rings[cpu])
			ret = drain_ring(device, cpu, take, to, err);
	}
	return ret;
}

static int device_stop(struct tmk_rings *rings, struct tmk_error *err)
{
	if (ioctl(rings->fd, TMK_IOC_STOP, 0UL))
		return tmk_fail_errno(err, "cannot stop the recording");
	return 0;
}

static const struct tmk_rings_ops device_ops = {
	.update_info = device_update_info,
	.get_tasks = device_get_tasks,
	.get_counts = device_get_counts,
	.drain = device_drain,
	.stop = device_stop,
	.destroy = device_destroy,
};

/* The module knows its hook only once it has attached that. */
static int describe(struct tmk_rings *rings, struct tmk_error *err)
{
	struct tmk_module_info module;
	int ret = tmk_module_get_info(&module, err);

	rings->info = (struct tmk_block_info){
		.hook = module.hook,
		.counter_hz = module.counter_hz,
		.counter_step = module.counter_step,
		.probe_address = module.probe_address,
		.hook_address = module.hook_address,
		.hook_caller = module.hook_caller,
		.current_address = module.current_address,
	};
	if (module.hook == TMK_HOOK_FTRACE)
		rings->info.flags |= TMK_INFO_FTRACE_ALONE;
	if (rings->flags & TMK_START_WATCH)
		rings->info.flags |= TMK_INFO_WATCHED;
	return ret;
}

int tmk_device_start(u64 ring_size, u32 flags, struct tmk_rings **rings,
		     struct tmk_error *err)
{
	struct tmk_module_info module;
	struct tmk_device *device;
	int ret = tmk_module_get_info(&module, err);

	if (ret)
		return ret;
	device = g_malloc0(sizeof(*device) + module.cpus * sizeof(void *));
	device->base.ops = &device_ops;
	device->base.flags = flags | TMK_START_WATCH | TMK_START_GROUP_MOVES;
	device->cpus = module.cpus;
	device->vouched = -1;
	device->page_size = sysconf(_SC_PAGESIZE);
	device->ring_size = ring_size;
	ret = open_and_start(device, err) ?: describe(&device->base, err);
	if (ret)
		device_destroy(&device->base);
	else
		*rings = &device->base;
	return ret;
}
