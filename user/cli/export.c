// SPDX-License-Identifier: GPL-2.0-only
#include "export/export.h"

#include "api/handles.h"
#include "decode.h"
#include "session/decode.h"
#include "session/events.h"

static const char *format;
static char *binary;
static enum tmk_profile profile;
static struct cli_decoder decoder;

static const GOptionEntry entries[] = {
	CLI_TEXT(
		"binary", 0, &binary, "FILE",
		"For llvm and bolt: the program or library to write the counts of"),
	{}
};

static int check(const char *chosen)
{
	format = chosen;
	if (!format)
		return cli_misuse(
			"choose --format perfetto, folded, pprof, llvm or bolt");
	if (binary && strcmp(format, "llvm") != 0 &&
	    strcmp(format, "bolt") != 0)
		return cli_misuse("--binary is for --format llvm and bolt");
	return 0;
}

static int run(struct tmk_query *query, struct tmk_error *err)
{
	int ret;

	if (!strcmp(format, "llvm"))
		ret = tmk_export_llvm(query, binary, err);
	else if (!strcmp(format, "bolt"))
		ret = tmk_export_bolt(query, binary, err);
	else if (!strcmp(format, "pprof"))
		ret = tmk_export_pprof(query, profile, err);
	else if (!strcmp(format, "folded"))
		ret = tmk_export_folded(query, profile, err);
	else
		ret = tmk_export_perfetto(query, err);
	/* A profile of time may need no rows at all. */
	decoder.is_quiet = profile && !query->events->len;
	return ret || decoder.is_quiet ? ret : tmk_decode_explain(query, err);
}

static bool has_event(const struct tidemark_capture *capture, const char *name)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	struct tmk_error err;

	return !tmk_select_events(capture->session.capture,
				  (const char *[]){ name, NULL }, names, &err);
}

/* An event of the capture goes before a profile of the same name. */
static enum tmk_profile profile_named(const struct tidemark_capture *capture,
				      const char *name)
{
	if (capture->result.status ||
	    (strcmp(format, "folded") != 0 && strcmp(format, "pprof") != 0))
		return TMK_PROFILE_EVENT;
	for (int i = TMK_PROFILE_EVENT + 1; i < TMK_PROFILES; i++)
		if (!strcmp(name, tmk_profile_names[i]) &&
		    !has_event(capture, name))
			return i;
	return TMK_PROFILE_EVENT;
}

/* Takes the first name of a profile out of --event. */
static int write_file(struct tidemark_capture *capture, int fd,
		      struct tidemark_table **table)
{
	g_autoptr(GPtrArray) events = g_ptr_array_new();
	struct tidemark_request request = cli_request;

	for (const char *const *name = request.event; name && *name; name++) {
		if (profile || !profile_named(capture, *name))
			g_ptr_array_add(events, (void *)*name);
		else
			profile = profile_named(capture, *name);
	}
	g_ptr_array_add(events, NULL);
	request.event = *events->pdata ? (void *)events->pdata : NULL;
	return tmk_table_run(capture, &request, fd, run, table);
}

int cmd_export(int argc, char **argv)
{
	decoder = (struct cli_decoder){
		.summary =
			"Write a Perfetto trace, a flame graph's stacks, or a profile for pprof, LLVM or BOLT.\n"
			"For folded and pprof, --event off-cpu or wall weights the stacks by time.",
		.entries = entries,
		.formats = "perfetto|folded|pprof|llvm|bolt",
		.check = check,
		.write = write_file,
	};
	return cli_decode(&decoder, argc, argv);
}
