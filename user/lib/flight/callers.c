// SPDX-License-Identifier: GPL-2.0-only
#include "flight/callers.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "flight/process.h"

/*
 * The kernel takes tens of milliseconds to remove a probe. Calls from further
 * callers count as lost.
 */
#define MAX_CALLERS 256

struct caller {
	struct tmk_bpf_return key;
	u32 tid;
	struct bpf_link *at_call;
	struct bpf_link *at_return;
};

struct tmk_callers {
	const struct bpf_program *handler;
	int map;
	GPtrArray *programs;
	GArray *probed; /* struct caller */
	GThreadPool *worker;
	int is_ending;
};

/* A probe ends with the thread that it is attached to, so the main thread is tried first. */
static struct bpf_link *attach(const struct tmk_callers *callers,
			       const struct tmk_bpf_record *notice,
			       const struct tmk_program *program, u64 address,
			       struct caller *caller)
{
	g_autofree char *path =
		g_strdup_printf("/proc/self/fd/%d", program->fd);
	u64 offset = tmk_program_offset_of(program, address);
	struct bpf_link *link = bpf_program__attach_uprobe(
		callers->handler, false, (pid_t)notice->pid, path, offset);

	caller->tid = link ? notice->pid : notice->tid;
	return link  ?:
		       bpf_program__attach_uprobe(callers->handler, false,
						  (pid_t)notice->tid, path,
						  offset);
}

/*
 * The process chose @address, so it is probed only if it follows a call. One
 * through a pointer is probed too: it may next call another function, whose
 * return must not end an earlier call of ours.
 */
static bool probe(const struct tmk_callers *callers,
		  const struct tmk_bpf_record *notice,
		  const struct tmk_program *program, u64 address,
		  struct caller *caller)
{
	const struct tmk_part *part = tmk_program_part_at(program, address - 1);
	g_autoptr(GArray) insns = part ? tmk_program_decode(program, part) :
					 NULL;
	const struct tmk_insn *next = insns ? tmk_insn_at(insns, address) :
					      NULL;
	const struct tmk_insn *call = next ? next - 1 : NULL;
	u64 place = tmk_program_place(program, address);

	if (!call || !place ||
	    (call->kind != TMK_INSN_CALL &&
	     call->kind != TMK_INSN_INDIRECT_CALL))
		return false;
	if (call->kind == TMK_INSN_INDIRECT_CALL && call->can_probe)
		caller->at_call =
			attach(callers, notice, program, call->address, caller);
	caller->at_return = attach(callers, notice, program, place, caller);
	return caller->at_return;
}

static bool probe_in_file(const struct tmk_callers *callers,
			  const struct tmk_bpf_record *notice,
			  const struct tmk_mapped_file *file,
			  struct caller *caller)
{
	struct tmk_error ignored;
	const struct tmk_program *program =
		tmk_programs_open(callers->programs, file->path, &ignored);
	u64 offset = notice->begin - file->start + file->offset;
	const struct tmk_region *region =
		program ? tmk_elf_region_of(program->elf, offset) : NULL;

	return region &&
	       probe(callers, notice, program,
		     offset - region->file_offset + region->address, caller);
}

static void add_caller(struct tmk_callers *callers,
		       const struct tmk_bpf_record *notice)
{
	g_autoptr(GArray) files = tmk_process_mapped_files(notice->tid);
	struct caller caller = { .key = { notice->begin, notice->pid, 0 } };
	const struct tmk_mapped_file *file;
	u32 is_placed = false;

	tmk_array_for_each(file, files)
		if (notice->begin >= file->start && notice->begin < file->end &&
		    callers->probed->len < MAX_CALLERS)
			is_placed =
				probe_in_file(callers, notice, file, &caller);
	if (caller.at_call || caller.at_return)
		g_array_append_val(callers->probed, caller);
	/* If the thread has ended meanwhile, the next one may ask again. */
	if (files->len)
		bpf_map_update_elem(callers->map, &caller.key, &is_placed,
				    BPF_ANY);
	else
		bpf_map_delete_elem(callers->map, &caller.key);
}

static void remove_callers(struct tmk_callers *callers, u32 tid)
{
	for (size_t i = callers->probed->len; i--;) {
		const struct caller *caller =
			&g_array_index(callers->probed, struct caller, i);

		if (caller->tid != tid)
			continue;
		bpf_map_delete_elem(callers->map, &caller->key);
		g_array_remove_index_fast(callers->probed, i);
	}
}

static void work(void *job, void *data)
{
	g_autofree struct tmk_bpf_record *notice = job;
	struct tmk_callers *callers = data;

	if (g_atomic_int_get(&callers->is_ending))
		return;
	if (notice->kind == TMK_BPF_NEW_RETURN)
		add_caller(callers, notice);
	else
		remove_callers(callers, notice->tid);
}

static void detach(void *data)
{
	struct caller *caller = data;

	bpf_link__destroy(caller->at_call);
	bpf_link__destroy(caller->at_return);
}

struct tmk_callers *tmk_callers_create(struct bpf_object *object,
				       GPtrArray *programs)
{
	struct tmk_callers *callers = g_new(struct tmk_callers, 1);

	*callers = (struct tmk_callers){
		.handler =
			bpf_object__find_program_by_name(object, "at_caller"),
		.map = bpf_object__find_map_fd_by_name(object, "returns"),
		.programs = programs,
		.probed = tmk_array_new(struct caller),
		.worker = g_thread_pool_new(work, callers, 1, true, NULL),
	};
	g_array_set_clear_func(callers->probed, detach);
	return callers;
}

void tmk_callers_destroy(struct tmk_callers *callers)
{
	g_atomic_int_set(&callers->is_ending, true);
	g_thread_pool_free(callers->worker, false, true);
	g_array_unref(callers->probed);
	g_free(callers);
}

void tmk_callers_add(struct tmk_callers *callers,
		     const struct tmk_bpf_record *notice)
{
	g_thread_pool_push(callers->worker, g_memdup2(notice, sizeof(*notice)),
			   NULL);
}
