/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The address rule: in which part of a task's run each kernel address can
 * run. Time says which runs are near an event; this says which side of a
 * switch it was on.
 */
#ifndef TMK_SWITCHMAP_RULE_H
#define TMK_SWITCHMAP_RULE_H

#include "model/kernel.h"
#include "model/sideband.h"

/* From the instruction that changes current up to the bracket's end. */
#define TMK_ZONE_ARRIVAL BIT(0)
/* From there to the start of the next bracket. */
#define TMK_ZONE_BODY BIT(1)
/* From there to the next change of current. */
#define TMK_ZONE_DEPARTURE BIT(2)
#define TMK_ZONE_ANY (TMK_ZONE_ARRIVAL | TMK_ZONE_BODY | TMK_ZONE_DEPARTURE)
/* Not on the known path to the hook: in the arrival only by a disturbance. */
#define TMK_ZONE_STRAY BIT(3)
/* It may run after CONTEXTIDR has changed, and before current has. */
#define TMK_ZONE_CONTEXT_AHEAD BIT(4)

/* Not the kernel's own code. */
#define TMK_ZONE_OUTSIDE BIT(5)
/* ftrace's code: another tracer can make it run before the switch too. */
#define TMK_ZONE_TRACER BIT(6)
/* Like memset(), it has so many callers that __switch_to() is an unlikely one. */
#define TMK_ZONE_COMMON BIT(7)

#define TMK_ZONES_UNKNOWN (TMK_ZONE_STRAY | TMK_ZONE_BODY | TMK_ZONE_DEPARTURE)
/* When the address cannot be looked up, or proves nothing. */
#define TMK_ZONES_BLIND (TMK_ZONE_ANY | TMK_ZONE_STRAY | TMK_ZONE_CONTEXT_AHEAD)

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
