/* SPDX-License-Identifier: GPL-2.0-only */
/* Steps through the records of one segment, in a buffer of fixed size. */
#ifndef TMK_CAPTURE_PERF_READER_H
#define TMK_CAPTURE_PERF_READER_H

#include "capture/perf_file.h"

struct tmk_perf_record {
	u32 type;
	u16 misc;
	struct tmk_cursor body; /* valid until the next record is read */
	u64 offset;
	u64 body_offset;
	/* What follows outside the record's own size, as far as it exists. */
	u64 payload_offset;
	u64 payload_size;
};

struct tmk_perf_reader {
	struct tmk_perf_segment rest;
	u8 *buffer;
	u64 buffer_offset;
	size_t buffered;
	bool payload_cut;
};

/* perf's tracing data follows its record. simpleperf's is inside, after the size. */
static inline bool
tmk_perf_holds_tracing_data(const struct tmk_perf_record *record)
{
	return record->body.left > sizeof(u64);
}

void tmk_perf_reader_init(struct tmk_perf_reader *reader,
			  const struct tmk_perf_segment *segment);
void tmk_perf_reader_deinit(struct tmk_perf_reader *reader);

/* 1 for a record, 0 at the end, -EBADMSG if the rest is damaged. */
int tmk_perf_reader_next(struct tmk_perf_reader *reader,
			 struct tmk_perf_record *record, struct tmk_error *err);

#endif /* TMK_CAPTURE_PERF_READER_H */
