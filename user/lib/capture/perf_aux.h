/* SPDX-License-Identifier: GPL-2.0-only */
/* Gathers the hardware trace in a perf.data into one stream for each ring. */
#ifndef TMK_CAPTURE_PERF_AUX_H
#define TMK_CAPTURE_PERF_AUX_H

#include "capture/perf_sample.h"
#include "model/trace.h"

/* PERF_AUXTRACE_ERROR_ITRACE, and a code that none of perf's decoders has. */
#define TMK_GAP_TYPE 1
#define TMK_GAP_CODE 1000

/* An AUXTRACE_ERROR record, in which the flight recorder says what a capture lacks. */
struct tmk_perf_gap {
	struct perf_event_header header;
	u32 type;
	u32 code;
	s32 cpu;
	u32 pid;
	u32 tid;
	u32 format;
	u64 ip;
	u64 time;
	char text[64];
};

/* For the first word of AUXTRACE_INFO. TMK_SOURCES if it is none that we know. */
enum tmk_source_id tmk_perf_aux_source(u32 kind);

struct tmk_perf_aux {
	struct tmk_perf_file *perf;
	struct tmk_unit *unit;
	GPtrArray *streams;
	GHashTable *by_ring;
	GArray *spans;
	bool has_info;
};

/* Fills @unit and adds to @streams, which both belong to the caller. */
void tmk_perf_aux_init(struct tmk_perf_aux *aux, struct tmk_perf_file *perf,
		       struct tmk_unit *unit, GPtrArray *streams);
void tmk_perf_aux_deinit(struct tmk_perf_aux *aux);

/* These return false for a record that is too short. */
bool tmk_perf_aux_add_info(struct tmk_perf_aux *aux, struct tmk_cursor body);
bool tmk_perf_aux_add_data(struct tmk_perf_aux *aux,
			   const struct tmk_file *file,
			   const struct tmk_perf_record *record);
bool tmk_perf_aux_add_span(struct tmk_perf_aux *aux, struct tmk_cursor body,
			   const struct tmk_perf_sample *trailer);
bool tmk_perf_aux_add_error(struct tmk_perf_aux *aux, struct tmk_cursor body);
bool tmk_perf_aux_add_id(struct tmk_perf_aux *aux, struct tmk_cursor body,
			 const struct tmk_perf_sample *trailer);

/* With --aux-sample, the trace comes inside SAMPLE records. */
void tmk_perf_aux_add_sample(struct tmk_perf_aux *aux,
			     const struct tmk_file *file,
			     const struct tmk_perf_record *record,
			     const struct tmk_perf_sample *sample);

/* Call once all records are in. */
int tmk_perf_aux_finish(struct tmk_perf_aux *aux, struct tmk_error *err);

#endif /* TMK_CAPTURE_PERF_AUX_H */
