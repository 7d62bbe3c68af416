/* SPDX-License-Identifier: GPL-2.0-only */
/* A capture under construction. Nothing here uses the product's headers. */
#ifndef CLI_CAPTURE_H
#define CLI_CAPTURE_H

#include <linux/perf_event.h>

#include "selftests/encode/bytes.h"

/* The benchmark builds these files for more. */
#ifndef MAX_CPUS
#define MAX_CPUS 4
#endif
#define PERF_FEATURES 32

struct task {
	uint32_t pid;
	uint32_t tid;
	const char *comm;
};

struct capture;

/* A kind of trace hardware. */
struct unit {
	const char *arch;
	uint16_t machine;
	uint64_t config;
	/* The body of AUXTRACE_INFO. */
	void (*put_info)(const struct capture *c, GByteArray *to);
};

enum time_conv {
	TIME_CONV_LONG,
	TIME_CONV_SHORT,
	TIME_CONV_ABSENT,
};

/* Tests give times in nanoseconds on perf's clock, and the builder converts. */
struct clock {
	uint64_t ns_per_tick;
	uint64_t counter_at_zero;
	uint64_t mask;
	enum time_conv form;
	bool has_clockid; /* perf ran with -k */
};

struct cpu {
	GByteArray *trace; /* not yet in an AUXTRACE record */
	uint64_t written; /* bytes that are */
	uint64_t spanned; /* bytes that AUX records cover */
	GByteArray *markers;
};

/* A sampled event, besides the trace's and the sideband's. */
struct event {
	struct perf_event_attr attr;
	const char *name;
};

struct capture {
	const struct unit *unit;
	struct clock clock;
	unsigned int cpu; /* where the next record happens */
	struct cpu cpus[MAX_CPUS];
	GByteArray *records; /* perf's */
	GByteArray *features[PERF_FEATURES];
	GArray *events; /* struct event */
	struct perf_event_attr trace_attr; /* set bits are added to the usual */
	bool lacks_switch_records; /* the sideband's event asks for none */
	bool lacks_trace;
	GByteArray *task_table;
	/* The records of two marker blocks. With either, or a least wait, both are saved. */
	GByteArray *waits;
	GByteArray *throttles;
	uint32_t stacks; /* in @waits */
	uint64_t least_wait_ns; /* 0 stands for 1,000 */
	uint64_t lost_waits;
	bool has_steal; /* mark_steal() sets it */
	uint32_t info_flags; /* more of them, for the marker file */
	uint64_t stamp_error; /* in ns; if not 0, markers have one stamp, as from BPF */
	const char *trigger; /* of a call by ann, from 2,000 to 8,000 */
	uint64_t usual_from,
		usual_until; /* another call by ann, below its limit of 5,000 */
	GPtrArray *owners; /* expected, one for each row */
};

/* Single threads of three processes, none of them its process's leader. */
extern const struct task ann, bob, cyd;
extern const struct task idle;

void capture_init(struct capture *c);
void capture_deinit(struct capture *c);
uint64_t capture_counter(const struct capture *c, uint64_t time);
GByteArray *capture_trace(struct capture *c);

/* Writes the directory "capture": perf.data, kallsyms and any markers. */
void capture_save(struct capture *c);

#endif /* CLI_CAPTURE_H */
