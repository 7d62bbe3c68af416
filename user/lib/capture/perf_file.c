// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>

#include "capture/perf_file.h"

#include "capture/perf_chain.h"

#include "capture/perf_events.h"
#include "capture/perf_tracing.h"

#define HEADER_SIZE 104
#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define FEATURE_BITS 256
#define MAX_EVENTS 65536
#define MAX_IDS (1 << 22)
#define MADE_UP_IDS BIT(61)

#define TRAILER_FIELDS                                         \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct section {
	u64 offset;
	u64 size;
};

static struct section take_section(struct tmk_cursor *c)
{
	struct section section;

	section.offset = tmk_take_u64(c);
	section.size = tmk_take_u64(c);
	return section;
}

static void add_segment(struct tmk_perf_file *perf, const struct tmk_file *file,
			u64 begin, u64 end)
{
	struct tmk_perf_segment segment = { .file = file,
					    .begin = begin,
					    .end = end };

	g_array_append_val(perf->segments, segment);
}

static bool same_layout(const struct perf_event_attr *a,
			const struct perf_event_attr *b)
{
	return a->sample_type == b->sample_type &&
	       a->sample_id_all == b->sample_id_all;
}

static void destroy_event(struct tmk_perf_event *event)
{
	g_bytes_unref(event->original.attr);
	g_array_unref(event->original.ids);
	g_free(event->tracepoint);
	g_free(event);
}

int tmk_perf_add_event(struct tmk_perf_file *perf, struct tmk_cursor attr,
		       struct tmk_cursor ids, struct tmk_error *err)
{
	struct tmk_perf_event *event;

	if (perf->events->len == MAX_EVENTS ||
	    g_hash_table_size(perf->events_by_id) + ids.left / 8 > MAX_IDS)
		return tmk_fail(err, E2BIG,
				"%s: over the limit of %d events or %d ids",
				perf->name, MAX_EVENTS, MAX_IDS);

	event = g_new0(struct tmk_perf_event, 1);
	tmk_copy_padded(attr, &event->attr, sizeof(event->attr));
	if (event->attr.sample_id_all)
		event->trailer_type = event->attr.sample_type & TRAILER_FIELDS;
	event->trailer_size =
		__builtin_popcountll(event->trailer_type) * sizeof(u64);
	g_ptr_array_add(perf->events, event);
	if (!same_layout(&event->attr, perf->events->pdata[0]))
		perf->one_layout = false;
	perf->has_aux_samples |= !!(event->attr.sample_type & PERF_SAMPLE_AUX);
	perf->has_reads |= !!(event->attr.sample_type & PERF_SAMPLE_READ);
	perf->has_aux_actions |= tmk_perf_attr_has_aux_action(attr);
	event->has_unknown_bits = tmk_perf_attr_has_unknown_bits(attr);
	event->original.attr = g_bytes_new(attr.pos, attr.left);
	event->original.ids = tmk_array_new(u64);
	while (ids.left >= sizeof(u64)) {
		u64 id = tmk_take_u64(&ids);

		g_array_append_val(event->original.ids, id);
		g_hash_table_insert(perf->events_by_id, GSIZE_TO_POINTER(id),
				    event);
	}
	/* A file with one event needs no ids, but a copy with more events does. */
	if (!event->original.ids->len)
		g_array_append_vals(event->original.ids,
				    &(u64){ MADE_UP_IDS + perf->events->len },
				    1);
	return 0;
}

struct tmk_perf_event *tmk_perf_event_by_id(const struct tmk_perf_file *perf,
					    u64 id)
{
	return g_hash_table_lookup(perf->events_by_id, GSIZE_TO_POINTER(id));
}

static int read_event(struct tmk_perf_file *perf, const struct tmk_file *file,
		      struct tmk_cursor entry, u64 *id_bytes,
		      struct tmk_error *err)
{
	struct tmk_cursor attr = tmk_take(&entry, entry.left - SECTION_SIZE);
	struct section ids = take_section(&entry);
	g_autofree void *data = NULL;

	/* Otherwise every event could have one large list read again. */
	*id_bytes = tmk_plus(*id_bytes, ids.size);
	if (*id_bytes > file->size)
		return tmk_fail(
			err, EBADMSG,
			"%s: damaged or cut short: its events list more ids than it holds",
			file->name);
	data = tmk_file_load(file, ids.size ? ids.offset : 0, ids.size, err);
	if (!data)
		return -EBADMSG;
	return tmk_perf_add_event(perf, attr, tmk_cursor(data, ids.size), err);
}

static int read_events(struct tmk_perf_file *perf, const struct tmk_file *file,
		       struct section section, u64 entry_size,
		       struct tmk_error *err)
{
	g_autofree void *data = NULL;
	struct tmk_cursor c;
	u64 id_bytes = 0;
	int ret = 0;

	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE ||
	    section.size < entry_size)
		return tmk_fail(err, EBADMSG,
				"%s: damaged: its header describes no event",
				file->name);
	data = tmk_file_load(file, section.offset, section.size, err);
	if (!data)
		return -EBADMSG;
	c = tmk_cursor(data, section.size);
	while (!ret && c.left >= entry_size)
		ret = read_event(perf, file, tmk_take(&c, entry_size),
				 &id_bytes, err);
	return ret;
}

static int read_feature(struct tmk_perf_file *perf, const struct tmk_file *file,
			unsigned int feature, u64 entry_offset)
{
	g_autofree void *data = NULL;
	u8 entry[SECTION_SIZE];
	struct tmk_cursor c = tmk_cursor(entry, sizeof(entry));
	struct section section;
	struct tmk_error err;

	if (tmk_file_read(file, entry_offset, entry, sizeof(entry), &err))
		return -ENODATA;
	section = take_section(&c);
	if (!tmk_file_holds(file, section.offset, section.size))
		return -ENODATA;
	tmk_perf_locate_feature(perf, feature,
				(struct tmk_log_range){ file, section.offset,
							section.size });
	if (!tmk_perf_wants_feature(feature))
		return 0;
	data = tmk_file_load(file, section.offset, section.size, &err);
	if (!data)
		return -ENODATA;
	tmk_perf_add_feature(perf, feature, tmk_cursor(data, section.size));
	return 0;
}

static void read_features(struct tmk_perf_file *perf,
			  const struct tmk_file *file, const u8 *map, u64 table)
{
	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++) {
		if (!(map[bit / 8] & BIT(bit % 8)))
			continue;
		if (read_feature(perf, file, bit, table))
			tmk_note_damage(
				perf->notes,
				"%s: cut short or damaged after its records: build ids and event names may be missing",
				file->name);
		table += SECTION_SIZE;
	}
}

static int read_sections(struct tmk_perf_file *perf,
			 const struct tmk_file *file, struct tmk_cursor *header,
			 struct tmk_error *err)
{
	u64 entry_size = tmk_take_u64(header);
	struct section events = take_section(header);
	struct section data = take_section(header);
	int ret;

	take_section(header);
	ret = read_events(perf, file, events, entry_size, err);
	if (ret)
		return ret;
	if (data.offset > file->size)
		return tmk_fail(err, ENODATA,
				"%s: cut short before its first record",
				file->name);

	if (data.size && tmk_file_holds(file, data.offset, data.size)) {
		add_segment(perf, file, data.offset, data.offset + data.size);
		read_features(perf, file, header->pos, data.offset + data.size);
		return 0;
	}
	add_segment(perf, file, data.offset, file->size);
	perf->cut_short = true;
	if (data.size)
		tmk_note_damage(perf->notes,
				"%s: cut short at byte %" PRIu64
				", inside its records",
				file->name, file->size);
	else if (data.offset < file->size)
		tmk_note_damage(
			perf->notes,
			"%s: perf was interrupted before it finished the file",
			file->name);
	return 0;
}

static int check_magic(const struct tmk_file *file, const u8 *magic,
		       struct tmk_error *err)
{
	size_t size = MIN(file->size, strlen(TMK_PERF_MAGIC));

	if (!size)
		return tmk_fail(err, ENODATA, "%s: empty file", file->name);
	if (!memcmp(magic, TMK_PERF_MAGIC, size))
		return 0;
	if (!memcmp(magic, "2ELIFREP", 8))
		return tmk_fail(
			err, ENOTSUP,
			"%s: recorded on a big-endian machine, which is not supported",
			file->name);
	return tmk_fail(
		err, EBADMSG,
		"%s: not a capture or perf.data file (for a raw trace buffer, use --aux)",
		file->name);
}

static int read_header(struct tmk_perf_file *perf, const struct tmk_file *file,
		       struct tmk_error *err)
{
	u8 bytes[HEADER_SIZE] = {};
	struct tmk_cursor header = tmk_cursor(bytes, sizeof(bytes));
	int ret;

	ret = tmk_file_read(file, 0, bytes, MIN(file->size, HEADER_SIZE), err) ?:
		      check_magic(file, tmk_take(&header, 8).pos, err);
	if (ret)
		return ret;

	perf->is_pipe = tmk_take_u64(&header) == PIPE_HEADER_SIZE;
	if (file->size < (perf->is_pipe ? PIPE_HEADER_SIZE : HEADER_SIZE))
		return tmk_fail(err, ENODATA, "%s: cut short inside its header",
				file->name);
	if (!perf->is_pipe)
		return read_sections(perf, file, &header, err);
	add_segment(perf, file, PIPE_HEADER_SIZE, file->size);
	return 0;
}

/* `perf record --threads` leaves bare records in data.0, data.1 and so on. */
static int add_thread_files(struct tmk_perf_file *perf, const char *directory,
			    struct tmk_error *err)
{
	for (int i = 0;; i++) {
		g_autofree char *path =
			g_strdup_printf("%s/data.%d", directory, i);
		struct tmk_file *file;

		if (!g_file_test(path, G_FILE_TEST_EXISTS))
			return 0;
		file = tmk_file_open(path, err);
		if (!file)
			return -EIO;
		g_ptr_array_add(perf->files, file);
		add_segment(perf, file, 0, file->size);
	}
}

static int open_files(struct tmk_perf_file *perf, const char *path,
		      struct tmk_error *err)
{
	bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
	g_autofree char *inner = g_build_filename(path, "data", NULL);
	struct tmk_file *file =
		is_directory ? tmk_file_open(inner, err) :
			       tmk_file_open_input(path, TMK_PERF_MAGIC, err);
	struct stat st;
	int ret;

	if (!file)
		return -EIO;
	g_ptr_array_add(perf->files, file);
	perf->name = file->name;
	if (!fstat(file->fd, &st))
		perf->sideband->written = st.st_mtime;
	ret = read_header(perf, file, err);
	return ret || !is_directory ? ret : add_thread_files(perf, path, err);
}

struct tmk_perf_file *tmk_perf_file_open(const char *path,
					 struct tmk_sideband *sideband,
					 struct tmk_notes *notes,
					 struct tmk_error *err)
{
	struct tmk_perf_file *perf = g_new(struct tmk_perf_file, 1);

	*perf = (struct tmk_perf_file){
		.sideband = sideband,
		.notes = notes,
		.files = tmk_ptr_array_new(tmk_file_close),
		.segments = tmk_array_new(struct tmk_perf_segment),
		.inflated = g_ptr_array_new(),
		.features = tmk_array_new(struct tmk_perf_feature),
		.events = tmk_ptr_array_new(destroy_event),
		.events_by_id = g_hash_table_new(NULL, NULL),
		.cpus_by_id = g_hash_table_new(NULL, NULL),
		.task_bound_ids = g_hash_table_new(NULL, NULL),
		.cgroups = g_hash_table_new(NULL, NULL),
		.deferred = tmk_perf_deferred_create(),
		.one_layout = true,
	};
	if (open_files(perf, path, err))
		g_clear_pointer(&perf, tmk_perf_file_close);
	return perf;
}

void tmk_perf_file_close(struct tmk_perf_file *perf)
{
	g_clear_pointer(&perf->tracing, tmk_perf_tracing_destroy);
	g_array_unref(perf->features);
	g_ptr_array_unref(perf->inflated);
	g_ptr_array_unref(perf->files);
	g_array_unref(perf->segments);
	g_ptr_array_unref(perf->events);
	g_hash_table_unref(perf->events_by_id);
	g_hash_table_unref(perf->cpus_by_id);
	g_hash_table_unref(perf->task_bound_ids);
	g_hash_table_unref(perf->cgroups);
	tmk_set_destroy(perf->deferred);
	g_free(perf);
}

int tmk_check_cpu(struct tmk_notes *notes, const char *name, u32 cpu)
{
	if (cpu < TMK_MAX_CPUS)
		return (int)cpu;
	if (cpu != (u32)TMK_NO_CPU)
		tmk_note_failure(notes,
				 "%s: CPU %u is over the limit of %d CPUs",
				 name, cpu, TMK_MAX_CPUS);
	return TMK_NO_CPU;
}
