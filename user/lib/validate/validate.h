/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks the decode of a known workload against the truth. */
#ifndef TMK_VALIDATE_VALIDATE_H
#define TMK_VALIDATE_VALIDATE_H

#include "session/query.h"

enum tmk_outcome {
	TMK_PASSED,
	TMK_FAILED,
	TMK_NOT_RUN
};

/* @text names no task, path or address, so that it can be published. */
struct tmk_check {
	const char *name;
	enum tmk_outcome outcome;
	bool is_essential; /* without it nothing has been shown */
	char text[160];
};

/* Appends a struct tmk_check for each check of the query's capture. */
int tmk_validate(struct tmk_query *query, GArray *checks,
		 struct tmk_error *err);

#endif
