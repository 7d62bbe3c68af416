// SPDX-License-Identifier: GPL-2.0-only
/* What all samples that inject makes have in common, and those of SPE. */
#include "inject/inject.h"

#define HEAD_TYPE                                               \
	(TMK_TRAILER_TYPE | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | \
	 PERF_SAMPLE_PERIOD)
#define MEMORY_TYPE                                         \
	(PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC | \
	 PERF_SAMPLE_PHYS_ADDR)

/* In the flags of struct perf_branch_entry. */
#define BRANCH_MISPREDICTED BIT(0)
#define BRANCH_PREDICTED BIT(1)
#define BRANCH_CYCLES_SHIFT 4
#define BRANCH_TYPE_SHIFT 20

#define MAX_WORDS (TMK_SAMPLE_HEAD + 1 + 2 * 3 + 3)

#define NO_MEMORY                                                           \
	(PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) | \
	 PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA))

u64 tmk_inject_sample_type(const struct tmk_inject *inject, enum tmk_kind kind)
{
	u64 branches = inject->itrace.branches ? PERF_SAMPLE_BRANCH_STACK : 0;

	if (kind <= TMK_KIND_MEMORY)
		return HEAD_TYPE | branches | MEMORY_TYPE;
	if (kind == TMK_KIND_SIDEBAND)
		return TMK_TRAILER_TYPE;
	return HEAD_TYPE | (inject->itrace.chain ? PERF_SAMPLE_CALLCHAIN : 0) |
	       branches | PERF_SAMPLE_WEIGHT_STRUCT;
}

/*
 * perf finds a sample's thread and file by its time. One with no stamp gets the
 * time at which its names were looked up, but no later than its task's exit.
 */
static u64 make_up_time(const struct tmk_query *query,
			const struct tmk_row *row)
{
	u64 time = tmk_event_moment(row->event);
	const struct tmk_task *task = tmk_tasks_find(
		query->tasks,
		(struct tmk_ids){ row->who.owner.pid, row->who.owner.tid },
		time);

	time = MIN(time, query->sideband->recorded.until + 1);
	return MAX(1, task && task->exited ? MIN(time, task->exit_time - 1) :
					     time);
}

void tmk_inject_head(struct tmk_inject_part *part, const struct tmk_row *row,
		     struct tmk_sample_head head, u64 *words, size_t count)
{
	static const u16 modes[] = {
		[TMK_MODE_USER] = PERF_RECORD_MISC_USER,
		[TMK_MODE_KERNEL] = PERF_RECORD_MISC_KERNEL,
		/* perf would drop a guest's samples, or rename their thread. */
		[TMK_MODE_GUEST] = PERF_RECORD_MISC_HYPERVISOR,
		[TMK_MODE_FIRMWARE] = PERF_RECORD_MISC_HYPERVISOR,
	};
	const struct tmk_event *e = row->event;

	part->kinds |= BIT(head.kind);
	words[0] = tmk_record_header(PERF_RECORD_SAMPLE, modes[e->mode],
				     count * sizeof(u64));
	words[1] = TMK_KIND_ID(head.kind);
	words[2] = e->has & TMK_HAS_IP ? head.ip : 0;
	words[3] = row->who.owner.pid | (u64)row->who.owner.tid << 32;
	words[4] = e->time ?: make_up_time(part->inject->query, row);
	words[5] = head.address;
	words[6] = (u32)e->cpu;
	words[7] = head.period;
}

/* A field that an event lacks may hold anything. */
static inline u64 field(const struct tmk_event *event, u32 flag, u64 value)
{
	return event->has & flag ? value : 0;
}

#define ADDRESS(e, index) \
	field(e, TMK_HAS_ADDRESS(index), (e)->op.address[index])
#define LATENCY(e, index) \
	field(e, TMK_HAS_LATENCY(index), (e)->op.latency[index])

static u32 kinds_of(const struct tmk_event *e)
{
	static const u64 bits[] = {
		[TMK_KIND_L1D_MISS] = TMK_EVENT_L1_REFILL,
		[TMK_KIND_L1D_ACCESS] = TMK_EVENT_L1_ACCESS,
		[TMK_KIND_LLC_MISS] = TMK_EVENT_LLC_MISS,
		[TMK_KIND_LLC_ACCESS] = TMK_EVENT_LLC_ACCESS,
		[TMK_KIND_TLB_MISS] = TMK_EVENT_TLB_WALK,
		[TMK_KIND_TLB_ACCESS] = TMK_EVENT_TLB_ACCESS,
		[TMK_KIND_BRANCH_MISS] = TMK_EVENT_MISPREDICTED,
		[TMK_KIND_REMOTE_ACCESS] = TMK_EVENT_REMOTE,
	};
	u64 events = field(e, TMK_HAS_EVENTS, e->op.events);
	u32 kinds = tmk_event_is_class(e, TMK_CLASS_BRANCH) << TMK_KIND_BRANCH |
		    tmk_event_is_class(e, TMK_CLASS_MEMORY) << TMK_KIND_MEMORY;

#pragma GCC unroll 16
	for (size_t kind = 0; kind < ARRAY_SIZE(bits); kind++)
		kinds |= !!(events & bits[kind]) << kind;
	return kinds;
}

/* The branch that was sampled, and then where the one before it led. */
static size_t list_branches(const struct tmk_event *e, u32 most, u64 *words)
{
	size_t count = 1;

	if (tmk_event_is_taken_branch(e)) {
		u64 type = e->op.operation & TMK_OPERATION_CONDITIONAL ?
				   PERF_BR_COND :
			   e->op.operation & TMK_OPERATION_INDIRECT ?
				   PERF_BR_IND :
				   PERF_BR_UNCOND;

		words[count++] = e->ip;
		words[count++] = e->op.address[TMK_ADDRESS_TARGET];
		words[count++] = (e->op.events & TMK_EVENT_MISPREDICTED ?
					  BRANCH_MISPREDICTED :
					  BRANCH_PREDICTED) |
				 LATENCY(e, TMK_LATENCY_TOTAL)
					 << BRANCH_CYCLES_SHIFT |
				 type << BRANCH_TYPE_SHIFT;
	}
	if (ADDRESS(e, TMK_ADDRESS_PREVIOUS_TARGET) && count / 3 < most) {
		words[count++] = 0;
		words[count++] = e->op.address[TMK_ADDRESS_PREVIOUS_TARGET];
		words[count++] = 0;
	}
	words[0] = count / 3;
	return count;
}

/* perf takes only a period in instructions for SPE, and then counts records. */
static u64 period_of(const struct tmk_itrace *itrace)
{
	return itrace->period_is_time ? 1 : itrace->period;
}

static void make_room(GString *bytes, size_t room)
{
	size_t length = bytes->len;

	if (length + room >= bytes->allocated_len)
		g_string_set_size(bytes, length + room)->len = length;
}

void tmk_inject_spe(struct tmk_inject_part *part, const struct tmk_row *row,
		    GString *bytes)
{
	const struct tmk_itrace *itrace = &part->inject->itrace;
	const struct tmk_event *e = row->event;
	u32 kinds = kinds_of(e);
	size_t count = TMK_SAMPLE_HEAD;
	u64 words[MAX_WORDS];

	char *at;

	if (++part->operations >= period_of(itrace)) {
		kinds |= BIT(TMK_KIND_OPERATIONS);
		part->operations = 0;
	}
	kinds &= itrace->kinds;
	if (!kinds)
		return;
	if (itrace->branches)
		count += list_branches(e, itrace->branches, &words[count]);
	words[count++] = LATENCY(e, TMK_LATENCY_TOTAL) |
			 LATENCY(e, TMK_LATENCY_ISSUE) << 32;
	count++;
	words[count++] = ADDRESS(e, TMK_ADDRESS_PHYSICAL);
	tmk_inject_head(part, row,
			(struct tmk_sample_head){
				__builtin_ctz(kinds), e->ip,
				ADDRESS(e, TMK_ADDRESS_DATA) ?:
					ADDRESS(e, TMK_ADDRESS_TARGET),
				1 },
			words, count);
	part->kinds |= kinds;

	make_room(bytes, TMK_KINDS * sizeof(words));
	for (at = bytes->str + bytes->len; kinds;
	     kinds &= kinds - 1, at += count * sizeof(u64)) {
		enum tmk_kind kind = __builtin_ctz(kinds);

		words[1] = TMK_KIND_ID(kind);
		words[TMK_SAMPLE_HEAD - 1] =
			tmk_event_weight(e) *
			(kind == TMK_KIND_OPERATIONS ? period_of(itrace) : 1);
		/* perf c2c adds up all events, so only the last has the access. */
		words[count - 2] = kinds == BIT(kind) ? row->memory : NO_MEMORY;
		memcpy(at, words, sizeof(words));
	}
	bytes->len = at - bytes->str;
}
