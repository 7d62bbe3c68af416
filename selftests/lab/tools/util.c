// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "tools/util.h"

struct input input_open(const char *path)
{
	GError *error = NULL;
	GMappedFile *file = g_mapped_file_new(path, false, &error);

	if (!file)
		errx(1, "%s", error->message);
	return (struct input){
		.name = g_intern_string(path),
		.at = (const uint8_t *)g_mapped_file_get_contents(file),
		.left = g_mapped_file_get_length(file),
	};
}

struct input input_take(struct input *input, size_t size)
{
	struct input part = { input->name, input->at, size };

	if (size > input->left)
		errx(1, "%s is cut short", input->name);
	input->at += size;
	input->left -= size;
	return part;
}

void input_read(struct input *input, void *value, size_t size)
{
	memcpy(value, input_take(input, size).at, size);
}

void write_file(const char *dir, const char *name, const void *data,
		size_t size)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	GError *error = NULL;

	if (!g_file_set_contents_full(path, data, (gssize)size,
				      G_FILE_SET_CONTENTS_NONE, 0644, &error))
		errx(1, "%s", error->message);
}

void parse_options(int argc, char ***argv, const GOptionEntry *options,
		   const char *operands, int nr_operands)
{
	g_autoptr(GOptionContext) context = g_option_context_new(operands);
	GError *error = NULL;

	g_option_context_add_main_entries(context, options, NULL);
	if (!g_option_context_parse(context, &argc, argv, &error))
		errx(2, "%s", error->message);
	if (argc != nr_operands + 1)
		errx(2, "expected %s; see --help", operands);
}
