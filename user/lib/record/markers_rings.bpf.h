/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each CPU's ring buffer, and the counts of what it took and lost. A program can be
 * interrupted by another, so the counts that they share are added atomically.
 */
#ifndef TMK_RECORD_MARKERS_RINGS_BPF_H
#define TMK_RECORD_MARKERS_RINGS_BPF_H

#include "record/kernel_types.bpf.h"
#include "record/markers.bpf.h"

/* Not const, or the compiler would take it for the zeros that it holds here. */
struct tmk_bpf_config config SEC(".rodata.config");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct tmk_bpf_cpu);
} tidemark_cpus SEC(".maps");

/* The reader puts in rings of the size that the user chose. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__type(key, __u32);
	__array(
		values, struct {
			__uint(type, BPF_MAP_TYPE_RINGBUF);
			__uint(max_entries, 1 << 16);
		});
} tidemark_rings SEC(".maps");

/* Of all atomic instructions Linux 5.10 has only this, and clang may choose another. */
static __always_inline void atomic_add(__u64 *count, __u64 more)
{
	asm volatile("lock *(u64 *)(%0 + 0) += %1"
		     :
		     : "r"(count), "r"(more)
		     : "memory");
}

struct writer {
	struct tmk_bpf_cpu *cpu;
	void *ring; /* NULL if the CPU has none yet */
};

static __always_inline bool find_writer(struct writer *w)
{
	__u32 number = bpf_get_smp_processor_id();

	w->cpu = bpf_map_lookup_elem(&tidemark_cpus, &number);
	w->ring = config.has_markers ?
			  bpf_map_lookup_elem(&tidemark_rings, &number) :
			  NULL;
	return w->cpu;
}

static __always_inline bool find_live_writer(struct writer *w)
{
	return find_writer(w) && w->cpu->is_live;
}

/* Each wake-up of the reader causes switches, so it is left asleep for long. */
static __always_inline void submit(struct writer *w, void *record, __u32 size)
{
	__u64 before = w->cpu->bytes, after = before + size + sizeof(__u64);

	w->cpu->bytes = after;
	bpf_ringbuf_submit(record, (before ^ after) >= config.wake_bytes ?
					   BPF_RB_FORCE_WAKEUP :
					   BPF_RB_NO_WAKEUP);
}

/* Returns false if a loss is still missing from the ring. */
static __always_inline bool report_loss(struct writer *w)
{
	__u64 switches = w->cpu->lost_switches, others = w->cpu->lost_others;
	struct tmk_record_lost *record;

	if (switches + others == w->cpu->lost_reported)
		return true;
	record = bpf_ringbuf_reserve(w->ring, sizeof(*record), 0);
	if (!record)
		return false;
	*record = (struct tmk_record_lost){
		.header = { TMK_RECORD_LOST, sizeof(*record), TMK_LOST_FULL },
		.end = bpf_ktime_get_ns(),
		.switches = switches,
		.others = others,
	};
	w->cpu->lost_reported = switches + others;
	submit(w, record, sizeof(*record));
	return true;
}

static __always_inline void *reserve(struct writer *w, __u32 size,
				     bool has_switch, bool has_other)
{
	void *record = w->ring && report_loss(w) ?
			       bpf_ringbuf_reserve(w->ring, size, 0) :
			       NULL;

	if (!record) {
		atomic_add(&w->cpu->lost_switches, has_switch);
		atomic_add(&w->cpu->lost_others, has_other);
		return NULL;
	}
	if (has_switch)
		w->cpu->switches++;
	if (has_other)
		atomic_add(&w->cpu->others, 1);
	return record;
}

#endif
