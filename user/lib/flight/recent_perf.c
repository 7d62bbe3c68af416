// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>

#include "flight/perf_file.h"
#include "flight/recent_perf.h"
#include "model/perf_data.h"
#include "model/sideband.h"
#include "util/file.h"

#define PIPE_HEADER_SIZE 16
#define MAX_RECENT_BYTES (64 << 20)
#define MAX_PROCESS_RECORDS 65536

struct record {
	u64 arrival;
	struct perf_event_header header;
	u8 body[];
};

/* One pid, from a fork to the next. */
struct process {
	u32 pid;
	u64 gone; /* since when, or 0 */
	u64 exec; /* when its first came, or 0 */
	struct process *parent; /* whose mappings it has */
	GPtrArray *records;
};

struct tmk_recent_perf {
	GByteArray *partial;
	GString *header; /* the records that hold for the whole recording */
	GString *trace;
	GQueue records;
	size_t record_bytes;
	GPtrArray *processes; /* the oldest first */
	GHashTable *by_pid;
	bool has_begun;
	bool has_events;
};

static void release_process(void *process);

static void clear_process(void *data)
{
	struct process *process = data;

	g_clear_pointer(&process->parent, release_process);
	g_ptr_array_unref(process->records);
}

static void release_process(void *process)
{
	g_rc_box_release_full(process, clear_process);
}

struct tmk_recent_perf *tmk_recent_perf_create(void)
{
	struct tmk_recent_perf *recent = g_new(struct tmk_recent_perf, 1);

	*recent = (struct tmk_recent_perf){
		.partial = g_byte_array_new(),
		.header = g_string_new(NULL),
		.trace = g_string_new(NULL),
		.processes = tmk_ptr_array_new(release_process),
		.by_pid = g_hash_table_new(NULL, NULL),
	};
	return recent;
}

void tmk_recent_perf_destroy(struct tmk_recent_perf *recent)
{
	g_byte_array_unref(recent->partial);
	g_string_free(recent->header, TRUE);
	g_string_free(recent->trace, TRUE);
	g_queue_clear_full(&recent->records, g_free);
	g_ptr_array_unref(recent->processes);
	g_hash_table_unref(recent->by_pid);
	g_free(recent);
}

/* The records of a process and those of its parent come by different CPUs, and so in any order. */
static struct process *process_of(struct tmk_recent_perf *recent, u32 pid)
{
	struct process *process =
		g_hash_table_lookup(recent->by_pid, GUINT_TO_POINTER(pid));

	if (process && !process->gone)
		return process;
	process = g_rc_box_new0(struct process);
	process->pid = pid;
	process->records = tmk_ptr_array_new(g_free);
	g_ptr_array_add(recent->processes, process);
	g_hash_table_insert(recent->by_pid, GUINT_TO_POINTER(pid), process);
	return process;
}

static void adopt(struct tmk_recent_perf *recent, struct process *child,
		  u32 pid)
{
	struct process *parent =
		g_hash_table_lookup(recent->by_pid, GUINT_TO_POINTER(pid)) ?:
			process_of(recent, pid);

	/* Reused pids must not close a circle. */
	for (const struct process *above = parent; above; above = above->parent)
		if (above == child)
			return;
	g_clear_pointer(&child->parent, release_process);
	child->parent = g_rc_box_acquire(parent);
}

/* The markers have the names and lives of threads, so only address spaces need a long memory. */
static struct process *find_space(struct tmk_recent_perf *recent,
				  const struct record *record)
{
	struct tmk_cursor body = tmk_cursor(
		record->body, record->header.size - sizeof(record->header));
	struct tmk_ids first = tmk_take_ids(&body);
	struct process *process;

	if (record->header.type == PERF_RECORD_MMAP ||
	    record->header.type == PERF_RECORD_MMAP2)
		return process_of(recent, first.pid);
	if (record->header.type == PERF_RECORD_COMM &&
	    record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		process = process_of(recent, first.pid);
		process->exec = process->exec ?: record->arrival;
		return process;
	}
	/* A fork begins with the pids of the child and the parent, and then their tids. */
	if (record->header.type != PERF_RECORD_FORK ||
	    record->header.misc & PERF_RECORD_MISC_FORK_EXEC ||
	    first.pid != tmk_take_u32(&body))
		return NULL;
	process = process_of(recent, first.pid);
	adopt(recent, process, first.tid);
	return process;
}

static bool is_timeless(struct perf_event_header header)
{
	switch (header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
		       PERF_RECORD_MISC_KERNEL;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_CGROUP:
	case PERF_RECORD_TEXT_POKE:
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
		return true;
	default:
		return header.type >= TMK_PERF_FIRST_TOOL_RECORD;
	}
}

static void drop_oldest(struct tmk_recent_perf *recent)
{
	g_autofree struct record *record = g_queue_pop_head(&recent->records);

	recent->record_bytes -= record->header.size;
}

static void add_record(struct tmk_recent_perf *recent,
		       struct perf_event_header header, struct tmk_cursor bytes,
		       u64 now)
{
	struct process *process;
	struct record *record;

	recent->has_events |= header.type == TMK_PERF_ATTR;
	if (header.type == TMK_PERF_FINISHED_ROUND)
		return;
	if (is_timeless(header)) {
		g_string_append_len(header.type == TMK_PERF_AUXTRACE ?
					    recent->trace :
					    recent->header,
				    (const char *)bytes.pos,
				    (gssize)bytes.left);
		return;
	}
	record = g_malloc(offsetof(struct record, header) + bytes.left);
	record->arrival = now;
	memcpy(&record->header, bytes.pos, bytes.left);
	process = find_space(recent, record);
	if (process) {
		g_ptr_array_add(process->records, record);
		return;
	}
	g_queue_push_tail(&recent->records, record);
	for (recent->record_bytes += header.size;
	     recent->record_bytes > MAX_RECENT_BYTES;)
		drop_oldest(recent);
}

void tmk_recent_perf_add(struct tmk_recent_perf *recent, const void *bytes,
			 size_t size, u64 now)
{
	GByteArray *partial = g_byte_array_append(recent->partial, bytes, size);
	struct tmk_cursor c = tmk_cursor(partial->data, partial->len);
	struct perf_event_header header;

	if (!recent->has_begun) {
		if (c.left < PIPE_HEADER_SIZE)
			return;
		tmk_take(&c, PIPE_HEADER_SIZE);
		recent->has_begun = true;
	}
	for (u64 length; (length = tmk_pipe_record_size(c, &header)) <= c.left;)
		add_record(recent, header, tmk_take(&c, length), now);
	g_byte_array_remove_range(partial, 0, partial->len - c.left);
}

bool tmk_recent_perf_has_events(const struct tmk_recent_perf *recent)
{
	return recent->has_events;
}

/* A mapping is of no more use once an old one has replaced it. */
static void forget_mappings(struct process *process, u64 horizon, u64 apart)
{
	g_autoptr(GHashTable) later = g_hash_table_new(NULL, NULL);
	struct record **all = (struct record **)process->records->pdata;
	size_t count = process->records->len, first = count;

	for (size_t i = count; i--;) {
		struct record *record = all[i];
		void *start =
			GSIZE_TO_POINTER(tmk_key_at(record->body, sizeof(u64)));
		const struct record *heir = g_hash_table_lookup(later, start);
		bool is_mapping = record->header.type == PERF_RECORD_MMAP ||
				  record->header.type == PERF_RECORD_MMAP2;
		bool is_excess = record->header.misc &
					 PERF_RECORD_MISC_MMAP_DATA &&
				 count - first >= MAX_PROCESS_RECORDS;

		all[i] = NULL;
		if (is_mapping &&
		    (is_excess ||
		     (heir && heir->arrival - record->arrival > apart &&
		      tmk_key_at(heir->body, 2 * sizeof(u64)) >=
			      tmk_key_at(record->body, 2 * sizeof(u64))))) {
			g_free(record);
			continue;
		}
		if (is_mapping && !heir && record->arrival < horizon)
			g_hash_table_insert(later, start, record);
		all[--first] = record;
	}
	g_ptr_array_remove_range(process->records, 0, first);
}

/* Returns whether anything may still need it. Its children keep it for themselves. */
static bool age_process(struct tmk_recent_perf *recent, struct process *process,
			u64 horizon, u64 now)
{
	if (!process->gone && kill((pid_t)process->pid, 0) && errno == ESRCH)
		process->gone = now;
	if (process->exec && process->exec < horizon)
		g_clear_pointer(&process->parent, release_process);
	if (!process->gone || process->gone >= horizon)
		return true;
	if (g_hash_table_lookup(recent->by_pid,
				GUINT_TO_POINTER(process->pid)) == process)
		g_hash_table_remove(recent->by_pid,
				    GUINT_TO_POINTER(process->pid));
	return false;
}

void tmk_recent_perf_forget(struct tmk_recent_perf *recent, u64 horizon,
			    u64 apart, u64 now)
{
	g_autoptr(GPtrArray) before = recent->processes;

	while (recent->records.length &&
	       ((struct record *)g_queue_peek_head(&recent->records))->arrival <
		       horizon)
		drop_oldest(recent);
	recent->processes = tmk_ptr_array_new(release_process);
	for (unsigned int i = 0; i < before->len; i++) {
		if (!age_process(recent, before->pdata[i], horizon, now))
			continue;
		forget_mappings(before->pdata[i], horizon, apart);
		g_ptr_array_add(recent->processes,
				g_rc_box_acquire(before->pdata[i]));
	}
}

static void put_record(GString *to, const struct record *record)
{
	g_string_append_len(to, (const char *)&record->header,
			    record->header.size);
}

static void put_process(GString *to, const struct process *process,
			GHashTable *written)
{
	for (; process && g_hash_table_add(written, (void *)process);
	     process = process->parent)
		for (unsigned int i = 0; i < process->records->len; i++)
			put_record(to, process->records->pdata[i]);
}

int tmk_recent_perf_write(struct tmk_recent_perf *recent, u64 from,
			  GHashTable *pids, int fd, struct tmk_error *err)
{
	g_autoptr(GString) bytes = g_string_new_len(
		recent->header->str, (gssize)recent->header->len);
	g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) trace = g_steal_pointer(&recent->trace);

	recent->trace = g_string_new(NULL);
	for (unsigned int i = 0; i < recent->processes->len; i++) {
		const struct process *process = recent->processes->pdata[i];

		if (g_hash_table_contains(pids, GUINT_TO_POINTER(process->pid)))
			put_process(bytes, process, written);
	}
	for (const GList *link = recent->records.head; link; link = link->next)
		if (((struct record *)link->data)->arrival >= from)
			put_record(bytes, link->data);
	return tmk_write_perf_file(fd, bytes, trace, err);
}
