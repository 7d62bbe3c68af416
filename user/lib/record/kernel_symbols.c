// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "record/kernel.h"
#include "record/system.h"

#define KALLSYMS_PATH "/proc/kallsyms"
#define MODULES_PATH "/proc/modules"
/* A line is "ADDRESS TYPE NAME", and then "\t[OWNER]" outside the kernel. */
#define TYPE_COLUMN 17

u64 tmk_kernel_address_of(const char *text, const char *name)
{
	g_autofree char *line_end = g_strdup_printf(" %s\n", name);
	const char *found = strstr(text, line_end);
	const char *newline = found ? memrchr(text, '\n', found - text) : NULL;

	return found ? strtoull(newline ? newline + 1 : text, NULL, 16) : 0;
}

/* In kallsyms, the symbols of modules follow those of the kernel proper. */
char **tmk_kernel_outside_lines(const char *kallsyms)
{
	const char *tab = strchrnul(kallsyms, '\t');
	const char *newline = memrchr(kallsyms, '\n', tab - kallsyms);

	return g_strsplit(newline ? newline + 1 : "", "\n", 0);
}

/* KPTI enters and leaves the kernel through a second mapping of this code. */
void tmk_kernel_add_entry_alias(struct tmk_kernel_copy *copy, u64 alias)
{
	GString *text = g_string_new(copy->kallsyms);

	copy->entry_alias = alias;
	copy->entry.start =
		tmk_kernel_address_of(copy->kallsyms, "tramp_vectors");
	copy->entry.end =
		tmk_kernel_address_of(copy->kallsyms, "__entry_tramp_text_end");
	for (const char *line = copy->kallsyms, *end;
	     (end = strchr(line, '\n')); line = end + 1) {
		u64 address = strtoull(line, NULL, 16);

		if (address >= copy->entry.start && address < copy->entry.end &&
		    end - line > TYPE_COLUMN &&
		    g_str_has_prefix(line + TYPE_COLUMN + 2, "tramp_"))
			g_string_append_printf(
				text, "%016" PRIx64 " t%.*s\t[kpti]\n",
				address - copy->entry.start + copy->entry_alias,
				(int)(end - line - TYPE_COLUMN - 1),
				line + TYPE_COLUMN + 1);
	}
	g_string_append_printf(text, "%016" PRIx64 " d tramp_end\t[kpti]\n",
			       copy->entry.end - copy->entry.start +
				       copy->entry_alias);
	g_free(copy->kallsyms);
	copy->kallsyms = g_string_free(text, FALSE);
}

/* A line is "NAME SIZE USERS DEPENDENTS STATE ADDRESS". A kernel may have no such file. */
static void list_modules(GArray *ranges)
{
	g_autofree char *text = tmk_system_read(MODULES_PATH, NULL);
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", 0);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = g_strsplit(*line, " ", 0);
		struct tmk_text_range range;

		/* kallsyms may lack a module that is still loading. */
		if (g_strv_length(words) < 6 || strcmp(words[4], "Live") != 0)
			continue;
		range.start = strtoull(words[5], NULL, 16);
		range.end = range.start + strtoull(words[1], NULL, 10);
		g_array_append_val(ranges, range);
	}
}

void tmk_kernel_list_ranges(const struct tmk_kernel_copy *copy, GArray *ranges)
{
	struct tmk_error ignored;

	if (copy->has_module)
		tmk_module_get_text(ranges, &ignored);
	else
		list_modules(ranges);
}

int tmk_kernel_read_symbols(struct tmk_kernel_copy *copy, struct tmk_error *err)
{
	g_autoptr(GError) error = NULL;
	struct tmk_module_info info;
	struct tmk_error ignored;

	*copy = (struct tmk_kernel_copy){
		.ranges = tmk_array_new(struct tmk_text_range),
		.stamp = tmk_system_counter(),
	};
	copy->has_module = !tmk_module_get_info(&info, &ignored) &&
			   !tmk_module_get_text(copy->ranges, &ignored);
	if (!copy->has_module)
		list_modules(copy->ranges);
	if (!g_file_get_contents(KALLSYMS_PATH, &copy->kallsyms, NULL, &error))
		return tmk_fail(err, EIO, "%s", error->message);
	copy->proper.start = tmk_kernel_address_of(copy->kallsyms, "_stext");
	copy->proper.end = tmk_kernel_address_of(copy->kallsyms, "_etext");
	if (!copy->proper.start || copy->proper.end <= copy->proper.start) {
		g_clear_pointer(&copy->kallsyms, g_free);
		return tmk_fail(err, EPERM,
				KALLSYMS_PATH " hides its addresses (%s)",
				geteuid() ? "run as root" :
					    "set kernel.kptr_restrict below 2");
	}
	if (copy->has_module && info.entry_alias)
		tmk_kernel_add_entry_alias(copy, info.entry_alias);
	return 0;
}

void tmk_kernel_copy_deinit(struct tmk_kernel_copy *copy)
{
	g_free(copy->kallsyms);
	g_clear_pointer(&copy->ranges, g_array_unref);
	g_clear_pointer(&copy->segments, g_array_unref);
}
