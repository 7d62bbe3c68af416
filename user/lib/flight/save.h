/* SPDX-License-Identifier: GPL-2.0-only */
/* Remembers the latest markers and trace, and saves them as a capture when asked. */
#ifndef TMK_FLIGHT_SAVE_H
#define TMK_FLIGHT_SAVE_H

#include "flight/flight.h"
#include "flight/live_perf.h"
#include "flight/probes.h"
#include "flight/recent_markers.h"
#include "record/markers.h"

struct tmk_saver {
	const struct tmk_record_options *options;
	const struct tmk_flight_options *flight;
	u64 counter_hz;
	struct tmk_probes *probes; /* whose calls a capture holds; may be NULL */
	struct tmk_live_perf perf;
	struct tmk_recent_markers *recent;
	struct tmk_live_markers *markers;
	struct tmk_kernel_copy kernel; /* as it was at the start */
	struct tmk_kernel_copy followed; /* as it is now */
	int prelude; /* the marker file without its records, in memory */
	int ended; /* an eventfd, set when the command or perf has ended */
	/* No capture begins before either of these stamps. */
	u64 began;
	u64 horizon;
	unsigned int captures;
	int status;
	struct tmk_error err;

	/* Of the capture that is being saved. */
	struct tmk_block_trigger trigger;
	struct tmk_window wanted;
	u64 until;
	GHashTable *pids;
	int fd;
};

/* Call tmk_saver_deinit() also if this fails. */
int tmk_saver_init(struct tmk_saver *saver,
		   const struct tmk_record_options *options,
		   const struct tmk_flight_options *flight,
		   struct tmk_error *err);
void tmk_saver_deinit(struct tmk_saver *saver);

/* Markers are remembered from the first of these to the second. */
int tmk_saver_start(struct tmk_saver *saver, struct tmk_rings *rings,
		    struct tmk_error *err);
int tmk_saver_finish(struct tmk_saver *saver, struct tmk_error *err);

/* A failure goes into @status and @err, and ends the saving. */
void tmk_saver_save(struct tmk_saver *saver, struct tmk_block_trigger trigger,
		    const char *reason);
void tmk_saver_save_now(struct tmk_saver *saver, const char *reason);

/* Whether no more captures will be saved. */
bool tmk_saver_is_done(const struct tmk_saver *saver);

/* Forgets what no capture can need any more. @now is a stamp. */
void tmk_saver_tidy(struct tmk_saver *saver, u64 now);

/* How far the counter advances in @ns. */
u64 tmk_saver_counts(const struct tmk_saver *saver, u64 ns);

#endif
