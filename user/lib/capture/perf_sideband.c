// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_sideband.h"

#define MMAP2_IDENTITY_SIZE 24
/* PERF_RECORD_MISC_LOST_SAMPLES_BPF: the user asked to leave them out. */
#define MISC_DROPPED_BY_FILTER BIT(15)

struct input {
	struct tmk_perf_file *perf;
	struct tmk_sideband *sideband;
	const struct tmk_perf_sample *trailer;
	struct tmk_cursor body;
	u32 type;
	u16 misc;
};

static inline void see(struct input *in, struct tmk_ids ids)
{
	tmk_sideband_see(in->sideband, TMK_FROM_PERF, ids, in->trailer->time);
}

static void add_sched(struct input *in, int cpu, enum tmk_sched_kind kind,
		      struct tmk_ids prev, struct tmk_ids next)
{
	struct tmk_sched_event event = {
		.begin = in->trailer->time,
		.end = in->trailer->time,
		.prev = prev,
		.next = next,
		.kind = kind,
	};

	if (!in->body.overrun && event.begin)
		tmk_sideband_add_sched(in->sideband, TMK_FROM_PERF, cpu,
				       &event);
}

static void add_traced(struct input *in, struct tmk_ids ids)
{
	const struct tmk_ids *last =
		tmk_array_last(in->sideband->traced, struct tmk_ids);

	see(in, ids);
	if (!last || last->pid != ids.pid)
		g_array_append_val(in->sideband->traced, ids);
}

static void read_switch(struct input *in)
{
	struct tmk_ids self = in->trailer->ids;
	struct tmk_ids other = { TMK_NO_ID, TMK_NO_ID };
	bool per_task = in->type == PERF_RECORD_SWITCH;
	int cpu = in->trailer->cpu;

	in->sideband->has_switch_records = true;
	if (per_task) {
		add_traced(in, self);
	} else {
		other = tmk_take_ids(&in->body);
		see(in, self);
		see(in, other);
		/* The idle task cannot follow itself. */
		in->perf->is_in_namespace |= !self.tid && !other.tid &&
					     !in->body.overrun;
	}
	if (in->misc & PERF_RECORD_MISC_SWITCH_OUT)
		add_sched(in, cpu,
			  per_task ? TMK_SCHED_TASK_OUT : TMK_SCHED_OUT, self,
			  other);
	else
		add_sched(in, cpu, per_task ? TMK_SCHED_TASK_IN : TMK_SCHED_IN,
			  other, self);
}

static void read_trace_start(struct input *in)
{
	struct tmk_ids ids = tmk_take_ids(&in->body);

	add_traced(in, ids);
	add_sched(in, in->trailer->cpu, TMK_SCHED_TRACE_ON, ids, ids);
}

static void read_trace_stop(struct input *in)
{
	struct tmk_ids ids = in->trailer->ids;

	add_sched(in, in->trailer->cpu, TMK_SCHED_TRACE_OFF, ids, ids);
}

static void read_lost(struct input *in)
{
	struct tmk_ids none = { TMK_NO_ID, TMK_NO_ID };
	int cpu = in->trailer->cpu;

	tmk_take_u64(&in->body); /* id */
	tmk_note_loss(in->perf->notes, cpu, "records that perf lost",
		      tmk_take_u64(&in->body));
	in->sideband->perf_lost_records = true;
	if (cpu != TMK_NO_CPU && in->trailer->time) {
		add_sched(in, cpu, TMK_SCHED_LOST, none, none);
		return;
	}
	in->sideband->perf_lost_anywhere = true;
}

static void read_lost_samples(struct input *in)
{
	if (in->misc & MISC_DROPPED_BY_FILTER)
		return;
	tmk_note_loss(in->perf->notes, in->trailer->cpu,
		      "samples that perf lost", tmk_take_u64(&in->body));
}

static void read_comm(struct input *in)
{
	struct tmk_task_event event = {
		.time = in->trailer->time,
		.kind = in->misc & PERF_RECORD_MISC_COMM_EXEC ? TMK_TASK_EXEC :
								TMK_TASK_RENAME,
		.origin = TMK_FROM_PERF,
		.ids = tmk_take_ids(&in->body),
	};

	event.comm = tmk_intern(in->body, in->sideband->strings);
	tmk_sideband_add_task(in->sideband, &event);
}

static void read_fork_or_exit(struct input *in)
{
	struct tmk_task_event event = {
		.kind = in->type == PERF_RECORD_FORK ? TMK_TASK_FORK :
						       TMK_TASK_EXIT,
		.origin = TMK_FROM_PERF,
	};

	event.ids.pid = tmk_take_u32(&in->body);
	event.parent.pid = tmk_take_u32(&in->body);
	event.ids.tid = tmk_take_u32(&in->body);
	event.parent.tid = tmk_take_u32(&in->body);
	event.time = tmk_take_u64(&in->body);
	if (in->trailer->time)
		event.time = in->trailer->time;
	/* perf makes up a fork for each task that it finds in /proc. */
	if (event.kind == TMK_TASK_FORK &&
	    in->misc & PERF_RECORD_MISC_FORK_EXEC) {
		event.kind = TMK_TASK_SEEN;
		event.time = 0;
	}
	if (!in->body.overrun)
		tmk_sideband_add_task(in->sideband, &event);
}

static void take_file_identity(struct input *in, struct tmk_map_event *event)
{
	struct tmk_cursor identity = tmk_take(&in->body, MMAP2_IDENTITY_SIZE);
	u8 size = tmk_take_u32(&identity); /* or the device's major number */

	tmk_take_u64(&in->body); /* prot and flags */
	if (in->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		event->build_id = tmk_perf_intern_build_id(
			in->perf, tmk_take(&identity, size));
		return;
	}
	tmk_take_u32(&identity); /* the minor number */
	event->inode = tmk_take_u64(&identity);
	event->generation = tmk_take_u64(&identity);
	/* perf inject --jit makes this one up. */
	if (event->generation == 1)
		event->generation = 0;
}

static void read_mmap(struct input *in)
{
	u16 mode = in->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct tmk_ids ids = tmk_take_ids(&in->body);
	struct tmk_map_event event = {
		.time = in->trailer->time,
		.pid = mode == PERF_RECORD_MISC_KERNEL ? TMK_NO_ID : ids.pid,
	};

	event.start = tmk_take_u64(&in->body);
	event.size = tmk_take_u64(&in->body);
	event.offset = tmk_take_u64(&in->body);
	if (in->type == PERF_RECORD_MMAP2)
		take_file_identity(in, &event);
	if (in->body.overrun || in->misc & PERF_RECORD_MISC_MMAP_DATA)
		return;
	event.path = tmk_intern(in->body, in->sideband->strings);
	tmk_sideband_add_map(in->sideband, &event);
	if (event.pid != TMK_NO_ID)
		see(in, ids);
}

static void read_ksymbol(struct input *in)
{
	struct tmk_map_event event = { .time = in->trailer->time,
				       .pid = TMK_NO_ID,
				       .is_symbol = true };

	event.start = tmk_take_u64(&in->body);
	event.size = tmk_take_u32(&in->body);
	tmk_take_u16(&in->body); /* type */
	if (tmk_take_u16(&in->body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		in->body.left = 0;
	event.path = tmk_intern(in->body, in->sideband->strings);
	if (!in->body.overrun)
		tmk_sideband_add_map(in->sideband, &event);
}

static void read_text_poke(struct input *in)
{
	struct tmk_poke poke = {
		.time = in->trailer->time,
		.address = tmk_take_u64(&in->body),
	};
	struct tmk_cursor bytes;

	poke.old_size = tmk_take_u16(&in->body);
	poke.new_size = tmk_take_u16(&in->body);
	bytes = tmk_take(&in->body, poke.old_size + poke.new_size);
	if (!bytes.left)
		return;
	poke.bytes = (u8 *)g_string_chunk_insert_len(in->sideband->strings,
						     (const char *)bytes.pos,
						     (gssize)bytes.left);
	g_array_append_val(in->sideband->pokes, poke);
	in->sideband->events += 1 + bytes.left / sizeof(poke);
}

static void read_cgroup(struct input *in)
{
	u64 id = tmk_take_u64(&in->body);

	g_hash_table_insert(in->perf->cgroups, GSIZE_TO_POINTER(id),
			    (char *)tmk_intern(in->body,
					       in->sideband->strings));
	in->sideband->events++;
}

static void (*const readers[])(struct input *) = {
	[PERF_RECORD_MMAP] = read_mmap,
	[PERF_RECORD_LOST] = read_lost,
	[PERF_RECORD_COMM] = read_comm,
	[PERF_RECORD_EXIT] = read_fork_or_exit,
	[PERF_RECORD_FORK] = read_fork_or_exit,
	[PERF_RECORD_MMAP2] = read_mmap,
	[PERF_RECORD_AUX] = read_trace_stop,
	[PERF_RECORD_ITRACE_START] = read_trace_start,
	[PERF_RECORD_LOST_SAMPLES] = read_lost_samples,
	[PERF_RECORD_SWITCH] = read_switch,
	[PERF_RECORD_SWITCH_CPU_WIDE] = read_switch,
	[PERF_RECORD_KSYMBOL] = read_ksymbol,
	[PERF_RECORD_CGROUP] = read_cgroup,
	[PERF_RECORD_TEXT_POKE] = read_text_poke,
};

bool tmk_perf_add_sideband(struct tmk_perf_file *perf,
			   const struct tmk_perf_record *record,
			   const struct tmk_perf_sample *trailer)
{
	struct input in = {
		.perf = perf,
		.sideband = perf->sideband,
		.trailer = trailer,
		.body = record->body,
		.type = record->type,
		.misc = record->misc,
	};

	if (in.type < ARRAY_SIZE(readers) && readers[in.type])
		readers[in.type](&in);
	return !in.body.overrun;
}
