// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_zstd.h"

#include <zstd.h>
#include <zstd_errors.h>

#define OUTPUT_SIZE (1 << 17)
static int start(struct tmk_perf_inflater *inflater, struct tmk_perf_file *perf,
		 struct tmk_error *err)
{
	g_autofree char *name =
		g_strdup_printf("%s (decompressed)", perf->name);

	inflater->plain = tmk_file_create_scratch(name, err);
	if (!inflater->plain)
		return -EIO;
	g_ptr_array_add(perf->files, inflater->plain);
	inflater->zstd = ZSTD_createDCtx();
	return inflater->zstd ? 0 : tmk_fail_errno(err, "%s", name);
}

int tmk_perf_inflate(struct tmk_perf_inflater *inflater,
		     struct tmk_perf_file *perf,
		     const struct tmk_perf_record *record,
		     struct tmk_error *err)
{
	g_autofree void *buffer = g_malloc(OUTPUT_SIZE);
	ZSTD_outBuffer out = { .dst = buffer, .size = OUTPUT_SIZE };
	struct tmk_cursor bytes = record->body;
	ZSTD_inBuffer in;
	int ret = inflater->plain ? 0 : start(inflater, perf, err);

	if (ret)
		return ret;
	if (record->type == TMK_PERF_COMPRESSED2)
		bytes = tmk_take(&bytes, tmk_take_u64(&bytes));
	in = (ZSTD_inBuffer){ .src = bytes.pos, .size = bytes.left };

	do {
		size_t status;

		out.pos = 0;
		status = ZSTD_decompressStream(inflater->zstd, &out, &in);
		if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
			return tmk_fail(err, ENOMEM, "%s: out of memory",
					perf->name);
		if (ZSTD_isError(status))
			return tmk_fail(
				err, EBADMSG,
				"%s: damaged compressed data at byte %" PRIu64
				" (%s); the rest is left out",
				perf->name, record->offset,
				ZSTD_getErrorName(status));
		ret = tmk_file_append(inflater->plain, buffer, out.pos, err);
	} while (!ret && (in.pos < in.size || out.pos == out.size));
	return ret;
}

void tmk_perf_inflater_deinit(struct tmk_perf_inflater *inflater)
{
	ZSTD_freeDCtx(inflater->zstd);
}
