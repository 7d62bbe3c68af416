// SPDX-License-Identifier: GPL-2.0-only
#include "record/bpf_object.h"

#include <bpf/bpf.h>
#include <elf.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/system.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define INITIAL_PID_NAMESPACE 0xeffffffcU

/*
 * Before Linux 5.11, maps count as locked memory. libbpf would lift the limit for
 * good, and the recorded command would inherit that.
 */
static struct rlimit lift_memlock(void)
{
	struct rlimit before;

	getrlimit(RLIMIT_MEMLOCK, &before);
	setrlimit(RLIMIT_MEMLOCK,
		  &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	return before;
}

static int restore_memlock(struct rlimit before, int ret)
{
	setrlimit(RLIMIT_MEMLOCK, &before);
	return ret;
}

/* A program that returns at once takes the same privilege as ours. */
static int try_to_load(void)
{
	const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	struct rlimit limit = lift_memlock();
	int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", code,
			       ARRAY_SIZE(code), NULL);

	return restore_memlock(limit, fd < 0 ? fd : close(fd));
}

int tmk_bpf_check(struct tmk_error *err)
{
	int ret = try_to_load();
	struct stat st;

	if (tmk_system_machine() == EM_NONE)
		return tmk_fail(err, EOPNOTSUPP,
				"BPF is used on arm64 and x86-64 only");
	if (ret == -EPERM || ret == -EACCES)
		return tmk_fail(err, EPERM,
				"BPF needs root, or CAP_BPF and CAP_PERFMON");
	if (ret)
		return tmk_fail(err, EOPNOTSUPP,
				"BPF needs a kernel with CONFIG_BPF_EVENTS");
	if (access(BTF_PATH, R_OK))
		return tmk_fail(
			err, EOPNOTSUPP,
			"BPF needs a kernel with CONFIG_DEBUG_INFO_BTF");
	/* BPF would give the host's ids, and perf the container's. */
	if (!stat("/proc/self/ns/pid", &st) &&
	    st.st_ino != INITIAL_PID_NAMESPACE)
		return tmk_fail(err, EPERM,
				"BPF needs the host's pid namespace");
	return 0;
}

struct bpf_object *tmk_bpf_open(const struct tmk_bpf_image *image,
				const void *config, size_t size,
				struct tmk_error *err)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "tidemark");
	struct bpf_object *object;

	/* libbpf warns of each feature that it probes for in vain. */
	if (!g_getenv("TIDEMARK_DEBUG_BPF"))
		libbpf_set_print(NULL);
	object = bpf_object__open_mem(image->bytes, image->size, &options);
	if (object &&
	    (!size ||
	     !bpf_map__set_initial_value(
		     bpf_object__find_map_by_name(object, ".rodata.config"),
		     config, size)))
		return object;
	tmk_fail_errno(err, "cannot open the BPF programs");
	bpf_object__close(object);
	return NULL;
}

int tmk_bpf_load(struct bpf_object *object, struct tmk_error *err)
{
	struct rlimit limit = lift_memlock();
	int ret = restore_memlock(limit, bpf_object__load(object));

	if (ret)
		return tmk_fail(
			err, -ret,
			"the kernel refuses the BPF programs (%s; they need Linux 5.10 and no lockdown=confidentiality, and TIDEMARK_DEBUG_BPF=1 shows more)",
			g_strerror(-ret));
	return 0;
}

int tmk_bpf_create_ring(u32 size)
{
	struct rlimit limit = lift_memlock();

	return restore_memlock(limit, bpf_map_create(BPF_MAP_TYPE_RINGBUF,
						     "tidemark_ring", 0, 0,
						     size, NULL));
}
