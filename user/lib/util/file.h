/* SPDX-License-Identifier: GPL-2.0-only */
/* An input that can be read at any offset, from any thread. */
#ifndef TMK_UTIL_FILE_H
#define TMK_UTIL_FILE_H

#include "util/error.h"

struct tmk_file {
	char *name;
	int fd;
	u64 size;
	u64 room; /* how large a scratch file may grow */
};

/* What tells a file from another that had its path. */
struct tmk_file_identity {
	u64 inode;
	u32 generation; /* 0 if the file system has none */
	s64 changed; /* when it was made or last written, in seconds */
};

struct tmk_file_identity tmk_file_identify(const struct tmk_file *file);

/* For a path that a capture names: refuses all but regular files. */
struct tmk_file *tmk_file_open(const char *path, struct tmk_error *err);

/*
 * For a path that the user gave: a pipe, or "-", is first copied to disk. The
 * copy stops early if it does not begin with @magic, which may be empty.
 */
struct tmk_file *tmk_file_open_input(const char *path, const char *magic,
				     struct tmk_error *err);

/* An empty file in $TMPDIR that may take half of the free space until closed. */
struct tmk_file *tmk_file_create_scratch(const char *name,
					 struct tmk_error *err);

void tmk_file_close(struct tmk_file *file);

/* Leaves errno set if it fails. */
int tmk_write_all(int fd, const void *data, size_t size);
/* Writes to the output of a command, and empties @text. */
int tmk_write_text(int fd, GString *text, struct tmk_error *err);

int tmk_file_append(struct tmk_file *file, const void *data, size_t size,
		    struct tmk_error *err);

/* Fails if @size bytes of it are more than may be held in memory. */
int tmk_file_check_size(const struct tmk_file *file, u64 size,
			struct tmk_error *err);

/* Reads all of @size bytes, or fails. */
int tmk_file_read(const struct tmk_file *file, u64 offset, void *to,
		  size_t size, struct tmk_error *err);

/* The same into new memory, with a NUL after it. */
void *tmk_file_load(const struct tmk_file *file, u64 offset, u64 size,
		    struct tmk_error *err);

static inline bool tmk_file_holds(const struct tmk_file *file, u64 offset,
				  u64 size)
{
	return offset <= file->size && size <= file->size - offset;
}

#endif /* TMK_UTIL_FILE_H */
