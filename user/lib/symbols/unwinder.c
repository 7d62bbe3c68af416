// SPDX-License-Identifier: GPL-2.0-only
/*
 * It never guesses: where a rule, a register or a word of the stack is missing,
 * the stack ends early. libdwfl's own unwinder falls back on frame pointers,
 * which skips callers in silence, and parses the rules again for each frame.
 */
#include "symbols/unwinder.h"

#include <dwarf.h>
#include <linux/perf_event.h>

#define NONE 0xff
#define MAX_OPERANDS 16
/* A frame takes 8 bytes or more of a copy that has under 64 KiB. */
#define MAX_FRAMES 8192

static const struct layout {
	int machine;
	u8 perf_ip;
	u8 sp;
	u64 address_mask;
} layouts[] = {
	{ EM_X86_64, 8, 7, UINT64_MAX },
	/* Pointer authentication signs a return address in the bits above. */
	{ EM_AARCH64, 32, 31, BIT(48) - 1 },
};

/* DWARF's number for each of perf's. On arm64 they are the same. */
static const u8 x86_numbers[] = {
	0,    3,    2,	  1,	4, 5, 6,  7,  16, NONE, NONE, NONE,
	NONE, NONE, NONE, NONE, 8, 9, 10, 11, 12, 13,	14,   15,
};

struct registers {
	u64 values[TMK_REGISTERS];
	u64 known;
};

struct unwinder {
	const struct layout *layout;
	struct tmk_cursor stack;
	u64 base; /* the address of @stack */
	struct registers registers;
	u64 ip;
	u64 cfa;
};

struct operands {
	u64 values[MAX_OPERANDS];
	size_t count;
	bool failed;
};

static void push(struct operands *o, u64 value)
{
	if (o->count == MAX_OPERANDS)
		o->failed = true;
	else
		o->values[o->count++] = value;
}

static u64 pop(struct operands *o)
{
	o->failed |= !o->count;
	return o->count ? o->values[--o->count] : 0;
}

static u64 get(const struct unwinder *u, u64 number, struct operands *o)
{
	if (number < TMK_REGISTERS && u->registers.known & BIT(number))
		return u->registers.values[number];
	o->failed = true;
	return 0;
}

static u64 load(const struct unwinder *u, u64 address, struct operands *o)
{
	struct tmk_cursor c = u->stack;
	u64 value;

	tmk_take(&c, address - u->base);
	value = tmk_take_u64(&c);
	o->failed |= c.overrun;
	return value;
}

/* The operators that compilers and linkers use, for PLTs, realigned stacks and SVE. */
static u64 calculate(u8 atom, struct operands *o)
{
	u64 b = pop(o), a = pop(o);

	switch (atom) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_ge:
		return (s64)a >= (s64)b;
	default:
		o->failed = true;
		return 0;
	}
}

static u64 result_of(const struct unwinder *u, const Dwarf_Op *op,
		     struct operands *o)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return u->cfa;
	case DW_OP_plus_uconst:
		return pop(o) + op->number;
	case DW_OP_bregx:
		return get(u, op->number, o) + op->number2;
	case DW_OP_breg0 ... DW_OP_breg31:
		return get(u, op->atom - DW_OP_breg0, o) + op->number;
	case DW_OP_regx:
		return get(u, op->number, o);
	case DW_OP_lit0 ... DW_OP_lit31:
		return op->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->number;
	case DW_OP_deref:
		return load(u, pop(o), o);
	case DW_OP_stack_value:
		return pop(o);
	default:
		return calculate(op->atom, o);
	}
}

static u64 evaluate(const struct unwinder *u, struct tmk_expression expression,
		    struct operands *o)
{
	o->count = 0;
	o->failed = false;
	for (size_t i = 0; i < expression.count; i++)
		push(o, result_of(u, &expression.ops[i], o));
	return pop(o);
}

/* Nearly every register is saved at an offset from the CFA. */
static u64 locate(const struct unwinder *u, struct tmk_expression where,
		  struct operands *o)
{
	if (where.count != 2 || where.ops[0].atom != DW_OP_call_frame_cfa ||
	    where.ops[1].atom != DW_OP_plus_uconst)
		return evaluate(u, where, o);
	o->failed = false;
	return u->cfa + where.ops[1].number;
}

/* Returns whether the caller's @value is known. */
static bool recover(const struct unwinder *u,
		    const struct tmk_saved_register *saved, bool is_innermost,
		    u64 *value)
{
	u8 last = saved->where.ops[saved->where.count - 1].atom;
	struct operands o;

	*value = locate(u, saved->where, &o);
	if (last == DW_OP_stack_value || last == DW_OP_regx)
		return !o.failed;
	/* An epilogue has popped it, and compilers do not update the rule. */
	if (is_innermost && *value < u->base)
		*value = get(u, saved->number, &o);
	else
		*value = load(u, *value, &o);
	return !o.failed;
}

static bool step(struct unwinder *u, const struct tmk_frame_rule *rule,
		 bool is_innermost)
{
	u64 sp = u->registers.values[u->layout->sp];
	u64 values[TMK_REGISTERS], known = u->registers.known;
	struct operands o;

	u->cfa = evaluate(u, rule->cfa, &o);
	if (o.failed)
		return false;
	for (u32 i = 0; i < rule->count; i++) {
		known &= ~BIT(rule->saved[i].number);
		if (recover(u, &rule->saved[i], is_innermost, &values[i]))
			known |= BIT(rule->saved[i].number);
	}
	u->registers.known = known;
	u->registers.values[u->layout->sp] = u->cfa;
	for (u32 i = 0; i < rule->count; i++)
		u->registers.values[rule->saved[i].number] = values[i];
	u->ip = get(u, rule->return_register, &o) & u->layout->address_mask;
	/* A function that has made a call has a frame, or it would be its own caller. */
	return !o.failed && (get(u, u->layout->sp, &o) > sp || is_innermost ||
			     rule->is_signal_frame);
}

static bool load_registers(struct unwinder *u,
			   const struct tmk_stack_copy *copy)
{
	struct tmk_cursor c = copy->registers;

	for (u64 mask = copy->mask; mask; mask &= mask - 1) {
		unsigned int number = __builtin_ctzll(mask);
		u64 value = tmk_take_u64(&c);

		if (number == u->layout->perf_ip)
			u->ip = value;
		if (u->layout->machine == EM_X86_64)
			number = number < sizeof(x86_numbers) ?
					 x86_numbers[number] :
					 NONE;
		if (number >= TMK_REGISTERS)
			continue;
		u->registers.values[number] = value;
		u->registers.known |= BIT(number);
	}
	u->base = u->registers.values[u->layout->sp];
	return !c.overrun && u->ip && u->base;
}

bool tmk_unwind_copy(const struct tmk_stack_copy *copy, int machine,
		     tmk_find_rule_fn find_rule, void *data, GArray *ips)
{
	struct unwinder u = { .stack = copy->bytes };
	bool made_call = false;

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].machine == machine)
			u.layout = &layouts[i];
	if (!u.layout || !load_registers(&u, copy))
		return false;
	for (int i = 0; u.ip && i < MAX_FRAMES; i++) {
		u64 ip = u.ip - made_call;
		const struct tmk_frame_rule *rule = find_rule(data, ip);

		/* The kernel, and no call, sends a handler's return to the signal trampoline. */
		if (rule && rule->is_signal_frame)
			ip = u.ip;
		g_array_append_val(ips, ip);
		if (!rule || copy->abi != PERF_SAMPLE_REGS_ABI_64)
			return false;
		if (rule->is_outermost)
			return true;
		if (!step(&u, rule, !made_call))
			return false;
		made_call = !rule->is_signal_frame;
	}
	return !u.ip;
}
