// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input is a sample's registers and stack. The rules are those of this
 * program, or else the input has them too.
 */
#include "fuzz.h"
#include "symbols/unwinder.h"

#define RULES 4
#define MAX_OPS 24
#define MAX_SAVED 4

static const struct tmk_frame_rule *find_real(void *data, u64 ip)
{
	static struct tmk_elf *elf;
	static struct tmk_cfi *cfi;
	struct tmk_error err;

	if (!cfi) {
		elf = tmk_elf_open("/proc/self/exe", &err);
		cfi = tmk_cfi_create(elf, NULL, "", tmk_notes_create());
	}
	return tmk_cfi_find(cfi, elf->text.address + ip % elf->text.size);
}

static const struct tmk_frame_rule *find_made(void *data, u64 ip)
{
	return ((struct tmk_frame_rule **)data)[ip % RULES];
}

static u8 take_byte(struct tmk_cursor *c)
{
	return tmk_take_uint(c, 1);
}

static struct tmk_expression take_expression(struct tmk_cursor *c,
					     GPtrArray *memory)
{
	size_t count = 1 + take_byte(c) % MAX_OPS;
	Dwarf_Op *ops = g_new0(Dwarf_Op, count);

	g_ptr_array_add(memory, ops);
	for (size_t i = 0; i < count; i++) {
		ops[i].atom = take_byte(c);
		ops[i].number = tmk_take_u64(c);
		ops[i].number2 = take_byte(c);
	}
	return (struct tmk_expression){ ops, count };
}

static struct tmk_frame_rule *take_rule(struct tmk_cursor *c, GPtrArray *memory)
{
	struct tmk_frame_rule *rule =
		g_malloc0(sizeof(*rule) + MAX_SAVED * sizeof(*rule->saved));
	u8 flags = take_byte(c);

	g_ptr_array_add(memory, rule);
	rule->is_outermost = flags == UINT8_MAX;
	rule->is_signal_frame = flags & 0x80;
	rule->count = flags % MAX_SAVED;
	rule->return_register = take_byte(c) % TMK_REGISTERS;
	rule->cfa = take_expression(c, memory);
	for (u32 i = 0; i < rule->count; i++) {
		rule->saved[i].number = take_byte(c) % TMK_REGISTERS;
		rule->saved[i].where = take_expression(c, memory);
	}
	return rule;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autoptr(GPtrArray) memory = tmk_ptr_array_new(g_free);
	g_autoptr(GArray) ips = tmk_array_new(u64);
	struct tmk_cursor c = tmk_cursor(data, size);
	struct tmk_frame_rule *rules[RULES];
	struct tmk_stack_copy copy;
	u8 choice = take_byte(&c);

	for (int i = 0; choice & 1 && i < RULES; i++)
		rules[i] = take_rule(&c, memory);
	copy.abi = choice >> 2 & 3;
	copy.mask = tmk_take_u64(&c);
	copy.registers = tmk_take_array(&c, __builtin_popcountll(copy.mask),
					sizeof(u64));
	copy.bytes = c;
	tmk_unwind_copy(&copy, choice & 2 ? EM_AARCH64 : EM_X86_64,
			choice & 1 ? find_made : find_real, rules, ips);
	return 0;
}
