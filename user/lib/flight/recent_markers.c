// SPDX-License-Identifier: GPL-2.0-only
#include "capture/marker_record.h"
#include "capture/marker_writer.h"
#include "flight/recent_markers.h"
#include "uapi/tidemark.h"

#define CHUNK_SIZE (64 << 10)

struct cpu {
	GQueue chunks; /* GByteArray, each of whole records */
	struct tmk_ids running; /* before the first of those */
	u64 forgotten_until;
};

struct tmk_recent_markers {
	size_t max_chunks;
	GArray *cpus;
	GArray *tasks; /* struct tmk_record_task */
};

static const struct tmk_ids nobody = { TMK_NO_ID, TMK_NO_ID };

struct tmk_recent_markers *tmk_recent_markers_create(size_t max_bytes)
{
	struct tmk_recent_markers *recent = g_new(struct tmk_recent_markers, 1);

	*recent = (struct tmk_recent_markers){
		MAX(2, max_bytes / CHUNK_SIZE), tmk_array_new(struct cpu),
		tmk_array_new(struct tmk_record_task)
	};
	return recent;
}

void tmk_recent_markers_destroy(struct tmk_recent_markers *recent)
{
	struct cpu *cpu;

	tmk_array_for_each(cpu, recent->cpus)
		g_queue_clear_full(&cpu->chunks,
				   (GDestroyNotify)g_byte_array_unref);
	g_array_unref(recent->cpus);
	g_array_unref(recent->tasks);
	g_free(recent);
}

static struct tmk_sched_event event_of(const struct tmk_marker_record *record)
{
	struct tmk_sched_event event = {};

	if (!tmk_marker_sched_event(record, &event))
		tmk_marker_activity(record, &event);
	return event;
}

static void follow(struct tmk_ids *running, const struct tmk_sched_event *event)
{
	if (event->kind == TMK_SCHED_SWITCH || event->kind == TMK_SCHED_START)
		*running = event->next;
	else if (event->kind == TMK_SCHED_STOP || event->kind == TMK_SCHED_LOST)
		*running = nobody;
}

static void drop_chunk(struct cpu *cpu)
{
	g_autoptr(GByteArray) chunk = g_queue_pop_head(&cpu->chunks);
	struct tmk_cursor c = tmk_cursor(chunk->data, chunk->len);
	struct tmk_marker_record record;

	while (tmk_marker_take(&c, &record)) {
		struct tmk_sched_event event = event_of(&record);

		follow(&cpu->running, &event);
		cpu->forgotten_until = MAX(cpu->forgotten_until, event.end + 1);
	}
}

static void add_to_cpu(struct tmk_recent_markers *recent, u32 number,
		       struct tmk_cursor bytes)
{
	GByteArray *chunk;
	struct cpu *cpu;

	while (recent->cpus->len <= number)
		g_array_append_vals(recent->cpus,
				    &(struct cpu){ .running = nobody }, 1);
	cpu = &g_array_index(recent->cpus, struct cpu, number);
	chunk = g_queue_peek_tail(&cpu->chunks);
	if (!chunk || chunk->len + bytes.left > CHUNK_SIZE) {
		if (cpu->chunks.length == recent->max_chunks)
			drop_chunk(cpu);
		chunk = g_byte_array_sized_new(CHUNK_SIZE);
		g_queue_push_tail(&cpu->chunks, chunk);
	}
	g_byte_array_append(chunk, bytes.pos, bytes.left);
}

void tmk_recent_markers_add(struct tmk_recent_markers *recent, u32 cpu,
			    const void *records, size_t size)
{
	struct tmk_cursor c = tmk_cursor(records, size);
	struct tmk_marker_record record;
	struct tmk_record_task task;

	while (tmk_marker_take(&c, &record)) {
		if (tmk_record_is_of_task(record.type) &&
		    record.type > TMK_RECORD_STOP) {
			tmk_copy_padded(record.bytes, &task, sizeof(task));
			task.header.size = sizeof(task);
			g_array_append_val(recent->tasks, task);
		} else if (record.type != TMK_RECORD_PAD) {
			add_to_cpu(recent, cpu, record.bytes);
		}
	}
}

static int compare_stamps(const void *a, const void *b)
{
	return tmk_compare(((const struct tmk_record_task *)a)->stamp,
			   ((const struct tmk_record_task *)b)->stamp);
}

static void move_process(void *tid, void *value, void *data)
{
	struct tmk_record_task *task = value;
	const struct tmk_record_task *move = data;

	if (task->pid == move->pid)
		task->cgroup = move->cgroup;
}

static void apply(GHashTable *alive, struct tmk_record_task *task)
{
	if (task->header.type == TMK_RECORD_EXEC)
		g_hash_table_remove(alive, GUINT_TO_POINTER(task->from_tid));
	if (task->header.flags & TMK_TASK_WHOLE_GROUP)
		g_hash_table_foreach(alive, move_process, task);
	if (task->header.type == TMK_RECORD_EXIT)
		g_hash_table_remove(alive, GUINT_TO_POINTER(task->tid));
	else
		g_hash_table_insert(alive, GUINT_TO_POINTER(task->tid), task);
}

/* A chunk ends before the next one begins. */
static bool has_old_chunk(const struct cpu *cpu, u64 horizon)
{
	const GByteArray *next =
		cpu->chunks.length > 1 ? cpu->chunks.head->next->data : NULL;
	struct tmk_cursor c = next ? tmk_cursor(next->data, next->len) :
				     tmk_cursor(NULL, 0);
	struct tmk_marker_record record;

	return tmk_marker_take(&c, &record) && event_of(&record).end < horizon;
}

/* Of what came before the horizon, one record stays for each task that lives. */
void tmk_recent_markers_forget(struct tmk_recent_markers *recent, u64 horizon)
{
	g_autoptr(GHashTable) alive = g_hash_table_new(NULL, NULL);
	struct tmk_record_task *all = (void *)recent->tasks->data, *task;
	size_t kept = 0;
	struct cpu *cpu;

	tmk_array_for_each(cpu, recent->cpus)
		while (has_old_chunk(cpu, horizon))
			drop_chunk(cpu);
	g_array_sort(recent->tasks, compare_stamps);
	tmk_array_for_each(task, recent->tasks)
		if (task->stamp < horizon)
			apply(alive, task);
	tmk_array_for_each(task, recent->tasks) {
		if (task->stamp < horizon) {
			if (g_hash_table_lookup(
				    alive, GUINT_TO_POINTER(task->tid)) != task)
				continue;
			task->header.type = TMK_RECORD_EXISTING;
			task->header.flags &= TMK_TASK_KTHREAD;
			task->from_pid = 0;
			task->from_tid = 0;
		}
		all[kept++] = *task;
	}
	g_array_set_size(recent->tasks, kept);
}

struct excerpt {
	u64 from;
	u64 until;
	GHashTable *tids;
	GHashTable *pids;
	GByteArray *bytes;
};

static void name_task(struct excerpt *e, struct tmk_ids ids)
{
	g_hash_table_add(e->tids, GUINT_TO_POINTER(ids.tid));
	g_hash_table_add(e->pids, GUINT_TO_POINTER(ids.pid));
}

static void put_edge(struct excerpt *e, enum tmk_record_type type, u64 stamp,
		     struct tmk_ids ids)
{
	struct tmk_record_task record = { .header = { type, sizeof(record), 0 },
					  .stamp = stamp,
					  .pid = ids.pid,
					  .tid = ids.tid };

	if (ids.tid == TMK_NO_ID)
		return;
	name_task(e, ids);
	g_byte_array_append(e->bytes, (u8 *)&record, sizeof(record));
}

static void cut_cpu(struct excerpt *e, const struct cpu *cpu)
{
	struct tmk_ids running = cpu->running;
	struct tmk_marker_record record;
	u64 last = 0;

	for (const GList *link = cpu->chunks.head; link; link = link->next) {
		const GByteArray *chunk = link->data;

		for (struct tmk_cursor c = tmk_cursor(chunk->data, chunk->len);
		     tmk_marker_take(&c, &record);) {
			struct tmk_sched_event event = event_of(&record);

			if (event.end >= e->from && !last)
				put_edge(e, TMK_RECORD_START,
					 MIN(e->from, event.begin), running);
			follow(&running, &event);
			if (event.end < e->from && !last)
				continue;
			last = MAX(last, event.end);
			g_byte_array_append(e->bytes, record.bytes.pos,
					    record.bytes.left);
			if (event.kind != TMK_SCHED_SWITCH &&
			    event.kind != TMK_SCHED_WAKEUP &&
			    event.kind != TMK_SCHED_START)
				continue;
			name_task(e, event.prev);
			name_task(e, event.next);
		}
	}
	if (!last)
		put_edge(e, TMK_RECORD_START, e->from, running);
	put_edge(e, TMK_RECORD_STOP, MAX(last, e->until), running);
}

int tmk_recent_markers_write(const struct tmk_recent_markers *recent, u64 *from,
			     u64 until, GHashTable *pids, int fd,
			     struct tmk_error *err)
{
	g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct excerpt e = { *from, until, tids, pids, bytes };
	const struct tmk_record_task *task;
	const struct cpu *cpu;
	int ret = 0;

	tmk_array_for_each(cpu, recent->cpus)
		e.from = MAX(e.from, cpu->forgotten_until);
	*from = e.from;
	for (u32 i = 0; !ret && i < recent->cpus->len; i++) {
		cut_cpu(&e, &g_array_index(recent->cpus, struct cpu, i));
		ret = tmk_markers_write_block(fd, TMK_BLOCK_RECORDS, i,
					      bytes->data, bytes->len, err);
		g_byte_array_set_size(bytes, 0);
	}
	/* A process takes its name from its first thread. */
	tmk_array_for_each(task, recent->tasks)
		if (g_hash_table_contains(tids, GUINT_TO_POINTER(task->tid)) ||
		    g_hash_table_contains(pids, GUINT_TO_POINTER(task->tid)))
			g_byte_array_append(bytes, (const u8 *)task,
					    sizeof(*task));
	return ret   ?:
		       tmk_markers_write_block(fd, TMK_BLOCK_TASKS, 0,
					       bytes->data, bytes->len, err);
}
