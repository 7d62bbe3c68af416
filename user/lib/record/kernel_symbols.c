// SPDX-License-Identifier: GPL-2.0-only
#include "record/kernel.h"
#include "record/system.h"

#define KALLSYMS_PATH "/proc/kallsyms"
/* A line is "ADDRESS TYPE NAME", and then "\t[OWNER]" outside the kernel. */
#define TYPE_COLUMN 17

static u64 address_of(const char *text, const char *line_end)
{
	const char *found = strstr(text, line_end);
	const char *newline = found ? memrchr(text, '\n', found - text) : NULL;

	return found ? strtoull(newline ? newline + 1 : text, NULL, 16) : 0;
}

/* KPTI enters and leaves the kernel through a second mapping of this code. */
static void add_entry_alias(struct tmk_kernel_copy *copy)
{
	GString *text = g_string_new(copy->kallsyms);

	copy->entry.start = address_of(copy->kallsyms, " tramp_vectors\n");
	copy->entry.end =
		address_of(copy->kallsyms, " __entry_tramp_text_end\n");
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

int tmk_kernel_read_symbols(struct tmk_kernel_copy *copy, struct tmk_error *err)
{
	g_autoptr(GError) error = NULL;
	struct tmk_module_info info;
	int ret = tmk_module_get_info(&info, err);

	*copy = (struct tmk_kernel_copy){
		.entry_alias = info.entry_alias,
		.ranges = tmk_array_new(struct tmk_text_range),
		.stamp = tmk_system_counter(),
	};
	ret = ret ?: tmk_module_get_text(copy->ranges, err);
	if (ret)
		return ret;
	if (!g_file_get_contents(KALLSYMS_PATH, &copy->kallsyms, NULL, &error))
		return tmk_fail(err, EIO, "%s", error->message);
	copy->proper.start = address_of(copy->kallsyms, " _stext\n");
	copy->proper.end = address_of(copy->kallsyms, " _etext\n");
	if (!copy->proper.start || copy->proper.end <= copy->proper.start) {
		g_clear_pointer(&copy->kallsyms, g_free);
		return tmk_fail(
			err, EPERM,
			KALLSYMS_PATH
			" hides its addresses (run as root, with kernel.kptr_restrict below 2)");
	}
	if (copy->entry_alias)
		add_entry_alias(copy);
	return 0;
}

void tmk_kernel_copy_deinit(struct tmk_kernel_copy *copy)
{
	g_free(copy->kallsyms);
	g_clear_pointer(&copy->ranges, g_array_unref);
	g_clear_pointer(&copy->segments, g_array_unref);
}
