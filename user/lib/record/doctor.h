/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds what on this machine would stop a recording, or make it worth less. */
#ifndef TMK_RECORD_DOCTOR_H
#define TMK_RECORD_DOCTOR_H

#include "util/error.h"

enum tmk_health {
	TMK_HEALTH_OK,
	TMK_HEALTH_WARN, /* a capture would lack something */
	TMK_HEALTH_FAIL, /* record would not run */
};

struct tmk_finding {
	const char *topic;
	enum tmk_health health;
	char text[512];
	const char *remedy; /* NULL if, and only if, all is well */
};

/* An array of struct tmk_finding. It changes nothing on the machine. */
GArray *tmk_doctor_examine(void);

/* The rest is for the checks. Each fills in one finding. */
void tmk_finding_set(struct tmk_finding *finding, enum tmk_health health,
		     const char *remedy, const char *fmt, ...) __printf(4, 5);

#define tmk_finding_ok(finding, ...) \
	tmk_finding_set(finding, TMK_HEALTH_OK, NULL, __VA_ARGS__)

void tmk_doctor_check_unit(struct tmk_finding *finding);
void tmk_doctor_check_clock(struct tmk_finding *finding);
void tmk_doctor_check_contextidr(struct tmk_finding *finding);

#endif /* TMK_RECORD_DOCTOR_H */
