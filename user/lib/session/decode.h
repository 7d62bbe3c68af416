/* SPDX-License-Identifier: GPL-2.0-only */
/* One decode, from a capture to an output. This is all that most commands need. */
#ifndef TMK_SESSION_DECODE_H
#define TMK_SESSION_DECODE_H

#include "format/output.h"
#include "session/session.h"
#include "symbols/images.h"

/* Writes the output's bytes to @fd. Fails with -EPIPE if the reader has gone. */
int tmk_decode(const struct tmk_options *options, struct tmk_output *output,
	       int fd, struct tmk_notes *notes, struct tmk_summary *summary,
	       struct tmk_error *err);

/*
 * The same in an open session. @images starts as zero, and ends with every file
 * that the rows needed. The caller frees it before it closes the session.
 */
int tmk_session_decode(struct tmk_session *session, struct tmk_images *images,
		       struct tmk_output *output, int fd,
		       struct tmk_summary *summary, struct tmk_error *err);

#endif
