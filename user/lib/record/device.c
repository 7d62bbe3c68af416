// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/device.h"
#include "record/netlink.h"
#include "uapi/tidemark.h"

#define DEVICE_PATH "/dev/" TMK_DEVICE_NAME

struct tmk_device {
	int fd;
	u32 cpus;
	size_t page_size;
	size_t ring_size;
	u32 flags;
	int vouched; /* the number of changes at the time */
	struct tmk_ring_control *rings[]; /* NULL until the CPU has one */
};

static int open_and_start(struct tmk_device *device, struct tmk_error *err)
{
	struct tmk_start request = {
		.size = sizeof(request),
		.flags = device->flags,
		.ring_size = device->ring_size,
	};

	device->fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (device->fd < 0 && (errno == EACCES || errno == EPERM))
		return tmk_module_fail_permission(err);
	if (device->fd < 0)
		return tmk_fail_errno(err, "cannot open " DEVICE_PATH);
	if (!ioctl(device->fd, TMK_IOC_START, &request))
		return 0;
	/* Without the watch, the decoder only draws fewer conclusions. */
	request.flags &= ~TMK_START_WATCH;
	device->flags = request.flags;
	if (errno == EOPNOTSUPP && !ioctl(device->fd, TMK_IOC_START, &request))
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

int tmk_device_create(u32 cpus, u64 ring_size, u32 flags,
		      struct tmk_device **device, struct tmk_error *err)
{
	struct tmk_device *new =
		g_malloc0(sizeof(*new) + cpus * sizeof(void *));
	int ret;

	new->cpus = cpus;
	new->vouched = -1;
	new->flags = flags | TMK_START_WATCH | TMK_START_GROUP_MOVES;
	new->page_size = sysconf(_SC_PAGESIZE);
	new->ring_size = ring_size;
	ret = open_and_start(new, err);
	if (ret)
		tmk_device_destroy(new);
	else
		*device = new;
	return ret;
}

void tmk_device_destroy(struct tmk_device *device)
{
	if (!device)
		return;
	for (u32 cpu = 0; cpu < device->cpus; cpu++)
		if (device->rings[cpu])
			munmap(device->rings[cpu],
			       device->page_size + device->ring_size);
	if (device->fd >= 0)
		close(device->fd);
	g_free(device);
}

int tmk_device_fd(const struct tmk_device *device)
{
	return device->fd;
}

u32 tmk_device_flags(const struct tmk_device *device)
{
	return device->flags;
}

int tmk_device_find_doubt(struct tmk_device *device)
{
	int changes = ioctl(device->fd, TMK_IOC_CHANGES, 0UL);

	return changes == device->vouched ? -1 : changes;
}

void tmk_device_vouch(struct tmk_device *device, int changes)
{
	if (!ioctl(device->fd, TMK_IOC_VOUCH, (unsigned long)changes))
		device->vouched = changes;
}

/* A CPU gets its ring when it first comes online, which may be never. */
static int map_ring(struct tmk_device *device, u32 cpu, struct tmk_error *err)
{
	size_t size = device->page_size + device->ring_size;
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			  device->fd, (off_t)(cpu * size));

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
	/* C in the contract: the records below the head are whole. */
	u64 head = __atomic_load_n(&control->head, __ATOMIC_ACQUIRE);
	u64 tail = control->tail;

	while (tail != head) {
		u64 offset = tail & (device->ring_size - 1);
		u64 size = MIN(head - tail, device->ring_size - offset);
		int ret = take(to, cpu, data + offset, size, err);

		if (ret)
			return ret;
		tail += size;
		/* D in the contract: the module may now reuse those bytes. */
		__atomic_store_n(&control->tail, tail, __ATOMIC_RELEASE);
	}
	return 0;
}

int tmk_device_drain(struct tmk_device *device, tmk_records_fn take, void *to,
		     struct tmk_error *err)
{
	int ret = 0;

	for (u32 cpu = 0; cpu < device->cpus && !ret; cpu++) {
		if (!device->rings[cpu])
			ret = map_ring(device, cpu, err);
		if (device->rings[cpu])
			ret = drain_ring(device, cpu, take, to, err);
	}
	return ret;
}

int tmk_device_stop(struct tmk_device *device, struct tmk_error *err)
{
	if (ioctl(device->fd, TMK_IOC_STOP, 0UL))
		return tmk_fail_errno(err, "cannot stop the recording");
	return 0;
}
