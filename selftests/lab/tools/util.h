/* SPDX-License-Identifier: GPL-2.0-only */
/* Plumbing for programs that end at their first error. */
#ifndef LAB_UTIL_H
#define LAB_UTIL_H

#include <err.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "selftests/encode/bytes.h"

/* What is left to read of the file @name. */
struct input {
	const char *name;
	const uint8_t *at;
	size_t left;
};

/* The mapping lasts as long as the program. */
struct input input_open(const char *path);
/* Splits off the next @size bytes. */
struct input input_take(struct input *input, size_t size);
void input_read(struct input *input, void *value, size_t size);

void write_file(const char *dir, const char *name, const void *data,
		size_t size);

/* Leaves the @nr_operands operands in @argv, from index 1. */
void parse_options(int argc, char ***argv, const GOptionEntry *options,
		   const char *operands, int nr_operands);

#define INPUT_READ(input, value) input_read(input, &(value), sizeof(value))
#define APPEND(bytes, value) \
	g_byte_array_append(bytes, (const uint8_t *)&(value), sizeof(value))

#endif /* LAB_UTIL_H */
