/* SPDX-License-Identifier: GPL-2.0-only */
/* The records that the kernel gives perf, on the capture's current CPU. */
#ifndef CLI_PERF_RECORDS_H
#define CLI_PERF_RECORDS_H

#include <linux/perf_event.h>

#include "capture.h"

/* Any record but a sample. Appends the sample_id trailer, and frees @body. */
void perf_add(struct capture *c, uint32_t type, uint16_t misc, uint64_t time,
	      const struct task *current, GByteArray *body);

/* As perf synthesizes them for what began before the recording. */
void perf_comm(struct capture *c, const struct task *task);
void perf_mmap(struct capture *c, const struct task *task, uint64_t address,
	       uint64_t size, const char *path);
void perf_mmap_kernel(struct capture *c, uint64_t address, uint64_t size);

/* A recording of whole CPUs. */
void perf_out(struct capture *c, uint64_t time, const struct task *prev,
	      const struct task *next);
void perf_in(struct capture *c, uint64_t time, const struct task *prev,
	     const struct task *next);
void perf_switch(struct capture *c, uint64_t out, uint64_t in,
		 const struct task *prev, const struct task *next);

/* A recording of one command. */
void perf_task_out(struct capture *c, uint64_t time, const struct task *task);
void perf_task_in(struct capture *c, uint64_t time, const struct task *task);

void perf_itrace_start(struct capture *c, uint64_t time,
		       const struct task *task);
/* An AUX record for the trace that was added since the last one. */
void perf_span(struct capture *c, uint64_t time, const struct task *task,
	       uint64_t flags);
void perf_lost(struct capture *c, uint64_t time, const struct task *task,
	       uint64_t count);
void perf_sample(struct capture *c, uint64_t time, const struct task *task,
		 uint64_t ip);
/* Of an event from perf_add_event(). @words follow the usual fields. */
void perf_sample_of(struct capture *c, int event, uint64_t time,
		    const struct task *task, const uint64_t *words,
		    size_t count);
#define WORDS64(...) ((const uint64_t[]){ __VA_ARGS__ })
#define perf_sample_with(c, event, time, task, ...)                \
	perf_sample_of(c, event, time, task, WORDS64(__VA_ARGS__), \
		       G_N_ELEMENTS(WORDS64(__VA_ARGS__)))
void perf_fork(struct capture *c, uint64_t time, const struct task *parent,
	       const struct task *child);
void perf_exec(struct capture *c, uint64_t time, const struct task *task);
void perf_mmap_at(struct capture *c, uint64_t time, const struct task *task,
		  uint64_t address, uint64_t size, const char *path);
/* An MMAP2 record that has no build id. */
void perf_mmap_inode(struct capture *c, const struct task *task,
		     uint64_t address, uint64_t size, const char *path,
		     uint64_t inode);
/* A BPF program of 256 bytes comes or goes. */
void perf_ksymbol(struct capture *c, uint64_t time, uint64_t address,
		  uint16_t flags, const char *name);
/* The kernel replaced @size bytes of its own code. */
void perf_text_poke(struct capture *c, uint64_t time, uint64_t address,
		    const char *old, const char *new, size_t size);

#endif /* CLI_PERF_RECORDS_H */
