/* SPDX-License-Identifier: GPL-2.0-only */
/* From a lane's bytes to elements, through OpenCSD. */
#ifndef TMK_SOURCE_ETM_PACKETS_H
#define TMK_SOURCE_ETM_PACKETS_H

#include "source/etm_elements.h"
#include "source/etm_lanes.h"

/* For one thread at a time. */
struct tmk_etm_parser;

struct tmk_etm_parser *tmk_etm_parser_create(void);
void tmk_etm_parser_destroy(struct tmk_etm_parser *parser);

/* Valid until the next call. NULL if OpenCSD refuses the CPU's registers. */
const struct tmk_etm_elements *tmk_etm_parse(struct tmk_etm_parser *parser,
					     const struct tmk_etm_lane *lane);

#endif /* TMK_SOURCE_ETM_PACKETS_H */
