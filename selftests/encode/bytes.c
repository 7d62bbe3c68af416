// SPDX-License-Identifier: GPL-2.0-only
#include "selftests/encode/bytes.h"

#include <glib/gstdio.h>

void put(GByteArray *to, const void *data, size_t size)
{
	g_byte_array_append(to, data, size);
}

void put_int(GByteArray *to, uint64_t value, size_t size)
{
	value = GUINT64_TO_LE(value);
	put(to, &value, size);
}

void put_zeros(GByteArray *to, size_t count)
{
	g_byte_array_set_size(to, to->len + count);
	if (count)
		memset(to->data + to->len - count, 0, count);
}

void put_padding(GByteArray *to, size_t alignment)
{
	put_zeros(to, (alignment - to->len % alignment) % alignment);
}

void put_string(GByteArray *to, const char *text)
{
	put(to, text, strlen(text));
	put_zeros(to, 8 - strlen(text) % 8);
}

void put_array(GByteArray *to, const GByteArray *from)
{
	put(to, from->data, from->len);
}

void set_int(GByteArray *in, size_t offset, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		in->data[offset + i] = value >> (8 * i);
}

void save_data(const char *path, const void *data, size_t size)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autoptr(GError) error = NULL;

	g_mkdir_with_parents(directory, 0700);
	/* Debian 12's GLib does not truncate a file that it writes in place. */
	g_unlink(path);
	if (!g_file_set_contents_full(path, data ?: "", size,
				      G_FILE_SET_CONTENTS_NONE, 0600, &error))
		g_error("%s", error->message);
}

void save_array(const char *path, const GByteArray *bytes)
{
	save_data(path, bytes->data, bytes->len);
}
