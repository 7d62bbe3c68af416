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

#define MIN_WAITS_RING (256U << 10)
#define MAX_WAITS_RING (64U << 20)
#define MIN_THREADS 32768UL
#define QUOTAS_PER_CPU 512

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

/* Linux 7.3 counts the nesting of disabled interrupts where hard interrupts were. */
static u32 hardirq_mask(const struct btf *btf)
{
	return find_per_cpu(btf, "local_interrupt_disable_state") ? 0xf000000 :
								    0xf0000;
}

static bool has_member(const struct btf *btf, const char *type_name,
		       const char *name)
{
	int id = btf__find_by_name_kind(btf, type_name, BTF_KIND_STRUCT);
	const struct btf_type *type = id < 0 ? NULL : btf__type_by_id(btf, id);

	for (int i = 0; type && i < btf_vlen(type); i++)
		if (!strcmp(btf__name_by_offset(btf,
						btf_members(type)[i].name_off),
			    name))
			return true;
	return false;
}

static bool is_of_waits(const struct bpf_program *program)
{
	return g_str_has_prefix(bpf_program__name(program), "tmk_wait_");
}

static bool serves_waits(const struct tmk_bpf_programs *programs,
			 const char *name, const struct btf *btf)
{
	static const char *const shared[] = { "tmk_switch",  "tmk_arrival",
					      "tmk_wakeup",  "tmk_set_live",
					      "tmk_hotplug", NULL };

	if (g_str_has_prefix(name, "tmk_wait_kicked"))
		return programs->needs_kicks;
	if (g_str_has_prefix(name, "tmk_wait_queued"))
		return !has_member(btf, "task_struct", "throttled");
	return g_str_has_prefix(name, "tmk_wait_") ||
	       g_strv_contains(shared, name);
}

static bool is_wanted(const struct tmk_bpf_programs *programs,
		      const struct bpf_program *program, const struct btf *btf,
		      u32 flags)
{
	const char *section = bpf_program__section_name(program);
	const char *name = bpf_program__name(program);

	if ((is_of_waits(program) || flags & TMK_BPF_NO_MARKERS) &&
	    !(programs->has_waits && serves_waits(programs, name, btf)))
		return false;
	if (g_str_has_prefix(name, "tmk_wakeup"))
		return flags & TMK_START_WAKEUPS;
	if (g_str_has_prefix(name, "tmk_irq") && !(flags & TMK_START_IRQS))
		return false;
	/* Some tracepoints depend on the kernel's version or configuration. */
	return !g_str_has_prefix(section, "tp_btf/") ||
	       find_tracepoint(btf, strchr(section, '/') + 1);
}

struct bpf_map *tmk_bpf_programs_map(const struct tmk_bpf_programs *programs,
				     const char *name)
{
	return bpf_object__find_map_by_name(programs->object, name);
}

static u32 waits_ring_size(u32 cpus, u32 ring_size)
{
	u64 size = (u64)ring_size << g_bit_storage(MAX(cpus, 2) - 1);

	return CLAMP(size, MIN_WAITS_RING, MAX_WAITS_RING);
}

static u32 thread_limit(void)
{
	g_autofree char *load = tmk_system_read("/proc/loadavg", NULL);
	const char *count = load ? strchr(load, '/') : NULL;

	return MAX(MIN_THREADS, count ? 4 * strtoul(count + 1, NULL, 10) : 0);
}

/* Without waits, their maps are as small as can be. */
static void size_maps(struct tmk_bpf_programs *programs, u32 ring_size)
{
	u32 cpus = programs->cpu_count, threads = thread_limit();
	const struct {
		const char *name;
		u32 entries;
		u32 without_waits;
	} maps[] = {
		{ "tidemark_rings", cpus, cpus },
		{ TMK_BPF_CPUS_MAP, cpus, cpus },
		{ "tidemark_waits", waits_ring_size(cpus, ring_size),
		  getpagesize() },
		{ "tidemark_slots", TMK_THREAD_SLOTS, 1 },
		{ "tidemark_threads", threads, 1 },
		{ "tidemark_followed", threads, 1 },
		{ "tidemark_scratch", 2 * cpus, 1 },
		{ "tidemark_timers", cpus, 1 },
		{ "tidemark_kicks", cpus, 1 },
		{ "tidemark_refills", QUOTAS_PER_CPU * cpus, 1 },
		{ "tidemark_episodes", QUOTAS_PER_CPU * cpus, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		bpf_map__set_max_entries(
			tmk_bpf_programs_map(programs, maps[i].name),
			programs->has_waits ? maps[i].entries :
					      maps[i].without_waits);
}

static int open_object(struct tmk_bpf_programs *programs, const struct btf *btf,
		       u32 ring_size, u32 flags, struct tmk_error *err)
{
	const struct btf_type *probe = find_tracepoint(btf, "sched_switch");
	struct tmk_bpf_config config = {
		.preempt_count_distance = preempt_count_distance(btf),
		.hardirq_mask = hardirq_mask(btf),
		.flags = flags,
		.wake_bytes = ring_size / 4,
		.page_size = getpagesize(),
		.has_prev_state = probe && btf_vlen(probe) == SWITCH_ARGUMENTS,
		.has_exit_tp = !!find_tracepoint(btf, "sched_exit_tp"),
		.has_markers = !(flags & TMK_BPF_NO_MARKERS),
		.has_waits = programs->has_waits,
		.waits_wake_bytes =
			waits_ring_size(programs->cpu_count, ring_size) / 4,
		.cpu_count = programs->cpu_count,
	};
	struct bpf_program *program;

	if (!probe)
		return tmk_fail(err, EOPNOTSUPP,
				"the kernel's BTF lacks sched_switch");
	/* With PREEMPT_RT a thread wakes a ring's reader, and no interrupt comes. */
	programs->needs_kicks =
		!config.has_exit_tp &&
		!has_member(btf, "task_struct", "softirq_disable_cnt");
	programs->has_scheduler_frames = config.has_exit_tp;
	programs->object =
		tmk_bpf_open(&tmk_markers_image, &config, sizeof(config), err);
	if (!programs->object)
		return -err->code;
	bpf_object__for_each_program(program, programs->object)
		bpf_program__set_autoload(program, is_wanted(programs, program,
							     btf, flags));
	size_maps(programs, ring_size);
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

static int open_and_load(struct tmk_bpf_programs *programs,
			 const struct btf *btf, u32 ring_size, u32 flags,
			 struct tmk_error *err)
{
	int ret = open_object(programs, btf, ring_size, flags, err);

	ret = ret ?: load(programs, err);
	if (!ret || !programs->has_waits || flags & TMK_BPF_NO_MARKERS)
		return ret;
	/* The markers are worth having alone. */
	programs->has_waits = false;
	programs->waits_obstacle = *err;
	g_clear_pointer(&programs->object, bpf_object__close);
	ret = open_object(programs, btf, ring_size, flags, err);
	return ret ?: load(programs, err);
}

int tmk_bpf_programs_init(struct tmk_bpf_programs *programs, u32 ring_size,
			  u32 flags, struct tmk_error *err)
{
	struct btf *btf = btf__load_vmlinux_btf();
	int ret = btf ? 0 : tmk_fail_errno(err, "cannot read the kernel's BTF");

	*programs = (struct tmk_bpf_programs){
		.links = tmk_ptr_array_new(destroy_link),
		.cpu_count = tmk_system_cpu_limit("possible"),
		.has_waits = flags & TMK_START_WAKEUPS,
	};
	ret = ret ?: open_and_load(programs, btf, ring_size, flags, err);
	btf__free(btf);
	return ret;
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

		if (bpf_program__autoload(program) && !is_of_waits(program) &&
		    !bpf_obj_get_info_by_fd(bpf_program__fd(program), &info,
					    &size))
			misses += info.recursion_misses;
	}
	return misses;
}
