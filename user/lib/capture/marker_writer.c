// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>

#include "capture/marker_writer.h"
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

	return append(fd, &header, sizeof(header), err) ?:
		       append(fd, data, size, err);
}

int tmk_markers_write_cgroup(int fd, u64 id, const char *path,
			     struct tmk_error *err)
{
	/* The id, and the path with at least one NUL. */
	size_t words = 1 + strlen(path) / sizeof(u64) + 1;
	g_autofree u64 *body = g_new0(u64, words);

	body[0] = htole64(id);
	memcpy(&body[1], path, strlen(path) + 1);
	return tmk_markers_write_block(fd, TMK_BLOCK_CGROUP, 0, body,
				       words * sizeof(u64), err);
}
