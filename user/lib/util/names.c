// SPDX-License-Identifier: GPL-2.0-only
#include "util/names.h"

#include <pthread.h>

#include "util/types.h"

struct tmk_names {
	pthread_mutex_t lock;
	GStringChunk *all;
};

struct tmk_names *tmk_names_create(void)
{
	struct tmk_names *names = g_new(struct tmk_names, 1);

	pthread_mutex_init(&names->lock, NULL);
	names->all = g_string_chunk_new(4096);
	return names;
}

void tmk_names_destroy(struct tmk_names *names)
{
	g_string_chunk_free(names->all);
	g_free(names);
}

const char *tmk_names_intern(struct tmk_names *names, const char *name)
{
	pthread_mutex_lock(&names->lock);
	name = g_string_chunk_insert_const(names->all, name);
	pthread_mutex_unlock(&names->lock);
	return name;
}
