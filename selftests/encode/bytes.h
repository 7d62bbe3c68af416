/* SPDX-License-Identifier: GPL-2.0-only */
/* Little-endian byte strings. */
#ifndef TMK_ENCODE_BYTES_H
#define TMK_ENCODE_BYTES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void put(GByteArray *to, const void *data, size_t size);
void put_int(GByteArray *to, uint64_t value, size_t size);
void put_zeros(GByteArray *to, size_t count);
void put_padding(GByteArray *to, size_t alignment);
/* With its NUL, and padded to a multiple of 8 bytes. */
void put_string(GByteArray *to, const char *text);
void put_array(GByteArray *to, const GByteArray *from);
void set_int(GByteArray *in, size_t offset, uint64_t value, size_t size);

/* Makes the directories that lead to @path. */
void save_data(const char *path, const void *data, size_t size);
void save_array(const char *path, const GByteArray *bytes);

#define put16(to, value) put_int(to, value, 2)
#define put32(to, value) put_int(to, value, 4)
#define put64(to, value) put_int(to, value, 8)

#endif /* TMK_ENCODE_BYTES_H */
