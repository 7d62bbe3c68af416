// SPDX-License-Identifier: GPL-2.0-only
#include "util/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* This is not a GThreadPool, because ThreadSanitizer cannot see GLib's locks. */
struct loop {
	void (*run)(void *data, size_t index);
	void *data;
	size_t count;
	atomic_size_t next;
};

static void *work(void *data)
{
	struct loop *loop = data;

	for (size_t index; (index = loop->next++) < loop->count;)
		loop->run(loop->data, index);
	return NULL;
}

void tmk_parallel(size_t threads, size_t count,
		  void (*run)(void *data, size_t index), void *data)
{
	struct loop loop = { .run = run, .data = data, .count = count };
	g_autofree pthread_t *others = g_new(pthread_t, threads);
	size_t started = 0;

	/* If a thread cannot be started, the others do its share. */
	while (started + 1 < MIN(threads, count) &&
	       !pthread_create(&others[started], NULL, work, &loop))
		started++;
	work(&loop);
	while (started)
		pthread_join(others[--started], NULL);
}

#define PIECES 16
#define MIN_TO_SPLIT 4096
#define PIVOT_SAMPLES 63

struct sort {
	char *base;
	size_t size;
	GCompareDataFunc compare;
	void *data;
	size_t bounds[PIECES + 1];
	size_t step; /* pieces in each range that is being split */
};

static void swap(char *a, char *b, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(u64)) {
		u64 left = tmk_key_at(a, at), right = tmk_key_at(b, at);

		memcpy(a + at, &right, sizeof(right));
		memcpy(b + at, &left, sizeof(left));
	}
}

/* Moves what is less than the median of a sample into the range's first half. */
static void split(void *data, size_t index)
{
	struct sort *s = data;
	size_t *bounds = &s->bounds[index * s->step];
	size_t count = bounds[s->step] - bounds[0], less = 0;
	char *base = s->base + bounds[0] * s->size;
	g_autofree char *samples = g_malloc_n(PIVOT_SAMPLES, s->size);
	const char *pivot = samples + PIVOT_SAMPLES / 2 * s->size;

	if (count >= MIN_TO_SPLIT) {
		for (size_t i = 0; i < PIVOT_SAMPLES; i++)
			memcpy(samples + i * s->size,
			       base + count * i / PIVOT_SAMPLES * s->size,
			       s->size);
		qsort_r(samples, PIVOT_SAMPLES, s->size, s->compare, s->data);
		for (size_t i = 0; i < count; i++)
			if (s->compare(base + i * s->size, pivot, s->data) < 0)
				swap(base + less++ * s->size,
				     base + i * s->size, s->size);
	}
	bounds[s->step / 2] = bounds[0] + less;
}

static void sort_piece(void *data, size_t index)
{
	const struct sort *s = data;

	qsort_r(s->base + s->bounds[index] * s->size,
		s->bounds[index + 1] - s->bounds[index], s->size, s->compare,
		s->data);
}

void tmk_parallel_sort(size_t threads, GArray *array, GCompareDataFunc compare,
		       void *data)
{
	struct sort s = { .base = array->data,
			  .size = g_array_get_element_size(array),
			  .compare = compare,
			  .data = data,
			  .bounds[PIECES] = array->len };

	if (array->len < MIN_TO_SPLIT) {
		g_array_sort_with_data(array, compare, data);
		return;
	}
	for (s.step = PIECES; s.step > 1; s.step /= 2)
		tmk_parallel(threads, PIECES / s.step, split, &s);
	tmk_parallel(threads, PIECES, sort_piece, &s);
}
