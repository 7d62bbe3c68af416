/* SPDX-License-Identifier: GPL-2.0-only */
/* From an address in a task, at a time, to its file, function and code. */
#ifndef TMK_SYMBOLS_LOCATOR_H
#define TMK_SYMBOLS_LOCATOR_H

#include "symbols/images.h"

/* One thread's view, with a cache of its own. */
struct tmk_locator;

struct tmk_locator *tmk_locator_create(struct tmk_images *images,
				       bool is_small);
void tmk_locator_destroy(struct tmk_locator *locator);

/* Whether to use the files of mappings that a lost record may have replaced. */
void tmk_locator_trust(struct tmk_locator *locator, bool trusts);

/* Only user code needs a @pid. The result is valid until the next call. */
const struct tmk_code *tmk_locate(struct tmk_locator *locator,
				  const struct tmk_event *event, u32 pid);

/*
 * The same where one of @count processes ran @event. Those with no mapping at
 * its address did not, unless the capture lacks their mappings. If the code of
 * the others differs there or is not known, none is returned.
 */
const struct tmk_code *tmk_locate_in_any(struct tmk_locator *locator,
					 const struct tmk_event *event,
					 const u32 *pids, size_t count);

/* A hint that @event, which has an address, is soon to be located. */
void tmk_locator_prefetch(struct tmk_locator *locator,
			  const struct tmk_event *event, u32 pid);

/* The file of @code: user code that was just located, and has bytes. */
struct tmk_dso *tmk_locate_file(struct tmk_locator *locator, u32 pid,
				const struct tmk_code *code);

#endif /* TMK_SYMBOLS_LOCATOR_H */
