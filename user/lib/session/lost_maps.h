/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose mappings a loss of perf's records can have changed. */
#ifndef TMK_SESSION_LOST_MAPS_H
#define TMK_SESSION_LOST_MAPS_H

#include "session/session.h"

/* Narrows each of sideband->lost_maps to the processes that markers show in it. */
void tmk_narrow_lost_maps(struct tmk_session *session);

#endif /* TMK_SESSION_LOST_MAPS_H */
