// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include "export/perfetto_tracks.h"

#include "model/filter.h"

struct painter {
	struct tmk_perfetto_writer *writer;
	const struct tmk_query *query;
	GHashTable *names; /* by identity */
	const struct tmk_perfetto_tracks *tracks;
	int cpu;
	u64 track; /* 0 until it has an event */
};

static u64 name_of(struct painter *p, struct tmk_owner owner)
{
	size_t name =
		GPOINTER_TO_SIZE(g_hash_table_lookup(p->names, owner.identity));
	g_autofree char *label = NULL;

	if (!name) {
		label = tmk_perfetto_label(owner);
		name = tmk_perfetto_name(p->writer, label);
		g_hash_table_insert(p->names, (void *)owner.identity,
				    GSIZE_TO_POINTER(name));
	}
	return name;
}

static void paint(struct painter *p, enum tmk_perfetto_type type, u64 time,
		  u64 name)
{
	g_autofree char *title = NULL;

	if (!p->track) {
		title = g_strdup_printf("CPU %d", p->cpu);
		/* The numbers of all other tracks are odd. */
		p->track = 2 * ((u64)p->cpu + 1);
		tmk_perfetto_track(p->writer, p->track, 0, title);
	}
	tmk_perfetto_event(p->writer,
			   &(struct tmk_perfetto_event){ .type = type,
							 .time = time,
							 .track = p->track,
							 .name = name });
}

static bool is_wanted(const struct painter *p, struct tmk_owner owner,
		      u64 begin, u64 end)
{
	const struct tmk_filter *filter = &p->query->filter;

	return tmk_filter_wants_period(filter, begin, end) &&
	       tmk_perfetto_shows(p->tracks, owner) &&
	       (owner.identity || !filter->exact_only);
}

static void paint_run(void *data, const struct tmk_run *run)
{
	struct tmk_owner owner =
		run->task ? tmk_task_owner(run->task, run->end) : TMK_NOBODY;
	struct painter *p = data;

	if (run->begin == run->end ||
	    !is_wanted(p, owner, run->begin, run->end))
		return;
	paint(p, TMK_PERFETTO_BEGIN, run->begin, name_of(p, owner));
	paint(p, TMK_PERFETTO_END, run->end, 0);
}

static void paint_losses(struct painter *p, const struct tmk_stream *stream,
			 u64 name)
{
	const struct tmk_span *span;

	tmk_array_for_each(span, stream->spans)
		if (span->flags & PERF_AUX_FLAG_TRUNCATED && span->time &&
		    tmk_filter_wants_period(&p->query->filter, span->time,
					    span->time))
			paint(p, TMK_PERFETTO_INSTANT, span->time, name);
}

void tmk_perfetto_cpus(struct tmk_perfetto_tracks *tracks)
{
	const struct tmk_query *query = tracks->query;
	struct tmk_perfetto_writer *writer = &tracks->writer;
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	const GPtrArray *streams = query->capture->streams;
	u64 lost = tmk_perfetto_name(writer, "trace lost");

	for (int cpu = 0; cpu < TMK_MAX_CPUS; cpu++) {
		struct painter p = { writer, query, names, tracks, cpu, 0 };

		if (!tmk_filter_wants_cpu(&query->filter, cpu))
			continue;
		tmk_query_runs(query, cpu, paint_run, &p);
		for (unsigned int i = 0; i < streams->len; i++) {
			const struct tmk_stream *stream = streams->pdata[i];

			if (stream->cpu == cpu)
				paint_losses(&p, stream, lost);
		}
	}
}
