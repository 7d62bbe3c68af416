// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "counters/counters.h"
#include "session/decode.h"

const char *fuzz_directory(void)
{
	const char *directory = g_getenv("TMK_FUZZ_DIR");

	if (!directory)
		g_error("TMK_FUZZ_DIR is not set; use selftests/fuzz/run");
	return directory;
}

char *fuzz_write(const char *name, const u8 *data, size_t size)
{
	char *path = g_build_filename(fuzz_directory(), name, NULL);

	unlink(path);
	if (!g_file_set_contents_full(path, (const char *)data, (gssize)size,
				      G_FILE_SET_CONTENTS_NONE, 0600, NULL))
		g_error("cannot write %s", path);
	return path;
}

enum command {
	SCRIPT_CSV,
	SCRIPT_JSON,
	REPORT,
	REPORT_SUMS,
	REPORT_MEMORY,
	SCHED,
	TIMELINE,
	PPROF,
	LLVM,
	COMPARE,
	INJECT,
	FOLDED,
	PERFETTO,
	COUNTERS,
	COMMANDS,
	INTERVALS, /* needs a file that most targets lack */
};

static struct tmk_output *create_output(enum command command,
					struct tmk_error *err)
{
	switch (command) {
	case SCRIPT_CSV:
		return tmk_script_create(TMK_FORMAT_CSV, NULL, err);
	case SCRIPT_JSON:
		return tmk_script_create(TMK_FORMAT_JSONL, "comm,dso,trace",
					 err);
	case REPORT:
		return tmk_report_create(
			TMK_FORMAT_TEXT,
			&(struct tmk_report_options){ .keys = "thread,symbol",
						      .order = "comm" },
			err);
	case REPORT_SUMS:
		return tmk_report_create(TMK_FORMAT_CSV,
					 &(struct tmk_report_options){}, err);
	case REPORT_MEMORY:
		return tmk_report_create(
			TMK_FORMAT_JSON,
			&(struct tmk_report_options){
				.keys = "cacheline,data,level,srcline" },
			err);
	case SCHED:
		return tmk_sched_create(TMK_FORMAT_TEXT);
	case TIMELINE:
		return tmk_story_create(TMK_FORMAT_TEXT);
	case PPROF:
		return tmk_pprof_create();
	case LLVM:
		return tmk_llvm_create((struct tmk_binary){});
	case COMPARE:
		return tmk_compare_create(TMK_FORMAT_JSON);
	case INJECT:
		return tmk_inject_create(NULL, err);
	case FOLDED:
		return tmk_folded_create();
	case PERFETTO:
		return tmk_perfetto_create();
	default:
		return NULL;
	}
}

static void run(struct tmk_options *options, enum command command)
{
	struct tmk_counters_view view = {
		.by = command == INTERVALS ? TMK_COUNTERS_BY_INTERVAL :
					     TMK_COUNTERS_BY_THREAD,
	};
	struct tmk_notes *notes = tmk_notes_create();
	int fd = memfd_create("output", 0), ret;
	struct tmk_summary summary;
	struct tmk_error err = {};
	struct tmk_output *output = create_output(command, &err);

	options->jobs = 1;
	options->symfs = options->symfs ?: (char *)fuzz_directory();
	ret = output ? tmk_decode(options, output, fd, notes, &summary, &err) :
		       tmk_counters_report(options, &view, fd, notes, &summary,
					   &err);
	if (ret && !*err.message)
		g_error("a failure without a message");
	g_strfreev(tmk_notes_list(notes));
	g_clear_pointer(&output, tmk_output_destroy);
	tmk_notes_destroy(notes);
	close(fd);
}

void fuzz_decode(struct tmk_options *options, size_t choice)
{
	/* Records come in multiples of eight bytes. */
	run(options, (choice + choice / 8) % COMMANDS);
}

void fuzz_list_intervals(void)
{
	run(&(struct tmk_options){ .capture = (char *)fuzz_directory() },
	    INTERVALS);
}
