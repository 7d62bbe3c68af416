/* SPDX-License-Identifier: GPL-2.0-only */
/* The packets of ETMv4 and ETE, for A64 code. */
#ifndef TMK_ENCODE_ETM_H
#define TMK_ENCODE_ETM_H

#include <stdbool.h>

#include "selftests/encode/bytes.h"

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
	uint32_t vmid;
	bool has_vmid;
};

/* The packet stream, and what its compression remembers. */
struct etm_stream {
	GByteArray *out;
	uint32_t threshold; /* 0 if cycles are not counted */
	uint32_t atoms; /* not yet written; bit 0 is the oldest */
	unsigned int nr_atoms;
	uint64_t addresses[3]; /* the latest first */
	uint64_t stamp;
	bool has_stamp;
};

void etm_put_sync(struct etm_stream *stream);
void etm_put_trace_on(struct etm_stream *stream);
void etm_put_atom(struct etm_stream *stream, bool taken);
void etm_put_address(struct etm_stream *stream, uint64_t address);
void etm_put_long_address(struct etm_stream *stream, uint64_t address);
/* Writes the atoms that wait for a packet. */
void etm_flush_atoms(struct etm_stream *stream);
void etm_put_context(struct etm_stream *stream,
		     const struct etm_context *context);
void etm_put_place(struct etm_stream *stream, uint64_t address,
		   const struct etm_context *context);
void etm_put_exception(struct etm_stream *stream, enum etm_exception type,
		       uint64_t return_address);
void etm_put_exception_return(struct etm_stream *stream);
void etm_put_cycles(struct etm_stream *stream, uint64_t cycles);
void etm_put_long_cycles(struct etm_stream *stream, uint64_t cycles);
void etm_put_plain_stamp(struct etm_stream *stream, uint64_t stamp);
/* @cycles went by since the last count, and the next includes them again. */
void etm_put_stamp(struct etm_stream *stream, uint64_t stamp, uint64_t cycles);

#endif
