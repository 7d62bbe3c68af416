// SPDX-License-Identifier: GPL-2.0-only
#include "decode.h"
#include "symbols/elf_file.h"

static char *binary_path;
static char *build_id;

static const GOptionEntry entries[] = {
	{ "binary", 0, 0, G_OPTION_ARG_FILENAME, &binary_path,
	  "For llvm and bolt: the program or library to write the counts of",
	  "FILE" },
	{}
};

/* It need not exist here: then its path or name finds it in the capture. */
static struct tmk_binary find_binary(void)
{
	struct tmk_error err;
	struct tmk_elf *elf = binary_path ? tmk_elf_open(binary_path, &err) :
					    NULL;

	build_id = elf ? g_strdup(elf->build_id) : NULL;
	tmk_elf_close(elf);
	return (struct tmk_binary){ binary_path, build_id };
}

static struct tmk_output *create(const char *format, struct tmk_error *err)
{
	if (!format) {
		tmk_fail(
			err, EINVAL,
			"choose --format perfetto, folded, pprof, llvm or bolt");
		return NULL;
	}
	if (!strcmp(format, "llvm"))
		return tmk_llvm_create(find_binary());
	if (!strcmp(format, "bolt"))
		return tmk_bolt_create(find_binary());
	if (binary_path) {
		tmk_fail(err, EINVAL, "--binary is for --format llvm and bolt");
		return NULL;
	}
	if (!strcmp(format, "pprof"))
		return tmk_pprof_create();
	return strcmp(format, "folded") ? tmk_perfetto_create() :
					  tmk_folded_create();
}

int cmd_export(int argc, char **argv)
{
	static const struct cli_decoder decoder = {
		.summary =
			"Write a Perfetto trace, a flame graph's stacks, or a profile for pprof, LLVM or BOLT.",
		.entries = entries,
		.formats = "perfetto|folded|pprof|llvm|bolt",
		.create_file = create,
	};

	return cli_decode(&decoder, argc, argv);
}
