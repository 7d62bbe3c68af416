/* SPDX-License-Identifier: GPL-2.0-only */
/* Making the directory of a new capture, and the files in it. */
#ifndef TMK_RECORD_DIRECTORY_H
#define TMK_RECORD_DIRECTORY_H

#include <sys/types.h>

#include "util/error.h"

/*
 * Returns a descriptor of @path, empty and private. A capture that was there
 * becomes @path.old. Anything else that is in the way is an error.
 */
int tmk_directory_create(const char *path, struct tmk_error *err);

/* Returns a descriptor of the new file @name. */
int tmk_directory_create_file(int dir, const char *name, struct tmk_error *err);

/* Writes all of @data. @name is for the message. */
int tmk_directory_write(int fd, const char *name, const void *data, size_t size,
			struct tmk_error *err);

/* Creates @name with @data in it. A failure leaves no file. */
int tmk_directory_save(int dir, const char *name, const void *data, size_t size,
		       struct tmk_error *err);

#endif /* TMK_RECORD_DIRECTORY_H */
