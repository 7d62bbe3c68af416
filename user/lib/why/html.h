/* SPDX-License-Identifier: GPL-2.0-only */
/* The result of why as one page, which has no script and makes no request. */
#ifndef TMK_WHY_HTML_H
#define TMK_WHY_HTML_H

#include "why/why.h"

/* @why must have its timeline. */
void tmk_why_html(const struct tmk_why *why, const struct tmk_query *query,
		  GString *to);

#endif
