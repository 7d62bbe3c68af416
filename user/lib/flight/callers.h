/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A function that ends by jumping through a pointer returns from code that is
 * not known. Its calls are timed at the address that they return to, which gets
 * a probe, in that process alone, when the first call from there begins.
 */
#ifndef TMK_FLIGHT_CALLERS_H
#define TMK_FLIGHT_CALLERS_H

#include "flight/sites.h"

struct bpf_object;
struct tmk_callers;

struct tmk_callers *tmk_callers_create(struct bpf_object *object,
				       GPtrArray *programs);
void tmk_callers_destroy(struct tmk_callers *callers);

/* Takes TMK_BPF_NEW_RETURN and TMK_BPF_EXIT, and leaves the work to another thread. */
void tmk_callers_add(struct tmk_callers *callers,
		     const struct tmk_bpf_record *notice);

#endif /* TMK_FLIGHT_CALLERS_H */
