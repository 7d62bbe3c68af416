// SPDX-License-Identifier: GPL-2.0-only
#include "perf_records.h"

#include "perf_file.h"
#include "spe.h"

static const struct task kernel = { UINT32_MAX, 0, NULL };

static GByteArray *ids_of(const struct task *task)
{
	GByteArray *body = g_byte_array_new();

	put32(body, task->pid);
	put32(body, task->tid);
	return body;
}

void perf_add(struct capture *c, uint32_t type, uint16_t misc, uint64_t time,
	      const struct task *current, GByteArray *body)
{
	bool of_trace = type == PERF_RECORD_AUX ||
			type == PERF_RECORD_ITRACE_START;

	put32(body, current->pid);
	put32(body, current->tid);
	put64(body, time);
	put64(body, c->cpu);
	put64(body, of_trace ? TRACE_ID(c->cpu) : SIDEBAND_ID(c->cpu));
	perf_put_record(c->records, type, misc, body);
	g_byte_array_unref(body);
}

void perf_comm(struct capture *c, const struct task *task)
{
	GByteArray *body = ids_of(task);

	put_string(body, task->comm);
	perf_add(c, PERF_RECORD_COMM, 0, 0, &idle, body);
}

void perf_mmap_at(struct capture *c, uint64_t time, const struct task *task,
		  uint64_t address, uint64_t size, const char *path)
{
	bool is_kernel = task == &kernel;
	GByteArray *body = ids_of(task);

	put64(body, address);
	put64(body, size);
	put64(body, is_kernel ? address : 0);
	put_string(body, path);
	perf_add(c, PERF_RECORD_MMAP,
		 is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		 time, &idle, body);
}

void perf_mmap(struct capture *c, const struct task *task, uint64_t address,
	       uint64_t size, const char *path)
{
	perf_mmap_at(c, 0, task, address, size, path);
}

void perf_exec(struct capture *c, uint64_t time, const struct task *task)
{
	GByteArray *body = ids_of(task);

	put_string(body, task->comm);
	perf_add(c, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, time, task,
		 body);
}

void perf_mmap_kernel(struct capture *c, uint64_t address, uint64_t size)
{
	perf_mmap(c, &kernel, address, size, "[kernel.kallsyms]_text");
}

void perf_out(struct capture *c, uint64_t time, const struct task *prev,
	      const struct task *next)
{
	perf_add(c, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT,
		 time, prev, ids_of(next));
}

void perf_in(struct capture *c, uint64_t time, const struct task *prev,
	     const struct task *next)
{
	perf_add(c, PERF_RECORD_SWITCH_CPU_WIDE, 0, time, next, ids_of(prev));
}

void perf_switch(struct capture *c, uint64_t out, uint64_t in,
		 const struct task *prev, const struct task *next)
{
	perf_out(c, out, prev, next);
	perf_in(c, in, prev, next);
}

void perf_task_out(struct capture *c, uint64_t time, const struct task *task)
{
	perf_add(c, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, time, task,
		 g_byte_array_new());
}

void perf_task_in(struct capture *c, uint64_t time, const struct task *task)
{
	perf_add(c, PERF_RECORD_SWITCH, 0, time, task, g_byte_array_new());
}

void perf_itrace_start(struct capture *c, uint64_t time,
		       const struct task *task)
{
	perf_add(c, PERF_RECORD_ITRACE_START, 0, time, task, ids_of(task));
}

void perf_span(struct capture *c, uint64_t time, const struct task *task,
	       uint64_t flags)
{
	struct cpu *cpu = &c->cpus[c->cpu];
	uint64_t end = cpu->written + cpu->trace->len;
	GByteArray *body = g_byte_array_new();

	put64(body, cpu->spanned);
	put64(body, end - cpu->spanned);
	put64(body, flags);
	perf_add(c, PERF_RECORD_AUX, 0, time, task, body);
	cpu->spanned = end;
}

void perf_lost(struct capture *c, uint64_t time, const struct task *task,
	       uint64_t count)
{
	GByteArray *body = g_byte_array_new();

	put64(body, SIDEBAND_ID(c->cpu));
	put64(body, count);
	perf_add(c, PERF_RECORD_LOST, 0, time, task, body);
}

static void put_sample(struct capture *c, uint64_t id, uint64_t time,
		       const struct task *task, uint64_t ip,
		       const uint64_t *words, size_t count)
{
	g_autoptr(GByteArray) body = g_byte_array_new();

	put64(body, id);
	put64(body, ip);
	put32(body, task->pid);
	put32(body, task->tid);
	put64(body, time);
	put64(body, c->cpu);
	for (size_t i = 0; i < count; i++)
		put64(body, words[i]);
	perf_put_record(c->records, PERF_RECORD_SAMPLE,
			ip >> 63 ? PERF_RECORD_MISC_KERNEL :
				   PERF_RECORD_MISC_USER,
			body);
}

void perf_sample(struct capture *c, uint64_t time, const struct task *task,
		 uint64_t ip)
{
	put_sample(c, SIDEBAND_ID(c->cpu), time, task, ip, NULL, 0);
}

void perf_sample_of(struct capture *c, int event, uint64_t time,
		    const struct task *task, const uint64_t *words,
		    size_t count)
{
	put_sample(c, EVENT_ID(event, c->cpu), time, task, USER_PC, words,
		   count);
}

void perf_fork(struct capture *c, uint64_t time, const struct task *parent,
	       const struct task *child)
{
	GByteArray *body = g_byte_array_new();

	put32(body, child->pid);
	put32(body, parent->pid);
	put32(body, child->tid);
	put32(body, parent->tid);
	put64(body, time);
	perf_add(c, PERF_RECORD_FORK, 0, time, parent, body);
}

void perf_mmap_inode(struct capture *c, const struct task *task,
		     uint64_t address, uint64_t size, const char *path,
		     uint64_t inode)
{
	GByteArray *body = ids_of(task);

	put64(body, address);
	put64(body, size);
	put_zeros(body, 16); /* the offset and the device */
	put64(body, inode);
	put_zeros(body, 16); /* the generation, protection and flags */
	put_string(body, path);
	perf_add(c, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 0, &idle, body);
}

void perf_text_poke(struct capture *c, uint64_t time, uint64_t address,
		    const char *old, const char *new, size_t size)
{
	GByteArray *body = g_byte_array_new();

	put64(body, address);
	put16(body, size);
	put16(body, size);
	put(body, old, size);
	put(body, new, size);
	put_padding(body, 8);
	perf_add(c, PERF_RECORD_TEXT_POKE, PERF_RECORD_MISC_KERNEL, time, &idle,
		 body);
}

void perf_ksymbol(struct capture *c, uint64_t time, uint64_t address,
		  uint16_t flags, const char *name)
{
	GByteArray *body = g_byte_array_new();

	put64(body, address);
	put32(body, 0x100);
	put16(body, PERF_RECORD_KSYMBOL_TYPE_BPF);
	put16(body, flags);
	put_string(body, name);
	perf_add(c, PERF_RECORD_KSYMBOL, 0, time, &idle, body);
}
