// SPDX-License-Identifier: GPL-2.0-only
#include "capture/marker_record.h"
#include "capture/marker_writer.h"
#include "flight/recent_markers.h"
#include "uapi/tidemark.h"

#define SLAB_SIZE (64 << 10)

/* Besides its own share, each CPU may use this, which a busy one needs for its window. */
#define SHARED_BYTES (64 << 20)

/* Whole records. The offsets let it be dropped without reading all of them. */
struct slab {
	size_t size;
	size_t last;
	size_t last_of_owner; /* the last that tells who runs, or SIZE_MAX */
	u8 records[SLAB_SIZE];
};

struct cpu {
	GQueue slabs;
	struct tmk_ids running; /* before the first of those */
	u64 forgotten_until;
};

struct tmk_recent_markers {
	size_t share; /* in slabs */
	size_t borrowed; /* the slabs that CPUs have beyond that */
	GArray *cpus;
	GArray *tasks; /* struct tmk_record_task */
};

static const struct tmk_ids nobody = { TMK_NO_ID, TMK_NO_ID };

struct tmk_recent_markers *tmk_recent_markers_create(size_t max_bytes)
{
	struct tmk_recent_markers *recent = g_new(struct tmk_recent_markers, 1);

	*recent = (struct tmk_recent_markers){
		.share = MAX(2, max_bytes / SLAB_SIZE),
		.cpus = tmk_array_new(struct cpu),
		.tasks = tmk_array_new(struct tmk_record_task),
	};
	return recent;
}

void tmk_recent_markers_destroy(struct tmk_recent_markers *recent)
{
	struct cpu *cpu;

	tmk_array_for_each(cpu, recent->cpus)
		g_queue_clear_full(&cpu->slabs, g_free);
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

static struct tmk_sched_event event_at(const struct slab *slab, size_t offset)
{
	struct tmk_cursor c = tmk_cursor(slab->records, slab->size);
	struct tmk_marker_record record;

	tmk_take(&c, offset);
	return tmk_marker_take(&c, &record) ? event_of(&record) :
					      (struct tmk_sched_event){};
}

static void drop_slab(struct tmk_recent_markers *recent, struct cpu *cpu)
{
	g_autofree struct slab *slab = g_queue_pop_head(&cpu->slabs);
	u64 end = event_at(slab, slab->last).end;

	recent->borrowed -= cpu->slabs.length >= recent->share;
	if (slab->last_of_owner != SIZE_MAX) {
		struct tmk_sched_event event =
			event_at(slab, slab->last_of_owner);

		follow(&cpu->running, &event);
		end = MAX(end, event.end);
	}
	cpu->forgotten_until = MAX(cpu->forgotten_until, end + 1);
}

/* Of the CPUs that have more than their share, the one that reaches furthest back. */
static struct cpu *find_oldest(const struct tmk_recent_markers *recent)
{
	struct cpu *cpu, *oldest = NULL;

	tmk_array_for_each(cpu, recent->cpus)
		if (cpu->slabs.length > recent->share &&
		    (!oldest || cpu->forgotten_until < oldest->forgotten_until))
			oldest = cpu;
	return oldest;
}

static struct slab *add_slab(struct tmk_recent_markers *recent, struct cpu *cpu)
{
	struct slab *slab = g_new(struct slab, 1);

	slab->size = 0;
	slab->last_of_owner = SIZE_MAX;
	recent->borrowed += cpu->slabs.length >= recent->share;
	g_queue_push_tail(&cpu->slabs, slab);
	if (recent->borrowed > SHARED_BYTES / SLAB_SIZE)
		drop_slab(recent, find_oldest(recent));
	return slab;
}

static bool tells_owner(const struct tmk_marker_record *record)
{
	size_t switches = offsetof(struct tmk_record_lost, switches);

	if (record->type != TMK_RECORD_LOST)
		return record->type <= TMK_RECORD_STOP;
	return record->bytes.left >= sizeof(struct tmk_record_lost) &&
	       tmk_key_at(record->bytes.pos, switches);
}

static void append(struct slab *slab, const struct tmk_marker_record *record)
{
	slab->last = slab->size;
	if (tells_owner(record))
		slab->last_of_owner = slab->last;
	memcpy(slab->records + slab->size, record->bytes.pos,
	       record->bytes.left);
	slab->size += record->bytes.left;
}

static struct slab *find_room(struct tmk_recent_markers *recent, u32 number,
			      size_t size)
{
	struct slab *slab;
	struct cpu *cpu;

	while (recent->cpus->len <= number)
		g_array_append_vals(recent->cpus,
				    &(struct cpu){ .running = nobody }, 1);
	cpu = &g_array_index(recent->cpus, struct cpu, number);
	slab = g_queue_peek_tail(&cpu->slabs);
	return slab && slab->size + size <= SLAB_SIZE ? slab :
							add_slab(recent, cpu);
}

static void add_task(struct tmk_recent_markers *recent, struct tmk_cursor bytes)
{
	struct tmk_record_task task;

	tmk_copy_padded(bytes, &task, sizeof(task));
	task.header.size = sizeof(task);
	g_array_append_val(recent->tasks, task);
}

void tmk_recent_markers_add(struct tmk_recent_markers *recent, u32 cpu,
			    const void *records, size_t size)
{
	struct tmk_cursor c = tmk_cursor(records, size);
	struct tmk_marker_record record;

	while (tmk_marker_take(&c, &record))
		if (tmk_record_is_of_task(record.type) &&
		    record.type > TMK_RECORD_STOP)
			add_task(recent, record.bytes);
		else if (record.type != TMK_RECORD_PAD)
			append(find_room(recent, cpu, record.bytes.left),
			       &record);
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

/* A slab ends before the next one begins. */
static bool has_old_slab(const struct cpu *cpu, u64 horizon)
{
	return cpu->slabs.length > 1 &&
	       event_at(cpu->slabs.head->next->data, 0).end < horizon;
}

static void forget_slabs(struct tmk_recent_markers *recent, u64 horizon)
{
	struct cpu *cpu;

	tmk_array_for_each(cpu, recent->cpus)
		while (has_old_slab(cpu, horizon))
			drop_slab(recent, cpu);
}

/* Of what came before the horizon, one record stays for each task that lives. */
void tmk_recent_markers_forget(struct tmk_recent_markers *recent, u64 horizon)
{
	g_autoptr(GHashTable) alive = g_hash_table_new(NULL, NULL);
	struct tmk_record_task *all = (void *)recent->tasks->data, *task;
	size_t kept = 0;

	forget_slabs(recent, horizon);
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

	for (const GList *link = cpu->slabs.head; link; link = link->next) {
		const struct slab *slab = link->data;

		for (struct tmk_cursor c =
			     tmk_cursor(slab->records, slab->size);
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
