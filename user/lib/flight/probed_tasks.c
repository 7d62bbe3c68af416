// SPDX-License-Identifier: GPL-2.0-only
/*
 * An inherited event covers a child from its first instruction. But when the
 * kernel switches between two tasks with the same inherited events it swaps
 * them, so the first to exit takes the other's event along, and with it the
 * other's breakpoints. Each task therefore also gets an event of its own, a
 * pin, which ends the swapping.
 */
#include "flight/probed_tasks.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "flight/process.h"
#include "record/system.h"

/* Tasks that appear faster than they can be listed inherit from those that were. */
#define MAX_LISTINGS 8

struct tmk_probed_tasks {
	const struct tmk_uprobe_events *events;
	struct bpf_object *object;
	GArray *inherited; /* descriptors, as are the next */
	GArray *anchors; /* one for each group, to hold its BPF program */
	GHashTable *pins; /* by tid: a GArray of descriptors */
	u64 sample_type; /* of the inherited events */
};

static void close_fd(void *fd)
{
	close(*(int *)fd);
}

static GArray *new_fds(void)
{
	GArray *fds = tmk_array_new(int);

	g_array_set_clear_func(fds, close_fd);
	return fds;
}

struct tmk_probed_tasks *
tmk_probed_tasks_create(const struct tmk_uprobe_events *events,
			struct bpf_object *object)
{
	struct tmk_probed_tasks *tasks = g_new(struct tmk_probed_tasks, 1);

	*tasks = (struct tmk_probed_tasks){
		events,
		object,
		new_fds(),
		new_fds(),
		g_hash_table_new_full(NULL, NULL, NULL,
				      (GDestroyNotify)g_array_unref),
		tmk_system_unswapped_sample_type()
	};
	return tasks;
}

void tmk_probed_tasks_destroy(struct tmk_probed_tasks *tasks)
{
	g_hash_table_unref(tasks->pins);
	g_array_unref(tasks->anchors);
	g_array_unref(tasks->inherited);
	g_free(tasks);
}

/* The program runs at each hit whether or not the event is enabled, and on any CPU. */
static int open_event(struct perf_event_attr attr, u64 id, pid_t tid)
{
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.size = sizeof(attr);
	attr.config = id;
	attr.disabled = 1;
	return (int)syscall(SYS_perf_event_open, &attr, tid, tid < 0 ? 0 : -1,
			    -1, PERF_FLAG_FD_CLOEXEC);
}

/* A task that has exited is no failure. */
static int open_events(const struct tmk_probed_tasks *tasks,
		       struct perf_event_attr attr, pid_t tid, GArray *fds,
		       struct tmk_error *err)
{
	for (unsigned int i = 0; i < tasks->events->count; i++) {
		int fd = open_event(attr, tasks->events->ids[i], tid);

		if (fd < 0 && errno == ESRCH) {
			g_array_set_size(fds, fds->len - i);
			return 0;
		}
		if (fd < 0)
			return tmk_fail_errno(
				err, "cannot put the uprobes into task %d",
				tid);
		g_array_append_val(fds, fd);
	}
	return 0;
}

bool tmk_probed_tasks_are_urgent(const struct tmk_probed_tasks *tasks)
{
	return !tasks->sample_type;
}

int tmk_probed_tasks_forked(struct tmk_probed_tasks *tasks, u32 tid,
			    struct tmk_error *err)
{
	GArray *fds = new_fds();
	int ret = open_events(tasks, (struct perf_event_attr){}, (pid_t)tid,
			      fds, err);

	g_hash_table_insert(tasks->pins, GUINT_TO_POINTER(tid), fds);
	return ret;
}

void tmk_probed_tasks_exited(struct tmk_probed_tasks *tasks, u32 tid)
{
	g_hash_table_remove(tasks->pins, GUINT_TO_POINTER(tid));
}

static int add_thread(struct tmk_probed_tasks *tasks, u32 tid, bool from_exec,
		      struct tmk_error *err)
{
	struct perf_event_attr attr = {
		.inherit = 1,
		.enable_on_exec = from_exec,
		.sample_type = tasks->sample_type,
	};
	int ret = open_events(tasks, attr, (pid_t)tid, tasks->inherited, err);

	if (!ret && !tasks->anchors->len)
		ret = open_events(tasks, (struct perf_event_attr){}, (pid_t)tid,
				  tasks->anchors, err);
	return ret ?: tmk_probed_tasks_forked(tasks, tid, err);
}

/* From here on, the BPF programs tell of its forks and exits. */
static int watch_process(struct tmk_probed_tasks *tasks, u32 pid,
			 struct tmk_error *err)
{
	int map = bpf_object__find_map_fd_by_name(tasks->object, "processes");
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	if (bpf_map_update_elem(map, &pid, &pid, BPF_ANY))
		return tmk_fail_errno(err, "cannot follow process %u", pid);
	return 0;
}

/*
 * A program serves all perf events of its tracefs event. It must not be attached
 * through an inherited one, since newer kernels detach it when a child exits.
 */
static int attach_programs(struct tmk_probed_tasks *tasks,
			   struct tmk_error *err)
{
	if (!tasks->anchors->len)
		return tmk_fail(err, ESRCH,
				"the processes to probe have ended");
	for (unsigned int i = 0; i < tasks->events->count; i++) {
		g_autofree char *name = g_strdup_printf("group_%u", i);
		int program = bpf_program__fd(
			bpf_object__find_program_by_name(tasks->object, name));

		if (ioctl(g_array_index(tasks->anchors, int, i),
			  PERF_EVENT_IOC_SET_BPF, program))
			return tmk_fail_errno(
				err, "cannot attach BPF to the uprobes");
	}
	return 0;
}

int tmk_probed_tasks_add_all(struct tmk_probed_tasks *tasks,
			     struct tmk_error *err)
{
	return open_events(tasks, (struct perf_event_attr){}, -1, tasks->anchors, err) ?:
		       attach_programs(tasks, err);
}

int tmk_probed_tasks_add_command(struct tmk_probed_tasks *tasks, u32 pid,
				 struct tmk_error *err)
{
	return watch_process(tasks, pid, err)		 ?:
		       add_thread(tasks, pid, true, err) ?:
		       attach_programs(tasks, err);
}

static int add_process(struct tmk_probed_tasks *tasks, u32 pid,
		       struct tmk_error *err)
{
	int ret = watch_process(tasks, pid, err);
	g_autoptr(GArray) threads = tmk_process_threads(pid);
	const u32 *tid;

	tmk_array_for_each(tid, threads)
		if (!ret &&
		    !g_hash_table_contains(tasks->pins, GUINT_TO_POINTER(*tid)))
			ret = add_thread(tasks, *tid, false, err);
	return ret;
}

int tmk_probed_tasks_add_running(struct tmk_probed_tasks *tasks,
				 const char *pids, struct tmk_error *err)
{
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) roots = tmk_system_parse_list(pids);
	unsigned int known;
	GHashTableIter iter;
	int ret = 0, turn = 0;
	const u32 *root;
	void *pid;

	tmk_array_for_each(root, roots)
		g_hash_table_add(found, GUINT_TO_POINTER(*root));
	do {
		known = g_hash_table_size(tasks->pins);
		tmk_process_add_descendants(found);
		g_hash_table_iter_init(&iter, found);
		while (!ret && g_hash_table_iter_next(&iter, &pid, NULL))
			ret = add_process(tasks, GPOINTER_TO_UINT(pid), err);
	} while (!ret && g_hash_table_size(tasks->pins) > known &&
		 ++turn < MAX_LISTINGS);
	return ret ?: attach_programs(tasks, err);
}
