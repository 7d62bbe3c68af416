// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/unwind.h"

#define MAX_DEPTH 512
#define MAX_PARKED 64
/* A retpoline calls a few bytes ahead, and returns from there to its target. */
#define RETPOLINE_SIZE 32
#define MAX_INSTRUCTION_SIZE 15

struct step {
	struct tmk_unwinder *unwinder;
	struct tmk_stack *stack;
	const struct tmk_row *block;
};

static struct tmk_frame *top(const struct step *s)
{
	return tmk_array_last(s->stack->frames, struct tmk_frame);
}

static void keep_frames(const struct step *s, size_t count)
{
	s->stack->frames->len = count;
	s->stack->hidden = 0;
}

static void push(const struct step *s)
{
	struct tmk_frame frame = {
		.location = s->block->location,
		.mode = s->block->event->mode,
		.serial = ++s->unwinder->serials,
	};

	if (s->stack->frames->len == MAX_DEPTH) {
		s->stack->frames->len--;
		s->stack->hidden++;
	}
	g_array_append_val(s->stack->frames, frame);
}

static bool runs_in(const struct step *s, const struct tmk_frame *frame)
{
	return frame && tmk_same_function(frame->location, s->block->location);
}

/* Another function takes the place of the last, as in a tail call. */
static void jump(const struct step *s)
{
	if (runs_in(s, top(s)))
		return;
	s->stack->frames->len -= !!s->stack->frames->len;
	push(s);
}

/* How many frames there are up to the call that returns to @ip, or 0. */
static size_t find_call(const GArray *frames, u64 ip)
{
	for (size_t i = frames->len; i--;) {
		const struct tmk_frame *frame =
			&g_array_index(frames, struct tmk_frame, i);

		if (frame->interrupted)
			break;
		if (frame->branch == TMK_BRANCH_CALL &&
		    ip - frame->last_ip - 1 < MAX_INSTRUCTION_SIZE)
			return i + 1;
	}
	return 0;
}

/* The same up to the innermost frame of the block's function. */
static size_t find_function(const struct step *s, bool interrupted)
{
	for (size_t i = s->stack->frames->len; i--;) {
		const struct tmk_frame *frame = tmk_stack_frame(s->stack, i);

		if (runs_in(s, frame) && (frame->interrupted || !interrupted))
			return i + 1;
	}
	return 0;
}

static struct tmk_landing *landing_of(const struct step *s)
{
	return &s->unwinder->landings[tmk_hash(s->block->event->ip,
					       TMK_UNWIND_BITS)];
}

/* The same up to the frame to which a call has returned here before. */
static size_t find_landing(const struct step *s)
{
	const struct tmk_landing *landing = landing_of(s);

	if (landing->ip != s->block->event->ip ||
	    landing->index >= s->stack->frames->len ||
	    tmk_stack_frame(s->stack, landing->index)->serial !=
		    landing->serial)
		return 0;
	return landing->index + 1;
}

static void unwind_to(const struct step *s, size_t count)
{
	keep_frames(s, count);
	top(s)->interrupted = false;
	jump(s);
}

/* The trace does not tell a coroutine that sleeps from frames that are gone. */
static void park(const struct step *s)
{
	GPtrArray *parked = s->stack->parked;

	if (parked->len == MAX_PARKED)
		g_ptr_array_remove_index(parked, 0);
	g_ptr_array_add(parked, g_array_copy(s->stack->frames));
}

/* How many frames, down from @a and @b, wait in the same calls. */
static size_t count_alike(const struct tmk_frame *a, const struct tmk_frame *b,
			  size_t most)
{
	size_t count = 0;

	while (count < most && (a--)->last_ip == (b--)->last_ip)
		count++;
	return count;
}

/* Where several coroutines wait in this call, only frames that all have are sure. */
static bool wake_parked(const struct step *s)
{
	GPtrArray *parked = s->stack->parked;
	g_autoptr(GArray) woken = NULL;
	size_t end = 0, sure = 0;

	for (size_t i = parked->len; i--;) {
		const GArray *frames = parked->pdata[i];
		size_t count = find_call(frames, s->block->event->ip);

		if (count && woken) {
			sure = MAX(1,
				   count_alike(&g_array_index(woken,
							      struct tmk_frame,
							      end - 1),
					       &g_array_index(frames,
							      struct tmk_frame,
							      count - 1),
					       MIN(sure, count)));
		} else if (count) {
			woken = g_ptr_array_steal_index(parked, i);
			end = count;
			sure = count;
		}
	}
	if (!woken)
		return false;
	park(s);
	keep_frames(s, 0);
	g_array_append_vals(s->stack->frames,
			    &g_array_index(woken, struct tmk_frame, end - sure),
			    sure);
	for (size_t i = 0; i < sure; i++)
		tmk_stack_frame(s->stack, i)->data = NULL;
	jump(s);
	return true;
}

static void leave_kernel(const struct step *s)
{
	while (top(s) && top(s)->mode == TMK_MODE_KERNEL)
		keep_frames(s, s->stack->frames->len - 1);
	if (top(s))
		top(s)->interrupted = false;
}

/* Nothing tells who called the block. Kernel code keeps the user's frames. */
static void start_anew(const struct step *s)
{
	leave_kernel(s);
	if (s->block->event->mode != TMK_MODE_KERNEL)
		keep_frames(s, 0);
	else if (top(s))
		top(s)->interrupted = true;
	push(s);
}

static bool is_inside_function(const struct tmk_row *block)
{
	return block->location.symbol && !block->event->flow.is_entry;
}

/* Follows a longjmp(), an exception or a change of coroutine, if it is one. */
static bool leap(const struct step *s)
{
	size_t count = find_call(s->stack->frames, s->block->event->ip) ?:
			       find_landing(s);

	if (!count && wake_parked(s))
		return true;
	if (!count && is_inside_function(s->block))
		count = find_function(s, false);
	if (!count)
		return false;
	if (count < s->stack->frames->len)
		park(s);
	unwind_to(s, count);
	return true;
}

static void take_indirect(const struct step *s)
{
	const struct tmk_row *block = s->block;
	bool is_local = block->location.symbol &&
			(block->event->flow.is_entry || runs_in(s, top(s)));

	if (!is_local && leap(s))
		return;
	if (!is_local && is_inside_function(block)) {
		park(s);
		start_anew(s);
	} else {
		jump(s);
	}
}

static void take_return(const struct step *s)
{
	size_t depth = s->stack->frames->len;
	const struct tmk_frame *caller = depth > 1 ? top(s) - 1 : NULL;

	if (s->stack->hidden) {
		s->stack->hidden--;
		jump(s);
	} else if (caller && find_call(s->stack->frames, s->block->event->ip) ==
				     depth - 1) {
		unwind_to(s, depth - 1);
		*landing_of(s) = (struct tmk_landing){ s->block->event->ip,
						       top(s)->serial,
						       depth - 2 };
	} else if (caller && !caller->interrupted &&
		   tmk_same_function(caller->location, top(s)->location) &&
		   top(s)->last_ip - caller->last_ip < RETPOLINE_SIZE) {
		keep_frames(s, depth - 1);
		top(s)->branch = TMK_BRANCH_INDIRECT;
		take_indirect(s);
	} else if (!caller || caller->interrupted) {
		/* To a caller from before the trace, or out of a signal handler. */
		if (caller || !wake_parked(s))
			jump(s);
	} else if (!leap(s)) {
		park(s);
		start_anew(s);
	}
}

static void take_branch(const struct step *s)
{
	switch (top(s) ? top(s)->branch : TMK_BRANCH_NONE) {
	case TMK_BRANCH_CALL:
		push(s);
		break;
	case TMK_BRANCH_RETURN:
		take_return(s);
		break;
	case TMK_BRANCH_INDIRECT:
		take_indirect(s);
		break;
	default:
		jump(s);
	}
}

/* The kernel goes back to where it was entered, to a signal handler, or from one. */
static void resume_user(const struct step *s)
{
	const struct tmk_row *block = s->block;
	size_t interrupted;

	leave_kernel(s);
	if (!top(s) || (top(s)->branch != TMK_BRANCH_NONE &&
			top(s)->branch != TMK_BRANCH_SYSCALL)) {
		take_branch(s);
		return;
	}
	if (block->event->ip - top(s)->last_ip <= MAX_INSTRUCTION_SIZE) {
		jump(s);
		return;
	}
	interrupted = block->event->flow.is_entry ? 0 : find_function(s, true);
	if (interrupted) {
		unwind_to(s, interrupted);
	} else if (block->event->flow.is_entry && block->location.symbol &&
		   strcmp(block->location.symbol, "_start") != 0) {
		top(s)->interrupted = true;
		push(s);
	} else if (!runs_in(s, top(s)) && !leap(s)) {
		start_anew(s);
	}
}

static void leave_handler(const struct step *s)
{
	for (size_t i = s->stack->frames->len; i--;) {
		struct tmk_frame *frame = tmk_stack_frame(s->stack, i);

		if (frame->interrupted && frame->mode == TMK_MODE_KERNEL) {
			frame->interrupted = false;
			keep_frames(s, i + 1);
			break;
		}
	}
}

void tmk_unwind_follow(struct tmk_unwinder *unwinder, struct tmk_stack *stack,
		       const struct tmk_row *block)
{
	const struct step s = { unwinder, stack, block };
	bool was_in_kernel = top(&s)->mode == TMK_MODE_KERNEL;

	if (block->event->mode != TMK_MODE_KERNEL && was_in_kernel) {
		resume_user(&s);
	} else if (block->event->mode == TMK_MODE_KERNEL &&
		   (block->event->flow.is_handler || !was_in_kernel)) {
		top(&s)->interrupted = true;
		push(&s);
	} else {
		if (was_in_kernel && top(&s)->branch == TMK_BRANCH_RESUME)
			leave_handler(&s);
		take_branch(&s);
	}
}

void tmk_unwind_pick_up(struct tmk_unwinder *unwinder, struct tmk_stack *stack,
			const struct tmk_row *block)
{
	const struct step s = { unwinder, stack, block };
	size_t count;

	if (block->event->flow.skips_kernel &&
	    block->event->mode == TMK_MODE_USER) {
		resume_user(&s);
		return;
	}
	if (block->event->mode != TMK_MODE_KERNEL)
		leave_kernel(&s);
	if (runs_in(&s, top(&s)))
		return;
	count = find_call(stack->frames, block->event->ip);
	if (count)
		unwind_to(&s, count);
	else
		start_anew(&s);
}
