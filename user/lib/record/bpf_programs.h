/* SPDX-License-Identifier: GPL-2.0-only */
/* Fits markers.bpf.c to the running kernel, and loads and attaches it. */
#ifndef TMK_RECORD_BPF_PROGRAMS_H
#define TMK_RECORD_BPF_PROGRAMS_H

#include "record/bpf_object.h"
#include "record/markers.bpf.h"
#include "record/rings.h"

/* A flag beside TMK_START_*: the module writes the markers, and BPF only the waits. */
#define TMK_BPF_NO_MARKERS (1U << 31)

struct tmk_bpf_programs {
	struct bpf_object *object;
	GPtrArray *links;
	u32 cpu_count; /* every CPU's number is below this */
	struct tmk_bpf_cpu *cpus; /* shared with the programs */
	int rings; /* the map from a CPU's number to its ring */

	bool has_waits; /* they come with TMK_START_WAKEUPS */
	struct tmk_error waits_obstacle; /* if they do not */
	bool needs_kicks; /* see waits_switches.bpf.h */
	bool has_scheduler_frames; /* in the kernel stack of a wait */
};

/* Loads them. Call the deinit function also if this fails. */
int tmk_bpf_programs_init(struct tmk_bpf_programs *programs, u32 ring_size,
			  u32 flags, struct tmk_error *err);
void tmk_bpf_programs_deinit(struct tmk_bpf_programs *programs);

struct bpf_map *tmk_bpf_programs_map(const struct tmk_bpf_programs *programs,
				     const char *name);

/* The programs still write nothing until a CPU is set live. */
int tmk_bpf_programs_attach(struct tmk_bpf_programs *programs,
			    struct tmk_error *err);

/* Writes a START or STOP record on each online CPU. */
int tmk_bpf_programs_set_live(struct tmk_bpf_programs *programs, bool is_live,
			      struct tmk_error *err);

/* Appends a struct tmk_record_task for each task. */
int tmk_bpf_programs_get_tasks(struct tmk_bpf_programs *programs, GArray *tasks,
			       struct tmk_error *err);

/* How often the kernel skipped a program, because it had interrupted itself. */
u64 tmk_bpf_programs_misses(const struct tmk_bpf_programs *programs);

static inline struct tmk_ring_counts
tmk_bpf_counts_of(u32 number, const struct tmk_bpf_cpu *cpu)
{
	return (struct tmk_ring_counts){
		.cpu = number,
		.switches = cpu->switches,
		.others = cpu->others,
		.lost_switches = cpu->lost_switches + cpu->unseen_switches,
		.unseen_switches = cpu->unseen_switches,
		.lost_others = cpu->lost_others,
	};
}

#endif
