/* SPDX-License-Identifier: GPL-2.0-only */
/* CoreSight's frames, and buffers of CPUs with any number. */
#ifndef CLI_ETM_SINK_H
#define CLI_ETM_SINK_H

#include "capture.h"

struct sink_input {
	uint8_t id;
	GByteArray *trace;
};

/* Empties the current CPU's trace into a new array. */
GByteArray *take_trace(struct capture *c);

/* Adds frames to the current CPU's trace. Inputs take turns, and are freed. */
void sink_format(struct capture *c, const struct sink_input *inputs,
		 size_t count);
/* Turns the current CPU's trace into frames. */
void sink_format_as(struct capture *c, uint8_t id);
void sink_barrier(struct capture *c);

/* An AUX_OUTPUT_HW_ID record. */
void sink_connect(struct capture *c, unsigned int cpu, uint8_t id,
		  uint32_t sink);
/* Makes the current CPU's trace the only span in the buffer of @cpu. */
void sink_drain(struct capture *c, unsigned int cpu, uint64_t time,
		uint64_t flags);

#endif /* CLI_ETM_SINK_H */
