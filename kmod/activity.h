/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_ACTIVITY_H
#define TMK_ACTIVITY_H

#include <linux/types.h>

/* Attaches what the TMK_START_* in @flags ask for. */
int tmk_activity_attach(u32 flags);
void tmk_activity_detach(u32 flags);

#endif
