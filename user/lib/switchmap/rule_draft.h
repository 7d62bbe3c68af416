/* SPDX-License-Identifier: GPL-2.0-only */
/* The address rule while it is derived: first from names, then from code. */
#ifndef TMK_SWITCHMAP_RULE_DRAFT_H
#define TMK_SWITCHMAP_RULE_DRAFT_H

#include "switchmap/rule.h"

/* The functions that a switch runs through. */
enum tmk_role {
	TMK_ROLE_NONE,
	TMK_ROLE_SCHEDULE,
	TMK_ROLE_SWITCH_TO,
	TMK_ROLE_CPU_SWITCH_TO,
	TMK_ROLE_RET_FROM_FORK,
	TMK_ROLE_SCHEDULE_TAIL,
	TMK_ROLE_FINISH,
	TMK_ROLE_FTRACE_LIST,
	TMK_ROLE_HOOK,
	TMK_ROLES
};

struct tmk_rule_draft {
	struct tmk_rule *rule;
	const struct tmk_kernel *kernel;
	const struct tmk_hook_info *hook;
	const struct tmk_symbol *roles[TMK_ROLES]; /* each may be NULL */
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
