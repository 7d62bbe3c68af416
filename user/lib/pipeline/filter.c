// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/filter.h"

#define NSEC_DIGITS 9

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
					UINT64_MAX / NSEC_PER_SEC - 1, &seconds,
					NULL) ||
	    !parse_id(fraction, &rest))
		return false;
	*ns = seconds * NSEC_PER_SEC + rest;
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

int tmk_filter_init(struct tmk_filter *filter,
		    const struct tmk_filter_options *options,
		    struct tmk_error *err)
{
	int ret;

	*filter = (struct tmk_filter){ .exact_only = options->exact_only };
	if (options->comms)
		filter->comms = g_strsplit(options->comms, ",", 0);
	ret = parse_list("--pid", options->pids, &ids, &filter->pids, err);
	ret = ret   ?:
		      parse_list("--tid", options->tids, &ids, &filter->tids,
				 err);
	ret = ret   ?:
		      parse_list("--cpu", options->cpus, &ids, &filter->cpus,
				 err);
	return ret   ?:
		       parse_list("--time", options->times, &times,
				  &filter->times, err);
}

void tmk_filter_deinit(struct tmk_filter *filter)
{
	g_clear_pointer(&filter->pids, g_array_unref);
	g_clear_pointer(&filter->tids, g_array_unref);
	g_clear_pointer(&filter->cpus, g_array_unref);
	g_clear_pointer(&filter->times, g_array_unref);
	g_strfreev(filter->comms);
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

static bool passes(const struct tmk_filter *filter,
		   const struct tmk_event *event)
{
	const struct tmk_identity *identity = event->owner.identity;

	if (filter->exact_only && event->confidence != TMK_EXACT)
		return false;
	if (filter->times &&
	    !(event->has & TMK_HAS_TIME && admits(filter->times, event->time)))
		return false;
	if (filter->comms &&
	    !(identity && identity->comm &&
	      g_strv_contains((const char *const *)filter->comms,
			      identity->comm)))
		return false;
	return admits(filter->pids, event->owner.pid) &&
	       admits(filter->tids, event->owner.tid) &&
	       tmk_filter_wants_cpu(filter, event->cpu);
}

size_t tmk_filter_apply(const struct tmk_filter *filter,
			struct tmk_event *events, size_t count)
{
	size_t kept = 0;

	if (!filter->pids && !filter->tids && !filter->cpus && !filter->times &&
	    !filter->comms && !filter->exact_only)
		return count;
	for (size_t i = 0; i < count; i++)
		if (passes(filter, &events[i]))
			events[kept++] = events[i];
	return kept;
}
