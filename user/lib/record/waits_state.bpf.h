/* SPDX-License-Identifier: GPL-2.0-only */
/* The ring of waits, and what is remembered of each thread and process. */
#ifndef TMK_RECORD_WAITS_STATE_BPF_H
#define TMK_RECORD_WAITS_STATE_BPF_H

#include "record/markers_cpus.bpf.h"

struct thread {
	__u64 left; /* when it left its CPU, or 0 while it runs */
	__u64 woken; /* when an interrupt last woke it */
	__u64 queued; /* when it became runnable in @group */
	struct sched_entity *group; /* NULL if no quota can be holding it */
	__u32 tid; /* 0 in a free slot */
	__u32 unrecorded; /* its short sleeps since its last record */
	__u16 held; /* a bit for each level, from @group up, that was throttled */
	__u8 wake_source;
	bool sleeps;
};

/* The loader sets the sizes that are missing here. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} tidemark_waits SEC(".maps");

/* Two look-ups in a hash table would be most of what a switch costs here. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct thread);
} tidemark_slots SEC(".maps");

/* Threads whose slot was taken. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u32);
	__type(value, struct thread);
} tidemark_threads SEC(".maps");

/* A set of pids. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u32);
	__type(value, __u32);
} tidemark_followed SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct tmk_waits_shared);
} tidemark_shared SEC(".maps");

/* NULL unless waits are being recorded. */
static __always_inline struct tmk_waits_shared *find_shared(void)
{
	struct tmk_waits_shared *shared;
	__u32 zero = 0;

	if (!config.has_waits)
		return NULL;
	shared = bpf_map_lookup_elem(&tidemark_shared, &zero);
	return shared && shared->began ? shared : NULL;
}

static __always_inline struct tmk_bpf_cpu *this_cpu(void)
{
	__u32 number = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&tidemark_cpus, &number);
}

static __always_inline void count_lost(void)
{
	struct tmk_waits_shared *shared = find_shared();

	if (shared)
		atomic_add(&shared->lost, 1);
}

/* The reader is woken once for each quarter of the ring. */
static __always_inline bool try_output(struct tmk_raw_header *record,
				       __u64 size)
{
	__u64 before = bpf_ringbuf_query(&tidemark_waits, BPF_RB_PROD_POS);
	__u64 after = before + BPF_RINGBUF_HDR_SZ + size;

	record->size = size;
	return !bpf_ringbuf_output(&tidemark_waits, record, size,
				   (before ^ after) >= config.waits_wake_bytes ?
					   BPF_RB_FORCE_WAKEUP :
					   BPF_RB_NO_WAKEUP);
}

static __always_inline bool output(struct tmk_raw_header *record, __u64 size)
{
	if (try_output(record, size))
		return true;
	count_lost();
	return false;
}

static __always_inline struct thread *find_slot(__u32 tid)
{
	__u32 index = tid % TMK_THREAD_SLOTS;

	return bpf_map_lookup_elem(&tidemark_slots, &index);
}

static __always_inline struct thread *
add_thread(struct tmk_waits_shared *shared, __u32 tid, __u64 left)
{
	struct thread thread = { .left = left, .tid = tid, .sleeps = true };
	struct thread *slot = find_slot(tid);

	if (slot && !slot->tid) {
		*slot = thread;
		return slot;
	}
	if (bpf_map_update_elem(&tidemark_threads, &tid, &thread,
				BPF_NOEXIST) == -E2BIG) {
		shared->is_crowded = true;
		count_lost();
	}
	return bpf_map_lookup_elem(&tidemark_threads, &tid);
}

static __always_inline void remove_thread(__u32 tid)
{
	struct thread *slot = find_slot(tid);

	if (slot && slot->tid == tid)
		slot->tid = 0;
	else
		bpf_map_delete_elem(&tidemark_threads, &tid);
}

/* One that is not known yet has not left a CPU since the recording began. */
static __always_inline struct thread *
find_thread(struct tmk_waits_shared *shared, __u32 tid)
{
	struct thread *slot = find_slot(tid);

	if (slot && slot->tid == tid)
		return slot;
	return bpf_map_lookup_elem(&tidemark_threads, &tid) ?:
		       add_thread(shared, tid,
				  shared->is_crowded ? 0 : shared->began);
}

static __always_inline bool is_followed(struct tmk_waits_shared *shared,
					__u32 pid)
{
	if (shared->follows_all)
		return pid != shared->recorder;
	return bpf_map_lookup_elem(&tidemark_followed, &pid);
}

SEC("tp_btf/task_newtask")
int BPF_PROG(tmk_wait_fork, struct task_struct *task)
{
	struct tmk_waits_shared *shared = find_shared();
	__u32 parent = bpf_get_current_pid_tgid() >> 32, tid = task->pid;

	if (!shared)
		return 0;
	remove_thread(tid);
	add_thread(shared, tid, bpf_ktime_get_ns());
	if (shared->follows_all || task->pid != task->tgid)
		return 0;
	if (parent == shared->recorder ? shared->follows_children :
					 is_followed(shared, parent))
		bpf_map_update_elem(&tidemark_followed, &tid, &tid, BPF_ANY);
	else
		bpf_map_delete_elem(&tidemark_followed, &tid);
	return 0;
}

/* The first thread of a process is the last to be freed. */
SEC("tp_btf/sched_process_free")
int BPF_PROG(tmk_wait_free, struct task_struct *task)
{
	__u32 tid = task->pid;

	if (task->pid == task->tgid)
		bpf_map_delete_elem(&tidemark_followed, &tid);
	return 0;
}

#endif
