/* SPDX-License-Identifier: GPL-2.0-only */
/* What an emulated trace unit and its driver produce, in any format. */
#ifndef LAB_AUX_H
#define LAB_AUX_H

#include "tools/clock.h"
#include "tools/trace.h"

/* The instructions [@begin, @end) of one CPU, during which the unit is on. */
struct span {
	size_t begin;
	size_t end;
};

/* A record that the driver writes: ITRACE_START, or AUX for new bytes. */
struct aux_event {
	uint32_t type;
	uint32_t cpu;
	uint32_t pid;
	uint32_t tid;
	uint64_t time; /* the guest's counter */
	uint64_t offset;
	uint64_t size;
};

struct perf_file;

struct aux {
	const char *pmu;
	const char *event;
	uint64_t config;
	uint64_t period;
	uint64_t flags; /* of every AUX record */
	bool exclude_kernel;
	bool exclude_user;
	/* Appends the body of AUXTRACE_INFO. The first event is the unit's. */
	void (*describe)(GByteArray *record, const struct perf_file *file,
			 const struct conversion *conversion);

	GByteArray *bytes[LOG_MAX_CPUS];
	GArray *events; /* struct aux_event */
};

/* Gives @aux its empty buffers. */
void aux_init(struct aux *aux);

/* An array of struct span: all of the CPU, or where the command's event ran. */
GArray *aux_spans(const struct trace *trace, unsigned int cpu,
		  const GArray *symbols, bool one_command);

void aux_start(struct aux *aux, const struct trace *trace, unsigned int cpu,
	       size_t insn);
/* Hands over the CPU's bytes from @offset on, if there are any. */
void aux_flush(struct aux *aux, const struct trace *trace, unsigned int cpu,
	       size_t insn, uint64_t offset);

#endif /* LAB_AUX_H */
