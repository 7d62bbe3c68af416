/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stamps of one CPU's markers can only grow. Where they do not, one was
 * taken on another clock: on a KVM host without VHE, the counter carries a
 * guest's offset for as long as its vCPU is loaded.
 */
#ifndef TMK_CAPTURE_MARKER_ORDER_H
#define TMK_CAPTURE_MARKER_ORDER_H

#include "base/notes.h"
#include "base/sideband.h"

/* Withdraws the stamps among @events that contradict their neighbours. */
void tmk_markers_check_order(GArray *events, int cpu, struct tmk_notes *notes);

#endif
