/* SPDX-License-Identifier: GPL-2.0-only */
/* What a marker file says about the machine, the source of markers and the clock. */
#ifndef TMK_RECORD_INFO_H
#define TMK_RECORD_INFO_H

#include "record/raw_clock.h"
#include "record/rings.h"

struct tmk_info {
	struct tmk_rings *rings;
	struct tmk_block_info block;
	struct tmk_raw_clock raw_clock; /* all zero unless perf runs on it */
	bool is_clock_unsaved;
};

/* If @is_flight, the clock has to fit the last minute only. */
void tmk_info_init(struct tmk_info *info, struct tmk_rings *rings,
		   bool uses_raw_clock, bool is_flight);
void tmk_info_deinit(struct tmk_info *info);

/* Writes the header of the file, the info and the clock. */
int tmk_info_begin_file(const struct tmk_info *info, int fd,
			struct tmk_error *err);

/* Looks at the machine again, and appends what has changed: the clock only if asked. */
int tmk_info_save_changes(struct tmk_info *info, bool with_clock, int fd,
			  struct tmk_error *err);

#endif
