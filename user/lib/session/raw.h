/* SPDX-License-Identifier: GPL-2.0-only */
/* Raw trace buffers, and the settings that they do not carry. */
#ifndef TMK_SESSION_RAW_H
#define TMK_SESSION_RAW_H

#include "capture/capture.h"

int tmk_raw_add(struct tmk_capture *capture,
		const struct tidemark_options *options, struct tmk_error *err);

#endif /* TMK_SESSION_RAW_H */
