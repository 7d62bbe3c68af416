/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_BASE_PARALLEL_H
#define TMK_BASE_PARALLEL_H

#include "base/types.h"

/*
 * Calls @run for each index below @count, on up to @threads threads, of which
 * the caller's is one. Indexes are taken in order.
 */
void tmk_parallel(size_t threads, size_t count,
		  void (*run)(void *data, size_t index), void *data);

/* The same from inside a @run above, with those of its threads that are idle. */
void tmk_parallel_share(size_t count, void (*run)(void *data, size_t index),
			void *data);

#endif /* TMK_BASE_PARALLEL_H */
