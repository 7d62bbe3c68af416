// SPDX-License-Identifier: GPL-2.0-only
#include "decode/pt_filter.h"

#include "decode/pt_config.h"

struct filter {
	bool is_stop; /* tracing stops inside it, and not outside */
	u64 start; /* an offset in @path, or an address in the kernel */
	u64 size;
	char *path;
};

static void clear_filter(void *filter)
{
	g_free(((struct filter *)filter)->path);
}

/* perf writes "filter 0x1000/0x20@/bin/true,tracestop 0xffffffff81000000/0x8". */
static void parse_filter(const char *action, char *range, GArray *filters)
{
	struct filter filter = { .is_stop = !strcmp(action, "tracestop") ||
					    !strcmp(action, "stop") };

	filter.start = g_ascii_strtoull(range, &range, 0);
	if (*range == '/')
		filter.size = g_ascii_strtoull(range + 1, &range, 0);
	if (*range == '@')
		filter.path = g_strdup(range + 1);
	g_array_append_val(filters, filter);
}

GArray *tmk_pt_filters(const struct tmk_unit *unit)
{
	size_t room =
		tmk_minus(unit->info->len, TMK_PT_INFO_FILTER) * sizeof(u64);
	size_t size = MIN(room, tmk_unit_word(unit, TMK_PT_INFO_FILTER_SIZE));
	g_autofree char *text = NULL;
	char *action, *range, *rest;
	GArray *filters;

	if (!size)
		return NULL;
	text = g_strndup((const char *)&g_array_index(unit->info, u64,
						      TMK_PT_INFO_FILTER),
			 size);
	filters = tmk_array_new(struct filter);
	g_array_set_clear_func(filters, clear_filter);
	for (action = strtok_r(text, " ,", &rest);
	     action && (range = strtok_r(NULL, " ,", &rest));
	     action = strtok_r(NULL, " ,", &rest))
		parse_filter(action, range, filters);
	return filters;
}

bool tmk_pt_filters_exclude(const GArray *filters, const struct tmk_code *code,
			    u64 ip)
{
	bool needs_range = false, in_range = false;
	const struct filter *filter;

	tmk_array_for_each(filter, filters) {
		bool inside =
			(filter->path ? ip + code->bias : ip) - filter->start <
				filter->size &&
			(!filter->path ||
			 !g_strcmp0(filter->path, code->location.dso));

		if (filter->is_stop && inside)
			return true;
		needs_range |= !filter->is_stop;
		in_range |= inside;
	}
	return needs_range && !in_range;
}
