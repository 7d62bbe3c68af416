/* SPDX-License-Identifier: GPL-2.0-only */
/* An open capture: all that its records say. Queries only read it. */
#ifndef TMK_SESSION_SESSION_H
#define TMK_SESSION_SESSION_H

#include "attrib/evidence.h"
#include "capture/capture.h"

/* Evidence to do without, to see what it is worth. */
#define TMK_IGNORE_MARKERS BIT(0)
#define TMK_IGNORE_CONTEXT BIT(1)
#define TMK_IGNORE_SWITCH_RECORDS BIT(2)
#define TMK_IGNORE_ADDRESS_RULE BIT(3)
#define TMK_IGNORE_KERNEL_TEXT BIT(4)

struct tmk_session {
	const char *path; /* NULL if there are only raw buffers */
	struct tidemark_options options;
	u32 ignore;
	size_t threads;
	struct tmk_capture *capture;
	struct tmk_evidence_base evidence;
};

/* Call tmk_session_close() also if this fails. @notes must last until then. */
int tmk_session_open(struct tmk_session *session, const char *path,
		     const struct tidemark_options *options,
		     struct tmk_notes *notes, struct tmk_error *err);
void tmk_session_close(struct tmk_session *session);

#endif
