// SPDX-License-Identifier: GPL-2.0-only
/* Samples of PT and ETM: of instructions, of branches, and of traced addresses. */
#include "analysis/stack.h"
#include "inject/inject.h"
#include "util/set.h"

#define BRANCH_TYPE_SHIFT 20

/* The head, a chain with a mark before each entry, a branch stack and a weight. */
#define MAX_WORDS \
	(TMK_SAMPLE_HEAD + 1 + 2 * TMK_MAX_CHAIN + 1 + 3 * TMK_MAX_BRANCHES + 1)

struct branch {
	u64 from;
	u64 to;
	u64 flags;
};

/* What a thread has run since its last sample. Each counts for itself, so that totals are right. */
struct thread {
	const struct tmk_identity *identity;
	u32 tid;
	s32 cpu;
	u64 instructions;
	u64 cycles;
	u64 addresses;
	u64 due; /* the time of the next sample */
	struct tmk_kept_row last_block;
	struct tmk_kept_row last_address;
};

struct tmk_inject_flow {
	struct tmk_inject_part *part;
	const struct tmk_itrace *itrace;
	struct tmk_namer *namer;
	/* These two are made at the first block of a stream. */
	struct tmk_stacks *stacks;
	struct tmk_set *threads;

	struct thread *thread; /* of the last row */
	const struct tmk_stack *stack; /* of that, or NULL */
	bool follows; /* it was a block, and no gap has come since */
	u64 taken; /* branches since the last gap */
	struct branch branches[TMK_MAX_BRANCHES];
	u64 words[MAX_WORDS];
};

static u64 context_of(enum tmk_mode mode)
{
	return mode == TMK_MODE_KERNEL ? PERF_CONTEXT_KERNEL :
	       mode == TMK_MODE_USER   ? PERF_CONTEXT_USER :
					 PERF_CONTEXT_HV;
}

/* A caller's entry is its call. */
static size_t list_chain(const struct tmk_inject_flow *flow,
			 const struct tmk_stack *stack, u8 mode, u64 ip,
			 u64 *words)
{
	size_t callers = stack ? stack->frames->len - 1 : 0, count = 1;

	words[count++] = context_of(mode);
	words[count++] = ip;
	for (size_t i = 1; i < flow->itrace->chain && i <= callers; i++) {
		const struct tmk_frame *frame =
			tmk_stack_frame(stack, callers - i);

		if (frame->mode != mode)
			words[count++] = context_of(frame->mode);
		mode = frame->mode;
		words[count++] = frame->last_ip;
	}
	words[0] = count - 1;
	return count;
}

/* The latest first, whether or not an earlier sample had them, as hardware gives them. */
static size_t list_branches(const struct tmk_inject_flow *flow, bool is_current,
			    u64 *words)
{
	words[0] = is_current ? MIN(flow->taken, flow->itrace->branches) : 0;
	for (u64 i = 0; i < words[0]; i++)
		memcpy(&words[1 + 3 * i],
		       &flow->branches[(flow->taken - 1 - i) % TMK_MAX_BRANCHES],
		       sizeof(struct branch));
	return 1 + 3 * words[0];
}

/* Unless @is_current, the stack and the branches at hand are another row's. */
static void put_sample(struct tmk_inject_flow *flow, const struct tmk_row *row,
		       struct tmk_sample_head head, u64 cycles, bool is_current,
		       GString *bytes)
{
	size_t count = TMK_SAMPLE_HEAD;

	if (!(flow->itrace->kinds & BIT(head.kind)))
		return;
	if (flow->itrace->chain)
		count += list_chain(flow, is_current ? flow->stack : NULL,
				    row->event->mode, head.ip,
				    &flow->words[count]);
	if (flow->itrace->branches)
		count += list_branches(flow, is_current, &flow->words[count]);
	flow->words[count++] = MIN(cycles, UINT32_MAX);
	tmk_inject_head(flow->part, row, head, flow->words, count);
	tmk_put(bytes, flow->words, count * sizeof(u64));
}

static void put_instructions(struct tmk_inject_flow *flow,
			     struct thread *thread, const struct tmk_row *row,
			     u64 ip, bool is_current, GString *bytes)
{
	put_sample(flow, row,
		   (struct tmk_sample_head){ TMK_KIND_INSTRUCTIONS, ip, 0,
					     thread->instructions },
		   thread->cycles, is_current, bytes);
	thread->instructions = 0;
	thread->cycles = 0;
}

static void put_addresses(struct tmk_inject_flow *flow, struct thread *thread,
			  GString *bytes)
{
	put_sample(flow, &thread->last_address.row,
		   (struct tmk_sample_head){ TMK_KIND_ADDRESSES,
					     thread->last_address.event.ip, 0,
					     thread->addresses },
		   0, false, bytes);
	thread->addresses = 0;
}

static void add_branch(struct tmk_inject_flow *flow, const struct tmk_row *from,
		       const struct tmk_event *to, GString *bytes)
{
	static const u64 types[] = {
		[TMK_BRANCH_NONE] = PERF_BR_IRQ,
		[TMK_BRANCH_INDIRECT] = PERF_BR_IND,
		[TMK_BRANCH_CALL] = PERF_BR_CALL,
		[TMK_BRANCH_RETURN] = PERF_BR_RET,
		[TMK_BRANCH_SYSCALL] = PERF_BR_SYSCALL,
		[TMK_BRANCH_RESUME] = PERF_BR_ERET,
	};
	enum tmk_branch kind = to->flow.is_handler ? TMK_BRANCH_NONE :
						     from->event->flow.branch;
	u64 ip = from->event->flow.last_ip;

	if (!kind && !to->flow.is_handler)
		return;
	flow->branches[flow->taken++ % TMK_MAX_BRANCHES] =
		(struct branch){ ip, to->ip, types[kind] << BRANCH_TYPE_SHIFT };
	if (flow->itrace->branch_types & BIT(kind))
		put_sample(flow, from,
			   (struct tmk_sample_head){ TMK_KIND_BRANCHES, ip,
						     to->ip, 1 },
			   0, true, bytes);
}

/* Each sample is at the very instruction that completes its period. */
static void count_instructions(struct tmk_inject_flow *flow,
			       const struct tmk_row *row, GString *bytes)
{
	const struct tmk_event *e = row->event;
	u64 left = e->flow.instructions,
	    cycles = e->has & TMK_HAS_CYCLES ? e->flow.cycles : 0;
	struct thread *thread = flow->thread;
	u64 period = flow->itrace->period, ip = e->ip;

	if (flow->itrace->period_is_time) {
		period = e->time >= thread->due ? thread->instructions + 1 :
						  UINT64_MAX;
		thread->due = MAX(thread->due,
				  e->time - e->time % flow->itrace->period +
					  flow->itrace->period);
	}
	while (thread->instructions + left >= period) {
		u64 count = period - thread->instructions,
		    share = cycles * count / left;

		if (e->has & TMK_HAS_IP)
			ip = tmk_namer_skip(flow->namer, row, ip,
					    count - (left ==
						     e->flow.instructions));
		thread->instructions = period;
		thread->cycles += share;
		put_instructions(flow, thread, row, ip, true, bytes);
		left -= count;
		cycles -= share;
		period = flow->itrace->period_is_time ? UINT64_MAX : period;
	}
	thread->instructions += left;
	thread->cycles += cycles;
}

static void find_thread(struct tmk_inject_flow *flow, const struct tmk_row *row)
{
	struct {
		const struct tmk_identity *identity;
		u32 tid;
		s32 cpu;
	} key = { row->who.owner.identity, row->who.owner.tid,
		  row->event->cpu };

	if (flow->thread && !memcmp(flow->thread, &key, sizeof(key)))
		return;
	flow->threads = flow->threads ?:
					tmk_set_new(struct thread, instructions);
	flow->thread = tmk_set_get(flow->threads, &key);
}

void tmk_inject_flow_add(struct tmk_inject_flow *flow,
			 const struct tmk_row *row, GString *bytes)
{
	const struct tmk_event *e = row->event;
	bool follows;

	if (flow->follows &&
	    tmk_block_follows(&flow->thread->last_block.row, row))
		add_branch(flow, &flow->thread->last_block.row, e, bytes);
	else
		flow->taken = 0;
	find_thread(flow, row);
	flow->stack = NULL;
	if (flow->itrace->chain && e->has & TMK_HAS_IP) {
		flow->stacks =
			flow->stacks ?:
				tmk_stacks_create(flow->part->inject->visits);
		flow->stack = tmk_stacks_step(flow->stacks, row, &follows);
	}

	flow->follows = e->has & TMK_HAS_INSTRUCTIONS && e->has & TMK_HAS_IP;
	if (e->has & TMK_HAS_INSTRUCTIONS) {
		count_instructions(flow, row, bytes);
		tmk_keep_row(&flow->thread->last_block, row);
		return;
	}
	tmk_keep_row(&flow->thread->last_address, row);
	if (++flow->thread->addresses == flow->part->inject->address_period)
		put_addresses(flow, flow->thread, bytes);
}

void tmk_inject_flow_gap(struct tmk_inject_flow *flow)
{
	flow->follows = false;
	if (flow->stacks)
		tmk_stacks_gap(flow->stacks);
}

/* What is left of each thread's period makes a last, shorter sample. */
void tmk_inject_flow_end_stream(struct tmk_inject_flow *flow, GString *bytes)
{
	struct thread *thread;

	if (!flow->threads)
		return;
	tmk_set_for_each(thread, flow->threads) {
		if (thread->instructions)
			put_instructions(
				flow, thread, &thread->last_block.row,
				thread->last_block.event.flow.last_ip,
				thread == flow->thread && flow->follows, bytes);
		if (thread->addresses)
			put_addresses(flow, thread, bytes);
	}
	g_clear_pointer(&flow->threads, tmk_set_destroy);
	g_clear_pointer(&flow->stacks, tmk_stacks_destroy);
	flow->thread = NULL;
	flow->follows = false;
}

struct tmk_inject_flow *tmk_inject_flow_create(struct tmk_inject_part *part,
					       struct tmk_namer *namer)
{
	struct tmk_inject_flow *flow = g_new0(struct tmk_inject_flow, 1);

	flow->part = part;
	flow->itrace = &part->inject->itrace;
	flow->namer = namer;
	return flow;
}

void tmk_inject_flow_destroy(struct tmk_inject_flow *flow)
{
	g_free(flow);
}
