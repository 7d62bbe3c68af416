// SPDX-License-Identifier: GPL-2.0-only
#include "model/filter.h"

#include "model/filter_names.h"
#include "util/set.h"

#define NSEC_DIGITS 9
#define MAX_SECONDS (UINT64_MAX / NSEC_PER_SEC - 1)
/* An uptime in nanoseconds is more than this. */
#define LEAST_NANOSECONDS 1000000

struct range {
	u64 first;
	u64 last;
};

static bool parse_id(const char *text, u64 *id)
{
	return g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, id, NULL);
}

static bool parse_id_range(char *text, struct range *range)
{
	g_auto(GStrv) ends = g_strsplit(text, "-", 2);

	return ends[0] && parse_id(ends[0], &range->first) &&
	       parse_id(ends[1] ?: ends[0], &range->last);
}

/* Not through a double, which cannot hold the nanoseconds of a long uptime. */
static bool parse_seconds(const char *text, u64 *ns)
{
	g_auto(GStrv) parts = g_strsplit(text, ".", 2);
	char fraction[] = "000000000";
	u64 seconds, rest;

	if (!*text)
		return true;
	if (parts[1] && strlen(parts[1]) > NSEC_DIGITS)
		return false;
	memcpy(fraction, parts[1] ?: "", strlen(parts[1] ?: ""));
	if (!g_ascii_string_to_unsigned(*parts[0] ? parts[0] : "0", 10, 0,
					UINT64_MAX, &seconds, NULL) ||
	    !parse_id(fraction, &rest))
		return false;
	*ns = MIN(seconds, MAX_SECONDS) * NSEC_PER_SEC + rest;
	return true;
}

static bool parse_time_range(char *text, struct range *range)
{
	g_auto(GStrv) ends = g_strsplit(text, ",", 2);

	*range = (struct range){ 0, TMK_TIME_MAX };
	return ends[0] && parse_seconds(ends[0], &range->first) &&
	       parse_seconds(ends[1] ?: "", &range->last);
}

struct list_syntax {
	const char *separator;
	bool (*parse)(char *text, struct range *range);
	const char *form;
};

static const struct list_syntax ids = { ",", parse_id_range,
					"numbers or ranges, such as 1,4-7" };

static const struct list_syntax times = {
	" ", parse_time_range, "START,STOP in seconds, such as 12.5,12.75"
};

static int parse_list(const char *option, const char *text,
		      const struct list_syntax *syntax, GArray **list,
		      struct tmk_error *err)
{
	g_auto(GStrv) items = NULL;
	bool valid;

	if (!text)
		return 0;
	items = g_strsplit(text, syntax->separator, 0);
	*list = tmk_array_new(struct range);
	valid = *items;
	for (char **item = items; valid && *item; item++) {
		struct range range = {};

		valid = syntax->parse(g_strstrip(*item), &range) &&
			range.first <= range.last;
		g_array_append_val(*list, range);
	}
	return valid ? 0 :
		       tmk_fail(err, TMK_EUSAGE, "%s takes %s, not '%s'",
				option, syntax->form, text);
}

static int parse_cgroups(const char *const *texts, GStrv *paths,
			 struct tmk_error *err)
{
	if (!texts || !*texts)
		return 0;
	*paths = g_new0(char *, g_strv_length((char **)texts) + 1);
	for (size_t i = 0; texts[i]; i++) {
		if (!*texts[i])
			return tmk_fail(
				err, TMK_EUSAGE,
				"--cgroup takes a path, such as /system.slice");
		(*paths)[i] = tmk_cgroup_path(texts[i]);
	}
	return 0;
}

int tmk_filter_init(struct tmk_filter *filter,
		    const struct tidemark_request *request,
		    struct tmk_error *err)
{
	int ret;

	*filter = (struct tmk_filter){ .exact_only = request->flags &
						     TIDEMARK_EXACT_ONLY };
	if (request->comm)
		filter->comms = g_strsplit(request->comm, ",", 0);
	ret = parse_list("--pid", request->pid, &ids, &filter->pids, err);
	ret = ret ?: parse_cgroups(request->cgroup, &filter->cgroups, err);
	ret = ret   ?:
		      parse_list("--tid", request->tid, &ids, &filter->tids,
				 err);
	ret = ret   ?:
		      parse_list("--cpu", request->cpu, &ids, &filter->cpus,
				 err);
	return ret   ?:
		       parse_list("--time", request->time, &times,
				  &filter->times, err);
}

void tmk_filter_deinit(struct tmk_filter *filter)
{
	g_clear_pointer(&filter->processes, tmk_set_destroy);
	g_clear_pointer(&filter->pids, g_array_unref);
	g_clear_pointer(&filter->tids, g_array_unref);
	g_clear_pointer(&filter->cpus, g_array_unref);
	g_clear_pointer(&filter->times, g_array_unref);
	g_strfreev(filter->comms);
	g_strfreev(filter->cgroups);
}

static bool admits(const GArray *list, u64 value)
{
	const struct range *range;

	if (!list)
		return true;
	tmk_array_for_each(range, list)
		if (value >= range->first && value <= range->last)
			return true;
	return false;
}

void tmk_filter_only_tid(struct tmk_filter *filter, u32 tid)
{
	filter->tids = g_array_append_vals(tmk_array_new(struct range),
					   &(struct range){ tid, tid }, 1);
}

void tmk_filter_only_period(struct tmk_filter *filter, struct tmk_period period)
{
	filter->times = g_array_append_vals(
		tmk_array_new(struct range),
		&(struct range){ period.from, period.until }, 1);
}

bool tmk_filter_wants_cpu(const struct tmk_filter *filter, int cpu)
{
	return admits(filter->cpus, cpu);
}

bool tmk_filter_wants_period(const struct tmk_filter *filter, u64 from,
			     u64 until)
{
	const struct range *range;

	if (!filter->times)
		return true;
	tmk_array_for_each(range, filter->times)
		if (from <= range->last && until >= range->first)
			return true;
	return false;
}

u64 tmk_filter_holds_until(const struct tmk_filter *filter, u64 time)
{
	u64 until = time < filter->since ? filter->since - 1 : TMK_TIME_MAX;
	const struct range *range;

	if (!filter->times)
		return until;
	tmk_array_for_each(range, filter->times)
		if (time <= range->last)
			until = MIN(until, time < range->first ?
						   range->first - 1 :
						   range->last);
	return until;
}

struct tmk_period tmk_filter_period(const struct tmk_filter *filter)
{
	struct tmk_period period = { .from = TMK_TIME_MAX };
	const struct range *range;

	if (!filter->times)
		return (struct tmk_period){ .until = TMK_TIME_MAX };
	tmk_array_for_each(range, filter->times) {
		period.from = MIN(period.from, range->first);
		period.until = MAX(period.until, range->last);
	}
	return period;
}

/* The ranges may overlap or meet, and are then one. */
static u64 end_of_ranges(const GArray *ranges, u64 time)
{
	const struct range *range;
	u64 before;

	do {
		before = time;
		tmk_array_for_each(range, ranges)
			if (range->first <= time)
				time = MAX(time, range->last);
	} while (time != before);
	return time;
}

bool tmk_filter_first_period(const struct tmk_filter *filter,
			     struct tmk_period *period)
{
	const struct range *range;
	u64 first = TMK_TIME_MAX;

	if (!filter->times)
		return true;
	tmk_array_for_each(range, filter->times)
		if (range->last > MAX(period->from, range->first))
			first = MIN(first, MAX(period->from, range->first));
	if (first >= period->until && first != period->from)
		return false;
	*period = (struct tmk_period){
		first, MIN(period->until, end_of_ranges(filter->times, first))
	};
	return true;
}

bool tmk_filter_wants_event(const struct tmk_filter *filter, const char *name)
{
	return !filter->events || g_ptr_array_find(filter->events, name, NULL);
}

bool tmk_filter_wants_thread(const struct tmk_filter *filter,
			     struct tmk_owner owner)
{
	return admits(filter->pids, owner.pid) &&
	       admits(filter->tids, owner.tid) &&
	       (!filter->comms ||
		tmk_comms_admit(filter->comms, tmk_owner_comm(&owner)));
}

bool tmk_filter_wants_owner(const struct tmk_filter *filter,
			    struct tmk_owner owner)
{
	const char *cgroup = owner.identity ? owner.identity->cgroup : NULL;

	return tmk_filter_wants_thread(filter, owner) &&
	       (!filter->cgroups || tmk_cgroups_admit(filter->cgroups, cgroup));
}

/* A sample may name a cgroup that the task table lacks. Idle belongs to none. */
static bool is_in_cgroup(const struct tmk_filter *filter,
			 const struct tmk_row *row,
			 struct tmk_filter_stats *stats)
{
	const char *cgroup = tmk_row_cgroup(row);

	if (tmk_cgroups_admit(filter->cgroups, cgroup))
		return true;
	if (row->who.owner.tid && !(row->event->has & TMK_IS_ONLY_CYCLES))
		stats->without_cgroup +=
			!cgroup ||
			g_str_has_prefix(cgroup, TMK_NAMELESS_CGROUP);
	return false;
}

static bool is_in_time(const struct tmk_filter *filter,
		       const struct tmk_event *event,
		       struct tmk_filter_stats *stats)
{
	if (!(event->has & TMK_HAS_TIME))
		return false;
	tmk_period_add(&stats->seen, event->time);
	if (!admits(filter->times, event->time))
		return false;
	stats->any_in_time = true;
	return true;
}

static bool passes(const struct tmk_filter *filter, const struct tmk_row *row,
		   struct tmk_filter_stats *stats)
{
	const struct tmk_event *event = row->event;

	if ((filter->processes &&
	     !tmk_set_find(filter->processes,
			   &(u64){ tmk_owner_process(&row->who.owner) })) ||
	    (event->time && event->time < filter->since) ||
	    (filter->times && !is_in_time(filter, event, stats)) ||
	    !tmk_filter_wants_event(filter, tmk_event_name(event)) ||
	    !tmk_filter_wants_thread(filter, row->who.owner) ||
	    !tmk_filter_wants_cpu(filter, event->cpu) ||
	    (filter->cgroups && !is_in_cgroup(filter, row, stats)))
		return false;
	if (!filter->exact_only)
		return true;
	stats->weight[event->source] += tmk_event_weight(event);
	if (tmk_row_confidence(row) != TMK_EXACT)
		stats->inexact[event->source] += tmk_event_weight(event);
	return tmk_row_confidence(row) == TMK_EXACT;
}

size_t tmk_filter_apply(const struct tmk_filter *filter, struct tmk_row *rows,
			size_t count, struct tmk_filter_stats *stats)
{
	size_t kept = 0;

	if (tmk_filter_is_empty(filter))
		return count;
	for (size_t i = 0; i < count; i++)
		if (passes(filter, &rows[i], stats))
			tmk_copy_row(&rows[kept++], &rows[i]);
	return kept;
}

void tmk_filter_stats_add(struct tmk_filter_stats *sum,
			  const struct tmk_filter_stats *part)
{
	if (part->seen.until) {
		tmk_period_add(&sum->seen, part->seen.from);
		tmk_period_add(&sum->seen, part->seen.until);
	}
	sum->any_in_time |= part->any_in_time;
	sum->without_cgroup += part->without_cgroup;
	for (int source = 0; source < TMK_SOURCES; source++) {
		sum->weight[source] += part->weight[source];
		sum->inexact[source] += part->inexact[source];
	}
}

static bool may_be_nanoseconds(u64 bound, struct tmk_period seen)
{
	u64 seconds = bound / NSEC_PER_SEC;

	return bound != TMK_TIME_MAX && bound > seen.until &&
	       seconds >= CLAMP(seen.from / 2, LEAST_NANOSECONDS, MAX_SECONDS);
}

static int explain_times(const struct tmk_filter *filter,
			 const struct tmk_filter_stats *stats,
			 struct tmk_notes *notes, struct tmk_error *err)
{
	struct tmk_period asked = tmk_filter_period(filter), seen = stats->seen;
	g_autofree char *range = g_strdup_printf(
		"the capture runs from %llu.%09llu to %llu.%09llu",
		seen.from / NSEC_PER_SEC, seen.from % NSEC_PER_SEC,
		seen.until / NSEC_PER_SEC, seen.until % NSEC_PER_SEC);

	if (!seen.until)
		tmk_note(notes, "no row has a time, so --time leaves none");
	else if (may_be_nanoseconds(asked.from, seen))
		return tmk_fail(err, TMK_EUSAGE,
				"--time takes seconds, not nanoseconds: %s",
				range);
	else if (may_be_nanoseconds(asked.until, seen))
		tmk_note(notes, "--time takes seconds, and %s", range);
	else if (!stats->any_in_time)
		tmk_note(notes, "no row lies within --time: %s", range);
	return 0;
}

int tmk_filter_explain(const struct tmk_filter *filter,
		       const struct tmk_filter_stats *stats,
		       struct tmk_notes *notes, struct tmk_error *err)
{
	for (int source = 0; source < TMK_SOURCES; source++)
		if (stats->inexact[source])
			tmk_note(
				notes,
				"--exact-only left out %.3g%% of the weight of the %s rows",
				100.0 * (double)stats->inexact[source] /
					(double)stats->weight[source],
				tmk_source_names[source]);
	if (stats->without_cgroup)
		tmk_note(notes,
			 "--cgroup left out %" PRIu64
			 " rows whose cgroup is not known",
			 stats->without_cgroup);
	return filter->times ? explain_times(filter, stats, notes, err) : 0;
}
