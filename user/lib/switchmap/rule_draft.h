/* SPDX-License-Identifier: GPL-2.0-only */
/* The address rule while it is derived: first from names, then from code. */
#ifndef TMK_SWITCHMAP_RULE_DRAFT_H
#define TMK_SWITCHMAP_RULE_DRAFT_H

#include "switchmap/rule.h"

struct tmk_rule_draft {
	struct tmk_rule *rule;
	const struct tmk_kernel *kernel;
	const struct tmk_hook_info *hook;
	const struct tmk_symbol *fns[TMK_SWITCH_FNS]; /* each may be NULL */
	bool is_only_tracer; /* no other user of ftrace runs before a switch */
	GHashTable *places; /* by start */
};

/* A new place starts with TMK_ZONES_UNKNOWN. */
struct tmk_rule_place *tmk_rule_draft_place(struct tmk_rule_draft *draft,
					    const struct tmk_symbol *function);

/* Each changes nothing, and returns false, unless the code is as expected. */
bool tmk_rule_read_arm64(struct tmk_rule_draft *draft);
bool tmk_rule_read_x86(struct tmk_rule_draft *draft);

#endif /* TMK_SWITCHMAP_RULE_DRAFT_H */
