/* SPDX-License-Identifier: GPL-2.0-only */
/* Records waits, throttles, steal and samples of stacks, on a thread of its own. */
#ifndef TMK_RECORD_WAITS_H
#define TMK_RECORD_WAITS_H

#include "record/recent_waits.h"
#include "record/recorder.h"

struct tmk_live_waits;

/*
 * They are appended to the marker file @fd, or with an @fd of -1 kept for a flight
 * recorder. If BPF cannot record them, it warns and returns NULL.
 */
struct tmk_live_waits *
tmk_live_waits_start(const struct tmk_record_options *options,
		     const struct tmk_rings *markers, int fd);

/* None is saved before this, since @kallsyms tells the scheduler's frames. It may be NULL. */
void tmk_live_waits_see_kernel(struct tmk_live_waits *waits,
			       const char *kallsyms);

/* These two are for a flight recorder. @horizon is a stamp. */
void tmk_live_waits_forget(struct tmk_live_waits *waits, u64 horizon);
int tmk_live_waits_write(struct tmk_live_waits *waits,
			 const struct tmk_wait_window *window, int fd,
			 struct tmk_error *err);

/* Writes the last records. Also reports an error that ended the thread early. */
int tmk_live_waits_stop(struct tmk_live_waits *waits, struct tmk_error *err);
/* Only this takes the programs off, which patches the kernel's code. */
void tmk_live_waits_destroy(struct tmk_live_waits *waits);

#endif
