/* SPDX-License-Identifier: GPL-2.0-only */
/* The one place that turns a set of candidates into an owner and a confidence. */
#ifndef TMK_ATTRIB_DECIDE_H
#define TMK_ATTRIB_DECIDE_H

#include "attrib/candidates.h"

struct tmk_attribution tmk_decide(const struct tmk_candidates *set);

/* The same for a set with one member, which may be TMK_ANY_TASK. */
struct tmk_attribution tmk_decide_only(struct tmk_owner owner,
				       enum tmk_evidence evidence);

#endif
