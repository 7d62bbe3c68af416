// SPDX-License-Identifier: GPL-2.0-only
/* The counts of one program, as llvm-profgen and perf2bolt read them. */
#include <errno.h>
#include <inttypes.h>

#include "analysis/edges.h"
#include "export/export.h"

#define LLVM_PAGE 4096
#define MAX_LISTED 8

/* What --binary names. Either may be NULL. */
struct binary {
	const char *path;
	const char *build_id;
};

struct counts {
	struct binary binary;
	struct tmk_set *edges;
};

static bool is_llvm_edge(const struct tmk_edge *edge, enum tmk_edge_kind kind)
{
	return edge->kind == kind && edge->from != TMK_OUTSIDE;
}

static void write_llvm_list(const GArray *edges, enum tmk_edge_kind kind,
			    const char *between, GString *bytes)
{
	const struct tmk_edge *edge;
	size_t count = 0;

	tmk_array_for_each(edge, edges)
		count += is_llvm_edge(edge, kind);
	g_string_append_printf(bytes, "%zu\n", count);
	tmk_array_for_each(edge, edges) {
		u64 base = edge->program->text_address & -(u64)LLVM_PAGE;

		/* An offset of 0 may be code, so the outside is just before that. */
		if (is_llvm_edge(edge, kind))
			g_string_append_printf(
				bytes, "%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n",
				edge->from - base, between,
				edge->to == TMK_OUTSIDE ? TMK_OUTSIDE :
							  edge->to - base,
				edge->count);
	}
}

static void write_llvm(const GArray *edges, GString *bytes)
{
	write_llvm_list(edges, TMK_EDGE_BLOCK, "-", bytes);
	write_llvm_list(edges, TMK_EDGE_BRANCH, "->", bytes);
}

static void write_bolt(const GArray *edges, GString *bytes)
{
	const struct tmk_edge *edge;

	tmk_array_for_each(edge, edges) {
		u64 from = edge->from == TMK_OUTSIDE ? 0 : edge->from;
		u64 to = edge->to == TMK_OUTSIDE ? 0 : edge->to;

		if (edge->kind == TMK_EDGE_BRANCH)
			g_string_append_printf(bytes,
					       "B %" PRIx64 " %" PRIx64
					       " %" PRIu64 " %" PRIu64 "\n",
					       from, to, edge->count,
					       edge->mispredicted);
		else if (edge->kind == TMK_EDGE_RANGE)
			g_string_append_printf(bytes,
					       "F %" PRIx64 " %" PRIx64
					       " %" PRIu64 "\n",
					       from, to, edge->count);
	}
}

static bool is_named(const struct tmk_program *program, struct binary binary)
{
	g_autofree char *name = g_path_get_basename(program->path);
	g_autofree char *wanted = g_path_get_basename(binary.path);

	if (binary.build_id && program->build_id)
		return !strcmp(binary.build_id, program->build_id);
	return !strcmp(binary.path, program->path) || !strcmp(wanted, name);
}

/* One file may have been mapped under several paths. */
static bool is_same(const struct tmk_program *a, const struct tmk_program *b)
{
	return a == b || (a->build_id && !g_strcmp0(a->build_id, b->build_id));
}

static gboolean equal_programs(const void *a, const void *b)
{
	return is_same(a, b);
}

static int compare_programs(const void *a, const void *b)
{
	return strcmp((*(struct tmk_program *const *)a)->path,
		      (*(struct tmk_program *const *)b)->path);
}

static GPtrArray *list_programs(const struct tmk_set *edges)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *programs = g_ptr_array_new();
	const struct tmk_edge *edge;

	tmk_set_for_each(edge, edges)
		if (g_hash_table_add(seen, (void *)edge->program))
			g_ptr_array_add(programs, (void *)edge->program);
	g_ptr_array_sort(programs, compare_programs);
	return programs;
}

static int refuse(const GPtrArray *programs, const char *why,
		  struct tmk_error *err)
{
	g_autoptr(GString) list = g_string_new(NULL);

	if (!programs->len)
		return tmk_fail(
			err, ENODATA,
			"no program that was found has SPE, PT or ETM trace, or branch stacks (perf record -b)");
	for (unsigned int i = 0; i < MIN(programs->len, MAX_LISTED); i++)
		g_string_append_printf(
			list, "%s%s", i ? ", " : "",
			((struct tmk_program *)programs->pdata[i])->path);
	return tmk_fail(err, TMK_EUSAGE, "%s; there is trace of %s%s", why,
			list->str,
			programs->len > MAX_LISTED ? " and more" : "");
}

static const struct tmk_program *choose_program(const struct counts *counts,
						struct tmk_error *err)
{
	g_autoptr(GPtrArray) programs = list_programs(counts->edges);
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();

	for (unsigned int i = 0; i < programs->len; i++) {
		struct tmk_program *program = programs->pdata[i];

		if ((counts->binary.path ?
			     is_named(program, counts->binary) :
			     program->is_executable || programs->len == 1) &&
		    !g_ptr_array_find_with_equal_func(chosen, program,
						      equal_programs, NULL))
			g_ptr_array_add(chosen, program);
	}
	if (chosen->len == 1)
		return chosen->pdata[0];
	if (!counts->binary.path)
		refuse(chosen->len ? chosen : programs,
		       "choose a program with --binary", err);
	else if (chosen->len)
		refuse(chosen,
		       "--binary fits several builds: name a file that has a build id",
		       err);
	else
		refuse(programs,
		       "the file of --binary did not run, or is another build",
		       err);
	return NULL;
}

static int compare_edges(const void *left, const void *right)
{
	const struct tmk_edge *a = left, *b = right;

	return tmk_compare(a->kind, b->kind)	     ?:
		       tmk_compare(a->from, b->from) ?:
		       tmk_compare(a->to, b->to)     ?:
		       tmk_compare(a->count, b->count);
}

static int write_counts(const struct counts *counts,
			void (*write)(const GArray *edges, GString *bytes),
			const struct tmk_query *query, struct tmk_error *err)
{
	const struct tmk_program *program = choose_program(counts, err);
	g_autoptr(GArray) edges = tmk_array_new(struct tmk_edge);
	g_autoptr(GString) bytes = g_string_new(NULL);
	const struct tmk_edge *edge;

	if (!program)
		return -err->code;
	tmk_set_for_each(edge, counts->edges)
		if (is_same(edge->program, program))
			g_array_append_vals(edges, edge, 1);
	g_array_sort(edges, compare_edges);
	write(edges, bytes);
	return tmk_query_put(query, bytes, err);
}

/* The binary need not exist here: then its path or name finds it in the capture. */
static int export(struct tmk_query *query, const char *binary,
		  void (*write)(const GArray *edges, GString *bytes),
		  struct tmk_error *err)
{
	struct tmk_elf *elf = binary ? tmk_elf_open(binary, err) : NULL;
	struct counts counts = { .binary = { binary,
					     elf ? elf->build_id : NULL } };
	int ret = tmk_edges_count(query, &counts.edges, err);

	ret = ret ?: write_counts(&counts, write, query, err);
	tmk_set_destroy(counts.edges);
	tmk_elf_close(elf);
	return ret;
}

int tmk_export_llvm(struct tmk_query *query, const char *binary,
		    struct tmk_error *err)
{
	return export(query, binary, write_llvm, err);
}

int tmk_export_bolt(struct tmk_query *query, const char *binary,
		    struct tmk_error *err)
{
	return export(query, binary, write_bolt, err);
}
