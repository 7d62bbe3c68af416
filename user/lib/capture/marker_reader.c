// SPDX-License-Identifier: GPL-2.0-only
#include "capture/marker_reader.h"

#include "capture/layout.h"
#include "capture/marker_record.h"
#include "capture/marker_timed.h"
#include "capture/perf_file.h"

/* A marker block is read this much at a time. The largest record fits. */
#define WINDOW_SIZE (256 << 10)

/* A marker block that has to wait, as only the last clock in the file converts its stamps. */
struct timed_block {
	u16 type;
	void *body;
	u64 size;
};

struct reader {
	const struct tmk_file *file;
	struct tmk_sideband *sideband;
	struct tmk_switch_log *log;
	struct tmk_switch_log *activity;
	struct tmk_notes *notes;
	struct tmk_block_info info;
	struct tmk_block_clock clock;
	struct tmk_block_waits waits; /* the last */
	u64 first_stamp;
	u64 last_stamp;
	GArray *timed_blocks;
	GHashTable *cgroups; /* paths by id */
	struct tmk_ids running[TMK_MAX_CPUS]; /* by the last record of each CPU */
	bool has_all_cpus; /* the recorder had read every ring once before the file ended */
	bool finished;
};

static const char *name_lost_switches(u32 causes)
{
	if (causes & TMK_LOST_HIDDEN)
		return "switches away from tasks that the kernel hides from tracing";
	if (causes & TMK_LOST_NO_RING)
		return "markers lost while there was no memory for a ring";
	if (!(causes & TMK_LOST_UNHOOKED))
		return "markers lost to a full ring";
	return causes & TMK_LOST_FULL ?
		       "markers lost to a full ring or to a hook that did not fire" :
		       "switches in which the hook did not fire";
}

static const char *name_lost_others(u32 causes)
{
	if (causes & TMK_LOST_NO_RING)
		return "task records lost while there was no memory for a ring";
	return causes == TMK_LOST_UNHOOKED ?
		       "task records whose probe did not fire" :
		       "task records lost to a full ring";
}

static void read_lost(struct reader *reader, int cpu, struct tmk_cursor bytes)
{
	struct tmk_record_lost record;

	tmk_copy_padded(bytes, &record, sizeof(record));
	tmk_note_loss(reader->notes, cpu,
		      name_lost_switches(record.header.flags), record.switches);
	tmk_note_loss(reader->notes, cpu, name_lost_others(record.header.flags),
		      record.others);
}

static enum tmk_task_kind task_kind(u16 type)
{
	switch (type) {
	case TMK_RECORD_FORK:
		return TMK_TASK_FORK;
	case TMK_RECORD_EXEC:
	case TMK_RECORD_RENAME:
		/* An exec only renames here: perf's record of it starts the address space. */
		return TMK_TASK_RENAME;
	case TMK_RECORD_EXIT:
		return TMK_TASK_EXIT;
	default:
		return TMK_TASK_SEEN;
	}
}

static void read_task(struct reader *reader, struct tmk_cursor bytes)
{
	struct tmk_record_task record;
	struct tmk_task_news news;

	tmk_copy_padded(bytes, &record, sizeof(record));
	news = (struct tmk_task_news){
		.kind = task_kind(record.header.type),
		.origin = TMK_FROM_MARKERS,
		.has_ns = !!record.ns_tid,
		.is_kthread = !!(record.header.flags & TMK_TASK_KTHREAD),
		.comm = tmk_intern(tmk_cursor(record.comm, sizeof(record.comm)),
				   reader->sideband->strings),
		.cgroup_id = record.cgroup,
	};
	/* A flight recorder makes up START and STOP records, with ids and no name. */
	if (!record.comm[0] && record.header.type <= TMK_RECORD_STOP)
		news.comm = NULL;
	if (news.has_ns)
		news.ns_offset = (struct tmk_ids){ record.ns_pid - record.pid,
						   record.ns_tid - record.tid };
	if (news.kind == TMK_TASK_FORK)
		news.parent =
			(struct tmk_ids){ record.from_pid, record.from_tid };
	if (record.header.type == TMK_RECORD_EXEC && record.from_tid &&
	    record.from_tid != record.tid)
		news.parent = (struct tmk_ids){ record.pid, record.from_tid };
	if (record.header.flags & TMK_TASK_WHOLE_GROUP)
		news.kind = TMK_TASK_GROUP_MOVE;
	tmk_sideband_add_task(reader->sideband, record.stamp,
			      (struct tmk_ids){ record.pid, record.tid },
			      &news);
}

/*
 * An exec gives a thread the tid of its leader. So a thread that arrived under
 * one tid, and leaves under the leader's, is in the middle of an exec.
 */
static void notice_exchange(struct reader *reader, struct tmk_ids came,
			    const struct tmk_sched_event *event)
{
	struct tmk_task_news news = { .kind = TMK_TASK_RENAME,
				      .origin = TMK_FROM_MARKERS,
				      .parent = came };

	if (came.tid != event->prev.tid && came.pid == event->prev.pid &&
	    came.pid == event->prev.tid)
		tmk_sideband_add_task(reader->sideband, event->begin,
				      event->prev, &news);
}

static void read_record(struct reader *reader, int cpu, u64 offset,
			const struct tmk_marker_record *record)
{
	struct tmk_log_range range = { reader->file, offset,
				       record->bytes.left };
	struct tmk_sched_event event;

	if (record->type == TMK_RECORD_LOST)
		read_lost(reader, cpu, record->bytes);
	else if (tmk_record_is_of_task(record->type))
		read_task(reader, record->bytes);
	if (tmk_marker_activity_or_loss(record, &event))
		tmk_switch_log_add(reader->activity, cpu, &event, range);
	if (!tmk_marker_sched_event(record, &event))
		return;

	reader->first_stamp = reader->first_stamp ?: event.end;
	reader->last_stamp = event.end;
	tmk_switch_log_add(reader->log, cpu, &event, range);
	if (event.kind == TMK_SCHED_SWITCH)
		notice_exchange(reader, reader->running[cpu % TMK_MAX_CPUS],
				&event);
	reader->running[cpu % TMK_MAX_CPUS] = event.next;
	if (event.kind != TMK_SCHED_SWITCH)
		return;
	tmk_sideband_see(reader->sideband, TMK_FROM_MARKERS, event.prev,
			 event.end);
	tmk_sideband_see(reader->sideband, TMK_FROM_MARKERS, event.next,
			 event.end);
	if (event.flags & TMK_SCHED_PREV_DEAD)
		tmk_sideband_add_task(
			reader->sideband, event.end, event.prev,
			&(struct tmk_task_news){ .kind = TMK_TASK_DEAD,
						 .origin = TMK_FROM_MARKERS });
}

/* Returns -EBADMSG, and sets no message, if a record is damaged. */
static int read_records(struct reader *reader, int cpu, u64 offset, u64 end,
			struct tmk_error *err)
{
	tmk_switch_log_break(reader->log, cpu);
	tmk_switch_log_break(reader->activity, cpu);
	while (offset < end) {
		u64 size = MIN(end - offset, WINDOW_SIZE), start = offset;
		g_autofree void *window =
			tmk_file_load(reader->file, offset, size, err);
		struct tmk_cursor c = tmk_cursor(window, size);
		struct tmk_marker_record record;

		if (!window)
			return -EIO;
		for (; tmk_marker_take(&c, &record);
		     offset += record.bytes.left)
			read_record(reader, cpu, offset, &record);
		if (offset == start)
			return -EBADMSG;
	}
	return 0;
}

static void read_cgroup(struct reader *reader, struct tmk_cursor body)
{
	u64 id = tmk_take_u64(&body);

	g_hash_table_insert(reader->cgroups, GSIZE_TO_POINTER(id),
			    (char *)tmk_intern(body,
					       reader->sideband->strings));
}

static void read_trigger(struct reader *reader, struct tmk_cursor body)
{
	struct tmk_block_trigger block;

	tmk_copy_padded(tmk_take(&body, sizeof(block)), &block, sizeof(block));
	reader->sideband->trigger = (struct tmk_trigger){
		tmk_intern(body, reader->sideband->strings),
		block.from,
		{ block.begin, block.end },
		{ block.pid, block.tid }
	};
}

static void set_clock(const struct reader *reader, struct tmk_clock *clock)
{
	const struct tmk_block_clock *saved = &reader->clock;

	if (!clock->known &&
	    (!saved->has_clockid ||
	     (int)saved->clockid == reader->sideband->perf_clockid)) {
		tmk_clock_set_perf(clock, saved->shift, saved->mult,
				   saved->zero);
		tmk_clock_set_short(clock, saved->cycles, saved->mask);
		clock->is_measured = clock->known && saved->has_clockid;
	}
	/* Any rate will do to compare one stamp with another. */
	if (!clock->known)
		tmk_clock_set_rate(clock,
				   CLAMP(reader->info.counter_hz, 1,
					 100 * NSEC_PER_SEC),
				   reader->first_stamp);
	if (!clock->reference)
		clock->reference = reader->first_stamp;
}

/* Takes @body. Its stamp serves as the first if no record has come yet. */
static void keep_timed_block(struct reader *reader, u16 type, void *body,
			     u64 size)
{
	struct timed_block block = { type, body, size };
	struct tmk_cursor first = tmk_cursor(body, size);

	if (type != TMK_BLOCK_CALLS && type != TMK_BLOCK_MAPPING &&
	    !reader->first_stamp)
		reader->first_stamp = tmk_take_u64(&first);
	g_array_append_val(reader->timed_blocks, block);
}

static void clear_timed_block(void *block)
{
	g_free(((struct timed_block *)block)->body);
}

/* Reads only its head. Returns -EBADMSG, and sets no message, if that is damaged. */
static int place_waits(struct reader *reader,
		       const struct tmk_block_header *header, u64 offset,
		       struct tmk_error *err)
{
	struct tmk_block_waits head;
	struct tmk_wait_block block;

	if (header->size < sizeof(head))
		return -EBADMSG;
	if (tmk_file_read(reader->file, offset, &head, sizeof(head), err))
		return -EIO;
	if (head.size < sizeof(head) || head.size > header->size)
		return -EBADMSG;
	tmk_note_loss(reader->notes, TMK_NO_CPU,
		      "records of waits, stacks and throttling", head.lost);
	head.lost |= reader->waits.lost;
	reader->waits = head;
	block = (struct tmk_wait_block){ offset + head.size,
					 header->size - head.size,
					 header->type == TMK_BLOCK_THROTTLES,
					 head.begin, head.end };
	if (block.size)
		g_array_append_val(reader->sideband->wait_blocks, block);
	return 0;
}

static int read_block(struct reader *reader,
		      const struct tmk_block_header *header, u64 offset,
		      u64 size, struct tmk_error *err)
{
	g_autofree void *data = NULL;
	struct tmk_cursor body;

	if (header->type == TMK_BLOCK_RECORDS) {
		tmk_check_cpu(reader->notes, reader->file->name, header->cpu);
		reader->has_all_cpus |= header->cpu + 1U <
					reader->log->cpus->len;
	}
	reader->sideband->markers_miss_cpus |= header->type ==
					       TMK_BLOCK_NO_RING;
	if (header->type == TMK_BLOCK_RECORDS ||
	    header->type == TMK_BLOCK_TASKS)
		return read_records(reader, header->cpu, offset, offset + size,
				    err);
	/* A crash can leave a tail of zeros. */
	if (!header->type)
		return -EBADMSG;
	reader->finished |= header->type == TMK_BLOCK_END;
	if (size != header->size)
		return 0;
	if (header->type == TMK_BLOCK_WAITS ||
	    header->type == TMK_BLOCK_THROTTLES)
		return place_waits(reader, header, offset, err);

	data = tmk_file_load(reader->file, offset, size, err);
	if (!data)
		return -EIO;
	body = tmk_cursor(data, size);
	if (header->type == TMK_BLOCK_INFO)
		tmk_copy_padded(body, &reader->info, sizeof(reader->info));
	else if (header->type == TMK_BLOCK_CLOCK)
		tmk_copy_padded(body, &reader->clock, sizeof(reader->clock));
	else if (header->type == TMK_BLOCK_CGROUP)
		read_cgroup(reader, body);
	else if (header->type == TMK_BLOCK_TRIGGER)
		read_trigger(reader, body);
	else if (header->type == TMK_BLOCK_NO_RING)
		tmk_note_loss(
			reader->notes, header->cpu,
			"ring for which there was no memory when the CPU came online",
			1);
	else if (header->type == TMK_BLOCK_TEXT ||
		 header->type == TMK_BLOCK_SYMBOLS ||
		 header->type == TMK_BLOCK_CALLS ||
		 header->type == TMK_BLOCK_MAPPING)
		keep_timed_block(reader, header->type, g_steal_pointer(&data),
				 size);
	return 0;
}

static int read_blocks(struct reader *reader, u64 offset, struct tmk_error *err)
{
	const struct tmk_file *file = reader->file;
	struct tmk_block_header header;

	while (tmk_file_holds(file, offset, sizeof(header))) {
		u64 size;
		int ret;

		if (tmk_file_read(file, offset, &header, sizeof(header), err))
			return -EIO;
		size = MIN(header.size, file->size - offset - sizeof(header));
		ret = read_block(reader, &header, offset + sizeof(header), size,
				 err);
		if (ret && ret != -EBADMSG)
			return ret;
		if (ret && size == header.size) {
			tmk_note_damage(reader->notes,
					"%s: the block at byte %" PRIu64
					" is damaged; the rest is left out",
					file->name, offset);
			return 0;
		}
		offset += sizeof(header) + size;
	}
	if (!reader->finished)
		tmk_note_damage(reader->notes,
				"%s: cut short at byte %" PRIu64
				": the recorder did not finish it",
				file->name, file->size);
	return 0;
}

static int read_file(struct reader *reader, struct tmk_error *err)
{
	const struct tmk_file *file = reader->file;
	struct tmk_markers_header header;
	int ret;

	if (!file->size)
		return tmk_fail(err, ENODATA, "%s: empty file", file->name);
	ret = tmk_file_read(file, 0, &header, sizeof(header), err);
	if (ret)
		return ret;
	if (memcmp(header.magic, TMK_MARKERS_MAGIC, sizeof(header.magic)) !=
		    0 ||
	    header.size < sizeof(header))
		return tmk_fail(err, EBADMSG, "%s: not a marker file",
				file->name);
	if (!header.version || header.version > TMK_MARKERS_VERSION)
		return tmk_fail(
			err, ENOTSUP,
			"%s: has format version %u, which needs a newer tidemark",
			file->name, header.version);
	return read_blocks(reader, header.size, err);
}

static void convert_pages(const struct tmk_switch_log *log,
			  const struct tmk_clock *clock)
{
	struct tmk_log_page *page;

	for (unsigned int i = 0; i < log->cpus->len; i++) {
		const struct tmk_cpu_log *cpu = log->cpus->pdata[i];

		if (cpu)
			tmk_array_for_each(page, cpu->pages)
				page->first =
					tmk_clock_time(clock, page->first);
	}
}

static void convert_stamps(const struct reader *reader)
{
	struct tmk_sideband *sideband = reader->sideband;
	const struct tmk_clock *clock = &sideband->clock;
	struct tmk_trigger *trigger = &sideband->trigger;
	struct tmk_task_event *task;

	convert_pages(reader->log, clock);
	convert_pages(reader->activity, clock);
	if (trigger->text) {
		trigger->since = tmk_clock_time(clock, trigger->since);
		trigger->period.from =
			tmk_clock_time(clock, trigger->period.from);
		trigger->period.until =
			tmk_clock_time(clock, trigger->period.until);
	}

	if (reader->first_stamp && clock->is_perf) {
		tmk_period_add(&sideband->recorded,
			       tmk_clock_time(clock, reader->first_stamp));
		tmk_period_add(&sideband->recorded,
			       tmk_clock_time(clock, reader->last_stamp));
	}
	tmk_array_for_each(task, sideband->tasks)
		if (task->news->origin == TMK_FROM_MARKERS)
			task->time = tmk_clock_time(clock, task->time);
}

/* A cgroup's path may come after the records that name its id. */
static void name_cgroup(const struct reader *reader, struct tmk_task_news *news)
{
	g_autofree char *number = NULL;

	news->cgroup = g_hash_table_lookup(reader->cgroups,
					   GSIZE_TO_POINTER(news->cgroup_id));
	if (news->cgroup || !news->cgroup_id)
		return;
	number = g_strdup_printf("id:%" PRIu64, news->cgroup_id);
	news->cgroup =
		g_string_chunk_insert_const(reader->sideband->strings, number);
}

static void add_timed_blocks(const struct reader *reader)
{
	struct tmk_sideband *sideband = reader->sideband;
	g_autoptr(GHashTable) mapped = NULL;
	const struct timed_block *block;

	tmk_array_for_each(block, reader->timed_blocks) {
		struct tmk_cursor body = tmk_cursor(block->body, block->size);

		if (block->type != TMK_BLOCK_MAPPING) {
			tmk_marker_add_timed(sideband, block->type, body,
					     reader->notes);
			continue;
		}
		mapped = mapped ?: tmk_marker_list_mapped(sideband);
		tmk_marker_add_mapping(sideband, body, mapped);
	}
}

static void publish(struct reader *reader)
{
	const struct tmk_block_info *info = &reader->info;
	struct tmk_sideband *sideband = reader->sideband;
	struct tmk_task_news *news;

	set_clock(reader, &sideband->clock);
	add_timed_blocks(reader);
	convert_stamps(reader);
	tmk_set_for_each(news, sideband->news)
		name_cgroup(reader, news);
	sideband->machine = sideband->machine ?: (int)info->machine;
	sideband->markers_cut_short = !reader->finished;
	sideband->markers_miss_cpus |= !reader->finished &&
				       !reader->has_all_cpus;
	sideband->counter_step = info->counter_step;
	sideband->min_core_khz = info->min_core_khz;
	sideband->hook = (struct tmk_hook_info){
		.present = true,
		.has_end_stamp = info->hook == TMK_HOOK_FTRACE ||
				 info->hook == TMK_HOOK_KPROBE,
		.is_ftrace = info->hook == TMK_HOOK_FTRACE,
		.ftrace_alone = info->flags & TMK_INFO_FTRACE_ALONE,
		.is_watched = info->flags & TMK_INFO_WATCHED,
		.tells_states = info->flags & TMK_INFO_STATES,
		.has_wakeups = info->flags & TMK_INFO_WAKEUPS,
		.has_irqs = info->flags & TMK_INFO_IRQS,
		.has_waits = reader->waits.size,
		.misses_waits = reader->waits.lost,
		.has_steal = reader->waits.flags & TMK_WAITS_STEAL,
		.least_wait_ns = reader->waits.least_ns,
		.probe = info->probe_address,
		.hook = info->hook_address,
		.hook_caller = info->hook_caller,
		.current = info->current_address,
		.stamp_error = tmk_plus(
			tmk_clock_span(&sideband->clock, info->stamp_error),
			sideband->clock.is_measured ? reader->clock.error : 0),
	};
}

int tmk_markers_read(const struct tmk_file *file, struct tmk_sideband *sideband,
		     struct tmk_notes *notes, struct tmk_error *err)
{
	g_autoptr(GHashTable) cgroups = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) timed_blocks = tmk_array_new(struct timed_block);
	struct reader reader = {
		.file = file,
		.sideband = sideband,
		.log = &sideband->switches[TMK_FROM_MARKERS],
		.activity = &sideband->activity[TMK_FROM_MARKERS],
		.notes = notes,
		.timed_blocks = timed_blocks,
		.cgroups = cgroups,
	};
	int ret;

	g_array_set_clear_func(timed_blocks, clear_timed_block);
	ret = read_file(&reader, err);
	if (!ret)
		publish(&reader);
	return ret;
}
