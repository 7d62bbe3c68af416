/* SPDX-License-Identifier: GPL-2.0-only */
/* Gathers the hardware trace in a perf.data into one stream for each ring. */
#ifndef TMK_CAPTURE_PERF_AUX_H
#define TMK_CAPTURE_PERF_AUX_H

#include "capture/perf_sample.h"
#include "model/trace.h"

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
