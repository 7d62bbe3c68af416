// SPDX-License-Identifier: GPL-2.0-only
#include "capture/capture.h"

#include <elf.h>

#include "capture/layout.h"
#include "capture/marker_reader.h"
#include "capture/perf_scan.h"

static void destroy_unit(struct tmk_unit *unit)
{
	g_array_unref(unit->info);
	g_array_unref(unit->hardware_ids);
	g_free(unit);
}

static void clear_segment(void *data)
{
	struct tmk_perf_segment *segment = data;

	g_clear_pointer(&segment->values, tmk_set_destroy);
}

struct tmk_capture *tmk_capture_create(struct tmk_notes *notes)
{
	struct tmk_capture *capture = g_new(struct tmk_capture, 1);

	*capture = (struct tmk_capture){
		.notes = notes,
		.samples = tmk_array_new(struct tmk_perf_segment),
		.streams = tmk_ptr_array_new(tmk_stream_destroy),
		.units = tmk_ptr_array_new(destroy_unit),
		.raw_files = tmk_ptr_array_new(tmk_file_close),
	};
	g_array_set_clear_func(capture->samples, clear_segment);
	tmk_sideband_init(&capture->sideband);
	return capture;
}

void tmk_capture_destroy(struct tmk_capture *capture)
{
	g_clear_pointer(&capture->perf, tmk_perf_file_close);
	tmk_file_close(capture->markers);
	tmk_sideband_deinit(&capture->sideband);
	g_array_unref(capture->samples);
	g_ptr_array_unref(capture->streams);
	g_ptr_array_unref(capture->units);
	g_ptr_array_unref(capture->raw_files);
	g_free(capture->kallsyms);
	g_free(capture->kcore);
	g_free(capture);
}

static char *find(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) :
						       NULL;
}

static int read_perf(struct tmk_capture *capture, const char *path,
		     struct tmk_error *err)
{
	capture->perf = tmk_perf_file_open(path, &capture->sideband,
					   capture->notes, err);
	if (!capture->perf)
		return -EBADMSG;
	capture->sideband.perf = capture->perf;
	return tmk_perf_scan(capture, err);
}

static char *find_saved(const char *directory, const char *name)
{
	g_autofree char *by_perf = g_build_filename("kcore_dir", name, NULL);
	g_autofree char *perf =
		g_build_filename(directory, TMK_FILE_PERF, NULL);

	return find(directory, name)	   ?:
		       find(perf, by_perf) ?:
					     find(directory, by_perf);
}

int tmk_capture_read(struct tmk_capture *capture, const char *path,
		     bool with_markers, struct tmk_error *err)
{
	g_autofree char *markers = find(path, TMK_FILE_MARKERS);
	g_autofree char *perf = find(path, TMK_FILE_PERF);
	g_autofree char *perf_header = find(path, "data");
	int ret = 0;

	capture->kallsyms = find_saved(path, TMK_FILE_KALLSYMS);
	capture->kcore = find_saved(path, TMK_FILE_KCORE);
	if (!g_file_test(path, G_FILE_TEST_IS_DIR) || (perf_header && !markers))
		return read_perf(capture, path, err);
	if (!markers && !perf)
		return tmk_fail(
			err, ENOENT,
			"%s: not a capture: the directory has neither %s nor %s",
			path, TMK_FILE_MARKERS, TMK_FILE_PERF);

	if (perf && !g_file_test(perf, G_FILE_TEST_IS_DIR) &&
	    !g_file_test(perf, G_FILE_TEST_IS_REGULAR))
		return tmk_fail(err, EINVAL, "%s: not a regular file", perf);
	if (perf)
		ret = read_perf(capture, perf, err);
	if (ret || !markers || !with_markers)
		return ret;
	capture->markers = tmk_file_open(markers, err);
	if (!capture->markers)
		return -EIO;
	ret = tmk_markers_read(capture->markers, &capture->sideband,
			       capture->notes, err);
	capture->other_clock &= !capture->sideband.clock.is_measured;
	return ret;
}

struct tmk_unit *tmk_capture_add_unit(struct tmk_capture *capture,
				      enum tmk_source_id source)
{
	struct tmk_unit *unit = g_new0(struct tmk_unit, 1);

	unit->source = source;
	unit->info = tmk_array_new(u64);
	unit->hardware_ids = tmk_array_new(struct tmk_hardware_id);
	g_ptr_array_add(capture->units, unit);
	return unit;
}

int tmk_capture_add_raw(struct tmk_capture *capture,
			const struct tmk_unit *unit, int cpu, const char *path,
			struct tmk_error *err)
{
	struct tmk_file *file = tmk_file_open_input(path, "", err);
	struct tmk_stream *stream;

	if (!file)
		return -EIO;
	g_ptr_array_add(capture->raw_files, file);
	if (!file->size)
		return tmk_fail(err, ENODATA, "%s: empty file", file->name);

	stream = tmk_stream_create(unit, cpu);
	g_ptr_array_add(capture->streams, stream);
	tmk_stream_append(stream, &(struct tmk_extent){ .file = file,
							.size = file->size });
	if (!capture->sideband.machine)
		capture->sideband.machine =
			unit->source == TMK_SOURCE_PT ? EM_X86_64 : EM_AARCH64;
	return 0;
}

/* perf's times are on another clock. Its tasks and mappings are kept, without times. */
static void forget_perf_times(struct tmk_capture *capture)
{
	struct tmk_sideband *sideband = &capture->sideband;
	struct tmk_task_event *task;
	struct tmk_mapping *map;

	sideband->perf_times_unusable = true;
	tmk_switch_log_clear(&sideband->switches[TMK_FROM_PERF]);
	tmk_switch_log_clear(&sideband->activity[TMK_FROM_PERF]);
	tmk_switch_log_clear(&sideband->unplaced_switches);
	tmk_array_for_each(task, sideband->tasks)
		if (task->news->origin == TMK_FROM_PERF)
			task->time = 0;
	tmk_array_for_each(map, sideband->maps)
		map->time = 0;
	for (unsigned int i = 0; i < capture->streams->len; i++) {
		const struct tmk_stream *stream = capture->streams->pdata[i];
		struct tmk_span *span;

		tmk_array_for_each(span, stream->spans)
			span->time = 0;
	}
}

void tmk_capture_keep_perf_clock(struct tmk_capture *capture)
{
	struct tmk_sideband *sideband = &capture->sideband;
	const struct tmk_task_event *event;
	unsigned int kept = 0;

	if (!sideband->clock.known ||
	    (sideband->clock.is_perf && !capture->other_clock))
		return;
	tmk_note(capture->notes,
		 "the markers are not on perf's clock, and are left out");
	tmk_array_for_each(event, sideband->tasks)
		if (event->news->origin == TMK_FROM_PERF)
			g_array_index(sideband->tasks, struct tmk_task_event,
				      kept++) = *event;
	g_array_set_size(sideband->tasks, kept);
	tmk_switch_log_clear(&sideband->switches[TMK_FROM_MARKERS]);
	tmk_switch_log_clear(&sideband->activity[TMK_FROM_MARKERS]);
	g_array_set_size(sideband->wait_blocks, 0);
	sideband->hook.has_waits = false;
	sideband->clock = (struct tmk_clock){};
}

void tmk_capture_finish(struct tmk_capture *capture)
{
	struct tmk_sideband *sideband = &capture->sideband;

	tmk_sideband_sort(sideband);
	if (capture->perf && sideband->clock.known &&
	    (capture->other_clock || !sideband->clock.is_perf)) {
		forget_perf_times(capture);
		tmk_sideband_sort(sideband);
	}
	if (!capture->streams->len || !capture->perf)
		return;
	if (capture->other_clock)
		tmk_note(
			capture->notes,
			"perf ran with -k (a clockid), so its records cannot be placed in the trace by time");
	else if (!sideband->clock.is_perf)
		tmk_note(
			capture->notes,
			"%s has no TIME_CONV record, so its records cannot be placed in the trace by time",
			capture->perf->name);
}

bool tmk_capture_follows_tasks(const struct tmk_capture *capture)
{
	const struct tmk_perf_file *perf = capture->perf;
	bool follows = capture->sideband.traces_tasks ||
		       (perf && g_hash_table_size(perf->task_bound_ids));

	for (unsigned int i = 0; perf && i < perf->events->len; i++) {
		const struct tmk_perf_event *event = perf->events->pdata[i];

		follows |= event->attr.enable_on_exec;
	}
	return follows;
}
