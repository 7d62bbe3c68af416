/* SPDX-License-Identifier: GPL-2.0-only */
/* The emulated Embedded Trace Macrocell: ETMv4.2, which does not speculate. */
#ifndef LAB_ETM_H
#define LAB_ETM_H

#include "selftests/encode/etm.h"
#include "tools/unit.h"

#define ETM_CYCLE_BITS 20
/* etm_driver.c */
char *etm_configure(struct aux *aux, const struct unit_settings *settings);
/* Passes all that the unit wrote since it started through the sink. */
void etm_drain(struct unit *unit, const GByteArray *bytes);

#endif /* LAB_ETM_H */
