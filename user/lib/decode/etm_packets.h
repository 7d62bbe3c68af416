/* SPDX-License-Identifier: GPL-2.0-only */
/* From a CPU stream's bytes to elements, through OpenCSD. */
#ifndef TMK_DECODE_ETM_PACKETS_H
#define TMK_DECODE_ETM_PACKETS_H

#include "decode/etm_demux.h"
#include "decode/etm_elements.h"

/* For one thread at a time. */
struct tmk_etm_parser;

struct tmk_etm_parser *tmk_etm_parser_create(void);
void tmk_etm_parser_destroy(struct tmk_etm_parser *parser);

/* Valid until the next call. NULL if OpenCSD refuses the CPU's registers. */
const struct tmk_etm_elements *
tmk_etm_parse(struct tmk_etm_parser *parser,
	      const struct tmk_cpu_stream *cpu_stream);

#endif /* TMK_DECODE_ETM_PACKETS_H */
