/* SPDX-License-Identifier: GPL-2.0-only */
/* Passes buffers from one thread to another, without copying them. */
#ifndef TMK_UTIL_PIPE_H
#define TMK_UTIL_PIPE_H

#include <pthread.h>
#include <stdatomic.h>

#include "util/types.h"

struct tmk_pipe {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	GString *waiting;
	bool has_ended;
	atomic_bool is_cancelled;
};

void tmk_pipe_init(struct tmk_pipe *pipe);
void tmk_pipe_deinit(struct tmk_pipe *pipe);

/* Waits for room, and leaves @bytes empty. After a cancel they are dropped. */
void tmk_pipe_put(struct tmk_pipe *pipe, GString *bytes);
void tmk_pipe_end(struct tmk_pipe *pipe);
void tmk_pipe_cancel(struct tmk_pipe *pipe);

/* Whether the next take will not block. A negative timeout is none. */
bool tmk_pipe_wait(struct tmk_pipe *pipe, int timeout_ms);
/* Replaces @bytes. They are empty at the end. */
void tmk_pipe_take(struct tmk_pipe *pipe, GString *bytes);

#endif
