/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What each CPU's interrupt and softirq are handling, so that a wake-up from there
 * can name its source. They are kept apart, as one can interrupt the other.
 */
#ifndef TMK_RECORD_WAITS_SOURCES_BPF_H
#define TMK_RECORD_WAITS_SOURCES_BPF_H

#include "record/waits_quota.bpf.h"

/* Less is left to add up. */
#define LEAST_STEAL_NS 20000
#define PACKET_BITS 6

/* Packets that a CPU has queued for itself, as loopback and veth do. */
struct packets {
	struct packet {
		__u64 skb;
		__u32 tid;
		__u32 source;
	} queued[1 << PACKET_BITS];
	__u64 received; /* the last; a bridge receives it a second time */
	__u64 passing[4]; /* for each enum tmk_context */
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct packets);
} tidemark_packets SEC(".maps");

/* The first count is brought up to date more often, where the kernel keeps it. */
static __always_inline __u64 steal_of(struct rq *rq, bool is_typed)
{
	__u64 steal = 0;

	if (bpf_core_field_exists(rq->prev_steal_time_rq))
		steal = is_typed ? rq->prev_steal_time_rq :
				   BPF_CORE_READ(rq, prev_steal_time_rq);
	if (!steal && bpf_core_field_exists(rq->prev_steal_time))
		steal = is_typed ? rq->prev_steal_time :
				   BPF_CORE_READ(rq, prev_steal_time);
	return steal;
}

static __always_inline void note_steal(struct tmk_waits_cpu *cpu, __u64 steal)
{
	struct tmk_raw_header record = { .type = TMK_RAW_STEAL };
	__u64 more = steal - cpu->steal;

	if (steal < cpu->steal + LEAST_STEAL_NS)
		return;
	record.end = bpf_ktime_get_ns();
	record.begin = more < record.end - cpu->steal_until ?
			       record.end - more :
			       cpu->steal_until;
	record.tid = bpf_get_smp_processor_id();
	if (cpu->steal)
		output(&record, sizeof(record));
	cpu->steal = steal;
	cpu->steal_until = record.end;
}

/* The place of what the present context handles; NULL if the context cannot be told. */
static __always_inline __u8 *find_handling(struct tmk_bpf_cpu *cpu,
					   __u32 *context)
{
	if (!cpu || !find_context(cpu, context))
		return NULL;
	return &cpu->waits.handling[*context & 3];
}

static __always_inline int set_handling(enum tmk_raw_source source)
{
	__u32 context;
	__u8 *handling = find_handling(this_cpu(), &context);

	if (handling && context != TMK_IN_TASK)
		*handling = source;
	return 0;
}

static __always_inline int end_handling(enum tmk_context context)
{
	struct tmk_bpf_cpu *cpu = this_cpu();

	if (cpu)
		cpu->waits.handling[context] = TMK_RAW_UNKNOWN;
	return 0;
}

static __always_inline void note_waking(struct tmk_bpf_cpu *cpu, __u32 context,
					struct task_struct *task)
{
	struct tmk_waits_shared *shared;
	struct thread *thread;
	__u8 source;

	if (!config.has_waits || context == TMK_IN_TASK)
		return;
	source = cpu->waits.handling[context & 3];
	shared = source ? find_shared() : NULL;
	thread = shared ? find_thread(shared, task->pid) : NULL;
	if (!thread)
		return;
	thread->wake_source = source;
	thread->woken = bpf_ktime_get_ns();
}

/* The programs that end a source are attached before those that begin one. */
SEC("tp_btf/irq_handler_exit")
int BPF_PROG(tmk_wait_irq_exit)
{
	return end_handling(TMK_IN_IRQ);
}

/* On x86-64, Linux 5.10 can complete a block request in this interrupt. */
SEC("tp_btf/call_function_single_exit")
int BPF_PROG(tmk_wait_ipi_exit)
{
	return end_handling(TMK_IN_IRQ);
}

SEC("tp_btf/softirq_exit")
int BPF_PROG(tmk_wait_softirq_exit)
{
	return end_handling(TMK_IN_SOFTIRQ);
}

SEC("tp_btf/napi_poll")
int BPF_PROG(tmk_wait_poll_exit)
{
	return end_handling(TMK_IN_SOFTIRQ);
}

SEC("tp_btf/timer_expire_exit")
int BPF_PROG(tmk_wait_timer_exit)
{
	return set_handling(TMK_RAW_UNKNOWN);
}

/* The tick, which counts the steal, is one of these. */
SEC("tp_btf/hrtimer_expire_exit")
int BPF_PROG(tmk_wait_hrtimer_exit)
{
	struct tmk_bpf_cpu *cpu = this_cpu();
	__u32 context;
	__u8 *handling = find_handling(cpu, &context);

	if (!handling)
		return 0;
	*handling = TMK_RAW_UNKNOWN;
	if (context == TMK_IN_IRQ && find_shared())
		note_steal(&cpu->waits, steal_of(this_rq(), false));
	return 0;
}

SEC("tp_btf/timer_expire_entry")
int BPF_PROG(tmk_wait_timer)
{
	return set_handling(TMK_RAW_TIMER);
}

SEC("raw_tp/hrtimer_expire_entry")
int BPF_PROG(tmk_wait_hrtimer, void *timer)
{
	struct tmk_waits_shared *shared = find_shared();

	set_handling(TMK_RAW_TIMER);
	if (shared)
		note_refill(shared, timer);
	return 0;
}

SEC("tp_btf/block_rq_complete")
int BPF_PROG(tmk_wait_disk)
{
	return set_handling(TMK_RAW_DISK);
}

static __always_inline struct packets *find_packets(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&tidemark_packets, &zero);
}

/* The verifier allows no arithmetic on a pointer, until it has been through a map. */
static __always_inline __u64 number_of(struct packets *packets, __u32 context,
				       void *pointer)
{
	__u64 *place = &packets->passing[context & 3];

	*place = (__u64)pointer;
	barrier();
	return *place;
}

static __always_inline struct packet *slot_of(struct packets *packets,
					      __u64 skb)
{
	return &packets->queued[skb * 0x9e3779b97f4a7c15 >> (64 - PACKET_BITS)];
}

/* A packet that is forwarded, or that answers another, has the source of that one. */
SEC("tp_btf/netif_rx")
int BPF_PROG(tmk_wait_packet_queued, struct sk_buff *skb)
{
	struct packets *packets = find_packets();
	__u32 context, source;
	__u8 *handling = find_handling(this_cpu(), &context);
	__u64 address;

	if (!packets || !handling)
		return 0;
	address = number_of(packets, context, skb);
	source = context == TMK_IN_TASK	      ? TMK_RAW_OWN_SEND :
		 *handling >= TMK_RAW_NETWORK ? *handling :
						TMK_RAW_UNKNOWN;
	*slot_of(packets, address) =
		(struct packet){ address, bpf_get_current_pid_tgid(), source };
	packets->received = 0;
	return 0;
}

static __always_inline __u8 source_of(struct packets *packets,
				      struct sk_buff *skb, __u8 before)
{
	__u64 address = number_of(packets, TMK_IN_SOFTIRQ, skb);
	struct packet *slot = slot_of(packets, address);
	bool is_again = packets->received == address;

	packets->received = address;
	/* Only the interface of a real device has a parent. */
	if (skb->dev->dev.parent)
		return TMK_RAW_NETWORK;
	if (slot->skb != address)
		return is_again ? before : TMK_RAW_UNKNOWN;
	slot->skb = 0;
	if (slot->source == TMK_RAW_OWN_SEND &&
	    slot->tid != (__u32)bpf_get_current_pid_tgid())
		return TMK_RAW_UNKNOWN;
	return slot->source;
}

SEC("tp_btf/netif_receive_skb")
int BPF_PROG(tmk_wait_packet, struct sk_buff *skb)
{
	struct packets *packets = find_packets();
	__u32 context;
	__u8 *handling = find_handling(this_cpu(), &context);

	if (!packets || !handling || context != TMK_IN_SOFTIRQ)
		return 0;
	*handling = source_of(packets, skb, *handling);
	return 0;
}

#endif
