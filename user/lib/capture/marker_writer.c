// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <sys/uio.h>

#include "capture/marker_writer.h"

static int append(int fd, struct iovec *parts, int count, struct tmk_error *err)
{
	while (count) {
		ssize_t done = writev(fd, parts, count);

		if (done < 0)
			return tmk_fail_errno(err, "cannot write the markers");
		for (; count && (size_t)done >= parts->iov_len; count--)
			done -= (ssize_t)(parts++)->iov_len;
		if (count) {
			parts->iov_base = (u8 *)parts->iov_base + done;
			parts->iov_len -= done;
		}
	}
	return 0;
}

int tmk_markers_write_header(int fd, struct tmk_error *err)
{
	struct tmk_markers_header header = {
		.version = htole32(TMK_MARKERS_VERSION),
		.size = htole32(sizeof(header)),
	};
	struct iovec part = { &header, sizeof(header) };

	memcpy(header.magic, TMK_MARKERS_MAGIC, sizeof(header.magic));
	return append(fd, &part, 1, err);
}

int tmk_markers_write_block(int fd, enum tmk_block_type type, u16 cpu,
			    const void *data, u32 size, struct tmk_error *err)
{
	struct tmk_block_header header = {
		.type = htole16(type),
		.cpu = htole16(cpu),
		.size = htole32(size),
	};
	struct iovec parts[] = {
		{ &header, sizeof(header) },
		{ (void *)data, size },
	};

	return append(fd, parts, ARRAY_SIZE(parts), err);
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
