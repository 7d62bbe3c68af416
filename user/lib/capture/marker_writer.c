// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>

#include "capture/marker_writer.h"
#include "util/cursor.h"
#include "util/file.h"

static int append(int fd, const void *data, size_t size, struct tmk_error *err)
{
	return tmk_write_all(fd, data, size) ?
		       tmk_fail_errno(err, "cannot write the markers") :
		       0;
}

int tmk_markers_write_header(int fd, struct tmk_error *err)
{
	struct tmk_markers_header header = {
		.version = htole32(TMK_MARKERS_VERSION),
		.size = htole32(sizeof(header)),
	};

	memcpy(header.magic, TMK_MARKERS_MAGIC, sizeof(header.magic));
	return append(fd, &header, sizeof(header), err);
}

int tmk_markers_write_block(int fd, enum tmk_block_type type, u16 cpu,
			    const void *data, u32 size, struct tmk_error *err)
{
	struct tmk_block_header header = {
		.type = htole16(type),
		.cpu = htole16(cpu),
		.size = htole32(size),
	};
	g_autofree u8 *block = g_malloc(sizeof(header) + size);

	/* The kernel keeps one write() apart from those of other threads. */
	memcpy(block, &header, sizeof(header));
	tmk_copy_padded(tmk_cursor(data, size), block + sizeof(header), size);
	return append(fd, block, sizeof(header) + size, err);
}

int tmk_markers_write_parts(int fd, enum tmk_block_type type, const void *head,
			    size_t head_size, const void *tail,
			    size_t tail_size, struct tmk_error *err)
{
	/* Text in @tail gets at least one NUL. */
	size_t size = ((head_size + tail_size) / sizeof(u64) + 1) * sizeof(u64);
	g_autofree u8 *body = g_malloc0(size);

	memcpy(mempcpy(body, head, head_size), tail, tail_size);
	return tmk_markers_write_block(fd, type, 0, body, size, err);
}
