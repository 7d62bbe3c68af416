/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_PIPELINE_PREPARE_H
#define TMK_PIPELINE_PREPARE_H

#include "pipeline/worker.h"

/* Reads and derives all that the workers share, and plans their work. */
int tmk_prepare(struct tmk_job *job, struct tmk_error *err);

#endif /* TMK_PIPELINE_PREPARE_H */
