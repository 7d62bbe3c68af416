// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "flight/flight.h"
#include "flight/target.h"
#include "model/symtab.h"
#include "record/system.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"

#define MAX_DURATION_NS 1e12

u64 tmk_parse_duration(const char *text)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	char *unit;
	double ns = g_ascii_strtod(text, &unit);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++, ns *= 1000)
		if (!strcmp(unit, units[i]))
			return ns >= 1 && ns <= MAX_DURATION_NS ?
				       (u64)(ns + 0.5) :
				       0;
	return 0;
}

/* The program of a running process, and then its libraries, as that process sees them. */
static void list_mapped_files(const char *pid, GPtrArray *paths)
{
	g_autofree char *directory = g_build_filename("/proc", pid, NULL);
	g_autofree char *maps = tmk_system_read(directory, "maps");
	g_auto(GStrv) lines = g_strsplit(maps ?: "", "\n", 0);

	g_ptr_array_add(paths, g_build_filename(directory, "exe", NULL));
	for (char **line = lines; *line; line++)
		if (strstr(*line, " r-xp ") && strchr(*line, '/'))
			g_ptr_array_add(paths,
					g_build_filename(directory, "root",
							 strchr(*line, '/'),
							 NULL));
}

static GPtrArray *list_files(const struct tmk_record_options *options)
{
	g_auto(GStrv) pids = g_strsplit(options->pids ?: "", ",", 0);
	GPtrArray *paths = tmk_ptr_array_new(g_free);
	char *program = options->command && !*pids ?
				g_find_program_in_path(options->command[0]) :
				NULL;

	if (program)
		g_ptr_array_add(paths, program);
	for (char **pid = pids; *pid; pid++)
		list_mapped_files(*pid, paths);
	return paths;
}

static void add_offset(GArray *offsets, const struct tmk_elf *elf, u64 address)
{
	const struct tmk_region *region;
	const u64 *known;

	tmk_array_for_each(region, elf->regions) {
		u64 offset = address - region->address + region->file_offset;

		if (address - region->address >= region->size)
			continue;
		tmk_array_for_each(known, offsets)
			if (*known == offset)
				return;
		g_array_append_val(offsets, offset);
	}
}

static int search_file(struct tmk_target *target, const char *path,
		       const char *function, struct tmk_error *err)
{
	g_autoptr(GArray) symbols = tmk_array_new(struct tmk_symbol);
	struct tmk_elf *elf = tmk_elf_open(path, err);
	const struct tmk_symbol *symbol;

	if (!elf)
		return -err->code;
	tmk_elf_add_symbols(elf, symbols);
	tmk_array_for_each(symbol, symbols) {
		g_autofree char *plain =
			symbol->is_code ? tmk_demangle(symbol->name, false) :
					  NULL;

		if (symbol->is_code && !symbol->is_ifunc &&
		    (!strcmp(symbol->name, function) ||
		     !g_strcmp0(plain, function)))
			add_offset(target->offsets, elf, symbol->start);
	}
	tmk_elf_close(elf);
	target->path = target->offsets->len ?
			       g_canonicalize_filename(path, NULL) :
			       NULL;
	return 0;
}

int tmk_target_init(struct tmk_target *target, const char *spec,
		    const struct tmk_record_options *options,
		    struct tmk_error *err)
{
	g_autofree char *copy = g_strdup(spec);
	char *limit = strrchr(copy, '>'), *slash = strrchr(copy, '/');
	char *colon = slash ? strchr(slash, ':') : NULL;
	g_autoptr(GPtrArray) paths = colon ? tmk_ptr_array_new(g_free) :
					     list_files(options);
	const char *function = colon ? colon + 1 : copy;
	int ret = 0;

	*target = (struct tmk_target){ .spec = spec,
				       .offsets = tmk_array_new(u64) };
	/* A template's name may end with that sign too. */
	if (limit && g_ascii_isdigit(limit[1])) {
		*limit = '\0';
		target->min_ns = tmk_parse_duration(limit + 1);
		if (!target->min_ns)
			return tmk_fail(
				err, TMK_EUSAGE,
				"--trigger takes a time with ns, us, ms or s, and not '%s'",
				limit + 1);
	}
	if (colon)
		g_ptr_array_add(paths, g_strndup(copy, colon - copy));
	if (!paths->len)
		return tmk_fail(
			err, TMK_EUSAGE,
			"without a command or -p, name the file too: --trigger /PATH:%s",
			spec);
	for (unsigned int i = 0; !target->path && i < paths->len; i++)
		ret = search_file(target, paths->pdata[i], function, err);
	if (target->path || (ret && colon))
		return ret;
	return tmk_fail(
		err, ENOENT,
		"%s has no function '%s': it may be inlined or stripped, or be in a file to name as /PATH:FUNCTION",
		(char *)paths->pdata[0], function);
}

void tmk_target_deinit(struct tmk_target *target)
{
	g_free(target->path);
	g_array_unref(target->offsets);
}

/* 0 if it has gone. */
static u32 parent_of(u32 pid)
{
	g_autofree char *directory = g_strdup_printf("/proc/%u", pid);
	g_autofree char *stat = tmk_system_read(directory, "stat");
	const char *name_end = stat ? strrchr(stat, ')') : NULL;

	return name_end ? strtoul(name_end + strlen(") S "), NULL, 10) : 0;
}

/* A probe fires in every process that maps its file. One that has ended may have been ours. */
bool tmk_is_recorded(const struct tmk_record_options *options, u32 pid)
{
	g_auto(GStrv) roots = g_strsplit(options->pids ?: "", ",", 0);

	if (!*roots &&
	    (!options->command || options->all_cpus || options->cpus))
		return true;
	for (; pid > 1; pid = parent_of(pid)) {
		if (!*roots && pid == (u32)getpid())
			return true;
		for (char **root = roots; *root; root++)
			if (strtoul(*root, NULL, 10) == pid)
				return true;
	}
	return !pid;
}
