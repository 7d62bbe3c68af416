// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>
#include <unistd.h>

#include "handlers.h"
#include "tools/markers.h"
#include "tools/recording.h"
#include "tools/splice.h"
#include "tools/symbols.h"
#include "user/lib/capture/layout.h"

void recording_open(struct recording *recording, const char *log,
		    const char *dir)
{
	g_autofree char *perf = g_build_filename(dir, TMK_FILE_PERF, NULL);
	g_autofree char *names = g_build_filename(dir, TMK_FILE_KALLSYMS, NULL);

	*recording = (struct recording){
		.dir = dir,
		.symbols = symbols_load(names),
	};
	trace_load(&recording->trace, log);
	trace_check(&recording->trace, recording->symbols);
	handlers_find(&recording->trace, recording->symbols);
	if (access(perf, F_OK))
		return;
	perf_file_read(&recording->perf, perf);
	recording->one_command = recording->perf.events[0].attr->enable_on_exec;
}

GArray *recording_spans(const struct recording *recording, unsigned int cpu)
{
	return aux_spans(&recording->trace, cpu, recording->symbols,
			 recording->one_command);
}

static void write_bytes(const char *dir, const char *name, GByteArray *bytes)
{
	write_file(dir, name, bytes->data, bytes->len);
	g_byte_array_unref(bytes);
}

static void save_perf_data(struct recording *recording, struct aux *aux,
			   const struct clock *clock, const char *out)
{
	splice_aux(&recording->perf, aux, clock,
		   recording->one_command ? recording->trace.marker.pid :
					    UINT32_MAX);
	write_bytes(out, TMK_FILE_PERF, perf_file_pack(&recording->perf));
}

static void save_buffers(const struct recording *recording, struct aux *aux,
			 const char *format, const char *out)
{
	for (unsigned int cpu = 0; cpu < recording->trace.nr_cpus; cpu++) {
		g_autofree char *name = g_strdup_printf("%s.%u", format, cpu);

		write_bytes(out, name, aux->bytes[cpu]);
	}
}

/* These are large, and the same in every capture of a recording. */
static void share_file(const char *from, const char *to, const char *name)
{
	g_autofree char *original = g_build_filename(from, name, NULL);
	g_autofree char *copy = g_build_filename(to, name, NULL);
	struct input input = input_open(original);

	if (link(original, copy))
		write_file(to, name, input.at, input.left);
}

void recording_save(struct recording *recording, struct aux *aux,
		    const struct clock *clock, const char *format,
		    const char *out)
{
	const char *in = recording->dir;
	g_autofree char *markers = g_build_filename(in, TMK_FILE_MARKERS, NULL);

	if (mkdir(out, 0755))
		err(1, "cannot create %s", out);
	if (recording->perf.nr_events)
		save_perf_data(recording, aux, clock, out);
	else
		save_buffers(recording, aux, format, out);
	markers_restamp(markers, clock, out);
	share_file(in, out, TMK_FILE_KALLSYMS);
	share_file(in, out, TMK_FILE_KCORE);
	share_file(in, out, TMK_FILE_VDSO);
}
