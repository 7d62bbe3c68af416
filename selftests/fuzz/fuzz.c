// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"

#include <fcntl.h>
#include <unistd.h>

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

static struct tmk_output *create_output(size_t choice, struct tmk_error *err)
{
	switch (choice % 4) {
	case 0:
		return tmk_script_create(TMK_FORMAT_CSV, NULL, err);
	case 1:
		return tmk_script_create(TMK_FORMAT_JSONL, "comm,dso", err);
	case 2:
		return tmk_report_create(TMK_FORMAT_TEXT, "thread,symbol",
					 "comm", err);
	default:
		return tmk_compare_create(TMK_FORMAT_JSON);
	}
}

void fuzz_decode(struct tmk_options *options, size_t choice)
{
	struct tmk_notes *notes = tmk_notes_create();
	int fd = open("/dev/null", O_WRONLY);
	struct tmk_summary summary;
	struct tmk_error err = {};
	struct tmk_output *output = create_output(choice, &err);

	options->jobs = 1;
	options->symfs = (char *)fuzz_directory();
	if (tmk_decode(options, output, fd, notes, &summary, &err) &&
	    !*err.message)
		g_error("a failure without a message");
	g_strfreev(tmk_notes_list(notes));
	tmk_output_destroy(output);
	tmk_notes_destroy(notes);
	close(fd);
}
