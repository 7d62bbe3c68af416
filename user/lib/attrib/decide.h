/* SPDX-License-Identifier: GPL-2.0-only */
/* The one place that turns a set of candidates into an owner and a confidence. */
#ifndef TMK_ATTRIB_DECIDE_H
#define TMK_ATTRIB_DECIDE_H

#include "attrib/candidates.h"

void tmk_decide(const struct tmk_candidates *set, struct tmk_row *row);

/* The same for @count rows with one candidate, which may be TMK_ANY_TASK. */
void tmk_decide_only(struct tmk_owner owner, enum tmk_evidence evidence,
		     struct tmk_row *rows, size_t count);

#endif
