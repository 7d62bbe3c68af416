/* SPDX-License-Identifier: GPL-2.0-only */
/* The emulated Embedded Trace Macrocell: ETMv4.2, which does not speculate. */
#ifndef LAB_ETM_H
#define LAB_ETM_H

#include "tools/unit.h"

#define ETM_CYCLE_BITS 20
#define ETM_UNKNOWN_CYCLES UINT64_MAX

enum etm_exception {
	ETM_CALL = 2,
	ETM_TRAP = 3,
	ETM_SYSTEM_ERROR = 4,
	ETM_INSTRUCTION_FAULT = 11,
	ETM_DATA_FAULT = 12,
	ETM_IRQ = 14,
	ETM_FIQ = 15,
};

struct etm_context {
	uint32_t level;
	uint32_t id;
	bool has_id;
};

/* The packet stream, and what its compression remembers. */
struct etm_stream {
	GByteArray *out;
	uint32_t threshold;
	uint32_t atoms; /* not yet written; bit 0 is the oldest */
	unsigned int nr_atoms;
	uint64_t addresses[3]; /* the latest first */
	uint64_t stamp;
	bool has_stamp;
};

/* etm_packets.c */
void etm_put_sync(struct etm_stream *stream);
void etm_put_trace_on(struct etm_stream *stream);
void etm_put_atom(struct etm_stream *stream, bool taken);
void etm_put_address(struct etm_stream *stream, uint64_t address);
void etm_put_context(struct etm_stream *stream,
		     const struct etm_context *context);
void etm_put_place(struct etm_stream *stream, uint64_t address,
		   const struct etm_context *context);
void etm_put_exception(struct etm_stream *stream, enum etm_exception type,
		       uint64_t return_address);
void etm_put_exception_return(struct etm_stream *stream);
void etm_put_cycles(struct etm_stream *stream, uint64_t cycles);
/* @cycles went by since the last count, and the next includes them again. */
void etm_put_stamp(struct etm_stream *stream, uint64_t stamp, uint64_t cycles);

/* etm_driver.c */
char *etm_configure(struct aux *aux, const struct unit_settings *settings);
/* Passes all that the unit wrote since it started through the sink. */
void etm_drain(struct unit *unit, const GByteArray *bytes);

#endif /* LAB_ETM_H */
