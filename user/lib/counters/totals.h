/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds up differences: one row for each owner or cause, and each counter. */
#ifndef TMK_COUNTERS_TOTALS_H
#define TMK_COUNTERS_TOTALS_H

#include "counters/differences.h"
#include "format/table.h"

struct tmk_totals;

struct tmk_totals *tmk_totals_create(const struct tmk_counter_set *set,
				     bool by_process);
void tmk_totals_destroy(struct tmk_totals *totals);

void tmk_totals_add(struct tmk_totals *totals, const struct tmk_row *read);
void tmk_totals_describe(bool by_process, struct tmk_schema *schema);
int tmk_totals_print(const struct tmk_totals *totals,
		     const struct tmk_query *query, struct tmk_error *err);

#endif /* TMK_COUNTERS_TOTALS_H */
