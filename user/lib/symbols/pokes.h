/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's code as it was at a time, by perf's TEXT_POKE records. */
#ifndef TMK_SYMBOLS_POKES_H
#define TMK_SYMBOLS_POKES_H

#include <pthread.h>

#include "model/code.h"
#include "model/sideband.h"

struct tmk_pokes {
	GArray *by_address;
	u64 longest;
	pthread_mutex_t lock;
	GHashTable *versions; /* GBytes */
};

void tmk_pokes_init(struct tmk_pokes *pokes, const GArray *by_time);
void tmk_pokes_deinit(struct tmk_pokes *pokes);

/* Thread safe. Changes the bytes of @code, and narrows where they hold. */
void tmk_pokes_apply(struct tmk_pokes *pokes, u64 address, u64 time,
		     struct tmk_code *code);

#endif /* TMK_SYMBOLS_POKES_H */
