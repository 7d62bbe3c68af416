/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Cuts stretches and interrupts to what a filter wants: at the ends of each range of
 * time, and where a thread's name begins or ceases to match. Each moment falls into
 * one slice at most, so the figures of two filters that exclude each other add up.
 */
#ifndef TMK_SCHED_SLICES_H
#define TMK_SCHED_SLICES_H

#include "model/filter.h"
#include "model/history.h"

struct tmk_slicer {
	const struct tmk_filter *filter;
	const struct tmk_listener *listener;
};

/* In a run, the records of interrupts are missing during @irqs_lost. */
void tmk_slice_stretch(const struct tmk_slicer *slicer,
		       struct tmk_stretch *stretch,
		       struct tmk_period irqs_lost);
void tmk_slice_interrupt(const struct tmk_slicer *slicer,
			 struct tmk_interrupt interrupt);

#endif
