// SPDX-License-Identifier: GPL-2.0-only
/* perf's switch records, made from the markers: both at the moment of the switch. */
#include "inject/inject.h"
#include "util/file.h"

#define WRITE_SIZE (1 << 20)
#define TRAILER_SIZE 32

struct walk {
	const struct tmk_inject *inject;
	bool is_cpu_wide; /* so that each record names the other task too */
	struct tmk_run before;
	GString *bytes;
	int status;
	struct tmk_error *err;
};

static struct tmk_ids ids_of(const struct tmk_task *task)
{
	return task ? task->ids : (struct tmk_ids){ TMK_NO_ID, TMK_NO_ID };
}

static void put_switch(struct walk *walk, const struct tmk_task *task,
		       const struct tmk_task *other, const struct tmk_run *run,
		       u16 misc)
{
	size_t size = sizeof(u64) * (1 + walk->is_cpu_wide) + TRAILER_SIZE;

	if (!task ||
	    (!walk->is_cpu_wide && !tmk_inject_has_rows(walk->inject, task)))
		return;
	tmk_put_u64(walk->bytes,
		    tmk_record_header(walk->is_cpu_wide ?
					      PERF_RECORD_SWITCH_CPU_WIDE :
					      PERF_RECORD_SWITCH,
				      misc, size));
	if (walk->is_cpu_wide) {
		tmk_put_u32(walk->bytes, ids_of(other).pid);
		tmk_put_u32(walk->bytes, ids_of(other).tid);
	}
	tmk_inject_trailer(walk->bytes, task->ids, run->begin, run->cpu);
}

static void add_run(void *data, const struct tmk_run *run)
{
	struct walk *walk = data;
	const struct tmk_query *query = walk->inject->query;

	if (run->begins_with_switch &&
	    tmk_filter_wants_period(&query->filter, run->begin, run->begin)) {
		put_switch(
			walk, walk->before.task, run->task, run,
			PERF_RECORD_MISC_SWITCH_OUT |
				(walk->before.was_preempted ?
					 PERF_RECORD_MISC_SWITCH_OUT_PREEMPT :
					 0));
		put_switch(walk, run->task, walk->before.task, run, 0);
	}
	walk->before = *run;
	if (walk->bytes->len >= WRITE_SIZE)
		walk->status =
			tmk_write_text(query->fd, walk->bytes, walk->err) ?:
				walk->status;
}

int tmk_inject_switches(const struct tmk_inject *inject, struct tmk_error *err)
{
	const struct tmk_query *query = inject->query;
	g_autoptr(GString) bytes = g_string_new(NULL);
	struct walk walk = { .inject = inject,
			     .is_cpu_wide =
				     !inject->is_filtered &&
				     !tmk_capture_follows_tasks(query->capture),
			     .bytes = bytes,
			     .err = err };

	for (int cpu = 0; !walk.status && cpu < TMK_MAX_CPUS; cpu++)
		if (tmk_filter_wants_cpu(&query->filter, cpu))
			tmk_query_runs(query, cpu, add_run, &walk);
	return walk.status ?: tmk_write_text(inject->fd, bytes, err);
}
