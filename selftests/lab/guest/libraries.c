// SPDX-License-Identifier: GPL-2.0-only
/*
 * libraries LOG KILOBYTES: two threads on one CPU each compress, search and sort
 * so much text. The branches of zlib and the C library then depend on the data.
 */
#include <err.h>
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "guest/support.h"

#define PIECE_SIZE (16 << 10)
#define VOCABULARY 2000
#define MAX_WORD 10
#define WORDS_IN_LINE 9

struct worker {
	unsigned int seed;
	size_t left;
	regex_t pattern;
	char text[PIECE_SIZE + MAX_WORD + 2];
	size_t size;
};

/* A word's letters follow from its rank, and low ranks are the most common. */
static size_t put_word(char *to, unsigned int *seed)
{
	unsigned int rank = rand_r(seed) % (1 + rand_r(seed) % VOCABULARY);
	size_t size = 2 + rand_r(&rank) % (MAX_WORD - 1);

	for (size_t i = 0; i < size; i++)
		to[i] = (char)('a' + rand_r(&rank) % (1 + rand_r(&rank) % 26));
	to[size] = rand_r(seed) % WORDS_IN_LINE ? ' ' : '\n';
	return size + 1;
}

static void write_text(struct worker *worker, size_t size)
{
	for (worker->size = 0; worker->size < size;)
		worker->size +=
			put_word(worker->text + worker->size, &worker->seed);
	worker->text[worker->size] = 0;
}

static void pack_and_unpack(const struct worker *worker)
{
	unsigned char packed[2 * PIECE_SIZE], unpacked[sizeof(worker->text)];
	unsigned long packed_size = sizeof(packed), size = sizeof(unpacked);

	if (compress(packed, &packed_size, (const void *)worker->text,
		     worker->size) ||
	    uncompress(unpacked, &size, packed, packed_size) ||
	    memcmp(unpacked, worker->text, worker->size) != 0)
		errx(1, "zlib lost the text");
}

static void search(const struct worker *worker)
{
	regmatch_t match;

	for (const char *at = worker->text;
	     !regexec(&worker->pattern, at, 1, &match, 0); at += match.rm_eo)
		;
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_words(struct worker *worker)
{
	char *words[PIECE_SIZE / 2], *rest = worker->text;
	size_t count = 0;

	while ((words[count] = strtok_r(rest, "\n ", &rest)))
		count++;
	qsort(words, count, sizeof(*words), compare_words);
}

static void *work(void *data)
{
	struct worker *worker = data;

	if (regcomp(&worker->pattern, "[a-f]+(ab|ca|de)[a-z]* [g-z]",
		    REG_EXTENDED))
		errx(1, "cannot compile the pattern");
	while (worker->left) {
		size_t size = worker->left < PIECE_SIZE ? worker->left :
							  PIECE_SIZE;

		write_text(worker, size);
		pack_and_unpack(worker);
		search(worker);
		sort_words(worker);
		worker->left -= size;
	}
	return NULL;
}

static void run(int kilobytes)
{
	static struct worker workers[] = { { .seed = 1 }, { .seed = 2 } };
	pthread_t partner;

	workers[0].left = (size_t)kilobytes << 10;
	workers[1].left = workers[0].left;
	if (pthread_create(&partner, NULL, work, &workers[1]))
		errx(1, "cannot create a thread");
	work(&workers[0]);
	pthread_join(partner, NULL);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: libraries LOG KILOBYTES");
	run_logged(argv[1], run, (int)strtol(argv[2], NULL, 10));
	return 0;
}
