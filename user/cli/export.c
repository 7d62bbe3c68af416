// SPDX-License-Identifier: GPL-2.0-only
#include "export/export.h"

#include "api/handles.h"
#include "decode.h"
#include "session/decode.h"

static const char *format;
static char *binary;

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
		ret = tmk_export_pprof(query, err);
	else if (!strcmp(format, "folded"))
		ret = tmk_export_folded(query, err);
	else
		ret = tmk_export_perfetto(query, err);
	return ret ?: tmk_decode_explain(query, err);
}

static int write_file(struct tidemark_capture *capture, int fd,
		      struct tidemark_table **table)
{
	return tmk_table_run(capture, &cli_request, fd, run, table);
}

int cmd_export(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary =
			"Write a Perfetto trace, a flame graph's stacks, or a profile for pprof, LLVM or BOLT.",
		.entries = entries,
		.formats = "perfetto|folded|pprof|llvm|bolt",
		.check = check,
		.write = write_file,
	};

	return cli_decode(&decoder, argc, argv);
}
