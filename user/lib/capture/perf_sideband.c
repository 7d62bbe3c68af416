// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_sideband.h"

#define KTHREADD_PID 2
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

static void read_switch(struct input *in)
{
	struct tmk_ids self = in->trailer->ids, other;

	in->sideband->has_switch_records = true;
	if (in->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		in->sideband->records_tell_states = true;
	if (in->type == PERF_RECORD_SWITCH) {
		g_hash_table_add(in->sideband->traced, tmk_ids_key(self));
		see(in, self);
		return;
	}
	other = tmk_take_ids(&in->body);
	in->perf->has_wide_switches = true;
	tmk_sideband_see_switcher(in->sideband, self.tid);
	see(in, self);
	see(in, other);
	/* The idle task cannot follow itself. */
	in->perf->is_in_namespace |= !self.tid && !other.tid &&
				     !in->body.overrun;
}

static void read_trace_start(struct input *in)
{
	struct tmk_ids ids = tmk_take_ids(&in->body);

	g_hash_table_add(in->sideband->traced, tmk_ids_key(ids));
	see(in, ids);
}

/* The gap may have begun right after the last record known from @cpu. */
static void add_gap(struct tmk_sideband *sideband, int cpu, u64 until)
{
	tmk_period_add(&sideband->perf_gaps, until);
	tmk_period_add(&sideband->perf_gaps,
		       tmk_switch_log_latest(&sideband->switches[TMK_FROM_PERF],
					     cpu));
}

static void read_lost(struct input *in)
{
	struct tmk_sideband *sideband = in->sideband;
	int cpu = in->trailer->cpu;

	tmk_take_u64(&in->body); /* id */
	tmk_note_loss(in->perf->notes, cpu, "records that perf lost",
		      tmk_take_u64(&in->body));
	sideband->perf_lost_until = MAX(sideband->perf_lost_until,
					in->trailer->time ?: TMK_TIME_MAX);
	if (cpu == TMK_NO_CPU || !in->trailer->time)
		sideband->perf_lost_anywhere = true;
	add_gap(sideband, cpu,
		sideband->perf_lost_anywhere ? TMK_TIME_MAX :
					       in->trailer->time);
}

void tmk_perf_add_cut(struct tmk_sideband *sideband)
{
	const struct tmk_switch_log *log = &sideband->switches[TMK_FROM_PERF];

	sideband->perf_cut_short = true;
	for (unsigned int cpu = 0; cpu < MAX(log->cpus->len, 1); cpu++)
		add_gap(sideband, cpu, TMK_TIME_MAX);
	/* The file may end before the first record of some CPU. */
	if (sideband->records_miss_cpus)
		tmk_period_add(&sideband->perf_gaps, 0);
}

static void read_lost_samples(struct input *in)
{
	if (in->misc & MISC_DROPPED_BY_FILTER)
		return;
	in->perf->has_lost_samples = true;
	tmk_note_loss(in->perf->notes, in->trailer->cpu,
		      "samples that perf lost", tmk_take_u64(&in->body));
}

static void read_throttle(struct input *in)
{
	struct tmk_perf_event *event;

	tmk_take_u64(&in->body); /* time */
	event = tmk_perf_event_by_id(in->perf, tmk_take_u64(&in->body));
	if (event)
		event->misses_samples = true;
}

static void read_comm(struct input *in)
{
	struct tmk_ids ids = tmk_take_ids(&in->body);
	struct tmk_task_news news = {
		.kind = in->misc & PERF_RECORD_MISC_COMM_EXEC ? TMK_TASK_EXEC :
								TMK_TASK_RENAME,
		.origin = TMK_FROM_PERF,
		.comm = tmk_intern(in->body, in->sideband->strings),
	};

	tmk_sideband_add_task(in->sideband, in->trailer->time, ids, &news);
}

static void read_fork_or_exit(struct input *in)
{
	struct tmk_task_news news = { .origin = TMK_FROM_PERF };
	struct tmk_ids ids, parent;
	u64 time;

	ids.pid = tmk_take_u32(&in->body);
	parent.pid = tmk_take_u32(&in->body);
	ids.tid = tmk_take_u32(&in->body);
	parent.tid = tmk_take_u32(&in->body);
	time = tmk_take_u64(&in->body);
	time = in->trailer->time ?: time;
	news.is_kthread = ids.pid == KTHREADD_PID || parent.pid == KTHREADD_PID;

	if (in->type == PERF_RECORD_EXIT) {
		news.kind = TMK_TASK_EXIT;
	} else if (in->misc & PERF_RECORD_MISC_FORK_EXEC) {
		/* perf makes up a fork for each task that it finds in /proc. */
		news.kind = TMK_TASK_SEEN;
		time = 0;
	} else {
		news.kind = TMK_TASK_FORK;
		news.parent = parent;
	}
	if (!in->body.overrun)
		tmk_sideband_add_task(in->sideband, time, ids, &news);
}

static void take_file_identity(struct input *in, struct tmk_mapped_file *file)
{
	struct tmk_cursor identity = tmk_take(&in->body, MMAP2_IDENTITY_SIZE);
	u8 size = tmk_take_u32(&identity); /* or the device's major number */

	tmk_take_u64(&in->body); /* prot and flags */
	if (in->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		file->build_id = tmk_perf_intern_build_id(
			in->perf, tmk_take(&identity, size));
		return;
	}
	tmk_take_u32(&identity); /* the minor number */
	file->inode = tmk_take_u64(&identity);
	file->generation = tmk_take_u64(&identity);
	/* perf inject --jit makes this one up. */
	if (file->generation == 1)
		file->generation = 0;
}

static void read_mmap(struct input *in)
{
	u16 mode = in->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct tmk_ids ids = tmk_take_ids(&in->body);
	struct tmk_mapped_file file = {
		.is_data = !!(in->misc & PERF_RECORD_MISC_MMAP_DATA)
	};
	struct tmk_mapping map = {
		.time = in->trailer->time,
		.pid = mode == PERF_RECORD_MISC_KERNEL ? TMK_NO_ID : ids.pid,
	};

	map.start = tmk_take_u64(&in->body);
	map.size = tmk_take_u64(&in->body);
	map.offset = tmk_take_u64(&in->body);
	if (in->type == PERF_RECORD_MMAP2)
		take_file_identity(in, &file);
	if (in->body.overrun)
		return;
	file.path = tmk_intern(in->body, in->sideband->strings);
	tmk_sideband_add_map(in->sideband, map, &file);
	if (map.pid != TMK_NO_ID)
		see(in, ids);
}

static void read_ksymbol(struct input *in)
{
	struct tmk_mapping map = { .time = in->trailer->time,
				   .pid = TMK_NO_ID };
	struct tmk_mapped_file file = { .is_symbol = true };

	map.start = tmk_take_u64(&in->body);
	map.size = tmk_take_u32(&in->body);
	tmk_take_u16(&in->body); /* type */
	if (tmk_take_u16(&in->body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		in->body.left = 0;
	file.path = tmk_intern(in->body, in->sideband->strings);
	if (!in->body.overrun)
		tmk_sideband_add_map(in->sideband, map, &file);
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
	[PERF_RECORD_THROTTLE] = read_throttle,
	[PERF_RECORD_FORK] = read_fork_or_exit,
	[PERF_RECORD_MMAP2] = read_mmap,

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
