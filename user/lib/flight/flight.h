/* SPDX-License-Identifier: GPL-2.0-only */
/* Records in bounded memory, and saves the latest window as a capture at each trigger. */
#ifndef TMK_FLIGHT_FLIGHT_H
#define TMK_FLIGHT_FLIGHT_H

#include "record/recorder.h"

struct tmk_flight_options {
	char **triggers; /* [/PATH:]NAME[..NAME][>TIME]; may be NULL */
	u64 window_ns; /* how far back a capture reaches */
	unsigned int max_captures;
};

/* A time such as "5ms" in nanoseconds, or 0 if it is none. */
u64 tmk_parse_duration(const char *text);

/* Records until the command ends or a signal asks to stop. */
int tmk_flight_record(struct tmk_record_options *options,
		      const struct tmk_flight_options *flight,
		      struct tmk_record_result *result, struct tmk_error *err);

#endif
