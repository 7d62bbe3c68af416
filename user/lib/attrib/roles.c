// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>

#include "attrib/roles.h"

/* arm64's table has sixteen vectors: four groups, each with the same four kinds. */
#define VECTOR_SIZE 0x80
#define VECTOR_IRQ 1
#define VECTOR_FIQ 2
#define VECTOR_KINDS 4

struct place {
	u64 start;
	u64 end;
	enum tmk_irq_role role;
	bool is_vector_table;
};

struct tmk_roles {
	GArray *places;
	bool knows_softirqs;
};

struct tmk_roles *tmk_roles_create(const struct tmk_kernel *kernel, int machine)
{
	const struct tmk_symbol *loop =
		tmk_kernel_fn_find(kernel->symbols, TMK_FN_SOFTIRQ_LOOP);
	bool is_rt = tmk_kernel_fn_find(kernel->symbols, TMK_FN_RT_LOCK);
	struct tmk_roles *roles = g_new(struct tmk_roles, 1);
	const struct tmk_symbol *symbol;
	struct tmk_kernel_index index;

	*roles = (struct tmk_roles){ tmk_array_new(struct place), loop };
	tmk_kernel_index_init(&index);
	tmk_array_for_each(symbol, kernel->symbols) {
		const struct tmk_kernel_name *known =
			tmk_kernel_index_find(&index, symbol->name);
		struct place place = {
			symbol->start, symbol->end,
			symbol == loop ? TMK_IN_SOFTIRQS : known->irq,
			known->is_vector_table && machine != EM_X86_64
		};

		if (place.role == TMK_IN_RT_SCHEDULER && !is_rt)
			place.role = TMK_IN_TASK;
		if (symbol->is_code && (place.role || place.is_vector_table))
			g_array_append_val(roles->places, place);
	}
	tmk_kernel_index_deinit(&index);
	return roles;
}

void tmk_roles_destroy(struct tmk_roles *roles)
{
	g_array_unref(roles->places);
	g_free(roles);
}

enum tmk_irq_role tmk_role_at(const struct tmk_roles *roles, u64 address)
{
	size_t count = tmk_array_count_upto(roles->places, struct place, start,
					    address);
	const struct place *place =
		count ? &g_array_index(roles->places, struct place, count - 1) :
			NULL;
	u64 kind = address / VECTOR_SIZE % VECTOR_KINDS;

	if (!place || address >= place->end)
		return TMK_IN_NONE;
	if (!place->is_vector_table)
		return place->role;
	return kind == VECTOR_IRQ || kind == VECTOR_FIQ ? TMK_IN_IRQ_VECTOR :
							  TMK_IN_FAULT_VECTOR;
}

bool tmk_roles_know_softirqs(const struct tmk_roles *roles)
{
	return roles->knows_softirqs;
}
