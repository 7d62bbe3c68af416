// SPDX-License-Identifier: GPL-2.0-only
#include "util/pipe.h"

void tmk_pipe_init(struct tmk_pipe *pipe)
{
	pthread_mutex_init(&pipe->lock, NULL);
	pthread_cond_init(&pipe->changed, NULL);
	pipe->waiting = g_string_new(NULL);
}

void tmk_pipe_deinit(struct tmk_pipe *pipe)
{
	g_string_free(pipe->waiting, TRUE);
}

static void unlock_and_wake(struct tmk_pipe *pipe)
{
	pthread_cond_broadcast(&pipe->changed);
	pthread_mutex_unlock(&pipe->lock);
}

static void swap(GString *a, GString *b)
{
	GString first = *a;

	*a = *b;
	*b = first;
}

void tmk_pipe_put(struct tmk_pipe *pipe, GString *bytes)
{
	pthread_mutex_lock(&pipe->lock);
	while (pipe->waiting->len && !pipe->is_cancelled)
		pthread_cond_wait(&pipe->changed, &pipe->lock);
	if (!pipe->is_cancelled)
		swap(pipe->waiting, bytes);
	g_string_truncate(bytes, 0);
	unlock_and_wake(pipe);
}

void tmk_pipe_end(struct tmk_pipe *pipe)
{
	pthread_mutex_lock(&pipe->lock);
	pipe->has_ended = true;
	unlock_and_wake(pipe);
}

void tmk_pipe_cancel(struct tmk_pipe *pipe)
{
	pthread_mutex_lock(&pipe->lock);
	pipe->is_cancelled = true;
	g_string_truncate(pipe->waiting, 0);
	unlock_and_wake(pipe);
}

bool tmk_pipe_wait(struct tmk_pipe *pipe, int timeout_ms)
{
	s64 us = g_get_real_time() + (s64)timeout_ms * 1000;
	struct timespec deadline = { us / G_USEC_PER_SEC,
				     us % G_USEC_PER_SEC * 1000 };
	int late = 0;

	pthread_mutex_lock(&pipe->lock);
	while (!late && !pipe->waiting->len && !pipe->has_ended)
		late = timeout_ms < 0 ?
			       pthread_cond_wait(&pipe->changed, &pipe->lock) :
			       pthread_cond_timedwait(&pipe->changed,
						      &pipe->lock, &deadline);
	pthread_mutex_unlock(&pipe->lock);
	return !late;
}

void tmk_pipe_take(struct tmk_pipe *pipe, GString *bytes)
{
	g_string_truncate(bytes, 0);
	tmk_pipe_wait(pipe, -1);
	pthread_mutex_lock(&pipe->lock);
	swap(pipe->waiting, bytes);
	unlock_and_wake(pipe);
}
