// SPDX-License-Identifier: GPL-2.0-only
/* The critical path of the trigger's call, as a slice for each part. */
#include "export/perfetto_tracks.h"
#include "util/text.h"
#include "why/why.h"

struct painter {
	struct tmk_perfetto_tracks *tracks;
	const struct tmk_filter *filter;
	GHashTable *names; /* by their text */
};

static u64 name_of(struct painter *p, const struct tmk_why_row *part)
{
	g_autofree char *thread = tmk_perfetto_label(part->owner);
	g_autofree char *symbol = tmk_text_for_terminal(part->symbol ?: "");
	g_autofree char *text = g_strdup_printf("%s: %s%s%s", thread,
						tmk_why_causes[part->cause],
						*symbol ? " in " : "", symbol);
	size_t name = GPOINTER_TO_SIZE(g_hash_table_lookup(p->names, text));

	if (!name) {
		name = tmk_perfetto_name(&p->tracks->writer, text);
		g_hash_table_insert(p->names, g_steal_pointer(&text),
				    GSIZE_TO_POINTER(name));
	}
	return name;
}

/* A story names other threads, which a filter may be there to leave out. */
static bool wants_stories(const struct tmk_filter *filter)
{
	return !filter->pids && !filter->tids && !filter->comms &&
	       !filter->cgroups;
}

static void paint_part(struct painter *p, const struct tmk_why_row *part)
{
	g_autofree char *story = tmk_text_for_terminal(
		part->story && wants_stories(p->filter) ? part->story : "");
	g_autofree char *stack = tmk_text_for_terminal(part->stack ?: "");
	u64 track = tmk_perfetto_titled_track(p->tracks, 0, "critical path",
					      TMK_NO_CPU);
	struct tmk_perfetto_event begin = {
		.type = TMK_PERFETTO_BEGIN,
		.time = part->time,
		.track = track,
		.name = name_of(p, part),
		.arguments = { { *story ? "story" : NULL, .text = story },
			       { *stack ? "stack" : NULL, .text = stack } },
	};
	struct tmk_perfetto_event end = {
		.type = TMK_PERFETTO_END,
		.time = part->time + part->duration,
		.track = track,
	};

	tmk_perfetto_event(&p->tracks->writer, &begin);
	tmk_perfetto_event(&p->tracks->writer, &end);
}

static void paint_path(struct tmk_perfetto_tracks *tracks,
		       const struct tmk_why *why)
{
	g_autoptr(GHashTable) names =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct painter p = { tracks, &tracks->query->filter, names };
	const struct tmk_why_row *part;

	tmk_array_for_each(part, why->timeline)
		if (tmk_filter_wants_owner(p.filter, part->owner) &&
		    tmk_filter_wants_period(p.filter, part->time,
					    part->time + part->duration))
			paint_part(&p, part);
}

static int find_and_paint(struct tmk_perfetto_tracks *tracks,
			  struct tmk_query *query, struct tmk_error *err)
{
	struct tmk_why why;
	int ret = tmk_why_init(&why, query, true, err);

	if (!ret)
		paint_path(tracks, &why);
	tmk_why_deinit(&why);
	return ret;
}

void tmk_perfetto_path(struct tmk_perfetto_tracks *tracks)
{
	const struct tmk_query *export = tracks->query;
	const struct tmk_trigger *trigger = &export->sideband->trigger;
	const struct tidemark_request request = { .size = sizeof(request) };
	struct tmk_query query;
	struct tmk_error err;

	if (!trigger->text || trigger->period.from >= trigger->period.until ||
	    !tmk_filter_wants_period(&export->filter, trigger->period.from,
				     trigger->period.until))
		return;
	/* The path needs all threads, whichever of them the export shows. */
	if (tmk_query_init(&query, export->session, &request, &err) ||
	    find_and_paint(tracks, &query, &err)) {
		tmk_note_if_exhausted(export->notes, &err);
		tmk_note(export->notes, "the trace has no critical path: %s",
			 err.message);
	}
	tmk_query_deinit(&query);
}
