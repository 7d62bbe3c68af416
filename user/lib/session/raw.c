// SPDX-License-Identifier: GPL-2.0-only
#include "session/raw.h"

#include "decode/source.h"

static int parse_buffer(const char *text, enum tmk_source_id *source, int *cpu,
			const char **path, struct tmk_error *err)
{
	size_t name_size = strcspn(text, "=");
	g_autofree char *name = g_strndup(text, name_size);
	g_auto(GStrv) parts = g_strsplit(name, ":", 2);
	u64 number;

	if (text[name_size] && text[name_size + 1] && parts[0] && parts[1] &&
	    g_ascii_string_to_unsigned(parts[1], 10, 0, TMK_MAX_CPUS - 1,
				       &number, NULL)) {
		*cpu = (int)number;
		*path = text + name_size + 1;
		for (*source = TMK_SOURCE_SPE; *source < TMK_SOURCES;
		     (*source)++)
			if (!g_strcmp0(tmk_source_names[*source], parts[0]))
				return 0;
	}
	return tmk_fail(
		err, TMK_EUSAGE,
		"--aux takes FORMAT:CPU=FILE with a FORMAT of spe, pt or etm, not '%s'",
		text);
}

static int configure(struct tmk_unit *unit, const char *setting,
		     struct tmk_error *err)
{
	const struct tmk_source_ops *source = tmk_source(unit->source);
	g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
	char *end = NULL;
	u64 value = 0;

	if (parts[0] && parts[1] && g_ascii_isdigit(*parts[1]))
		value = g_ascii_strtoull(parts[1], &end, 0);
	if (!end || *end)
		return tmk_fail(err, TMK_EUSAGE,
				"--aux-config takes NAME=NUMBER, not '%s'",
				setting);
	if (!source || !source->configure ||
	    !source->configure(unit, parts[0], value))
		return tmk_fail(
			err, TMK_EUSAGE,
			"--aux-config: %s trace has no setting called '%s'",
			tmk_source_names[unit->source], parts[0]);
	return 0;
}

int tmk_raw_add(struct tmk_capture *capture,
		const struct tidemark_options *options, struct tmk_error *err)
{
	struct tmk_unit *units[TMK_SOURCES] = {};
	int ret = 0;

	for (const char *const *raw = options->aux; !ret && raw && *raw;
	     raw++) {
		enum tmk_source_id source = 0;
		const char *path = NULL;
		int cpu = 0;

		ret = parse_buffer(*raw, &source, &cpu, &path, err);
		if (!ret && !units[source]) {
			units[source] = tmk_capture_add_unit(capture, source);
			for (const char *const *setting = options->aux_config;
			     !ret && setting && *setting; setting++)
				ret = configure(units[source], *setting, err);
		}
		ret = ret   ?:
			      tmk_capture_add_raw(capture, units[source], cpu,
						  path, err);
	}
	return ret;
}
