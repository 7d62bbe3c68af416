/* SPDX-License-Identifier: GPL-2.0-only */
/* The emulated Intel Processor Trace unit. */
#ifndef LAB_PT_H
#define LAB_PT_H

#include "selftests/encode/pt.h"
#include "tools/unit.h"

/* The core's 1 GHz, in units of the bus clock. */
#define PT_CORE_RATIO 10

/* pt_driver.c */
char *pt_configure(struct aux *aux, const struct unit_settings *settings);

#endif /* LAB_PT_H */
