/* SPDX-License-Identifier: GPL-2.0-only */
/* The names that a JIT compiler leaves in /tmp/perf-PID.map. */
#ifndef TMK_SYMBOLS_JIT_H
#define TMK_SYMBOLS_JIT_H

#include "symbols/dso.h"

struct tmk_jit_map {
	char *name;
	char *text;
	GArray *symbols;
};

struct tmk_jit_maps {
	const struct tmk_dsos *dsos;
	pthread_mutex_t lock;
	GHashTable *by_pid;
};

void tmk_jit_maps_init(struct tmk_jit_maps *maps, const struct tmk_dsos *dsos);
void tmk_jit_maps_deinit(struct tmk_jit_maps *maps);

/* Thread safe. With no such file, the map has no symbols. */
const struct tmk_jit_map *tmk_jit_map_of(struct tmk_jit_maps *maps, u32 pid);

#endif /* TMK_SYMBOLS_JIT_H */
