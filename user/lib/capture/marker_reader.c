// SPDX-License-Identifier: GPL-2.0-only
#include "capture/marker_reader.h"

#include "base/cursor.h"
#include "base/file.h"
#include "capture/layout.h"
#include "capture/marker_order.h"
#include "uapi/tidemark.h"

/* A cgroup's path may come after the records that name its id. */
struct membership {
	size_t task_event;
	u64 cgroup;
};

struct reader {
	const struct tmk_file *file;
	struct tmk_sideband *sideband;
	struct tmk_notes *notes;
	struct tmk_block_info info;
	struct tmk_block_clock clock;
	u64 first_stamp;
	u64 last_stamp;
	GHashTable *cgroups; /* paths by id */
	GArray *memberships;
	bool finished;
};

static void add_sched(struct reader *reader, u32 cpu,
		      const struct tmk_sched_event *event)
{
	if (!reader->first_stamp)
		reader->first_stamp = event->end;
	reader->last_stamp = event->end;
	tmk_sideband_add_sched(reader->sideband, TMK_FROM_MARKERS, cpu, event);
}

static void read_switch(struct reader *reader, u32 cpu, struct tmk_cursor bytes)
{
	struct tmk_sched_event event = { .kind = TMK_SCHED_SWITCH };
	u32 flags;

	tmk_take(&bytes, offsetof(struct tmk_record_header, flags));
	flags = tmk_take_u32(&bytes);
	event.begin = tmk_take_u64(&bytes);
	event.end = tmk_take_u64(&bytes);
	event.prev = tmk_take_ids(&bytes);
	event.next = tmk_take_ids(&bytes);
	if (flags & (TMK_SWITCH_INTERRUPTED | TMK_SWITCH_DETOUR))
		event.flags = TMK_SCHED_DISTURBED;
	add_sched(reader, cpu, &event);
	tmk_sideband_see(reader->sideband, TMK_FROM_MARKERS, event.next,
			 event.end);
}

static void read_lost(struct reader *reader, u32 cpu, struct tmk_cursor bytes)
{
	struct tmk_record_lost record;

	tmk_copy_padded(bytes, &record, sizeof(record));
	tmk_note_loss(reader->notes, (int)cpu, "markers lost to a full ring",
		      record.switches);
	tmk_note_loss(reader->notes, (int)cpu,
		      "task records lost to a full ring", record.others);
	if (record.switches)
		add_sched(reader, cpu,
			  &(struct tmk_sched_event){ .kind = TMK_SCHED_LOST,
						     .begin = record.begin,
						     .end = record.end });
}

static enum tmk_task_kind task_kind(u16 type)
{
	switch (type) {
	case TMK_RECORD_FORK:
		return TMK_TASK_FORK;
	case TMK_RECORD_EXEC:
	case TMK_RECORD_RENAME:
		/* The rename marks an exec, and perf tells of the mappings. */
		return TMK_TASK_RENAME;
	case TMK_RECORD_EXIT:
		return TMK_TASK_EXIT;
	default:
		return TMK_TASK_SEEN;
	}
}

static void read_task(struct reader *reader, u32 cpu, struct tmk_cursor bytes)
{
	struct tmk_record_task record;
	struct tmk_task_event task;
	struct membership membership;
	u16 type;

	tmk_copy_padded(bytes, &record, sizeof(record));
	type = record.header.type;
	task = (struct tmk_task_event){
		.time = record.stamp,
		.kind = task_kind(type),
		.origin = TMK_FROM_MARKERS,
		.ids = { record.pid, record.tid },
		.parent = { record.from_pid, record.from_tid },
		.ns = { record.ns_pid, record.ns_tid },
		.comm = tmk_intern(tmk_cursor(record.comm, sizeof(record.comm)),
				   reader->sideband->strings),
	};
	membership = (struct membership){ reader->sideband->tasks->len,
					  record.cgroup };
	tmk_sideband_add_task(reader->sideband, &task);
	if (record.cgroup &&
	    membership.task_event < reader->sideband->tasks->len)
		g_array_append_val(reader->memberships, membership);

	if (type == TMK_RECORD_START || type == TMK_RECORD_STOP)
		add_sched(reader, cpu,
			  &(struct tmk_sched_event){
				  .kind = type == TMK_RECORD_START ?
						  TMK_SCHED_START :
						  TMK_SCHED_STOP,
				  .begin = record.stamp,
				  .end = record.stamp,
				  .prev = task.ids,
				  .next = task.ids,
			  });
}

static bool read_record(struct reader *reader, u32 cpu, u16 type,
			struct tmk_cursor bytes)
{
	if (type == TMK_RECORD_SWITCH) {
		if (bytes.left < sizeof(struct tmk_record_switch))
			return false;
		read_switch(reader, cpu, bytes);
	} else if (type == TMK_RECORD_LOST) {
		if (bytes.left < sizeof(struct tmk_record_lost))
			return false;
		read_lost(reader, cpu, bytes);
	} else if (type >= TMK_RECORD_START && type <= TMK_RECORD_CGROUP) {
		if (bytes.left < sizeof(struct tmk_record_task))
			return false;
		read_task(reader, cpu, bytes);
	}
	return true;
}

static bool read_records(struct reader *reader, u32 cpu, struct tmk_cursor c)
{
	while (c.left) {
		struct tmk_record_header header;
		struct tmk_cursor bytes;

		tmk_copy_padded(c, &header, sizeof(header));
		bytes = tmk_take(&c, header.size);
		if (bytes.left < sizeof(header) ||
		    !read_record(reader, cpu, header.type, bytes))
			return false;
	}
	return true;
}

static void read_cgroup(struct reader *reader, struct tmk_cursor body)
{
	u64 id = tmk_take_u64(&body);

	g_hash_table_insert(reader->cgroups, GSIZE_TO_POINTER(id),
			    (char *)tmk_intern(body,
					       reader->sideband->strings));
}

static bool read_block(struct reader *reader,
		       const struct tmk_block_header *header,
		       struct tmk_cursor body)
{
	switch (header->type) {
	case TMK_BLOCK_INFO:
		if (body.left == header->size)
			tmk_copy_padded(body, &reader->info,
					sizeof(reader->info));
		break;
	case TMK_BLOCK_CLOCK:
		if (body.left == header->size)
			tmk_copy_padded(body, &reader->clock,
					sizeof(reader->clock));
		break;
	case TMK_BLOCK_RECORDS:
		tmk_check_cpu(reader->notes, reader->file->name, header->cpu);
		return read_records(reader, header->cpu, body);
	case TMK_BLOCK_TASKS:
		return read_records(reader, header->cpu, body);
	case TMK_BLOCK_CGROUP:
		if (body.left == header->size)
			read_cgroup(reader, body);
		break;
	case TMK_BLOCK_END:
		reader->finished = true;
		break;
	default:
		break;
	}
	/* A crash can leave a tail of zeros. */
	return header->type;
}

static int read_blocks(struct reader *reader, u64 offset, struct tmk_error *err)
{
	const struct tmk_file *file = reader->file;
	struct tmk_block_header header;

	while (tmk_file_holds(file, offset, sizeof(header))) {
		g_autofree void *body = NULL;
		u64 size;

		if (tmk_file_read(file, offset, &header, sizeof(header), err))
			return -EIO;
		size = MIN(header.size, file->size - offset - sizeof(header));
		body = tmk_file_load(file, offset + sizeof(header), size, err);
		if (!body)
			return -EIO;
		if (!read_block(reader, &header, tmk_cursor(body, size)) &&
		    size == header.size) {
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

static void set_clock(const struct reader *reader, struct tmk_clock *clock)
{
	const struct tmk_block_clock *saved = &reader->clock;

	if (!clock->known) {
		tmk_clock_set_perf(clock, saved->shift, saved->mult,
				   saved->zero);
		tmk_clock_set_short(clock, saved->cycles, saved->mask);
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

static void convert_stamps(const struct reader *reader)
{
	struct tmk_sideband *sideband = reader->sideband;
	const struct tmk_clock *clock = &sideband->clock;
	GPtrArray *cpus = sideband->sched[TMK_FROM_MARKERS];
	struct tmk_sched_event *event;
	struct tmk_task_event *task;

	for (unsigned int cpu = 0; cpu < cpus->len; cpu++) {
		GArray *events = cpus->pdata[cpu];

		if (!events)
			continue;
		tmk_array_for_each(event, events) {
			event->begin = tmk_clock_time(clock, event->begin);
			event->end = tmk_clock_time(clock, event->end);
		}
		tmk_markers_check_order(events, (int)cpu, reader->notes);
	}
	if (reader->first_stamp && clock->is_perf) {
		tmk_period_add(&sideband->recorded,
			       tmk_clock_time(clock, reader->first_stamp));
		tmk_period_add(&sideband->recorded,
			       tmk_clock_time(clock, reader->last_stamp));
	}
	tmk_array_for_each(task, sideband->tasks)
		if (task->origin == TMK_FROM_MARKERS)
			task->time = tmk_clock_time(clock, task->time);
}

static void name_cgroups(const struct reader *reader)
{
	struct tmk_sideband *sideband = reader->sideband;
	struct tmk_task_event *tasks = (void *)sideband->tasks->data;
	const struct membership *member;

	tmk_array_for_each(member, reader->memberships) {
		const char *path = g_hash_table_lookup(
			reader->cgroups, GSIZE_TO_POINTER(member->cgroup));
		g_autofree char *number =
			path ? NULL :
			       g_strdup_printf("id:%" PRIu64, member->cgroup);

		tasks[member->task_event].cgroup =
			path  ?:
				g_string_chunk_insert_const(sideband->strings,
							    number);
	}
}

static void publish(const struct reader *reader)
{
	const struct tmk_block_info *info = &reader->info;
	struct tmk_sideband *sideband = reader->sideband;

	set_clock(reader, &sideband->clock);
	convert_stamps(reader);
	name_cgroups(reader);
	sideband->machine = sideband->machine ?: (int)info->machine;
	sideband->counter_step = info->counter_step;
	sideband->min_core_khz = info->min_core_khz;
	sideband->hook = (struct tmk_hook_info){
		.present = true,
		.has_end_stamp = info->hook == TMK_HOOK_FTRACE ||
				 info->hook == TMK_HOOK_KPROBE,
		.is_ftrace = info->hook == TMK_HOOK_FTRACE,
		.ftrace_alone = info->flags & TMK_INFO_FTRACE_ALONE,
		.probe = info->probe_address,
		.hook = info->hook_address,
		.hook_caller = info->hook_caller,
		.current = info->current_address,
	};
}

int tmk_markers_read(const char *path, struct tmk_sideband *sideband,
		     struct tmk_notes *notes, struct tmk_error *err)
{
	struct tmk_file *file = tmk_file_open(path, err);
	g_autoptr(GHashTable) cgroups = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) memberships = tmk_array_new(struct membership);
	struct reader reader = {
		.file = file,
		.sideband = sideband,
		.notes = notes,
		.cgroups = cgroups,
		.memberships = memberships,
	};
	int ret;

	if (!file)
		return -EIO;
	ret = read_file(&reader, err);
	if (!ret)
		publish(&reader);
	tmk_file_close(file);
	return ret;
}
