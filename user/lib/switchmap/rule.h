/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The address rule: in which part of a task's run each kernel address can
 * run. Time says which runs are near an event; this says which side of a
 * switch it was on.
 */
#ifndef TMK_SWITCHMAP_RULE_H
#define TMK_SWITCHMAP_RULE_H

#include "model/kernel.h"
#include "model/kernel_names.h"
#include "model/sideband.h"

/* A function that the rule knows something about. */
struct tmk_rule_place {
	u64 start;
	u64 end;
	u8 zones;
	u8 private_zones; /* used instead if not 0: only __switch_to() calls it */
	u8 *by_instruction; /* finer than @zones, or NULL */
};

enum tmk_rule_grain {
	TMK_RULE_OFF,
	TMK_RULE_FUNCTIONS,
	TMK_RULE_INSTRUCTIONS,
};

struct tmk_rule {
	enum tmk_rule_grain grain;
	/* Every function from the switch to the module's hook is in @places. */
	bool knows_arrival;
	u64 switch_ip; /* the instruction that changes current, or 0 */
	GArray *places;
};

/* @kernel must outlive @rule. */
void tmk_rule_init(struct tmk_rule *rule, const struct tmk_kernel *kernel,
		   const struct tmk_sideband *sideband);
void tmk_rule_deinit(struct tmk_rule *rule);

/* Whether a marker without flags shows that no other tracer ran after its switch. */
bool tmk_rule_trusts_tracers(const struct tmk_hook_info *hook);

u8 tmk_rule_zones(const struct tmk_rule *rule, u64 address);

#endif /* TMK_SWITCHMAP_RULE_H */
