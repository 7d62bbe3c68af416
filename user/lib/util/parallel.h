/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_UTIL_PARALLEL_H
#define TMK_UTIL_PARALLEL_H

#include "util/types.h"

/*
 * Calls @run for each index below @count, on up to @threads threads, of which
 * the caller's is one. Indexes are taken in order.
 */
void tmk_parallel(size_t threads, size_t count,
		  void (*run)(void *data, size_t index), void *data);

#endif /* TMK_UTIL_PARALLEL_H */
