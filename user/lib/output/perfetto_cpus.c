// SPDX-License-Identifier: GPL-2.0-only
#include "output/perfetto_cpus.h"

#include "base/text.h"
#include "capture/capture.h"
#include "output/stack.h"
#include "pipeline/filter.h"

struct painter {
	struct tmk_perfetto_writer *writer;
	const struct tmk_backdrop *backdrop;
	GHashTable *names; /* by identity */
	GHashTable *only; /* the lifetimes to show, or NULL for all */
	int cpu;
	u64 track; /* 0 until it has an event */
};

char *tmk_perfetto_label(struct tmk_owner owner)
{
	const char *comm = owner.identity ? owner.identity->comm : NULL;
	g_autofree char *name = tmk_text_for_terminal(comm ?: "[unknown]");

	if (owner.tid == TMK_NO_ID)
		return g_steal_pointer(&name);
	if (owner.pid == TMK_NO_ID)
		return g_strdup_printf("%s ?/%u", name, owner.tid);
	return g_strdup_printf("%s %u/%u", name, owner.pid, owner.tid);
}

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
		p->track = tmk_perfetto_track(p->writer, 0, title);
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
	const struct tmk_filter *filter = p->backdrop->filter;

	if (p->only &&
	    !g_hash_table_contains(
		    p->only, GUINT_TO_POINTER(tmk_owner_lifetime(&owner))))
		return false;
	return tmk_filter_wants_period(filter, begin, end) &&
	       tmk_filter_wants_owner(filter, owner) &&
	       (owner.identity || !filter->exact_only);
}

/* The switch is nearer to the end of its bracket than to the beginning. */
static u64 switch_time(const struct tmk_slice *slice)
{
	return slice->end == TMK_TIME_MAX ? slice->begin : slice->end;
}

static void paint_turn(struct painter *p, const struct tmk_slice *slice)
{
	struct tmk_owner owner = { TMK_NO_ID, TMK_NO_ID, NULL };
	u64 begin = switch_time(slice), end = switch_time(slice + 1);

	/* Before the evidence and after it there is nothing to draw. */
	if (!begin || end == TMK_TIME_MAX)
		return;
	if (slice->task)
		owner = tmk_task_owner(slice->task, end);
	if (begin == end || !is_wanted(p, owner, begin, end))
		return;
	paint(p, TMK_PERFETTO_BEGIN, begin, name_of(p, owner));
	paint(p, TMK_PERFETTO_END, end, 0);
}

static void paint_losses(struct painter *p, const struct tmk_stream *stream,
			 u64 name)
{
	const struct tmk_span *span;

	tmk_array_for_each(span, stream->spans)
		if (span->flags & PERF_AUX_FLAG_TRUNCATED && span->time &&
		    tmk_filter_wants_period(p->backdrop->filter, span->time,
					    span->time))
			paint(p, TMK_PERFETTO_INSTANT, span->time, name);
}

void tmk_perfetto_cpus(struct tmk_perfetto_writer *writer,
		       const struct tmk_backdrop *backdrop,
		       GHashTable *with_rows)
{
	GHashTable *only =
		tmk_capture_follows_tasks(backdrop->capture) ? with_rows : NULL;
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	const GPtrArray *streams = backdrop->capture->streams;
	u64 lost = tmk_perfetto_name(writer, "trace lost");

	for (int cpu = 0; cpu < TMK_MAX_CPUS; cpu++) {
		const GArray *slices = tmk_best_slices(backdrop->evidence, cpu);
		struct painter p = { writer, backdrop, names, only, cpu, 0 };

		if (!tmk_filter_wants_cpu(backdrop->filter, cpu))
			continue;
		for (size_t i = 0; slices && i + 1 < slices->len; i++)
			paint_turn(&p,
				   &g_array_index(slices, struct tmk_slice, i));
		for (unsigned int i = 0; i < streams->len; i++) {
			const struct tmk_stream *stream = streams->pdata[i];

			if (stream->cpu == cpu)
				paint_losses(&p, stream, lost);
		}
	}
}
