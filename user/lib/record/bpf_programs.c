// SPDX-License-Identifier: GPL-2.0-only
#include "record/bpf_programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/system.h"

/* From Linux 5.18 a probe of sched_switch has this many: its context, three, and prev_state. */
#define SWITCH_ARGUMENTS 5

/* The type of a tracepoint's probes, or NULL if the kernel lacks it. */
static const struct btf_type *find_tracepoint(const struct btf *btf,
					      const char *name)
{
	g_autofree char *type_name = g_strconcat("btf_trace_", name, NULL);
	int id = btf__find_by_name_kind(btf, type_name, BTF_KIND_TYPEDEF);
	const struct btf_type *pointer =
		id < 0 ? NULL :
			 btf__type_by_id(btf, btf__resolve_type(btf, id));

	return pointer ? btf__type_by_id(btf, pointer->type) : NULL;
}

static const struct btf_var_secinfo *find_per_cpu(const struct btf *btf,
						  const char *name)
{
	int id = btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC);
	const struct btf_type *section = id < 0 ? NULL :
						  btf__type_by_id(btf, id);

	for (int i = 0; section && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *at =
			btf_var_secinfos(section) + i;
		u32 name_offset = btf__type_by_id(btf, at->type)->name_off;

		if (!strcmp(btf__name_by_offset(btf, name_offset), name))
			return at;
	}
	return NULL;
}

/* Linux 5.10 has per-CPU variables in kallsyms only, where they come first. */
static s64 distance_by_kallsyms(void)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	u64 count = 0, rq = 0;
	char line[256];

	while (file && fgets(line, sizeof(line), file) && *line == '0') {
		if (g_str_has_suffix(line, " __preempt_count\n"))
			count = strtoull(line, NULL, 16);
		else if (g_str_has_suffix(line, " runqueues\n"))
			rq = strtoull(line, NULL, 16);
	}
	if (file)
		fclose(file);
	return count && rq ? (s64)(count - rq) : 0;
}

/* From Linux 6.2 to 6.14 the count follows the pointer that begins pcpu_hot. */
static s64 preempt_count_distance(const struct btf *btf)
{
	const struct btf_var_secinfo *rq = find_per_cpu(btf, "runqueues");
	const struct btf_var_secinfo *hot = find_per_cpu(btf, "pcpu_hot");
	const struct btf_var_secinfo *own =
		find_per_cpu(btf, "__preempt_count");

	if (!rq || (!own && !hot))
		return distance_by_kallsyms();
	return (s64)(own ? own->offset : hot->offset + sizeof(void *)) -
	       rq->offset;
}

static bool is_wanted(const struct bpf_program *program, const struct btf *btf,
		      u32 flags)
{
	const char *section = bpf_program__section_name(program);
	const char *name = bpf_program__name(program);

	if (g_str_has_prefix(name, "tmk_wakeup"))
		return flags & TMK_START_WAKEUPS;
	if (g_str_has_prefix(name, "tmk_irq") && !(flags & TMK_START_IRQS))
		return false;
	/* Some tracepoints depend on the kernel's version or configuration. */
	return !g_str_has_prefix(section, "tp_btf/") ||
	       find_tracepoint(btf, strchr(section, '/') + 1);
}

static int open_object(struct tmk_bpf_programs *programs, const struct btf *btf,
		       u32 ring_size, u32 flags, struct tmk_error *err)
{
	const struct btf_type *probe = find_tracepoint(btf, "sched_switch");
	struct tmk_bpf_config config = {
		.preempt_count_distance = preempt_count_distance(btf),
		.flags = flags,
		.wake_bytes = ring_size / 4,
		.page_size = getpagesize(),
		.has_prev_state = probe && btf_vlen(probe) == SWITCH_ARGUMENTS,
	};
	struct bpf_program *program;

	if (!probe)
		return tmk_fail(err, EOPNOTSUPP,
				"the kernel's BTF lacks sched_switch");
	programs->object =
		tmk_bpf_open(&tmk_markers_image, &config, sizeof(config), err);
	if (!programs->object)
		return -err->code;
	bpf_object__for_each_program(program, programs->object)
		bpf_program__set_autoload(program,
					  is_wanted(program, btf, flags));
	return 0;
}

static size_t cpus_size(const struct tmk_bpf_programs *programs)
{
	return programs->cpu_count * sizeof(*programs->cpus);
}

static int load(struct tmk_bpf_programs *programs, struct tmk_error *err)
{
	struct bpf_object *object = programs->object;
	struct bpf_map *rings =
		bpf_object__find_map_by_name(object, "tidemark_rings");
	struct bpf_map *cpus =
		bpf_object__find_map_by_name(object, TMK_BPF_CPUS_MAP);
	void *shared;
	int ret;

	bpf_map__set_max_entries(rings, programs->cpu_count);
	bpf_map__set_max_entries(cpus, programs->cpu_count);
	ret = tmk_bpf_load(object, err);
	if (ret)
		return ret;
	programs->rings = bpf_map__fd(rings);
	shared = mmap(NULL, cpus_size(programs), PROT_READ | PROT_WRITE,
		      MAP_SHARED, bpf_map__fd(cpus), 0);
	if (shared == MAP_FAILED)
		return tmk_fail_errno(err, "cannot map the counts of BPF");
	programs->cpus = shared;
	return 0;
}

int tmk_bpf_programs_attach(struct tmk_bpf_programs *programs,
			    struct tmk_error *err)
{
	struct bpf_program *program;
	struct bpf_link *link;

	bpf_object__for_each_program(program, programs->object) {
		const char *section = bpf_program__section_name(program);

		if (!bpf_program__autoload(program) ||
		    (!g_str_has_prefix(section, "tp_btf/") &&
		     !g_str_has_prefix(section, "raw_tp/")))
			continue;
		link = bpf_program__attach(program);
		if (!link)
			return tmk_fail_errno(err, "BPF cannot attach to %s",
					      strchr(section, '/') + 1);
		g_ptr_array_add(programs->links, link);
	}
	return 0;
}

static void destroy_link(void *link)
{
	bpf_link__destroy(link);
}

int tmk_bpf_programs_init(struct tmk_bpf_programs *programs, u32 ring_size,
			  u32 flags, struct tmk_error *err)
{
	struct btf *btf = btf__load_vmlinux_btf();
	int ret = btf ? 0 : tmk_fail_errno(err, "cannot read the kernel's BTF");

	*programs = (struct tmk_bpf_programs){
		.links = tmk_ptr_array_new(destroy_link),
		.cpu_count = tmk_system_cpu_limit("possible"),
	};
	ret = ret ?: open_object(programs, btf, ring_size, flags, err);
	btf__free(btf);
	return ret ?: load(programs, err);
}

void tmk_bpf_programs_deinit(struct tmk_bpf_programs *programs)
{
	g_ptr_array_unref(programs->links);
	if (programs->cpus)
		munmap(programs->cpus, cpus_size(programs));
	bpf_object__close(programs->object);
}

int tmk_bpf_programs_set_live(struct tmk_bpf_programs *programs, bool is_live,
			      struct tmk_error *err)
{
	int fd = bpf_program__fd(bpf_object__find_program_by_name(
		programs->object, "tmk_set_live"));
	u64 argument = is_live;

	for (u32 cpu = 0; cpu < programs->cpu_count; cpu++) {
		LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &argument,
			    .ctx_size_in = sizeof(argument),
			    .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

		programs->cpus[cpu].is_wanted = is_live;
		/* ENXIO is for a CPU that is offline. */
		if (bpf_prog_test_run_opts(fd, &run) && errno != ENXIO)
			return tmk_fail_errno(
				err, "cannot run a BPF program on CPU %u", cpu);
	}
	return 0;
}

int tmk_bpf_programs_get_tasks(struct tmk_bpf_programs *programs, GArray *tasks,
			       struct tmk_error *err)
{
	struct bpf_link *link = bpf_program__attach(
		bpf_object__find_program_by_name(programs->object,
						 "tmk_list_tasks"));
	int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -1;
	FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
	struct tmk_record_task task;
	int ret = 0;

	while (list && fread(&task, sizeof(task), 1, list))
		g_array_append_val(tasks, task);
	if (!list || ferror(list))
		ret = tmk_fail_errno(err, "BPF cannot list the tasks");
	if (list)
		fclose(list);
	bpf_link__destroy(link);
	return ret;
}

u64 tmk_bpf_programs_misses(const struct tmk_bpf_programs *programs)
{
	struct bpf_program *program;
	u64 misses = 0;

	bpf_object__for_each_program(program, programs->object) {
		struct bpf_prog_info info = {};
		u32 size = sizeof(info);

		if (bpf_program__autoload(program) &&
		    !bpf_obj_get_info_by_fd(bpf_program__fd(program), &info,
					    &size))
			misses += info.recursion_misses;
	}
	return misses;
}
