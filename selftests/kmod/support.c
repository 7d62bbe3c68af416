// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "support.h"

#define GROWTH 4096

__u32 start_flags;

int start_ioctl(int fd, size_t ring_size)
{
	struct tmk_start start = {
		.size = sizeof(start),
		.flags = start_flags | TMK_START_GROUP_MOVES,
		.ring_size = ring_size,
	};

	return ioctl(fd, TMK_IOC_START, &start) ? -errno : 0;
}

int recording_start(struct recording *recording, size_t ring_size)
{
	memset(recording, 0, sizeof(*recording));
	recording->ring_size = ring_size;
	recording->fd = open(DEVICE, O_RDWR | O_CLOEXEC);
	if (recording->fd < 0)
		return -errno;
	return start_ioctl(recording->fd, ring_size) ?:
						       recording_drain(recording);
}

static int keep(struct stream *stream, const struct tmk_record_header *header)
{
	if (header->size > sizeof(union record))
		return -EBADMSG;
	if (stream->count % GROWTH == 0) {
		void *grown = reallocarray(stream->records,
					   stream->count + GROWTH,
					   sizeof(union record));

		if (!grown)
			return -ENOMEM;
		stream->records = grown;
	}
	memcpy(&stream->records[stream->count++], header, header->size);
	return 0;
}

/* Fails with EBADMSG where the ring breaks the contract. */
static int drain_stream(struct stream *stream, size_t ring_size)
{
	struct tmk_ring_control *control = stream->control;
	__u64 head = __atomic_load_n(&control->head, __ATOMIC_ACQUIRE);
	__u64 tail = control->tail;
	int ret = head - tail > ring_size ? -EBADMSG : 0;

	while (tail != head && !ret) {
		size_t offset = tail % ring_size;
		const struct tmk_record_header *header =
			(void *)((char *)control + PAGE + offset);

		if (!header->size || header->size % 8 ||
		    header->size > head - tail ||
		    offset + header->size > ring_size)
			return -EBADMSG;
		if (header->type != TMK_RECORD_PAD)
			ret = keep(stream, header);
		else if (offset + header->size != ring_size)
			ret = -EBADMSG;
		tail += header->size;
	}
	__atomic_store_n(&control->tail, tail, __ATOMIC_RELEASE);
	return ret;
}

int recording_drain(struct recording *recording)
{
	size_t size = PAGE + recording->ring_size;
	int ret = 0;

	for (int cpu = 0; cpu < CPU_SETSIZE && !ret; cpu++) {
		struct stream *stream = &recording->cpus[cpu];

		if (!stream->control) {
			void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE,
					  MAP_SHARED, recording->fd,
					  (off_t)(cpu * size));

			if (ring == MAP_FAILED && errno == ENXIO)
				continue;
			/* EINVAL: beyond the last CPU. */
			if (ring == MAP_FAILED)
				return cpu && errno == EINVAL ? 0 : -errno;
			stream->control = ring;
		}
		ret = drain_stream(stream, recording->ring_size);
	}
	return ret;
}

int recording_stop(struct recording *recording)
{
	if (ioctl(recording->fd, TMK_IOC_STOP, 0UL))
		return -errno;
	return recording_drain(recording);
}

void recording_close(struct recording *recording)
{
	if (!recording->ring_size)
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		struct stream *stream = &recording->cpus[cpu];

		if (stream->control)
			munmap(stream->control, PAGE + recording->ring_size);
		free(stream->records);
	}
	close(recording->fd);
	memset(recording, 0, sizeof(*recording));
}

const struct tmk_record_task *find_task(const struct recording *recording,
					enum tmk_record_type type, pid_t tid)
{
	const struct tmk_record_task *last = NULL;
	const union record *record;

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		for_each_record(record, &recording->cpus[cpu])
			if (record->header.type == type &&
			    record->task.tid == (__u32)tid &&
			    (!last || record->task.stamp > last->stamp))
				last = &record->task;
	return last;
}

int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), ret;

	if (fd < 0)
		return -errno;
	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

int load_module(const char *variable, const char *parameters)
{
	const char *path = getenv(variable);
	int fd = open(path ?: "", O_RDONLY), ret;

	if (fd < 0)
		return -errno;
	ret = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	close(fd);
	return ret;
}

int unload_module(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

int pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set) ? -errno : 0;
}

static int wait_for(pid_t pid)
{
	int status;

	if (pid < 0 || waitpid(pid, &status, 0) != pid || !WIFEXITED(status))
		return -1;
	return WEXITSTATUS(status);
}

int ping_pong(int rounds)
{
	int ping[2], pong[2];
	char byte = 0;
	pid_t child;

	if (pipe(ping) || pipe(pong))
		return -errno;
	child = fork();
	if (!child) {
		close(ping[1]);
		while (read(ping[0], &byte, 1) == 1)
			if (write(pong[1], &byte, 1) != 1)
				_exit(1);
		_exit(0);
	}
	close(ping[0]);
	close(pong[1]);
	while (rounds && write(ping[1], &byte, 1) == 1 &&
	       read(pong[0], &byte, 1) == 1)
		rounds--;
	close(ping[1]);
	close(pong[0]);
	return wait_for(child) || rounds ? -EIO : 0;
}

__u64 read_counter(void)
{
#ifdef __aarch64__
	__u64 count;

	asm volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(count) : : "memory");
	return count;
#else
	__builtin_ia32_lfence();
	return __builtin_ia32_rdtsc();
#endif
}

int in_child(int (*function)(void))
{
	pid_t child = fork();

	if (!child)
		_exit(function());
	return wait_for(child);
}

pid_t spawn_on(int cpu, int (*function)(void))
{
	pid_t child = fork();

	if (!child)
		_exit(pin_to(cpu) || function());
	return child;
}

int without_capabilities(int (*function)(void))
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3,
						   0 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
	pid_t child = fork();

	if (!child)
		_exit(syscall(SYS_capset, &header, none) ? -1 : function());
	return wait_for(child);
}

int in_namespace(int clone_flag, int (*function)(void))
{
	pid_t child = fork();

	/* A new pid namespace holds only the children of whoever made it. */
	if (!child)
		_exit(unshare(clone_flag) ? -1 : in_child(function));
	return wait_for(child);
}
