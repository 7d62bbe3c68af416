// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>

#include "capture/perf_aux.h"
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

/* The ordinary records that came together. They are kept and dropped as one. */
struct batch {
	u64 arrival;
	size_t size;
	u8 records[];
};

/* One pid, from a fork to the next. */
struct process {
	u32 pid;
	u64 gone; /* since when, or 0 */
	u64 exec; /* when its first exec record came, or 0 */
	struct process *parent; /* whose mappings it has */
	GPtrArray *records;
};

struct tmk_recent_perf {
	GByteArray *partial;
	GString *header; /* the records that hold for the whole recording */
	GString *incoming; /* the next batch */
	GQueue batches;
	size_t batch_bytes;
	u64 forgotten_until;
	struct tmk_recent_trace *trace; /* NULL without a unit that we know */
	struct tmk_trace_news news;
	bool is_spe;
	u64 sample_type; /* of the first event, which is the trace's */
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
		.incoming = g_string_new(NULL),
		.processes = tmk_ptr_array_new(release_process),
		.by_pid = g_hash_table_new(NULL, NULL),
	};
	return recent;
}

void tmk_recent_perf_destroy(struct tmk_recent_perf *recent)
{
	g_byte_array_unref(recent->partial);
	g_string_free(recent->header, TRUE);
	g_string_free(recent->incoming, TRUE);
	g_queue_clear_full(&recent->batches, g_free);
	g_clear_pointer(&recent->trace, tmk_recent_trace_destroy);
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

/*
 * The process whose address space a record changes, or NULL. Only such records
 * outlast the window, since the markers have the names and lives of threads.
 */
static struct process *find_space(struct tmk_recent_perf *recent,
				  struct perf_event_header header,
				  struct tmk_cursor body, u64 now)
{
	struct tmk_ids first = tmk_take_ids(&body);
	struct process *process;

	if (header.type == PERF_RECORD_MMAP || header.type == PERF_RECORD_MMAP2)
		return process_of(recent, first.pid);
	if (header.type == PERF_RECORD_COMM &&
	    header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		process = process_of(recent, first.pid);
		process->exec = process->exec ?: now;
		return process;
	}
	/* A fork begins with the pids of the child and the parent, and then their tids. */
	if (header.type != PERF_RECORD_FORK ||
	    header.misc & PERF_RECORD_MISC_FORK_EXEC ||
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
	g_autofree struct batch *batch = g_queue_pop_head(&recent->batches);

	recent->batch_bytes -= sizeof(*batch) + batch->size;
	recent->forgotten_until = batch->arrival;
}

static void end_batch(struct tmk_recent_perf *recent, u64 now)
{
	size_t size = recent->incoming->len;
	struct batch *batch = size ? g_malloc(sizeof(*batch) + size) : NULL;

	if (!batch)
		return;
	*batch = (struct batch){ now, size };
	memcpy(batch->records, recent->incoming->str, size);
	g_string_truncate(recent->incoming, 0);
	g_queue_push_tail(&recent->batches, batch);
	for (recent->batch_bytes += sizeof(*batch) + size;
	     recent->batch_bytes > MAX_RECENT_BYTES;)
		drop_oldest(recent);
}

/* With --sample-cpu, only an identifier can follow the CPU at a record's end. */
static u32 cpu_of(const struct tmk_recent_perf *recent, struct tmk_cursor body)
{
	size_t words = recent->sample_type & PERF_SAMPLE_IDENTIFIER ? 2 : 1;

	tmk_take(&body, tmk_minus(body.left, words * sizeof(u64)));
	return tmk_take_u32(&body);
}

static void read_span(struct tmk_recent_perf *recent, struct tmk_cursor body,
		      u64 now)
{
	u64 end = tmk_take_u64(&body), size = tmk_take_u64(&body);

	if (tmk_take_u64(&body) & PERF_AUX_FLAG_TRUNCATED)
		recent->news.stopped = recent->news.stopped ?: now;
	recent->news.has_spans |= !!size;
	tmk_recent_trace_add_span(recent->trace, cpu_of(recent, body), end,
				  now);
}

static void read_attr(struct tmk_recent_perf *recent, struct tmk_cursor body)
{
	tmk_take(&body, offsetof(struct perf_event_attr, sample_type));
	if (!recent->has_events)
		recent->sample_type = tmk_take_u64(&body);
	recent->has_events = true;
}

static void read_trace_info(struct tmk_recent_perf *recent,
			    struct tmk_cursor body)
{
	enum tmk_source_id source = tmk_perf_aux_source(tmk_take_u32(&body));

	recent->is_spe = source == TMK_SOURCE_SPE;
	if (!recent->trace && source != TMK_SOURCES)
		recent->trace = tmk_recent_trace_create(source);
}

static void follow_trace(struct tmk_recent_perf *recent, u32 type,
			 struct tmk_cursor body, u64 now)
{
	if (type == TMK_PERF_ATTR)
		read_attr(recent, body);
	else if (type == TMK_PERF_AUXTRACE_INFO)
		read_trace_info(recent, body);
	else if (type == PERF_RECORD_AUX && recent->trace)
		read_span(recent, body, now);
	/* The record which said that SPE has stopped may be among the lost. */
	else if (type == PERF_RECORD_LOST && recent->is_spe)
		recent->news.stopped = recent->news.stopped ?: now;
}

static void add_to_process(struct process *process, struct tmk_cursor bytes,
			   u64 now)
{
	struct record *record =
		g_malloc(offsetof(struct record, header) + bytes.left);

	record->arrival = now;
	memcpy(&record->header, bytes.pos, bytes.left);
	g_ptr_array_add(process->records, record);
}

static void add_record(struct tmk_recent_perf *recent,
		       struct perf_event_header header, struct tmk_cursor bytes,
		       u64 now)
{
	struct tmk_cursor body = bytes;
	struct process *process;

	tmk_take(&body, sizeof(header));
	follow_trace(recent, header.type, body, now);
	if (header.type == TMK_PERF_FINISHED_ROUND)
		return;
	if (header.type == TMK_PERF_AUXTRACE) {
		recent->news.snapshots++;
		if (recent->trace)
			tmk_recent_trace_add(recent->trace, bytes, now);
		return;
	}
	if (is_timeless(header)) {
		tmk_put(recent->header, bytes.pos, bytes.left);
		return;
	}
	process = find_space(recent, header, body, now);
	if (process)
		add_to_process(process, bytes, now);
	else
		tmk_put(recent->incoming, bytes.pos, bytes.left);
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
	end_batch(recent, now);
}

struct tmk_trace_news *tmk_recent_perf_news(struct tmk_recent_perf *recent)
{
	return &recent->news;
}

void tmk_recent_perf_add_pause(struct tmk_recent_perf *recent, u64 begin,
			       u64 end)
{
	if (recent->trace)
		tmk_recent_trace_add_pause(recent->trace, begin, end);
}

bool tmk_recent_perf_has_events(const struct tmk_recent_perf *recent)
{
	return recent->has_events;
}

/* Drops each mapping that another has replaced before @horizon. */
static void forget_mappings(struct process *process, u64 horizon, u64 apart)
{
	g_autoptr(GHashTable) later = g_hash_table_new(NULL, NULL);
	struct record **all = (struct record **)process->records->pdata;
	size_t count = process->records->len, first = count;

	for (size_t i = count; i--;) {
		struct record *record = all[i];
		void *start =
			GSIZE_TO_POINTER(tmk_key_at(record->body, sizeof(u64)));
		const struct record *newer = g_hash_table_lookup(later, start);
		bool is_mapping = record->header.type == PERF_RECORD_MMAP ||
				  record->header.type == PERF_RECORD_MMAP2;
		bool is_excess = record->header.misc &
					 PERF_RECORD_MISC_MMAP_DATA &&
				 count - first >= MAX_PROCESS_RECORDS;

		all[i] = NULL;
		if (is_mapping &&
		    (is_excess ||
		     (newer && newer->arrival - record->arrival > apart &&
		      tmk_key_at(newer->body, 2 * sizeof(u64)) >=
			      tmk_key_at(record->body, 2 * sizeof(u64))))) {
			g_free(record);
			continue;
		}
		if (is_mapping && !newer && record->arrival < horizon)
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

	while (recent->batches.length &&
	       ((struct batch *)g_queue_peek_head(&recent->batches))->arrival <
		       horizon)
		drop_oldest(recent);
	if (recent->trace)
		tmk_recent_trace_forget(recent->trace, horizon);
	recent->processes = tmk_ptr_array_new(release_process);
	for (unsigned int i = 0; i < before->len; i++) {
		if (!age_process(recent, before->pdata[i], horizon, now))
			continue;
		forget_mappings(before->pdata[i], horizon, apart);
		g_ptr_array_add(recent->processes,
				g_rc_box_acquire(before->pdata[i]));
	}
}

static void put_process(GString *to, const struct process *process,
			GHashTable *written)
{
	for (; process && g_hash_table_add(written, (void *)process);
	     process = process->parent)
		for (unsigned int i = 0; i < process->records->len; i++) {
			const struct record *record =
				process->records->pdata[i];

			tmk_put(to, &record->header, record->header.size);
		}
}

int tmk_recent_perf_write(const struct tmk_recent_perf *recent,
			  const struct tmk_window *window, GHashTable *pids,
			  GString *rest, int fd, struct tmk_error *err)
{
	g_autoptr(GString) bytes = g_string_new_len(
		recent->header->str, (gssize)recent->header->len);
	g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);

	for (unsigned int i = 0; i < recent->processes->len; i++) {
		const struct process *process = recent->processes->pdata[i];

		if (g_hash_table_contains(pids, GUINT_TO_POINTER(process->pid)))
			put_process(bytes, process, written);
	}
	for (const GList *link = recent->batches.head; link;
	     link = link->next) {
		const struct batch *batch = link->data;

		if (batch->arrival >= window->from)
			tmk_put(bytes, batch->records, batch->size);
	}
	tmk_put_gap(rest, window, TMK_NO_CPU, 0, recent->forgotten_until,
		    "where perf's records were too many");
	if (recent->trace)
		tmk_recent_trace_put(recent->trace, window, rest);
	return tmk_write_perf_file(fd, bytes, rest, err);
}
