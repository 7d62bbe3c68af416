/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of one CPU's ETM trace share. */
#ifndef TMK_ETM_TEST_H
#define TMK_ETM_TEST_H

#include "lib/etm.h"
#include "test.h"

#define BLOCKS SCRIPT "capture --symfs root --blocks "
#define END_OF_TIME 1000000

static inline void save(struct capture *c)
{
	perf_span(c, END_OF_TIME, &idle, ETM_UNFORMATTED);
	capture_save(c);
}

static inline void save_with_switch_to_bob(struct capture *c)
{
	mark_start(c, 1000, &ann);
	mark_switch(c, 20000, 20100, &ann, &bob);
	mark_stop(c, 40000, &bob);
	save(c);
}

#endif
