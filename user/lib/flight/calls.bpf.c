// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times calls at ordinary uprobes, and writes nothing to the probed process.
 * The stack pointer is the same at a function's entry and at its return, so it
 * identifies a call. Go moves its stacks, and goroutines change threads: there
 * the goroutine and the distance from its stack's top do that.
 */
#include "flight/calls.bpf.h"
#include "record/kernel_types.bpf.h"

#define MAX_OPEN_CALLS (1 << 17)
#define MAX_DEPTH 100000
#define MAX_THREADS (1 << 15)
#define CALLS_SIZE (8 << 20)
#define NOTICES_SIZE (1 << 20)

/* The cube of this is the most calls that one landing ends. */
#define LANDING_STEPS 47

/* A new call skips at most this many open calls whose returns were missed. */
#define MAX_STALE 4

/* Of stack.hi in Go's struct g. */
#define GO_STACK_TOP 8

#define CORE __attribute__((preserve_access_index))

struct pt_regs___calls {
	unsigned long r14, ip, sp;
} CORE;

struct user_pt_regs {
	__u64 regs[31], sp, pc;
} CORE;

struct signal_struct___calls {
	struct {
		int counter;
	} live;
} CORE;

struct task_struct___calls {
	int pid, tgid;
	struct signal_struct___calls *signal;
} CORE;

struct bpf_prog_aux___calls {
	void *priv_stack_ptr;
} CORE;

struct call_key {
	__u64 goroutine;
	__u64 frame; /* for START..END, the tid, or 0 in Go */
	__u32 pid;
	__u32 trigger;
};

/* A thread's open calls form a chain, which only landings need. */
struct link {
	__u64 frame;
	__u32 trigger;
	__u32 depth; /* 0 at the end of the chain */
};

struct call {
	__u64 begin;
	__u64 return_address;
	struct link outer;
	bool is_looping;
	bool may_end_unseen; /* its return address had no probe when it began */
	bool has_landed;
};

struct thread_key {
	__u64 id; /* the tid or the goroutine */
	__u64 pid;
};

struct hit {
	struct call_key key;
	__u64 ip;
	__u64 return_address; /* as it is at an entry or a return */
	__u64 now;
};

#define MAP(name, kind, key_type, value_type, count) \
	struct {                                     \
		__uint(type, BPF_MAP_TYPE_##kind);   \
		__type(key, key_type);               \
		__type(value, value_type);           \
		__uint(max_entries, count);          \
	} name SEC(".maps")

MAP(sites, ARRAY, __u32, struct tmk_bpf_site,
    (TMK_MAX_GROUPS * TMK_GROUP_SIZE));
MAP(open_calls, LRU_HASH, struct call_key, struct call, MAX_OPEN_CALLS);
MAP(innermost, LRU_HASH, struct thread_key, struct link, MAX_THREADS);
/* The value says whether the probe is in place, or has only been asked for. */
MAP(returns, LRU_HASH, struct tmk_bpf_return, __u32, MAX_THREADS);
MAP(no_programs, PROG_ARRAY, __u32, __u32, 1);
MAP(processes, HASH, __u32, __u32, MAX_THREADS);

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct tmk_bpf_state);
	__uint(max_entries, 1);
} shared SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, CALLS_SIZE);
} calls SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, NOTICES_SIZE);
} notices SEC(".maps");

static __always_inline struct tmk_bpf_state *get_state(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&shared, &zero);
}

static __always_inline void lose_call(__u32 trigger)
{
	struct tmk_bpf_state *state = get_state();

	if (state)
		__sync_fetch_and_add(
			&state->lost_calls[trigger % TMK_MAX_TRIGGERS], 1);
}

static __always_inline void notify(struct tmk_bpf_record *record)
{
	struct tmk_bpf_state *state = get_state();

	if (bpf_ringbuf_output(&notices, record, sizeof(*record), 0) && state)
		__sync_fetch_and_add(&state->lost_notices, 1);
}

/* The recorder is woken for a call only if that is slow. */
static __noinline void report(__u32 trigger, __u64 begin, __u64 end, bool timed)
{
	__u64 ids = bpf_get_current_pid_tgid();
	struct tmk_bpf_record record = { begin, end,	 ids >> 32,
					 ids,	trigger, TMK_BPF_CALL };
	struct tmk_bpf_state *state = get_state();

	if (timed && bpf_ringbuf_output(&calls, &record, sizeof(record),
					BPF_RB_NO_WAKEUP))
		lose_call(trigger);
	/* With thousands of triggers waiting, the rest of the ring is left to the tasks. */
	if (state && end - begin >= state->min_ns[trigger % TMK_MAX_TRIGGERS] &&
	    bpf_ringbuf_query(&notices, BPF_RB_AVAIL_DATA) < NOTICES_SIZE / 2)
		notify(&record);
}

static __always_inline __u64 read_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

static __always_inline bool is_arm64(void)
{
	return bpf_core_type_exists(struct user_pt_regs);
}

#define REGISTER(ctx, arm64, x86)                                          \
	(is_arm64() ? BPF_CORE_READ((struct user_pt_regs *)(ctx), arm64) : \
		      BPF_CORE_READ((struct pt_regs___calls *)(ctx), x86))

/* On x86, a return leaves the address just below the stack pointer. */
static __always_inline __u64 return_address(void *ctx, bool has_returned)
{
	if (is_arm64())
		return BPF_CORE_READ((struct user_pt_regs *)ctx, regs[30]);
	return read_word(BPF_CORE_READ((struct pt_regs___calls *)ctx, sp) -
			 (has_returned ? sizeof(__u64) : 0));
}

static __always_inline struct thread_key thread_of(__u64 goroutine)
{
	__u64 ids = bpf_get_current_pid_tgid();

	return (struct thread_key){ goroutine ?: (__u32)ids, ids >> 32 };
}

static __always_inline struct call *find_call(__u64 goroutine,
					      const struct link *link)
{
	struct call_key key = { goroutine, link->frame,
				bpf_get_current_pid_tgid() >> 32,
				link->trigger };

	return link->depth ? bpf_map_lookup_elem(&open_calls, &key) : NULL;
}

/*
 * Ends the innermost call if it lies at or below @frame, and returns whether it
 * did. @returned_to is the probe's address if a return has just led there.
 * It is global, as are the loops over it, so that the verifier reads each once.
 */
__noinline int land_one(__u64 goroutine, __u64 frame, __u64 returned_to,
			__u64 now)
{
	struct thread_key thread = thread_of(goroutine);
	struct link *link = bpf_map_lookup_elem(&innermost, &thread);
	struct call *call;

	if (!link || link->frame > frame)
		return false;
	call = find_call(goroutine, link);
	if (!call || call->has_landed) {
		link->depth = 0;
		return false;
	}
	if (!call->may_end_unseen || call->return_address == returned_to)
		report(link->trigger, call->begin, now, true);
	else
		lose_call(link->trigger);
	/* It is kept, as it may be on the stack of a coroutine and return yet. */
	call->has_landed = true;
	*link = call->outer;
	return true;
}

static __always_inline int repeat(typeof(land_one) step, __u64 goroutine,
				  __u64 frame, __u64 returned_to, __u64 now)
{
#pragma nounroll
	for (int i = 0; i < LANDING_STEPS; i++)
		if (!step(goroutine, frame, returned_to, now))
			return false;
	return true;
}

__noinline int land_some(__u64 goroutine, __u64 frame, __u64 returned_to,
			 __u64 now)
{
	return repeat(land_one, goroutine, frame, returned_to, now);
}

__noinline int land_many(__u64 goroutine, __u64 frame, __u64 returned_to,
			 __u64 now)
{
	return repeat(land_some, goroutine, frame, returned_to, now);
}

__noinline int land_all(__u64 goroutine, __u64 frame, __u64 returned_to,
			__u64 now)
{
	return repeat(land_many, goroutine, frame, returned_to, now);
}

static __noinline void land(void *ctx, const struct hit *hit)
{
	__u64 returned_to = return_address(ctx, true) == hit->ip ? hit->ip : 0;

	land_all(hit->key.goroutine, hit->key.frame, returned_to, hit->now);
}

/* If the return address has no probe, asks the recorder for one. */
static __always_inline bool has_return_probe(const struct hit *hit)
{
	struct tmk_bpf_return key = { hit->return_address - hit->ip, 0,
				      hit->key.trigger };
	struct tmk_bpf_record notice = { .begin = hit->return_address,
					 .pid = hit->key.pid,
					 .tid = bpf_get_current_pid_tgid(),
					 .kind = TMK_BPF_NEW_RETURN };
	__u32 *is_placed, no = false;

	if (bpf_map_lookup_elem(&returns, &key))
		return true;
	key = (struct tmk_bpf_return){ hit->return_address, hit->key.pid, 0 };
	is_placed = bpf_map_lookup_elem(&returns, &key);
	if (is_placed)
		return *is_placed;
	if (!bpf_map_update_elem(&returns, &key, &no, BPF_NOEXIST))
		notify(&notice);
	return false;
}

/* The innermost call that lies above the one that begins. */
static __always_inline struct link find_outer(const struct hit *hit,
					      struct link link)
{
	for (int i = 0; i < MAX_STALE; i++) {
		struct call *stale;

		/* Another trigger's function may have jumped here. */
		if (link.frame > hit->key.frame ||
		    (link.frame == hit->key.frame &&
		     link.trigger != hit->key.trigger))
			return link;
		stale = find_call(hit->key.goroutine, &link);
		if (!stale)
			break;
		link = stale->outer;
	}
	return (struct link){};
}

static __noinline void enter(const struct hit *hit, bool is_open)
{
	struct thread_key thread = thread_of(hit->key.goroutine);
	struct link *top = bpf_map_lookup_elem(&innermost, &thread);
	struct call *old = bpf_map_lookup_elem(&open_calls, &hit->key);
	struct link link = { hit->key.frame, hit->key.trigger, 0 };
	struct call call;

	if (old && !old->has_landed) {
		if (old->is_looping &&
		    old->return_address == hit->return_address) {
			old->is_looping = false;
			return;
		}
		lose_call(hit->key.trigger);
	}
	__builtin_memset(&call, 0, sizeof(call));
	call.begin = hit->now;
	call.return_address = hit->return_address;
	call.may_end_unseen = is_open && !has_return_probe(hit);
	if (top)
		call.outer = find_outer(hit, *top);
	link.depth = call.outer.depth + 1;
	if (link.depth > MAX_DEPTH ||
	    bpf_map_update_elem(&open_calls, &hit->key, &call, BPF_ANY))
		lose_call(hit->key.trigger);
	else if (top)
		*top = link;
	else
		bpf_map_update_elem(&innermost, &thread, &link, BPF_ANY);
}

static __noinline void leave(const struct hit *hit, bool is_shared)
{
	struct call *call = bpf_map_lookup_elem(&open_calls, &hit->key);
	struct thread_key thread = thread_of(hit->key.goroutine);
	struct link *top;

	if (!call || call->return_address != hit->return_address ||
	    (is_shared && call->has_landed))
		return;
	report(hit->key.trigger, call->begin, hit->now, true);
	top = bpf_map_lookup_elem(&innermost, &thread);
	if (top && top->depth > call->outer.depth)
		*top = call->outer;
	bpf_map_delete_elem(&open_calls, &hit->key);
}

/* A START that no END followed, as after an error, gives way to the next. */
static __noinline void span(const struct hit *hit, __u32 roles)
{
	struct call_key key = hit->key;
	struct call *open, call;

	key.frame = key.goroutine ? 0 : (__u32)bpf_get_current_pid_tgid();
	open = roles & TMK_ROLE_END ? bpf_map_lookup_elem(&open_calls, &key) :
				      NULL;
	if (open) {
		report(key.trigger, open->begin, hit->now, true);
		bpf_map_delete_elem(&open_calls, &key);
	}
	__builtin_memset(&call, 0, sizeof(call));
	call.begin = hit->now;
	if (roles & TMK_ROLE_START &&
	    bpf_map_update_elem(&open_calls, &key, &call, BPF_ANY))
		lose_call(key.trigger);
}

static __always_inline bool read_hit(void *ctx, __u32 roles, struct hit *hit)
{
	struct tmk_bpf_state *state = get_state();

	hit->now = bpf_ktime_get_ns();
	hit->key.pid = bpf_get_current_pid_tgid() >> 32;
	hit->key.frame = REGISTER(ctx, sp, sp);
	if (roles & TMK_ROLE_GO) {
		hit->key.goroutine = REGISTER(ctx, regs[28], r14);
		hit->key.frame -= read_word(hit->key.goroutine + GO_STACK_TOP);
	}
	if (roles & TMK_ROLE_LAST)
		hit->key.frame = ~0ULL;
	hit->return_address = return_address(ctx, false);
	return state && state->recorder && state->recorder != hit->key.pid;
}

static __always_inline void mark_loop(const struct hit *hit)
{
	struct call *call = bpf_map_lookup_elem(&open_calls, &hit->key);

	if (call)
		call->is_looping = true;
}

static __noinline int take_hit(void *ctx, __u32 group)
{
	struct hit hit = { .ip = REGISTER(ctx, pc, ip) };
	__u32 index = group * TMK_GROUP_SIZE + hit.ip % TMK_GROUP_SIZE, roles;
	struct tmk_bpf_site *site = bpf_map_lookup_elem(&sites, &index);

	if (!site || !read_hit(ctx, site->roles, &hit))
		return 0;
	roles = site->roles;
	hit.key.trigger = site->trigger;
	if (roles & TMK_ROLE_LANDING)
		land(ctx, &hit);
	if (roles & TMK_ROLE_ANY_HIT)
		report(hit.key.trigger, hit.now, hit.now, false);
	if (roles & (TMK_ROLE_START | TMK_ROLE_END))
		span(&hit, roles);
	if (roles & TMK_ROLE_ENTRY)
		enter(&hit, roles & TMK_ROLE_OPEN);
	if (roles & TMK_ROLE_LOOP)
		mark_loop(&hit);
	if (roles & TMK_ROLE_RETURN)
		leave(&hit, roles & TMK_ROLE_SHARED);
	return 0;
}

/*
 * Linux 6.13 and later may give a program one stack for each CPU. But a uprobe's
 * program can be preempted by another instance of itself, which then overwrites that
 * stack. A tail call, even one that leads nowhere, keeps it on the task's stack.
 */
static __always_inline void *on_own_stack(void *ctx)
{
	if (bpf_core_field_exists(
		    ((struct bpf_prog_aux___calls *)0)->priv_stack_ptr))
		bpf_tail_call(ctx, &no_programs, 0);
	return ctx;
}

#define GROUP(number)                                       \
	SEC("uprobe")                                       \
	int group_##number(void *ctx)                       \
	{                                                   \
		return take_hit(on_own_stack(ctx), number); \
	}

/* clang-format off */
GROUP(0) GROUP(1) GROUP(2) GROUP(3) GROUP(4) GROUP(5) GROUP(6) GROUP(7)
GROUP(8) GROUP(9) GROUP(10) GROUP(11) GROUP(12) GROUP(13) GROUP(14) GROUP(15)

/* For the probes that are placed on callers while the process runs. */
SEC("uprobe")
int at_caller(void *ctx)
/* clang-format on */
{
	struct hit hit = { .ip = REGISTER(ctx, pc, ip) };

	if (read_hit(on_own_stack(ctx), TMK_ROLE_LANDING, &hit))
		land(ctx, &hit);
	return 0;
}

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct___calls *child = (void *)ctx->args[1];
	struct tmk_bpf_record notice = { .pid = BPF_CORE_READ(child, tgid),
					 .tid = BPF_CORE_READ(child, pid),
					 .kind = TMK_BPF_NEW_TASK };
	__u32 parent = bpf_get_current_pid_tgid() >> 32;

	if (!bpf_map_lookup_elem(&processes, &parent))
		return 0;
	bpf_map_update_elem(&processes, &notice.pid, &parent, BPF_NOEXIST);
	notify(&notice);
	return 0;
}

/* The next task with this tid must not find a START of this one. */
static __always_inline void forget_thread(__u32 pid, __u32 tid)
{
	struct thread_key thread = thread_of(0);

	bpf_map_delete_elem(&innermost, &thread);
	for (__u32 trigger = 0; trigger < TMK_MAX_TRIGGERS; trigger++) {
		struct call_key key = { 0, tid, pid, trigger };

		bpf_map_delete_elem(&open_calls, &key);
	}
}

SEC("raw_tp/sched_process_exit")
int on_exit(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct___calls *task = (void *)ctx->args[0];
	__u64 ids = bpf_get_current_pid_tgid();
	struct tmk_bpf_record notice = { .pid = ids >> 32,
					 .tid = ids,
					 .kind = TMK_BPF_EXIT };

	forget_thread(notice.pid, notice.tid);
	if (!bpf_map_lookup_elem(&processes, &notice.pid))
		return 0;
	if (!BPF_CORE_READ(task, signal, live.counter))
		bpf_map_delete_elem(&processes, &notice.pid);
	notify(&notice);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
