// SPDX-License-Identifier: GPL-2.0-only
#include "record/way.h"

#include "record/netlink.h"

static const struct way {
	const char *name;
	const char *title;
	const char *gain; /* over the next way */
	int (*start)(u64 ring_size, u32 flags, struct tmk_rings **rings,
		     struct tmk_error *err);
} ways[] = {
	[TMK_WAY_MODULE] = { "module", "the module",
			     "make more trace near a switch exact",
			     tmk_device_start },
	[TMK_WAY_BPF] = { "bpf", "BPF",
			  "add wake-ups, interrupts, cgroups and --flight",
			  tmk_bpf_rings_start },
	[TMK_WAY_PERF] = { "perf", "perf's own records", NULL, NULL },
};

const char *tmk_way_name(enum tmk_way way)
{
	return ways[way].name;
}

bool tmk_way_parse(const char *name, enum tmk_way *way)
{
	for (*way = TMK_WAY_MODULE; *way <= TMK_WAY_PERF; (*way)++)
		if (!strcmp(name, ways[*way].name))
			return true;
	return false;
}

static void announce(const struct tmk_record_options *options,
		     const struct tmk_rings *rings, const char *obstacle)
{
	const struct way *way = &ways[options->way], *better = way - 1;

	if (!rings || options->way != TMK_WAY_MODULE)
		options->warn("switches come from %s; %s would %s%s%s",
			      way->title, better->title, better->gain,
			      obstacle ? ", but " : "", obstacle ?: "");
	else if (rings->info.hook == TMK_HOOK_FTRACE)
		options->warn("switches come from the module");
	else
		options->warn(
			"switches come from the module, using the %s hook instead of ftrace: more samples near a switch will be ambiguous",
			tmk_module_hook_name(rings->info.hook));
}

static int start(struct tmk_record_options *options, struct tmk_rings **rings,
		 struct tmk_error *err)
{
	if (options->way != TMK_WAY_PERF)
		return ways[options->way].start(
			options->ring_size, options->start_flags, rings, err);
	if (options->needs_markers)
		return tmk_fail(
			err, TMK_EUSAGE,
			"%s needs the module or BPF: drop it, or drop --markers perf",
			options->needs_markers);
	return 0;
}

static int start_best(struct tmk_record_options *options,
		      struct tmk_rings **rings, struct tmk_error *err)
{
	struct tmk_error obstacles[TMK_WAY_PERF + 1];
	int ret;

	for (options->way = TMK_WAY_MODULE; options->way < TMK_WAY_PERF;
	     options->way++) {
		ret = start(options, rings, &obstacles[options->way]);
		if (!ret)
			break;
		/* The next way would only hide that the rings are too large. */
		if (ret == -ENOMEM) {
			*err = obstacles[options->way];
			return ret;
		}
	}
	if (!*rings && options->needs_markers)
		return tmk_fail(err, obstacles[TMK_WAY_BPF].code,
				"%s needs the module or BPF, but %s; and %s",
				options->needs_markers,
				obstacles[TMK_WAY_MODULE].message,
				obstacles[TMK_WAY_BPF].message);
	announce(options, *rings,
		 options->way == TMK_WAY_MODULE ?
			 NULL :
			 obstacles[options->way - 1].message);
	return 0;
}

int tmk_way_start(struct tmk_record_options *options, struct tmk_rings **rings,
		  struct tmk_error *err)
{
	int ret;

	*rings = NULL;
	if (options->way == TMK_WAY_BEST)
		return start_best(options, rings, err);
	ret = start(options, rings, err);
	if (!ret)
		announce(options, *rings, NULL);
	return ret;
}
