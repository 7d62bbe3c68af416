// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "api/handles.h"
#include "export/export.h"
#include "inject/inject.h"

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

static int export_llvm(struct tmk_query *query, struct tmk_error *err)
{
	return tmk_export_llvm(query, NULL, err);
}

static int export_pprof(struct tmk_query *query, struct tmk_error *err)
{
	return tmk_export_pprof(query, TMK_PROFILE_EVENT, err);
}

static int export_folded(struct tmk_query *query, struct tmk_error *err)
{
	return tmk_export_folded(query, TMK_PROFILE_EVENT, err);
}

static int export_wall(struct tmk_query *query, struct tmk_error *err)
{
	return tmk_export_folded(query, TMK_PROFILE_WALL, err);
}

static int inject(struct tmk_query *query, struct tmk_error *err)
{
	struct tmk_itrace itrace;

	return tmk_itrace_parse(&itrace, NULL, err) ?:
		       tmk_inject(query, &itrace, err);
}

struct command {
	struct tidemark_request request;
	int (*write)(struct tmk_query *query, struct tmk_error *err);
	u64 options;
};

static const struct command commands[] = {
	{ .request = { .table = "script", .format = TIDEMARK_CSV } },
	{ .request = { .table = "script",
		       .format = TIDEMARK_JSONL,
		       .fields = "comm,dso,trace" } },
	{ .request = { .table = "script", .fields = "comm,ip,stack" } },
	{ .request = { .table = "report",
		       .format = TIDEMARK_TEXT,
		       .by = "thread,symbol",
		       .sort = "comm" } },
	{ .request = { .table = "report" } },
	{ .request = { .table = "report",
		       .format = TIDEMARK_JSON,
		       .by = "cacheline,data,level,srcline" } },
	{ .request = { .table = "sched", .format = TIDEMARK_TEXT } },
	{ .request = { .table = "sched",
		       .format = TIDEMARK_TEXT,
		       .flags = TIDEMARK_TIMELINE } },
	{ .request = { .table = "compare", .format = TIDEMARK_JSON } },
	{ .request = { .table = "counters", .format = TIDEMARK_TEXT },
	  .options = TIDEMARK_PERF_CLOCK },
	{ .write = export_pprof },
	{ .write = export_llvm },
	{ .write = inject },
	{ .write = export_folded },
	{ .write = tmk_export_perfetto },
	{ .write = export_wall },
	{ .request = { .table = "sched", .by = "process,comm,cpu,other" } },
	{ .request = { .table = "why", .format = TIDEMARK_TEXT } },
	{ .request = { .table = "why", .format = TIDEMARK_HTML } },
};

static int read_table(struct tidemark_table *table)
{
	struct ArrowArrayStream stream;
	struct ArrowArray batch;
	const char *text;
	size_t size;
	int ret;

	if (tidemark_stream(table, &stream)) {
		while ((ret = tidemark_read(table, &text, &size)) > 0)
			continue;
		return ret;
	}
	for (ret = stream.get_next(&stream, &batch); !ret && batch.release;
	     ret = stream.get_next(&stream, &batch))
		batch.release(&batch);
	stream.release(&stream);
	return ret;
}

static void run(const char *path, struct tidemark_options options,
		struct command command)
{
	int fd = memfd_create("output", 0), ret;
	struct tidemark_capture *capture;
	struct tidemark_table *table;

	options.size = sizeof(options);
	options.flags = command.options;
	options.jobs = 1;
	options.symfs = options.symfs ?: fuzz_directory();
	command.request.size = sizeof(command.request);
	tidemark_open(path, &options, &capture);
	if (command.write)
		ret = tmk_table_run(capture, NULL, fd, command.write, &table);
	else
		ret = tidemark_query(capture, &command.request, &table) ?:
			      read_table(table);
	if (ret && !*tidemark_table_error(table))
		g_error("a failure without a message");
	tidemark_table_close(table);
	tidemark_close(capture);
	close(fd);
}

void fuzz_decode(const char *path, struct tidemark_options options,
		 size_t choice)
{
	/* Records come in multiples of eight bytes. */
	run(path, options,
	    commands[(choice + choice / 8) % ARRAY_SIZE(commands)]);
}

static const char *cell(char **names, char **cells, const char *name)
{
	while (strcmp(*names++, name) != 0)
		cells++;
	return *cells;
}

/* A number that does not change if a thread's function is split into several rows. */
static u64 digest(const char *csv)
{
	static const char *const sums[] = { "samples", "ambiguous",
					    "instructions", "cycles",
					    "doubtful_cycles" };
	g_auto(GStrv) lines = g_strsplit(csv, "\n", 0);
	g_auto(GStrv) names = g_strsplit(*lines ?: "", ",", 0);
	u64 total = 0;

	for (char **line = lines + !!*lines; *line && **line; line++) {
		g_auto(GStrv) cells = g_strsplit(*line, ",", 0);
		u64 weight = g_str_hash(cell(names, cells, "tid")) +
			     g_str_hash(cell(names, cells, "symbol"));

		for (size_t i = 0; i < ARRAY_SIZE(sums); i++)
			total +=
				tmk_hash(weight + i, 64) *
				strtoull(cell(names, cells, sums[i]), NULL, 10);
	}
	return total;
}

static u64 digest_report(struct tidemark_capture *capture, const char *by)
{
	struct tidemark_request request = { .size = sizeof(request),
					    .table = "report",
					    .format = TIDEMARK_CSV,
					    .by = by };
	g_autoptr(GString) csv = g_string_new(NULL);
	struct tidemark_table *table;
	const char *text;
	size_t size;

	if (!tidemark_query(capture, &request, &table))
		while (tidemark_read(table, &text, &size) > 0)
			g_string_append_len(csv, text, (gssize)size);
	tidemark_table_close(table);
	return digest(csv->str);
}

void fuzz_compare_sums(const char *path, struct tidemark_options options)
{
	struct tidemark_capture *capture;

	options.size = sizeof(options);
	options.jobs = 1;
	tidemark_open(path, &options, &capture);
	g_assert_cmpuint(digest_report(capture, "thread,symbol"), ==,
			 digest_report(capture, "thread,symbol,handler"));
	tidemark_close(capture);
}

void fuzz_list_intervals(void)
{
	run(fuzz_directory(), (struct tidemark_options){},
	    (struct command){ .request = { .table = "counters",
					   .format = TIDEMARK_TEXT,
					   .by = "interval" } });
}
