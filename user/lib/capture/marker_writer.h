/* SPDX-License-Identifier: GPL-2.0-only */
/* Appends to a marker file, from any thread. Nothing is buffered, so a crash loses nothing. */
#ifndef TMK_CAPTURE_MARKER_WRITER_H
#define TMK_CAPTURE_MARKER_WRITER_H

#include "capture/layout.h"
#include "util/error.h"

/* @fd is the empty file. After an error, write no more to it. */
int tmk_markers_write_header(int fd, struct tmk_error *err);
int tmk_markers_write_block(int fd, enum tmk_block_type type, u16 cpu,
			    const void *data, u32 size, struct tmk_error *err);
/* A marker block of a structure and what follows it, padded with NULs. */
int tmk_markers_write_parts(int fd, enum tmk_block_type type, const void *head,
			    size_t head_size, const void *tail,
			    size_t tail_size, struct tmk_error *err);

#endif /* TMK_CAPTURE_MARKER_WRITER_H */
